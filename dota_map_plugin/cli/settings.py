"""Options as they are typed, into the arguments of the Python calls."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import DotaMapError

if TYPE_CHECKING:
    from ..structures.classes import PerClass


def class_setting(classes: str | None) -> list[str] | str | None:
    """The `classes` of the Python call, from --classes.

    >>> class_setting('ship, small vehicle'), class_setting('dota-v1.5')
    (['ship', 'small vehicle'], 'dota-v1.5')
    """
    from ..formats.class_files import SUFFIXES

    names = [name.strip() for name in (classes or '').replace('，', ',').split(',')]
    if len(names) == 1 or Path(classes or '').suffix.lower() in SUFFIXES:
        return classes
    return names if names[-1] else names[:-1]


def per_class_setting(flag: str, values: list[str] | None) -> PerClass | None:
    """Read `0.3`, or `ship=0.3` for one class.

    >>> per_class_setting('--merge-iou', ['0.1', 'ship=0.3'])
    {'default': 0.1, 'ship': 0.3}
    """
    numbers = {}
    for value in values or ():
        name, _, number = value.rpartition('=')
        try:
            numbers[name or 'default'] = float(number)
        except ValueError:
            raise DotaMapError(f"{flag} takes 0.3 or ship=0.3, not '{value}'.") from None
    return numbers['default'] if list(numbers) == ['default'] else numbers or None


def merge_setting(method: str | None, iou_thrs: list[str] | None) -> dict[str, Any] | str | None:
    """The `merge` option of the Python call, from --merge and --merge-iou."""
    if not iou_thrs:
        return method
    return {'method': method, 'iou_thr': per_class_setting('--merge-iou', iou_thrs)}
