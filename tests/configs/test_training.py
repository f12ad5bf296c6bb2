"""Every config runs, for real but small."""

import json
import math
import re
import shutil
import zipfile
from pathlib import Path

import pytest
import torch
from mmengine.config import Config
from mmengine.runner import Runner
from small_runs import CONFIGS, ROOT, as_in_a_new_process, small_config, write_data

from dota_map_plugin import convert

DETECTORS = ['retinanet.py', 'oriented_rcnn.py']
OVERRIDES = ['rotation.py', 'mosaic.py', 'resampling.py']
TRAINED = [
    *DETECTORS,
    *OVERRIDES,
    'retinanet_class_weights.py',
    'oriented_rcnn_class_weights.py',
    'horizontal.py',
    'custom_data.py',
]


@pytest.fixture(autouse=True)
def beside_the_data(tmp_path, monkeypatch):
    write_data(tmp_path)
    monkeypatch.chdir(tmp_path)
    with as_in_a_new_process():
        yield


def on_base(name, base):
    """A copy of a config, with its `_base_` changed as its comment offers."""
    text = (CONFIGS / name).read_text()
    assert f'may also be {base}' in text
    copy = Path(name).resolve()
    copy.write_text(text.replace("'oriented_rcnn.py'", repr(str(CONFIGS / base))))
    return copy


def check_training(cfg):
    runner = Runner.from_cfg(cfg)
    runner.train()
    losses = runner.message_hub.get_scalar('train/loss').data[0]
    assert len(losses) >= 2
    assert all(0 < loss < math.inf for loss in losses)
    assert runner.message_hub.get_info('best_score') is not None
    assert len(list(Path('run').glob('best_dota_mAP_epoch_1.pth'))) == 1


def test_no_config_is_left_out():
    others = ['tta.py', 'submission.py', 'demo.py']  # Below, and in tests/tools.
    assert sorted(path.name for path in CONFIGS.glob('*.py')) == sorted(TRAINED + others)


@pytest.mark.parametrize('name', DETECTORS)
def test_the_schedule(name):
    cfg = Config.fromfile(str(CONFIGS / name))
    assert cfg.optim_wrapper.optimizer == dict(
        type='SGD', lr=0.005, momentum=0.9, weight_decay=1e-4
    )
    assert (cfg.param_scheduler[0].end, cfg.train_cfg.max_epochs) == (500, 24)
    [resize] = cfg.model.data_preprocessor.batch_augments
    assert (resize.size_range, resize.interval) == ((800, 1200), 10)


@pytest.mark.parametrize('name', TRAINED)
def test_it_trains_and_keeps_the_best_checkpoint(name):
    check_training(small_config(name))


@pytest.mark.parametrize('name', OVERRIDES)
def test_overrides_fit_the_one_stage_detector(name):
    check_training(small_config(on_base(name, 'retinanet.py')))


def test_the_manuals_config_lines_train():
    blocks = re.findall(r'```python\n(.*?)```', (ROOT / 'docs/training.md').read_text(), re.S)
    assert blocks
    base = CONFIGS / 'retinanet.py'
    for number, block in enumerate(blocks):  # Each on top of the one before.
        text = f'_base_ = {str(base)!r}\n{block}'
        base = Path(f'block{number}.py').resolve()
        base.write_text(text)
    check_training(small_config(base))


def test_the_lines_for_an_ultralytics_data_set():
    root = Path('data/kilns')
    convert(root, root / 'labels/train', 'yolo', classes=['chimney', 'kiln'])
    (root / 'labels/train/data.yaml').rename(root / 'data.yaml')
    shutil.rmtree(root / 'labelTxt')
    for folder in 'images/train', 'images/val', 'labels/val':
        (root / folder).mkdir()
    for scene, split in ('kilns0', 'train'), ('kilns1', 'train'), ('kilns2', 'val'):
        (root / f'images/{scene}.png').rename(root / f'images/{split}/{scene}.png')
        (root / f'labels/train/{scene}.txt').rename(root / f'labels/{split}/{scene}.txt')
    (root / 'labels/train/kilns1.txt').unlink()  # A background.

    text = (CONFIGS / 'custom_data.py').read_text()
    lines = re.findall(r'^# (\w+ = .*)', text, re.MULTILINE)
    assert '\n'.join(lines) in (ROOT / 'docs/getting-started.md').read_text('utf-8')
    text = re.sub(r'^# (?=\w+ = )', '', text, flags=re.MULTILINE)
    copy = Path('mine.py').resolve()
    copy.write_text(text.replace("'oriented_rcnn.py'", repr(str(CONFIGS / 'oriented_rcnn.py'))))
    cfg = small_config(copy)
    dataset = Runner.build_dataloader(cfg.train_dataloader).dataset
    assert [dataset.get_cat_ids(k) for k in range(len(dataset))] == [[1, 0], [0], [], []]
    check_training(cfg)


