"""A protocol: every rule and setting behind a number, as one small record."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Mapping, Sequence, Union

from .. import limits
from ..errors import DotaMapError, check_choice, check_fraction, did_you_mean, listing
from ..files import PathLike
from ..formats.text.utf8 import read_utf8
from ..formats.versions import check_version
from ..structures.classes import PerClass, check_per_class, class_list, dota_version, per_class
from ..tiling.merging import Merge

FORMAT_VERSION = 1
STANDARD_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
_RULES: dict[str, tuple[object, ...]] = {
    'shape': ('quad', 'min-area-rect'),
    'match': ('IoU > t', 'IoU >= t'),
    'tries': ('best object', 'best free object'),
    'difficult': ('ignored', 'counted'),
    'average': ('11 points', '101 points', 'area'),
    'hbb_extra_pixels': (0, 1),
}

ProtocolLike = Union['Protocol', PathLike, Mapping[str, Any]]


@dataclass(frozen=True)
class Protocol:
    """The defaults are the devkit's rules for DOTA-v1.0. docs/protocols.md explains each.

    Without `merge`, tiles are scored as they come. `iou_thrs` adds to the ten standard thresholds.
    """

    name: str
    shape: str = 'quad'
    match: str = 'IoU > t'
    tries: str = 'best object'
    difficult: str = 'ignored'
    average: str = '11 points'
    hbb_extra_pixels: int = 1
    merge: Merge | None = Merge()
    iou_thrs: tuple[float, ...] = ()
    score_thr: PerClass | None = None
    ignore_classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for rule, choices in _RULES.items():
            check_choice(f'The rule {rule}', getattr(self, rule), choices)

    @property
    def thresholds(self) -> tuple[float, ...]:
        """The ten standard IoU thresholds, then the added ones."""
        return tuple(dict.fromkeys(STANDARD_THRESHOLDS + self.iou_thrs))

    def updated(self, options: Mapping[str, Any]) -> Protocol:
        """This protocol with those of the settings that `options` gives, checked."""
        changes: dict[str, Any] = {}
        if options.get('merge') == 'none':
            changes['merge'] = None
        elif options.get('merge') is not None and self.name != 'mmrotate':
            changes['merge'] = (self.merge or Merge()).updated(options['merge'])
        if options.get('iou_thrs') is not None:
            changes['iou_thrs'] = _checked_thresholds(options['iou_thrs'])
        if options.get('score_thr') is not None:
            changes['score_thr'] = check_per_class('score_thr', options['score_thr'])
        if options.get('ignore_classes') is not None:
            changes['ignore_classes'] = class_list(options['ignore_classes'])
        return replace(self, **changes)

    def check_classes(self, classes: tuple[str, ...], labelled: tuple[str, ...]) -> None:
        """Refuse settings that name a class which neither the detector nor the labels have."""
        classes = tuple(dict.fromkeys(classes + labelled))
        per_class('ignore_classes', dict.fromkeys(self.ignore_classes, 0.0), classes, 0.0)
        per_class('score_thr', self.score_thr or 0.0, classes, 0.0)
        (self.merge or Merge()).thresholds(classes, oriented=True)

    def to_dict(self) -> dict[str, Any]:
        """The record as a result file holds it."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol('dota-v1.0'),
        Protocol('dota-v1.5', difficult='counted'),
        Protocol('dota-v2.0', difficult='counted'),
        Protocol('voc07'),
        Protocol('voc12', average='area'),
        Protocol(
            'mmrotate', 'min-area-rect', 'IoU >= t', 'best object', 'counted', '11 points', 0, None
        ),
        Protocol('coco', 'quad', 'IoU >= t', 'best free object', 'ignored', '101 points', 0),
    )
}


def find_protocol(protocol: ProtocolLike) -> Protocol:
    """A protocol from its name, from a `result.json` that records it, or from that record."""
    if isinstance(protocol, Protocol):
        return protocol
    if isinstance(protocol, Mapping):
        return _from_record(protocol)
    if str(protocol).lower() in PROTOCOLS:
        return PROTOCOLS[str(protocol).lower()]
    if isinstance(protocol, (str, os.PathLike)) and os.path.isfile(protocol):
        return _from_file(Path(protocol))
    raise DotaMapError(
        f"The protocol '{protocol}' is neither a result.json nor one of: {listing(PROTOCOLS, 9)}."
        + did_you_mean(str(protocol), PROTOCOLS)
    )


