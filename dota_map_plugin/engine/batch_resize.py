"""Multi-scale training. MMDetection's batch resize takes every box for xyxy, and scales angles."""

from __future__ import annotations

import math
import random
from typing import Any, Sequence

import numpy as np
import torch
from mmengine.logging import MessageHub
from mmengine.registry import MODELS
from torch.nn import functional

from ..errors import DotaMapError


@MODELS.register_module()
class RandomBatchResize(torch.nn.Module):
    """Resize whole batches to a size that is redrawn every `interval` steps.

    It belongs in the data preprocessor's `batch_augments`. Both axes get the same scale, so a
    rotated rectangle stays one.

    Args:
        size_range: The least and the greatest length of a batch's longer side.
        interval: Steps between draws.
        size_divisor: The resized batch is padded to a multiple of this.
    """

    def __init__(
        self, size_range: Sequence[int] = (800, 1200), interval: int = 10, size_divisor: int = 32
    ) -> None:
        super().__init__()
        if np.shape(size_range) != (2,) or not 0 < size_range[0] <= size_range[1]:
            raise DotaMapError(f'size_range must be like (800, 1200), not {size_range!r}.')
        if interval < 1 or size_divisor < 1:
            raise DotaMapError('interval and size_divisor must be 1 or more.')
        self.size_range = size_range
        self.interval = interval
        self.size_divisor = size_divisor

    def forward(self, inputs: torch.Tensor, samples: list[Any]) -> tuple[torch.Tensor, list[Any]]:
        # The extra keeps rounding from taking a pixel off the longer side.
        scale = (self._size() + 1e-6) / max(inputs.shape[-2:])
        inputs = functional.interpolate(inputs, scale_factor=scale, mode='bilinear')
        height, width = inputs.shape[-2:]
        padded = self._padded((height, width))
        inputs = functional.pad(inputs, (0, padded[1] - width, 0, padded[0] - height))
        for sample in samples:
            shape = tuple(int(side * scale) for side in sample.img_shape[:2])
            sample.set_metainfo(
                dict(img_shape=shape, pad_shape=self._padded(shape), batch_input_shape=padded)
            )
            for name in 'gt_instances', 'ignored_instances':
                if name in sample:
                    _scale_boxes(sample.get(name), scale)
        return inputs, samples

    def _size(self) -> int:
        """Follows from the seed and the step, so ranks agree and a resumed run carries on."""
        hub = MessageHub.get_current_instance()
        draw = hub.get_info('iter', 0) // self.interval
        return random.Random(f'{hub.get_info("seed")} {draw}').randint(*self.size_range)

    def _padded(self, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(math.ceil(side / self.size_divisor) * self.size_divisor for side in shape)


def _scale_boxes(instances: Any, scale: float) -> None:
    if 'masks' in instances:
        raise DotaMapError('RandomBatchResize cannot resize masks. Use mmdet.RandomResize.')
    boxes = instances.bboxes
    old = getattr(boxes, 'tensor', boxes)
    new = old * scale
    if old.shape[-1] == 5:
        new[:, 4] = old[:, 4]
    instances.bboxes = new if boxes is old else type(boxes)(new)
