"""The options for reading and scoring that several commands share, declared once."""

import inspect
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Dict, List, Optional, Sequence, Tuple

from . import options
from .destinations import Sources
from .settings import class_setting, merge_setting, per_class_setting

if TYPE_CHECKING:
    from ..structures import Detections, Labels


@dataclass(frozen=True)
class Inputs:
    """The options of `eval` and the analyses."""

    more_labels: Optional[List[Path]] = options.MORE_LABELS
    classes: Optional[str] = options.CLASSES
    format: Optional[str] = options.FORMAT
    det_format: Optional[str] = options.DET_FORMAT
    images: Optional[List[Path]] = options.IMAGES
    protocol: Optional[str] = options.PROTOCOL
    merge: Optional[str] = options.MERGE
    merge_iou: Optional[List[str]] = options.MERGE_IOU
    score_thr: Optional[List[str]] = options.SCORE_THR
    ignore_class: Optional[List[str]] = options.IGNORE_CLASS
    scenes: Optional[Path] = options.SCENES
    device: Optional[str] = options.DEVICE

    def sources(
        self, labels: Path, *runs: Path, tile_labels: Optional[Sequence[Path]] = None
    ) -> Sources:
        """All that is read, but for a --protocol file, which a new result may replace."""
        every_label = [labels, *(self.more_labels or ()), *(tile_labels or ())]
        files = [self.classes, self.scenes]
        return Sources(every_label, runs, self.images or (), files, self.format, self.det_format)

    def read(self, labels: Path, *runs: Path) -> 'Tuple[Labels, List[Detections]]':
        """The labels, and each run's detections."""
        from ..formats.reading import read_detections, read_labels

        classes, img_dir = class_setting(self.classes), self.images or None
        labelled = read_labels([labels, *(self.more_labels or ())], classes, self.format, img_dir)
        found = [read_detections(run, classes, self.det_format, img_dir, labelled) for run in runs]
        return labelled, found

    def scoring(self, labels: 'Labels') -> Dict[str, Any]:
        """The scoring options, under their names in `evaluate`."""
        from ..scoring.subsets import listed_scenes

        return dict(
            protocol=self.protocol,
            merge=merge_setting(self.merge, self.merge_iou),
            score_thr=per_class_setting('--score-thr', self.score_thr),
            ignore_classes=self.ignore_class or None,
            scenes=listed_scenes(labels, self.scenes) if self.scenes else None,
            device=self.device or 'cpu',
        )


@dataclass(frozen=True)
class RunInputs:
    """The options of a command that merges a run and scores nothing."""

    merge: Optional[str] = options.MERGE
    merge_iou: Optional[List[str]] = options.MERGE_IOU
    score_thr: Optional[List[str]] = options.SCORE_THR
    classes: Optional[str] = options.CLASSES
    det_format: Optional[str] = options.DET_FORMAT
    images: Optional[List[Path]] = options.IMAGES
    labels: Optional[Path] = options.ID_LABELS

    def read(self, run: Path) -> 'Detections':
        """The run's detections. Only COCO results need `labels`."""
        from ..formats.reading import read_detections, read_labels

        classes, img_dir = class_setting(self.classes), self.images or None
        labelled = read_labels(self.labels, classes, None, img_dir) if self.labels else None
        return read_detections(run, classes, self.det_format, img_dir, labelled)


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of the command's first parameter, as options in its place."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(first.annotation).parameters

    @wraps(command)
    def run(**values: Any) -> None:
        command(first.annotation(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*own, *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def read_tile_labels(paths: Optional[List[Path]]) -> 'Optional[Labels]':
    """The labels that --tile-labels names."""
    from ..formats.reading import read_labels

    return read_labels(paths) if paths else None
