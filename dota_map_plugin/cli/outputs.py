"""What commands print and write."""

from __future__ import annotations

import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Iterator

if TYPE_CHECKING:
    from ..report.sheets.export import Record


def deliver(record: Record, text: str, out: list[Path] | None, json: Path | None) -> None:
    """Write the files that were asked for, and print `text`."""
    with shown_after(text):
        if json:
            record.save(json)
        if out:
            from ..report.sheets.export import save_tables

            save_tables(record, out)


@contextmanager
def shown_after(text: str) -> Iterator[None]:
    """Print once the files are written, or have failed: neither may cost the other."""
    try:
        yield
    finally:
        show(text)


def show(text: str, end: str = '\n') -> None:
    """Print at once. Where the reader has left, as `head` does, nothing more is printed."""
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Python would try the unsent text again at exit.
        sys.stdout = None
        if not isinstance(error, BrokenPipeError):
            raise


@contextmanager
def without_notes() -> Iterator[None]:
    """Hold back notes that the command gives at another point."""
    import logging

    logger = logging.getLogger('dota_map_plugin')
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
