"""How a holdout shares out each class, as plain text."""

from __future__ import annotations

from ...errors import listing
from ...tiling.holdout import Holdout
from .tables import Row, figure, text_table


def holdout_text(lists: Holdout) -> str:
    """A row for each class that has objects, and the classes that one side lacks."""
    counts = {name: own for name, own in lists.objects.items() if any(own)}
    rows = [_row(name, *own) for name, own in counts.items()]
    total = _row('images', len(lists.train), len(lists.val))
    text = text_table([[['objects', 'train', 'val', 'in val']], rows, [total]])
    if lone := [name for name, own in counts.items() if not all(own)]:
        text += f'\nOn one side only: {listing(lone)}. They are in too few scenes for this --val.'
    return text


def _row(name: str, train: int, val: int) -> Row:
    return [name, f'{train:,}', f'{val:,}', figure(val / (train + val), '.1%')]
