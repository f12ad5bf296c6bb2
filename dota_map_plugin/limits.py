"""The largest input that is taken. Each limit lies well above DOTA-v2.0 under augmentation."""

from __future__ import annotations

from .errors import DotaMapError

BOXES = 50_000_000
CLASSES = 10_000
COORDINATE = 1e9
FILE_BYTES = 4 * 2**30
IMAGE_SIDE = 32_768
IOU_THRESHOLDS = 200
MATRIX_CELLS = 2**30
TILES = 1_000_000
# A zip may swell to this many times its size, or to this many bytes if that is more.
ZIP_SWELLING, SMALL_ZIP_BYTES = 200, 64 * 2**20
# Pairs of a detection and an object that overlap enough to match.
MATCH_CANDIDATES = 50_000_000


def check_limit(what: str, amount: float, limit: float, remedy: str) -> None:
    """Refuse input that is past a limit."""
    if amount > limit:
        raise DotaMapError(f'{what}: {amount:,.0f} is past the limit of {limit:,.0f}. {remedy}')
