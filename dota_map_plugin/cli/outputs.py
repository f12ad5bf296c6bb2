"""What commands print and write."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import DotaMapError

if TYPE_CHECKING:
    from ..report.sheets.export import Record
    from ..structures import Detections


def deliver(record: Record, out: list[Path] | None, json: Path | None) -> None:
    """Print the tables, and write the files that were asked for."""
    from ..report.sheets.export import format_tables, save_tables

    print(format_tables(record))
    save_tables(record, out or ())
    if json:
        record.save(json)


def refuse_overwriting(detections: Path, found: Detections, out_dir: Path) -> None:
    """Result files and zips are not written among those that were read. A saved run is safe."""
    source = detections.parent if detections.suffix.lower() in ('.txt', '.zip') else detections
    places = [place.resolve() for place in (source, source / 'Task1') if place.exists()]
    if not found.complete and out_dir.resolve() in places:
        raise DotaMapError(f'{out_dir} holds the unmerged detections. Choose another folder.')
