"""Per-class loss weights, by name. MMDetection's focal loss has none."""

from __future__ import annotations

import math
from typing import Any, Mapping, Sequence

import torch
from mmengine.registry import MODELS

from ..errors import DotaMapError, did_you_mean


@MODELS.register_module()
class ClassWeightedLoss(torch.nn.Module):
    """A head's `loss_cls`, with each anchor or proposal weighted by its object's class.

    Args:
        loss: The type of the loss to weight, such as 'mmdet.FocalLoss'.
        classes: The head's class names, in order.
        weights: Class name to weight. Other classes, and the background, weigh 1.
        **settings: Passed to that loss, so the keys inherited from a base config still count.
    """

    def __init__(
        self, loss: str, classes: Sequence[str], weights: Mapping[str, float], **settings: Any
    ) -> None:
        super().__init__()
        classes = [classes] if isinstance(classes, str) else classes
        if not isinstance(weights, Mapping):
            raise DotaMapError(f"Give weights by name, like {{'ship': 2}}, not as {weights!r}.")
        for name, weight in weights.items():
            if name not in classes:
                raise DotaMapError(
                    f'weights names {name!r}, which is not in classes.{did_you_mean(name, classes)}'
                )
            if not isinstance(weight, (int, float)) or not 0 <= weight < math.inf:
                raise DotaMapError(f'The weight of {name} must be 0 or more, not {weight!r}.')
        self.loss = MODELS.build(dict(type=loss, **settings))
        self.class_count = len(classes)
        table = [float(weights.get(name, 1)) for name in classes] + [1.0]  # Background is last.
        # Not saved: a checkpoint then loads with or without the weights.
        self.register_buffer('table', torch.tensor(table), persistent=False)

    def forward(
        self, scores: torch.Tensor, target: Any, weight: torch.Tensor | None = None, **options: Any
    ) -> torch.Tensor:
        head_classes = scores.shape[-1] - (0 if self.loss.use_sigmoid else 1)
        if head_classes != self.class_count:
            raise DotaMapError(
                f'The head has {head_classes} classes, and ClassWeightedLoss was given '
                f"{self.class_count}. Give it the data set's class names."
            )
        labels = target[0] if isinstance(target, tuple) else target  # Quality losses get a pair.
        by_class = self.table[labels]
        weight = by_class if weight is None else weight * by_class
        return self.loss(scores, target, weight, **options)
