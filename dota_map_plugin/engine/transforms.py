"""The first steps of a pipeline on whole scenes: cut the tile, and load its labels."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.structures.bbox import get_box_type
from mmengine.registry import TRANSFORMS

from ..errors import check_choice
from ..geometry.boxes import to_horizontal, to_quads, to_rotated
from ..tiling.views import View
from ..tiling.windows import PADDING_BGR, crop
from .experiment import type_name
from .pixels import cached_pixels, decode
from .records import VIEW_KEY

_BOX_TYPES = {'qbox': to_quads, 'rbox': to_rotated, 'hbox': to_horizontal}


@TRANSFORMS.register_module()
class LoadTile(BaseTransform):
    """Cut one window out of a scene, pad it, bring it to the tile size, and apply its view.

    It stands where `LoadImageFromFile` would, and sets the same keys.
    """

    def __init__(self, to_float32: bool = False, color_type: str = 'color') -> None:
        check_choice('color_type', color_type, ('color', 'grayscale'))
        self.to_float32, self.color_type = to_float32, color_type
        self._last_scene: dict[str, np.ndarray] = {}

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        shown = dict(results[VIEW_KEY])
        size = shown.pop('size')
        tile = crop(self._scene(results), *results['window'], padding=PADDING_BGR)  # type: ignore[misc]
        if len(tile) != size:
            # Bilinear, as in the stock Resize, until it would skip pixels.
            method = cv2.INTER_AREA if len(tile) > 2 * size else cv2.INTER_LINEAR
            tile = cv2.resize(tile, (size, size), interpolation=method)
        tile = np.ascontiguousarray(View(**shown).show_image(tile))
        if self.color_type == 'grayscale':
            tile = cv2.cvtColor(tile, cv2.COLOR_BGR2GRAY)
        results['img'] = tile.astype(np.float32) if self.to_float32 else tile
        results.update(img_shape=(size, size), ori_shape=(size, size), scale_factor=(1.0, 1.0))
        return results

    def _scene(self, results: dict[str, Any]) -> np.ndarray:
        path = results['scene_path']
        if 'scene_pixels' in results:
            return results.pop('scene_pixels')
        if results['cache_dir']:
            return cached_pixels(Path(path), Path(results['cache_dir']))
        if path not in self._last_scene:
            self._last_scene.clear()
            self._last_scene[path] = decode(Path(path))
        return self._last_scene[path]


@TRANSFORMS.register_module()
class LoadTileLabels(BaseTransform):
    """Load a tile's objects as 'qbox', 'rbox' or 'hbox', in place of `LoadAnnotations`."""

    def __init__(self, box_type: str = 'rbox') -> None:
        check_choice('box_type', box_type, _BOX_TYPES)
        if box_type != 'hbox':
            import mmrotate.structures  # noqa: F401  (It registers the two other box types.)
        self.box_type = box_type

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        objects = results['instances']
        boxes = _BOX_TYPES[self.box_type]([found['bbox'] for found in objects])
        results['gt_bboxes'] = get_box_type(self.box_type)[1](torch.from_numpy(boxes).float())
        results['gt_bboxes_labels'] = np.array([found['bbox_label'] for found in objects], np.int64)
        results['gt_ignore_flags'] = np.array([found['ignore_flag'] for found in objects], bool)
        return results


def for_tiles(pipeline: Sequence[Any]) -> list[Any]:
    """A stock pipeline, with its loading steps swapped for ours and all else as it was."""
    names = [_step_name(step) for step in pipeline]
    steps: list[Any] = [] if {'LoadTile', 'LoadImageFromFile'} & set(names) else [LoadTile()]
    for name, step in zip(names, pipeline):
        config = step if isinstance(step, Mapping) else vars(step) if name else {}
        if name == 'LoadImageFromFile':
            steps.append(
                LoadTile(config.get('to_float32', False), config.get('color_type', 'color'))
            )
        elif name == 'LoadAnnotations':
            steps.append(LoadTileLabels(config.get('box_type') or 'hbox'))
        elif name == 'ConvertMask2BoxType':  # COCO-style configs carry their quads as masks.
            steps[-1] = LoadTileLabels(config['box_type'])
        else:
            steps.append(step)
    return steps


def resize_of(pipeline: Sequence[Any]) -> int | None:
    """The side that the pipeline's `Resize` gives a square image, if it has one."""
    scales = [
        s.get('scale') for s in pipeline if isinstance(s, Mapping) and 'Resize' in type_name(s)
    ]
    return int(np.min(scales[0])) if scales and scales[0] else None


def _step_name(step: Any) -> str:
    if isinstance(step, Mapping):
        return type_name(step)
    return type(step).__name__ if isinstance(step, BaseTransform) else ''
