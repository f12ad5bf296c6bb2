"""The formats. To add one, write its file and give it a row here."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

from ..structures import Labels
from .archives import File
from .context import Context
from .detections import coco as coco_results
from .detections import saved_run, task_files
from .detections import yolo as yolo_results
from .labels import coco, dota, hrsc, voc, yolo, yolo_rows
from .labels.output import Output


@dataclass(frozen=True)
class Format:
    """How a format is found, read and written.

    `file_names` is a pattern for its files, and `recognise` says whether their content is
    certainly this format's. With `single`, one file holds a whole split or run.
    """

    name: str
    file_names: str
    recognise: Callable[[Sequence[File]], bool]
    read: Callable[[Sequence[File], Context], Any]
    write: Callable[[Labels, Path, str, Context], Output] | None = None
    single: bool = False

    def among(self, files: Sequence[File]) -> list[File]:
        """The files whose names fit."""
        fits = re.compile(self.file_names, re.IGNORECASE).fullmatch
        return [file for file in files if fits(file.name)]


def _by_name(files: Sequence[File]) -> bool:
    return True


SUFFIXES = ('.txt', '.xml', '.json', '.npz')
_SCENE_TEXT, _XML, _JSON = r'(?!task[12][_ -]).+\.txt', r'.+\.xml', r'.+\.json'

LABEL_FORMATS = (
    Format('dota', _SCENE_TEXT, dota.recognise, dota.read_dota_labels, dota.write_dota_labels),
    Format('yolo', _SCENE_TEXT, yolo_rows.recognise, yolo.read_yolo_labels, yolo.write_yolo_labels),
    Format('coco', _JSON, coco.recognise, coco.read_coco_labels, coco.write_coco, single=True),
    Format('voc', _XML, voc.recognise, voc.read_voc, voc.write_voc),
    Format('hrsc', _XML, hrsc.recognise, hrsc.read_hrsc),
)
DETECTION_FORMATS = (
    Format('npz', r'.+\.npz', _by_name, saved_run.read_saved_run, single=True),
    Format('task1', r'task1[_ -].+\.txt', _by_name, task_files.read_task_files),
    Format('task2', r'task2[_ -].+\.txt', _by_name, task_files.read_task_files),
    Format('r2cnn', r'det[_ -].+\.txt', _by_name, task_files.read_task_files),
    Format('yolo', _SCENE_TEXT, yolo_rows.recognise, yolo_results.read_yolo_detections),
    Format('coco', _JSON, coco_results.recognise, coco_results.read_coco_results, single=True),
)