def choose_protocol(
    options: Mapping[str, Any],
    saved: Mapping[str, Any],
    declared: Sequence[str],
    labelled: Sequence[str],
) -> Protocol:
    """The caller's `options`, over a run's `saved` ones, over what the class lists imply."""
    given = options.get('protocol')
    protocol = find_protocol(given or saved.get('protocol') or _implied(declared, labelled))
    # A recorded protocol brings all of its settings; a bare name keeps the run's.
    if given is None or str(given).lower() in PROTOCOLS:
        protocol = protocol.updated(saved)
    return protocol.updated(options)


def storable_options(**options: Any) -> dict[str, Any]:
    """The scoring options that are given, checked, as plain data that a saved run can hold."""
    given = {key: value for key, value in options.items() if value is not None}
    protocol = find_protocol(given.get('protocol', 'dota-v1.0'))
    record = replace(protocol, name='any').updated(given).to_dict()
    record['merge'] = record['merge'] or 'none'
    record['protocol'] = protocol.name if protocol in PROTOCOLS.values() else protocol.to_dict()
    # A recorded protocol brings its own, which an export must follow too.
    brought = ['merge', 'score_thr'] if isinstance(record['protocol'], dict) else []
    return {key: record[key] for key in [*given, *brought]}


def _implied(declared: Sequence[str], labelled: Sequence[str]) -> str:
    of_run, of_labels = dota_version(declared), dota_version(labelled)
    if of_run and of_labels and of_run != of_labels:
        raise DotaMapError(
            f"The detector's classes imply {of_run}, and the labels' classes imply {of_labels}. "
            "Use the labels of the detector's version, or say whose rules apply: "
            f"protocol='{of_labels}' in a config, --protocol {of_labels} on the command line."
        )
    return (of_run if declared else of_labels) or 'dota-v1.0'


def _checked_thresholds(value: Any) -> tuple[float, ...]:
    values = list(value) if hasattr(value, '__iter__') and not isinstance(value, str) else [value]
    limits.check_limit('IoU thresholds', len(values), limits.IOU_THRESHOLDS, 'Ask for fewer.')
    # Rounding lets the 0.6000000000000001 of np.arange meet the standard 0.6.
    thresholds = tuple(round(check_fraction('An IoU threshold', value), 6) for value in values)
    if 0 in thresholds:
        raise DotaMapError('An IoU threshold must be above 0.')
    return thresholds


def _from_record(record: Mapping[str, Any]) -> Protocol:
    """Rules that the record leaves out are those of the protocol that it names."""
    for key in record:
        check_choice('A key of protocol', key, [field.name for field in fields(Protocol)])
    name = str(record.get('name', 'dota-v1.0'))
    rules = {rule: record[rule] for rule in _RULES if rule in record}
    if name.lower() not in PROTOCOLS and len(rules) < len(_RULES):
        raise DotaMapError(
            f"The protocol '{name}' is none of {listing(PROTOCOLS, 9)}, so it must give every "
            f'rule: {listing(_RULES, 9)}.'
        )
    protocol = replace(PROTOCOLS.get(name.lower(), Protocol(name)), **rules)
    return protocol.updated({**record, 'merge': record.get('merge', protocol.merge) or 'none'})


def _from_file(path: Path) -> Protocol:
    text = read_utf8(path)
    try:
        stored = json.loads(text)
        version, protocol = stored['format_version'], dict(stored['protocol'])
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise DotaMapError(
            f'{path}: this is not a result.json with a format_version and a protocol ({error}). '
            'Name one that a test run or `dota-map eval --json` wrote.'
        ) from error
    check_version(path, version, FORMAT_VERSION)
    try:
        return _from_record(protocol)
    except (DotaMapError, TypeError) as error:
        raise DotaMapError(f'{path}: {error}') from error
