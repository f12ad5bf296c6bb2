import pytest
import torch
from mmengine.registry import MODELS

from dota_map_plugin.engine.class_weights import ClassWeightedLoss
from dota_map_plugin.errors import DotaMapError

CLASSES = ('plane', 'ship')
LABELS = torch.tensor([0, 1, 2, 1])  # 2 is the background.


@pytest.mark.parametrize(
    ('loss', 'columns', 'target'),
    [
        ('mmdet.FocalLoss', 2, LABELS),
        ('mmdet.CrossEntropyLoss', 3, LABELS),
        ('mmdet.QualityFocalLoss', 2, (LABELS, torch.tensor([0.9, 0.6, 0, 0.7]))),
    ],
)
def test_only_the_named_class_weighs_more(loss, columns, target):
    scores = torch.linspace(-2, 2, 4 * columns).reshape(4, columns)
    head_weights = torch.tensor([1, 1, 1, 0.5])
    weighted = ClassWeightedLoss(loss, CLASSES, dict(ship=3), loss_weight=2)
    rows = MODELS.build(dict(type=loss, reduction='none'))(scores, target).reshape(4, -1).sum(1)
    expected = 2 * (rows * torch.tensor([1, 3, 1, 1.5])).sum() / 4
    assert weighted(scores, target, head_weights, avg_factor=4) == pytest.approx(expected.item())


def test_checkpoints_hold_nothing_of_it():
    assert not ClassWeightedLoss('mmdet.FocalLoss', CLASSES, dict(ship=3)).state_dict()


@pytest.mark.parametrize(
    ('weights', 'message'),
    [
        (dict(ships=2), "Did you mean 'ship'"),
        (dict(ship=-1), '0 or more'),
        (dict(ship=float('nan')), '0 or more'),
        (dict(ship='2'), '0 or more'),
        ([1, 2], 'by name'),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(DotaMapError, match=message):
        ClassWeightedLoss('mmdet.FocalLoss', CLASSES, weights)


def test_classes_must_be_the_heads():
    with pytest.raises(DotaMapError, match='head has 15 classes'):
        ClassWeightedLoss('mmdet.FocalLoss', CLASSES, {})(torch.zeros(4, 15), LABELS)
