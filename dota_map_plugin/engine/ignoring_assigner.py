"""Keep ignored regions out of the loss.

MMDetection's `ignore_iof_thr` falls short: it does nothing in a tile without other objects,
takes anchors from real objects that touch a region, and fails in an oriented RPN. RTMDet's
assigner does not look at the regions at all.
"""

from __future__ import annotations

from typing import Any

import torch
from mmengine.registry import TASK_UTILS
from mmengine.structures import InstanceData

BACKGROUND, IGNORED = 0, -1  # In `AssignResult.gt_inds`, where objects count from 1.


@TASK_UTILS.register_module()
class IgnoringAssigner:
    """An assigner whose candidates (anchors, proposals or points) skip ignored regions.

    A candidate is left out if it would be assigned to a region, were that an object, or if it is
    background and centred in one.

    Args:
        assigner: The type of the assigner to use, such as 'mmdet.MaxIoUAssigner'.
        **settings: Passed to it, so the keys inherited from a base config still count.
    """

    def __init__(self, assigner: str, **settings: Any) -> None:
        self.assigner = TASK_UTILS.build(dict(type=assigner, **settings))

    def assign(
        self,
        pred_instances: InstanceData,
        gt_instances: InstanceData,
        gt_instances_ignore: InstanceData | None = None,
        **options: Any,
    ) -> Any:
        if gt_instances_ignore is None or len(gt_instances_ignore) == 0:
            return self.assigner.assign(pred_instances, gt_instances, **options)
        # Regions come first: where two claim a candidate, MaxIoUAssigner gives it to the later.
        both = InstanceData.cat(
            [
                InstanceData(bboxes=each.bboxes, labels=each.labels)
                for each in (gt_instances_ignore, gt_instances)
            ]
        )
        result = self.assigner.assign(pred_instances, both, **options)

        regions = len(gt_instances_ignore)
        on_object = result.gt_inds > regions
        candidates = pred_instances.get('bboxes', pred_instances.priors)
        inside = _centred_in(candidates, gt_instances_ignore.bboxes)
        background = (result.gt_inds == BACKGROUND) & ~inside

        result.gt_inds = torch.where(on_object, result.gt_inds - regions, IGNORED)
        result.gt_inds[background] = BACKGROUND
        result.labels[~on_object] = -1
        result.num_gts = len(gt_instances)
        return result


def _centred_in(candidates: Any, regions: Any) -> torch.Tensor:
    centres = _box_object(candidates).centers
    inside = centres.new_zeros(len(centres), dtype=torch.bool)
    for some in _box_object(regions).split(32):  # A tile has some 200,000 anchors.
        # The exact test is slow, so only centres within a region's hull take it.
        near, region = some.convert_to('hbox').find_inside_points(centres).nonzero(as_tuple=True)
        inside[near[some[region].find_inside_points(centres[near], is_aligned=True)]] = True
    return inside


def _box_object(boxes: Any) -> Any:
    from mmdet.structures.bbox import get_box_type

    if not isinstance(boxes, torch.Tensor):
        return boxes
    return get_box_type({4: 'hbox', 5: 'rbox', 8: 'qbox'}[boxes.shape[-1]])[1](boxes)
