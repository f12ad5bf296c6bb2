import pytest
import torch
from mmdet.structures.bbox import HorizontalBoxes
from mmengine.structures import InstanceData
from mmrotate.structures import RotatedBoxes

from dota_map_plugin.engine.ignoring_assigner import IgnoringAssigner

OBJECT, REGION, FAR = [20, 20, 20, 10, 0], [100, 100, 60, 20, 0], [300, 300, 20, 10, 0]


def rotated(rows):
    return RotatedBoxes(torch.tensor(rows, dtype=torch.float32).reshape(-1, 5))


def upright(rows):
    return rotated(rows).convert_to('hbox')


def assign(anchors, objects, regions, overlaps='mmrotate.RBboxOverlaps2D'):
    assigner = IgnoringAssigner(
        'mmdet.MaxIoUAssigner',
        pos_iou_thr=0.5,
        neg_iou_thr=0.4,
        min_pos_iou=1e-6,
        iou_calculator=dict(type=overlaps),
    )
    labelled = [
        InstanceData(bboxes=boxes, labels=torch.full((len(boxes),), label))
        for boxes, label in ((objects, 3), (regions, 7))
    ]
    return assigner.assign(InstanceData(priors=anchors), *labelled)


@pytest.mark.parametrize(
    ('overlaps', 'anchors', 'labels'),
    [
        ('mmrotate.RBboxOverlaps2D', rotated, rotated),
        ('mmrotate.RBboxOverlaps2D', lambda rows: rotated(rows).tensor, rotated),
        ('mmrotate.RBbox2HBboxOverlaps2D', upright, rotated),
        ('mmdet.BboxOverlaps2D', *[lambda rows: upright(rows).tensor] * 2),
    ],
)
def test_anchors_on_or_in_a_region_are_left_out(overlaps, anchors, labels):
    small_inside = [120, 100, 4, 4, 0]
    priors = anchors([OBJECT, REGION, small_inside, FAR])
    result = assign(priors, labels([OBJECT]), labels([REGION]), overlaps)
    assert result.gt_inds.tolist() == [1, -1, -1, 0]
    assert result.labels.tolist() == [3, -1, -1, -1]
    assert result.num_gts == 1


def test_a_tile_with_nothing_but_a_region():
    assert assign(rotated([REGION, FAR]), rotated([]), rotated([REGION])).gt_inds.tolist() == [
        -1,
        0,
    ]


def test_a_tile_without_regions():
    result = assign(rotated([OBJECT, REGION]), rotated([OBJECT]), rotated([]))
    assert result.gt_inds.tolist() == [1, 0]


def test_an_object_within_a_region_keeps_its_anchor():
    ship = [110, 100, 12, 6, 0]
    result = assign(rotated([ship, REGION, FAR]), rotated([ship]), rotated([REGION]))
    assert result.gt_inds.tolist() == [1, -1, 0]


def test_a_region_between_anchor_centres_spares_its_best_anchor():
    result = assign(rotated([OBJECT, FAR]), rotated([]), rotated([[26, 20, 4, 4, 0]]))
    assert result.gt_inds.tolist() == [-1, 0]


def test_a_slanted_region_is_not_its_hull():
    region = [100, 100, 100, 10, 0.785]
    anchors = rotated([region, [125, 125, 2, 2, 0], [125, 75, 2, 2, 0]])
    assert assign(anchors, rotated([]), rotated([region])).gt_inds.tolist() == [-1, -1, 0]


def test_every_one_of_many_regions_counts():
    corners = torch.arange(70.0)[:, None] * 20 + torch.tensor([0, 0, 10, 10])
    specks = corners + torch.tensor([1, 1, -8, -8])
    anchors = HorizontalBoxes(torch.cat([corners, specks, specks + 10]))
    result = assign(anchors, upright([]), HorizontalBoxes(corners), 'mmdet.BboxOverlaps2D')
    assert result.gt_inds.tolist() == [-1] * 140 + [0] * 70
