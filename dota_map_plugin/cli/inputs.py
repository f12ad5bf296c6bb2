"""The options for reading and scoring that `eval` and the analyses share, declared once."""

import inspect
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Dict, List, Optional, Tuple

from . import options

if TYPE_CHECKING:
    from ..report.sheets.export import Record
    from ..structures import Detections, Labels

METRIC = options.option('--metric', 'NAME', 'AP50, AP75 or AP50_95. Default: AP50.')
OUT = options.option(
    '--out', 'FILE', 'Also write the tables: .txt, .md, .csv or .tex, by the ending. Repeatable.'
)
TILE_LABELS = options.option(
    '--tile-labels', 'DIR', "The tiles' annfiles, to start from MMRotate's own number. Repeatable."
)


@dataclass(frozen=True)
class Inputs:
    """Each field is an option of every command that `with_inputs` wraps."""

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

    def read(self, labels: Path, *runs: Path) -> 'Tuple[Labels, List[Detections]]':
        """The labels, and each run's detections."""
        from ..formats.reading import read_detections, read_labels

        classes, img_dir = options.class_setting(self.classes), self.images or None
        labelled = read_labels([labels, *(self.more_labels or ())], classes, self.format, img_dir)
        found = [read_detections(run, classes, self.det_format, img_dir, labelled) for run in runs]
        return labelled, found

    def scoring(self) -> Dict[str, Any]:
        """The scoring options, under their names in `evaluate`."""
        return dict(
            protocol=self.protocol,
            merge=options.merge_setting(self.merge, self.merge_iou),
            score_thr=options.per_class_setting('--score-thr', self.score_thr),
            ignore_classes=self.ignore_class or None,
        )


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the options of `Inputs` in place of the command's first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Inputs).parameters

    @wraps(command)
    def run(**values: Any) -> None:
        command(Inputs(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*own, *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def read_tile_labels(paths: Optional[List[Path]]) -> 'Optional[Labels]':
    """The labels that --tile-labels names."""
    from ..formats.reading import read_labels

    return read_labels(paths) if paths else None


def deliver(record: 'Record', out: Optional[List[Path]], json: Optional[Path]) -> None:
    """Print the tables, and write the files that were asked for."""
    from ..report.sheets.export import format_tables, save_tables

    print(format_tables(record))
    save_tables(record, out or ())
    if json:
        record.save(json)
