"""A result as papers on DOTA print it: a row for each run, and a column for each class."""

from __future__ import annotations

from typing import Mapping

from ...analysis.records import ByClass
from ...structures.classes import ALL_DOTA_CLASSES, ordered_classes
from .sheet import Number, Table

_INITIALS = 'PL BD BR GTF SV LV SH TC BC ST SBF RA HA SP HC CC AIR HP'
_SHORT_NAMES = dict(zip(ALL_DOTA_CLASSES, _INITIALS.split()))


def short_name(name: str) -> str:
    """The papers' initials for a DOTA class. Any other keeps its name.

    >>> short_name('ground-track-field'), short_name('kiln')
    ('GTF', 'kiln')
    """
    return _SHORT_NAMES.get(name, name)


def paper_table(caption: str, runs: Mapping[str, ByClass]) -> Table:
    """AP in percent, with DOTA's classes in the papers' order."""
    orders = [list(aps.per_class) for aps in runs.values()]
    classes = ordered_classes((name for order in orders for name in order), orders)
    rows = [
        [
            name,
            *(Number(v and 100 * v, '.2f') for v in [*map(aps.per_class.get, classes), aps.mean]),
        ]
        for name, aps in runs.items()
    ]
    return Table('AP in percent', caption, ['Method', *map(short_name, classes), 'mAP'], rows)
