"""What an evaluation found, and everything that it rests on."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Dict, Optional

from .. import __version__
from ..files import PathLike, write_files
from .protocols import FORMAT_VERSION, Protocol

Figures = Dict[str, Optional[float]]


def threshold_name(threshold: float) -> str:
    """The name of the AP at one IoU threshold.

    >>> threshold_name(0.5), threshold_name(0.525)
    ('AP50', 'AP52.5')
    """
    return f'AP{threshold * 100:g}'


@dataclass(frozen=True)
class Scores:
    """One shape's figures: the `mean` over classes, and each class's own. None stands for n/a."""

    mean: Figures
    per_class: dict[str, Figures]

    def __getitem__(self, name: str) -> float | None:
        return self.mean[name]

    def to_dict(self) -> dict[str, Any]:
        """The figures as a result file holds them."""
        return {**self.mean, 'per_class': {name: dict(own) for name, own in self.per_class.items()}}


@dataclass(frozen=True)
class Coverage:
    """How many of the labelled scenes were scored, and from how many merged tiles.

    `uncovered` counts the scenes with objects that result files leave out, if over a tenth.
    """

    scored: int
    labelled: int
    without_detections: int
    merged_tiles: int
    uncovered: int = 0


@dataclass(frozen=True)
class Result:
    """Scores with their provenance. A horizontal detector has no `obb`.

    After test-time augmentation, `plain` is the result of the plain view alone.
    """

    protocol: Protocol
    obb: Scores | None
    hbb: Scores
    scenes: Coverage
    label_source: str
    label_fingerprint: str
    run: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    plain: Result | None = None

    @property
    def shapes(self) -> dict[str, Scores]:
        """The scores that there are, under 'obb' and 'hbb'."""
        return {'obb': self.obb, 'hbb': self.hbb} if self.obb else {'hbb': self.hbb}

    @property
    def mAP(self) -> float:
        """The benchmark's number: OBB AP50, or HBB AP50 for a horizontal detector."""
        return (self.obb or self.hbb)['AP50'] or 0.0

    def to_dict(self) -> dict[str, Any]:
        """What `result.json` and `--json` hold."""
        return {
            'format_version': FORMAT_VERSION,
            'plugin_version': __version__,
            'protocol': self.protocol.to_dict(),
            'labels': {'source': self.label_source, 'fingerprint': self.label_fingerprint},
            'scenes': asdict(self.scenes),
            'run': self.run,
            'notes': list(self.notes),
            **self._scores(),
            'plain': self.plain._scores() if self.plain else None,
        }

    def save(self, path: PathLike) -> None:
        """Write the result as JSON."""
        write_json(path, self.to_dict())

    def _scores(self) -> dict[str, Any]:
        return {'obb': self.obb.to_dict() if self.obb else None, 'hbb': self.hbb.to_dict()}


def write_json(path: PathLike, record: dict[str, Any]) -> None:
    """Write a record so that people and strict parsers can read it."""
    text = json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False)
    write_files({Path(path): f'{text}\n'.encode(errors='backslashreplace')})
