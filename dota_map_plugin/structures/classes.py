"""Class names: DOTA's lists, and how names from different sources meet."""

from __future__ import annotations

import difflib
import re
import unicodedata
from typing import Iterable, Mapping, Sequence, Sized, Union

import numpy as np

from .. import limits
from ..errors import DotaMapError, check_fraction, did_you_mean

# MMRotate's order, which is also the order of the papers' tables.
_V1_0 = (
    'plane', 'baseball-diamond', 'bridge', 'ground-track-field', 'small-vehicle', 'large-vehicle',
    'ship', 'tennis-court', 'basketball-court', 'storage-tank', 'soccer-ball-field', 'roundabout',
    'harbor', 'swimming-pool', 'helicopter',
)  # fmt: skip
DOTA_CLASSES: dict[str, tuple[str, ...]] = {
    'dota-v1.0': _V1_0,
    'dota-v1.5': (*_V1_0, 'container-crane'),
    'dota-v2.0': (*_V1_0, 'container-crane', 'airport', 'helipad'),
}
ALL_DOTA_CLASSES = DOTA_CLASSES['dota-v2.0']

ClassList = Union[str, Sequence[str]]
# One number for all classes, or numbers by class name, with 'default' for the others.
PerClass = Union[float, Mapping[str, float]]


def class_key(name: str) -> str:
    """What is left of a name once letter case and the kind of word gap are set aside.

    >>> class_key('Small_Vehicle')
    'small-vehicle'
    """
    return re.sub(r'[\s_-]+', '-', unicodedata.normalize('NFKC', name).strip().casefold())


def class_list(classes: ClassList) -> tuple[str, ...]:
    """A declared list, from a DOTA version's name, one class's name or several.

    >>> class_list('kiln'), len(class_list('dota-v1.5'))
    (('kiln',), 16)
    """
    if isinstance(classes, str):
        return DOTA_CLASSES.get(classes.lower()) or class_list([classes])
    if not isinstance(classes, Sized):
        raise DotaMapError(f'Classes cannot be {classes!r}. Give a list of names.')
    limits.check_limit('Classes', len(classes), limits.CLASSES, 'Check the class names.')
    names: dict[str, str] = {}
    for name in map(str, classes):
        key = class_key(name)
        if key in names:
            raise DotaMapError(f"'{names[key]}' and '{name}' name one class. List it once.")
        names[key] = key if key in ALL_DOTA_CLASSES else name
    return tuple(names.values())


def found_classes(names: Iterable[str]) -> tuple[str, ...]:
    """The classes among `names`: DOTA's in their usual order, then the others by name."""
    spellings = {class_key(name): name for name in sorted(set(names), reverse=True)}
    dota = [key for key in ALL_DOTA_CLASSES if spellings.pop(key, None)]
    return class_list(dota + [spellings[key] for key in sorted(spellings)])


def ordered_classes(names: Iterable[str], orders: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """As `found_classes`, but those that are not DOTA's keep an order that one of `orders` gives.

    >>> ordered_classes(['barn', 'kiln'], [('barn', 'kiln'), ('kiln', 'well', 'barn')])
    ('kiln', 'barn')
    """
    found = found_classes(names)
    custom = [name for name in found if name not in ALL_DOTA_CLASSES]
    for order in orders if custom else ():
        places = class_ids_in(order, custom)
        if (places >= 0).all() and (np.diff(places) < 0).any():
            return (*found[: -len(custom)], *(custom[k] for k in np.argsort(places)))
    return found


def misspelt_class(name: str, classes: Iterable[str]) -> str | None:
    """The class that `name` nearly spells. Two of DOTA's, or two with other numbers, differ.

    >>> misspelt_class('ship.txt', ['ship']), misspelt_class('A320', ['A220'])
    ('ship', None)
    """
    key = re.sub(r'(\.[a-z]{3,4})+$', '', class_key(name))
    digits = re.findall(r'\d+', key)
    keys = {
        class_key(other): other
        for other in classes
        if not dota_version([name, other]) and re.findall(r'\d+', other) in ([], digits)
    }
    return next(map(keys.get, difflib.get_close_matches(key, keys, 1, 0.75)), None)


def class_ids_in(classes: Sequence[str], names: Iterable[str]) -> np.ndarray:
    """The place of each of `names` in `classes`, or -1."""
    places = {class_key(name): place for place, name in enumerate(classes)}
    return np.array([places.get(class_key(name), -1) for name in names], np.int32)


def dota_version(classes: Iterable[str]) -> str | None:
    """The first DOTA version that has all of these classes, or None for a custom list."""
    keys = set(map(class_key, classes))
    return next((name for name, own in DOTA_CLASSES.items() if keys and keys <= set(own)), None)


def unknown_class(name: str, classes: Sequence[str]) -> str:
    """Say that `name` is not among `classes`, and what may have been meant."""
    version = dota_version([name]) if dota_version(classes) else None
    hint = f' It is a class of {version}.' if version else did_you_mean(class_key(name), classes)
    return f"the class '{name}' is not among the {len(classes)} declared.{hint}"


def check_per_class(what: str, setting: PerClass) -> PerClass:
    """Refuse a per-class setting whose numbers are not from 0 to 1."""
    if isinstance(setting, Mapping):
        return {str(k): check_fraction(f"{what} of '{k}'", v) for k, v in setting.items()}
    return check_fraction(what, setting)


def per_class(what: str, setting: PerClass, classes: Sequence[str], default: float) -> np.ndarray:
    """A per-class setting as one number for each of `classes`."""
    if not isinstance(setting, Mapping):
        return np.full(len(classes), float(setting))
    values = np.full(len(classes), float(setting.get('default', default)))
    for name, place in zip(setting, class_ids_in(classes, setting)):
        if place >= 0:
            values[place] = setting[name]
        elif name != 'default' and not dota_version([name]):
            raise DotaMapError(f'{what}: {unknown_class(name, classes)}')
    return values
