"""What the records of all analyses share."""

from __future__ import annotations

from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np

from .. import __version__
from ..files import PathLike
from ..scoring.result import Figures, write_json

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ByClass:
    """One figure for each class, and their `mean`. None stands for n/a."""

    mean: float | None
    per_class: Figures

    @classmethod
    def of(cls, classes: Sequence[str], values: np.ndarray) -> ByClass:
        """From an array in which NaN stands for n/a."""
        return cls(known(class_mean(values)), dict(zip(classes, map(known, values))))


class JsonRecord:
    """A dataclass that can be kept as JSON."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        return {'format_version': FORMAT_VERSION, 'plugin_version': __version__, **_fields(self)}

    def save(self, path: PathLike) -> None:
        """Write the record as JSON."""
        write_json(Path(path).expanduser(), self.to_dict())


def class_mean(values: np.ndarray) -> np.ndarray:
    """The mean along the last axis, without the classes that are NaN."""
    with np.errstate(invalid='ignore'):
        return np.nansum(values, axis=-1) / np.isfinite(values).sum(axis=-1)


def known(value: Any) -> float | None:
    """A plain number, or None for NaN."""
    return None if np.isnan(value) else float(value)


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: _plain(getattr(record, field.name)) for field in fields(record)}


def _plain(value: Any) -> Any:
    if hasattr(value, 'to_dict'):
        return value.to_dict()
    if is_dataclass(value):
        return _fields(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [*map(_plain, value)] if isinstance(value, (list, tuple)) else value
