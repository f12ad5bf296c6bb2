import os
import shutil
from collections import namedtuple
from pathlib import Path

import cv2
import numpy as np
import pytest
from mmengine import DefaultScope
from mmengine.dataset import ClassBalancedDataset
from mmrotate.registry import DATASETS
from painted import CLASSES, stock_config, write_scenes
from PIL import Image

from dota_map_plugin import DotaMapError, iou
from dota_map_plugin.engine import pixels

pytestmark = pytest.mark.usefixtures('painted_data')


def build(**options):
    """The stock dataset's config, with its type and place overridden as a user would."""
    line = dict(type='dota_map_plugin.DOTASceneDataset', data_root='scenes', size=256, stride=156)
    line.update(test_mode=False, cache_dir='cache')
    with DefaultScope.overwrite_default_scope('mmrotate'):
        return DATASETS.build({**stock_config().test_dataloader.dataset, **line, **options})


@pytest.mark.parametrize('cache_dir', ['cache', False])
def test_tiles_equal_those_of_the_stock_dataset(cache_dir):
    with DefaultScope.overwrite_default_scope('mmrotate'):
        stock = DATASETS.build(stock_config().test_dataloader.dataset)
    theirs = {item['data_samples'].img_id: item for item in stock}
    ours = {item['data_samples'].img_id: item for item in build(keep=1, cache_dir=cache_dir)}
    assert ours.keys() == theirs.keys()
    for name, item in ours.items():
        assert item['inputs'].equal(theirs[name]['inputs'])
        a, b = item['data_samples'].gt_instances, theirs[name]['data_samples'].gt_instances
        assert a.labels.equal(b.labels)
        assert iou(a.bboxes.numpy(), b.bboxes.numpy()).diagonal() == pytest.approx(1, abs=1e-3)


def test_difficult_objects_and_small_parts_are_ignored_regions():
    rows = [(10, 50, 0), (100, 140, 1), (220, 270, 0), (240, 300, 0)]
    text = ''.join(f'{a} 10 {b} 10 {b} 30 {a} 30 Ship {flag}\n' for a, b, flag in rows)
    Path('scenes/labelTxt/A.txt').write_text(text)
    dataset = build(scenes=['A'], pipeline=[])
    objects = dataset.get_data_info(0)['instances']
    assert [(found['bbox'][2], found['ignore_flag']) for found in objects] == [
        (50, 0), (140, 1), (270, 0), (300, 1),
    ]  # fmt: skip
    assert dataset.get_cat_ids(0) == [0, 0]
    assert len(build(scenes=['A'], filter_cfg=dict(filter_empty_gt=True))) == 3 < len(dataset)


@pytest.mark.parametrize('box_type', ['rbox', 'qbox', 'hbox'])
def test_labels_lie_on_their_objects_at_every_scale(box_type):
    steps = [dict(type='dota_map_plugin.LoadTileLabels', box_type=box_type)]
    for tile in build(scenes=['B'], scales=[0.4, 1, 1.3], turns=[90], pipeline=steps):
        ys, xs = np.nonzero(tile['img'][..., 1] > 190)
        hull = tile['gt_bboxes'].convert_to('hbox') if box_type != 'hbox' else tile['gt_bboxes']
        assert tile['img'].shape == (256, 256, 3)
        assert hull.numpy()[0] == pytest.approx([xs.min(), ys.min(), xs.max(), ys.max()], abs=2.5)


@pytest.mark.parametrize(
    'mode, suffix', [('L', 'png'), ('RGBA', 'PNG'), ('RGB', 'jpg'), ('L', 'tif'), ('RGB', 'bmp')]
)
def test_kinds_of_image(mode, suffix):
    Path('scenes/images/B.png').unlink()
    Image.new('RGB', (60, 40), (200, 200, 200)).convert(mode).save(f'scenes/images/B.{suffix}')
    (tile,) = build(scenes=['B'], pipeline=[])
    assert (tile['img'][:40, :60] == 200).all() and (tile['img'][40:] == (104, 116, 124)).all()


@pytest.mark.parametrize('suffix', ['png', 'jpg', 'bmp'])
def test_a_cut_off_image_is_an_error(suffix):
    Path('scenes/images/B.png').unlink()
    path = Path(f'scenes/images/B.{suffix}')
    Image.effect_noise((300, 300), 60).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(DotaMapError, match=f'B.{suffix}: the image cannot be read'):
        build()
    assert not list(Path('cache').rglob('*.part'))


def test_scenes_too_large_for_opencv_give_the_same_tiles(monkeypatch):
    usual = build(cache_dir=False, pipeline=[])[1]['img']
    monkeypatch.setattr(pixels, '_OPENCV_BYTES', 0)
    assert (build(pipeline=[])[1]['img'] == usual).all()


def test_inherited_options_are_ignored_and_others_are_refused():
    assert len(build(img_shape=(1024, 1024), diff_thr=1)) == 9
    with pytest.raises(DotaMapError, match="Did you mean 'scales'"):
        build(scale=2)


def test_rare_classes_can_be_repeated():
    dataset = build()
    assert len(ClassBalancedDataset(dataset, oversample_thr=0.9)) > len(dataset)


def test_classes_default_to_the_dota_version_of_the_labels():
    assert len(build(metainfo=None).metainfo['classes']) == 15
    Path('scenes/labelTxt/B.txt').write_text('0 0 20 0 20 10 0 10 kiln 0\n')
    assert build(metainfo=None).metainfo['classes'] == ('plane', 'ship', 'kiln')
    with pytest.raises(DotaMapError, match="B.txt:1: the class 'kiln'"):
        build()
    assert build(ignore_classes=['kiln']).metainfo['classes'] == CLASSES
    assert build(metainfo=dict(classes='kiln'), ignore_classes=CLASSES).metainfo['classes'] == (
        'kiln',
    )


def test_training_needs_a_label_file_for_every_scene():
    write_scenes('test', labelled=False)
    with pytest.raises(DotaMapError, match='no labelTxt/ folder to train on'):
        build(data_root='test')
    Path('scenes/labelTxt/B.txt').unlink()
    with pytest.raises(DotaMapError, match='no label file for B'):
        build()


def test_the_cache_never_serves_stale_pixels():
    path = Path('scenes/images/B.bmp')
    Path('scenes/images/B.png').unlink()
    cv2.imwrite(str(path), np.full((40, 40, 3), 1, np.uint8))
    dataset, before = build(scenes=['B'], pipeline=[]), path.stat()
    assert dataset[0]['img'][0, 0, 0] == 1
    cv2.imwrite('new.bmp', np.full((40, 40, 3), 2, np.uint8))
    os.utime('new.bmp', ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.copy2('new.bmp', path)  # The same size and the same time of change.
    assert dataset[0]['img'][0, 0, 0] == 2
    assert len(list(Path('cache').rglob('*.npy'))) == 1


def test_the_cache_serves_every_size_and_stays_out_of_the_data():
    files = sorted(Path('scenes').rglob('*'))
    build(), build(size=128, stride=100, scales=[0.5, 2])
    assert len(list(Path('cache').rglob('*.npy'))) == 3
    build(cache_dir=None)
    assert sorted(Path('scenes').rglob('*')) == files


def test_a_cache_that_will_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(shutil, 'disk_usage', lambda _: namedtuple('Usage', 'free')(500_000))
    with pytest.raises(DotaMapError, match='3 decoded scenes take .* cache_dir'):
        build()
    assert not list(Path('cache').iterdir())
