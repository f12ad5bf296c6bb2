"""The one error that bad input raises, and helpers to word it."""

from __future__ import annotations

import difflib
from numbers import Real
from typing import Iterable


class DotaMapError(ValueError):
    """Bad input or settings. The message gives the place, the cause and the remedy."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """Name the first few of many things.

    >>> listing('abcd', most=2)
    'a, b and 2 more'
    """
    words = [str(name) for name in names]
    rest = f' and {len(words) - most:,} more' if len(words) > most else ''
    return ', '.join(words[:most]) + rest


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ''


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a setting that is not one of its choices."""
    choices = list(choices)
    if value not in choices:
        raise DotaMapError(f'{what} cannot be {value!r}. Choose from: {listing(choices, 20)}.')


def check_options(owner: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse an option that `owner` does not have."""
    known = list(dict.fromkeys(known))
    for key in sorted(set(given) - set(known))[:1]:
        raise DotaMapError(
            f"{owner} has no option '{key}'.{did_you_mean(key, known)} "
            f'Its options are: {listing(known, 40)}.'
        )


def check_fraction(what: str, value: object) -> float:
    """Refuse a setting that is not a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise DotaMapError(f'{what} must be a number from 0 to 1, not {value!r}.')
    return float(value)
