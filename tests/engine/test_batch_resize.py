import pytest
import torch
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import HorizontalBoxes
from mmengine.logging import MessageHub
from mmengine.structures import InstanceData
from mmrotate.structures import QuadriBoxes, RotatedBoxes

from dota_map_plugin.engine.batch_resize import RandomBatchResize
from dota_map_plugin.errors import DotaMapError


@pytest.fixture(autouse=True)
def hub(request):
    return MessageHub.get_instance(request.node.nodeid)


def sample_of(boxes, shape):
    sample = DetDataSample(metainfo=dict(img_shape=shape, pad_shape=shape))
    sample.gt_instances = InstanceData(bboxes=boxes)
    sample.ignored_instances = InstanceData(bboxes=boxes)
    return sample


@pytest.mark.parametrize('as_object', [False, True])
@pytest.mark.parametrize(
    ('box_type', 'before', 'after'),
    [
        (HorizontalBoxes, [10, 20, 30, 40], [15, 30, 45, 60]),
        (RotatedBoxes, [10, 20, 30, 8, -0.7], [15, 30, 45, 12, -0.7]),
        (QuadriBoxes, [0, 2, 8, 0, 10, 6, 2, 8], [0, 3, 12, 0, 15, 9, 3, 12]),
    ],
)
def test_lengths_scale_and_angles_stay(box_type, before, after, as_object):
    boxes = torch.tensor([before], dtype=torch.float32)
    boxes = box_type(boxes) if as_object else boxes
    _, [sample] = RandomBatchResize((96, 96))(
        torch.ones(1, 3, 64, 64), [sample_of(boxes, (64, 64))]
    )
    for new in sample.gt_instances.bboxes, sample.ignored_instances.bboxes:
        assert type(new) is type(boxes)
        assert getattr(new, 'tensor', new)[0].tolist() == pytest.approx(after)


@pytest.mark.parametrize('size', [75, 101, 150])
def test_boxes_stay_on_their_pixels_in_an_oblong_batch(size):
    inputs = torch.zeros(1, 1, 64, 96)
    inputs[..., 40:60, 60:90] = 1
    sample = sample_of(RotatedBoxes(torch.tensor([[75.0, 50, 30, 20, 0]])), (64, 96))
    inputs, [sample] = RandomBatchResize((size, size))(inputs, [sample])

    x, y, width, height, _ = sample.gt_instances.bboxes.tensor[0].tolist()
    columns, rows = inputs[0, 0].sum(0), inputs[0, 0].sum(1)
    for centre, ink in (x, columns), (y, rows):
        middle = (ink * (torch.arange(len(ink)) + 0.5)).sum() / ink.sum()
        assert middle.item() == pytest.approx(centre, abs=0.15)
    assert inputs.sum().item() == pytest.approx(width * height, rel=0.03)
    assert sample.img_shape == (64 * size // 96, size)
    assert sample.pad_shape == sample.batch_input_shape == inputs.shape[-2:]
    assert all(side % 32 == 0 for side in sample.pad_shape)


def sizes_at(hub, steps):
    resize, sizes = RandomBatchResize((80, 120), interval=10), []
    for step in steps:
        hub.update_info('iter', step)
        _, [sample] = resize(torch.ones(1, 1, 32, 32), [sample_of(torch.zeros(0, 5), (32, 32))])
        sizes.append(sample.img_shape[0])
    return sizes


def test_the_size_holds_for_an_interval_and_covers_the_range(hub):
    hub.update_info('seed', 0)
    sizes = sizes_at(hub, range(50))
    assert sizes == [size for size in sizes[::10] for _ in range(10)]
    assert set(sizes_at(hub, range(0, 4000, 10))) == set(range(80, 121))


def test_the_size_follows_from_seed_and_step_alone(hub):
    hub.update_info('seed', 0)
    resumed = sizes_at(hub, range(25, 60))
    assert sizes_at(hub, range(60))[25:] == resumed
    hub.update_info('seed', 1)
    assert sizes_at(hub, range(25, 60)) != resumed


@pytest.mark.parametrize(
    'settings',
    [dict(size_range=800), dict(size_range=(12, 8)), dict(size_range=(0, 8)), dict(interval=0)],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(DotaMapError, match=next(iter(settings))):
        RandomBatchResize(**settings)


def test_masks_are_refused():
    sample = sample_of(torch.zeros(1, 4), (32, 32))
    sample.gt_instances.masks = torch.zeros(1, 32, 32)
    with pytest.raises(DotaMapError, match='masks'):
        RandomBatchResize()(torch.ones(1, 1, 32, 32), [sample])