def test_the_option_that_skips_the_weight_download():
    assert 'model.backbone.init_cfg=None' in (ROOT / 'docs/training.md').read_text('utf-8')
    cfg = small_config('oriented_rcnn.py')
    cfg.model.backbone.init_cfg = Config.fromfile(
        str(CONFIGS / 'oriented_rcnn.py')
    ).model.backbone.init_cfg
    cfg.merge_from_dict({'model.backbone.init_cfg': None})
    assert 'torchvision://' not in cfg.pretty_text


def test_resampling_repeats_the_rare_class():
    loader = small_config('resampling.py').train_dataloader
    loader.dataset.oversample_thr = 0.5  # Helicopters are in one tile of six.
    dataset = Runner.build_dataloader(loader).dataset
    helicopter = dataset.metainfo['classes'].index('helicopter')
    assert sum(helicopter in dataset.get_cat_ids(index) for index in range(len(dataset))) == 2
    assert len(dataset) == 7


def test_mosaic_makes_new_tiles_of_the_same_size():
    dataset = Runner.from_cfg(small_config('mosaic.py')).train_dataloader.dataset
    tiles = [dataset[1] for _ in range(30)]  # It starts once it has seen five.
    assert {tile['inputs'].shape for tile in tiles} == {(3, 128, 128)}
    assert len({tile['inputs'].sum().item() for tile in tiles}) > 3


def first_losses(name, edit=None):
    """The losses of a new model on the tile that holds a helicopter and a difficult ship."""
    runner = Runner.from_cfg(small_config(name))
    runner.model.init_weights()
    tile = runner.train_dataloader.dataset[0]
    if edit:
        edit(tile['data_samples'])
    batch = runner.model.data_preprocessor({key: [tile[key]] for key in tile}, training=True)
    losses = runner.model(**batch, mode='loss')
    return {key: torch.as_tensor(value).sum().item() for key, value in losses.items()}


@pytest.mark.parametrize('name', DETECTORS)
def test_class_weights_take_effect(name):
    plain, weighted = first_losses(name), first_losses(name.replace('.py', '_class_weights.py'))
    assert weighted.pop('loss_cls') > 1.01 * plain.pop('loss_cls')
    assert weighted == pytest.approx(plain)


@pytest.mark.parametrize('name', [*DETECTORS, 'horizontal.py'])
def test_an_ignored_tile_adds_nothing_to_any_loss(name):
    def ignore_everything(sample):
        sample.gt_instances = sample.gt_instances[:0]
        boxes = sample.ignored_instances.bboxes.tensor
        upright = boxes.shape[1] == 4
        boxes[0] = torch.tensor([-999, -999, 999, 999] if upright else [0, 0, 1998, 1998, 0])

    def forget_everything(sample):
        sample.gt_instances = sample.gt_instances[:0]
        del sample.ignored_instances

    assert first_losses(name, forget_everything)['loss_cls'] > 0
    assert not any(first_losses(name, ignore_everything).values())


def run_test(name):
    cfg = small_config(name)
    return Runner.from_cfg(cfg).test()


@pytest.mark.parametrize('base', DETECTORS)
def test_tta(base):
    scores = run_test('tta.py' if base == 'oriented_rcnn.py' else on_base('tta.py', base))
    assert 0 <= scores['dota/mAP'] <= 1
    [result] = Path('run').glob('*/result.json')
    assert 'fuse' in result.read_text()


def test_a_horizontal_detector_has_no_oriented_score():
    run_test('horizontal.py')
    [result] = Path('run').glob('*/result.json')
    assert json.loads(result.read_text())['obb'] is None


@pytest.mark.parametrize('tta', [False, True])
def test_submission(tta):
    run_test(on_base('submission.py', 'tta.py') if tta else 'submission.py')
    for task in 'Task1', 'Task2':
        with zipfile.ZipFile(f'work_dirs/submission/{task}.zip') as archive:
            assert len(archive.namelist()) == 15
            assert any(b'test0 ' in archive.read(name) for name in archive.namelist())
