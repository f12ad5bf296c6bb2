"""The format version that each stored file carries."""

from __future__ import annotations

from ..errors import DotaMapError
from ..files import PathLike


def check_version(path: PathLike, version: object, newest: int) -> None:
    """Refuse a stored file that this release cannot read."""
    if version not in range(1, newest + 1):
        raise DotaMapError(
            f'{path}: its format version is {version}, and this release reads up to {newest}. '
            'Upgrade dota-map-plugin.'
        )
