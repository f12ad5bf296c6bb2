import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine import load
from mmengine.runner import Runner
from painted import SCENES, run, stock_config, write_scenes
from PIL import Image
from small_runs import ROOT, as_in_a_new_process

from dota_map_plugin import DotaMapError, convert, evaluate, read_detections, read_labels
from dota_map_plugin.engine import scene_loader

pytestmark = pytest.mark.usefixtures('painted_data')
METRIC = 'dota_map_plugin.DOTAMapMetric'


def with_loop(options=None, **lines):
    line = dict(type='dota_map_plugin.SceneTestLoop', data_root='scenes', stride=156)
    return stock_config(test_cfg={**line, **(options or {})}, **lines)


def test_one_line_gives_what_tiles_on_disk_give():
    on_disk = run(stock_config(test_evaluator=dict(type=METRIC, ann_dir='scenes'), work_dir='disk'))
    config = with_loop()
    config.test_dataloader.dataset.data_root = 'never/opened'
    runner = run(config)
    assert '3 scenes make 9 tiles of size 256 and stride 156. Views: plain.' in runner.log
    assert runner.metrics == on_disk.metrics
    first, second = read_detections(on_disk.log_dir), read_detections(runner.log_dir)
    assert first.images == second.images and (first.quads == second.quads).all()


@pytest.mark.parametrize('resize', [(256, 256), (400, 320), None])
@pytest.mark.parametrize('box_type', ['rbox', 'hbox'])
def test_each_view_finds_every_object_by_itself(box_type, resize):
    views = dict(size=256, scales=[0.6, 1, 1.17], flips=['horizontal'], turns=[90, 270])
    config = with_loop(dict(views, merge='fuse'), model=dict(box_type=box_type))
    steps = config.test_dataloader.dataset.pipeline
    steps[1:2] = [dict(steps[1], scale=resize)] if resize else []
    runner = run(config)
    assert runner.metrics['dota/hbb_AP75'] == 1 and 'gain from TTA' in runner.log
    found = read_detections(runner.log_dir)
    assert len(set(found.views)) == 18
    for view in set(found.views):
        alone = found.take_images(np.flatnonzero(np.array(found.views) == view))
        result = evaluate(read_labels('scenes'), alone)
        assert (result.obb or result.hbb)['AP75'] == 1, view


def test_each_scene_is_decoded_once_and_no_cache_is_written(monkeypatch, tmp_path):
    decoded, decode = [], scene_loader.decode
    monkeypatch.setattr(scene_loader, 'decode', lambda path: decoded.append(path) or decode(path))
    monkeypatch.setenv('XDG_CACHE_HOME', str(tmp_path / 'cache'))
    run(with_loop(dict(scales=[0.5, 1], flips='vertical'), test_dataloader=dict(num_workers=2)))
    assert sorted(path.stem for path in decoded) == sorted(SCENES)
    assert not list(tmp_path.rglob('*.npy'))


def test_a_configured_metric_keeps_its_settings():
    metric = dict(type=METRIC, protocol='coco', merge='soft', prefix='mine', ann_dir='other')
    Path('other').mkdir()
    Path('other/X.txt').write_text('0 0 20 0 20 10 0 10 ship 0\n')
    runner = run(with_loop(dict(merge='fuse'), test_evaluator=[metric]))
    assert runner.metrics['mine/mAP'] == 1
    assert 'Protocol coco' in runner.log and 'merged by fuse' in runner.log


def test_the_stock_metrics_settings_hold_as_they_do_under_the_metrics_line():
    runner = run(
        with_loop(test_evaluator=dict(iou_thr=0.3, format_only=True, outfile_prefix='out'))
    )
    assert 'nms at IoU 0.3' in runner.log and Path('out/Task1.zip').exists()


def test_labels_without_images_are_named():
    Path('scenes/images/B.png').unlink()
    assert 'have no image here, and are not scored: B.' in run(with_loop()).log


def test_a_configured_metric_keeps_its_labels_of_these_scenes():
    Path('scenes/labelTxt').rename('scenes/labelTxt-v1.5')
    metric = dict(type=METRIC, ann_dir='scenes/labelTxt-v1.5')
    assert run(with_loop(test_evaluator=metric)).metrics['dota/mAP'] == 1


def test_labels_that_may_be_another_splits_are_never_guessed():
    shutil.copytree('scenes/labelTxt', 'val')
    with pytest.raises(DotaMapError, match='set ann_dir on the loop too'):
        run(with_loop(test_evaluator=dict(type=METRIC, ann_dir='val')))
    Path('val/B.txt').unlink()
    Path('val').rename('scenes/newer')
    with pytest.raises(DotaMapError, match='no label file for B'):
        run(with_loop(test_evaluator=dict(type=METRIC, ann_dir='scenes/newer')))


def test_joined_datasets_need_the_loops_own_roots():
    config = with_loop(dict(data_root=None))
    dataset = dict(type='dota_map_plugin.DOTASceneDataset', data_root='scenes')
    config.test_dataloader.dataset = dict(type='ConcatDataset', datasets=[dataset, dataset])
    with pytest.raises(DotaMapError, match='joins several datasets'):
        run(config)


def test_the_configured_dataset_keeps_its_scope_and_its_class_file():
    Path('classes.txt').write_text('ship\nplane\n')
    config = with_loop(default_scope='mmengine')
    config.test_dataloader.dataset.update(_scope_='mmrotate', metainfo=dict(classes='classes.txt'))
    assert run(config).metrics['dota/mAP'] == 1


def test_several_roots_and_a_list_of_scenes():
    for folder, suffix in ('images', 'png'), ('labelTxt', 'txt'):
        Path('more', folder).mkdir(parents=True)
        Path(f'scenes/{folder}/B.{suffix}').rename(f'more/{folder}/B.{suffix}')
    Path('list.txt').write_text('A\nB.png\n')
    runner = run(with_loop(dict(data_root=['scenes', 'more'], scenes='list.txt')))
    assert runner.metrics['dota/mAP'] == 1 and 'Scored 2 of the 3 scenes' in runner.log


@pytest.mark.parametrize(
    'format, place', [('yolo', 'labels'), ('voc', 'Annotations'), ('coco', 'annotations/val.json')]
)
def test_labels_in_other_formats(format, place):
    order = ['plane', 'ship']  # Not the model's.
    convert('scenes/labelTxt', f'scenes/{place}', format, classes=order, img_dir='scenes/images')
    shutil.rmtree('scenes/labelTxt')
    metric = dict(type=METRIC, ann_dir=f'scenes/{place}', classes=order)
    assert run(with_loop(dict(classes=order))).metrics['dota/obb_AP75'] == 1
    assert run(with_loop(test_evaluator=metric)).metrics['dota/obb_AP75'] == 1
    assert run(stock_config(test_evaluator=metric)).metrics['dota/obb_AP75'] == 1


def test_a_yolo_class_order_is_never_taken_from_the_model():
    convert('scenes', 'yolo', 'yolo', classes=['plane', 'ship'], img_dir='scenes/images')
    Path('yolo/data.yaml').unlink()
    with pytest.raises(DotaMapError, match='classes in a config'):
        run(with_loop(dict(ann_dir='yolo')))


def test_a_test_set_exports_by_itself():
    write_scenes('test', labelled=False)
    runner = run(with_loop(dict(data_root='test')))
    assert runner.metrics == {}
    assert {path.name for path in Path(runner.log_dir).glob('*.zip')} == {'Task1.zip', 'Task2.zip'}


def test_the_mmrotate_protocol_scores_the_tiles():
    runner = run(with_loop(dict(protocol='mmrotate', keep=1)))
    assert runner.metrics['dota/mAP'] == 1 and 'Scored 9 of the 9' in runner.log


@pytest.mark.parametrize(
    'options, damage, message',
    [
        (dict(data_root='nowhere'), None, 'no such file'),
        (dict(data_root=None), None, 'Say where the scenes are'),
        (dict(scale=[0.5]), None, "Did you mean 'scales'"),
        (dict(scales=[800, 1024]), None, 'A scale magnifies'),
        (dict(protocol='mmrotate', flips='vertical'), None, 'must be merged'),
        ({}, ('images/Z.png', 'not an image'), 'Z.png: the image cannot be read'),
        ({}, ('labelTxt/B.txt', '0 0 20 0 20 10'), 'B.txt:1'),
        ({}, ('labelTxt/B.txt', '0 0 20 0 20 10 0 10 shp 0\n'), "B.txt:1.*Did you mean 'ship'"),
    ],
)
def test_faults_stop_the_run_before_the_first_tile(options, damage, message):
    if damage:
        Path('scenes', damage[0]).write_text(damage[1])
    with as_in_a_new_process(), pytest.raises(DotaMapError, match=message):
        runner = Runner.from_cfg(with_loop(options))
        runner.build_test_loop(runner.cfg.test_cfg)


def test_validation_on_whole_scenes():
    config = with_loop()
    config.update(
        val_dataloader=config.test_dataloader,
        val_evaluator=config.test_evaluator,
        val_cfg=dict(config.test_cfg, type='dota_map_plugin.SceneValLoop'),
    )
    assert run(config, 'val').metrics['dota/mAP'] == 1


def run_tool(config, name, *arguments, ranks=1):
    """Run tools/test.py, and return the folder of its log."""
    torch.save({'state_dict': {}}, 'empty.pth')
    command = [ROOT / 'tools/test.py', f'{name}.py', 'empty.pth', '--work-dir', name, *arguments]
    if ranks > 1:
        with socket.create_server(('127.0.0.1', 0)) as free:
            port = free.getsockname()[1]
        local = ['--master_addr=127.0.0.1', f'--master_port={port}', f'--nproc_per_node={ranks}']
        command = ['-m', 'torch.distributed.run', *local, *command, '--launcher', 'pytorch']
    config.dump(f'{name}.py')
    environment = dict(os.environ, PYTHONPATH=str(ROOT / 'tests'), GLOO_SOCKET_IFNAME='lo')
    subprocess.run([sys.executable, *command], env=environment, check=True, timeout=300)
    return next(Path(name).glob('*/detections.npz')).parent


def test_out_and_show_dir():
    config = with_loop(dict(flips='horizontal'))
    folder = run_tool(config, 'shown', '--out', 'out.pkl', '--show-dir', 'pictures')
    assert len(load('out.pkl')) == 18
    for scene, (size, _) in SCENES.items():
        picture = Image.open(folder / f'pictures/{scene}.jpg')
        yellow = np.abs(np.asarray(picture) - np.array([240, 228, 66])).max(axis=2) < 40
        assert picture.size == size and yellow.sum() > 100


@pytest.mark.parametrize(
    'config',
    [
        with_loop(dict(scales=[1, 1.5], merge='fuse')),
        with_loop(dict(scenes=['B'])),
        stock_config(test_evaluator=dict(type=METRIC, ann_dir='scenes')),
    ],
    ids=['three scenes', 'a rank without a scene', 'nine tiles on disk'],
)
def test_two_ranks_give_what_one_gives(config):
    one, two = Path(run(config).log_dir), run_tool(config, 'two', ranks=2)
    results = [json.loads((folder / 'result.json').read_text()) for folder in (one, two)]
    assert results[1]['run'].pop('checkpoint') == 'empty.pth'
    assert results[0] == results[1]
    assert (read_detections(one).quads == read_detections(two).quads).all()


def test_ranks_share_out_whole_scenes_evenly():
    tiles = {name: [0] * count for name, count in dict(a=2, b=9, c=4, d=3).items()}
    shares = [list(scene_loader.share_out(tiles, rank, 2)) for rank in range(2)]
    assert shares == [['b'], ['a', 'c', 'd']]


def test_workers_fork_after_a_validation_that_met_nan_boxes():
    config = with_loop(model=dict(add_nan=True))
    scenes = dict(type='dota_map_plugin.DOTASceneDataset', data_root='scenes', size=256)
    loader = config.test_dataloader
    dataset = dict(loader.dataset, **scenes, test_mode=False)
    config.update(
        train_dataloader=dict(loader, dataset=dataset, num_workers=2, timeout=120),
        train_cfg=dict(type='EpochBasedTrainLoop', max_epochs=2),
        optim_wrapper=dict(optimizer=dict(type='SGD', lr=0.1)),
        val_dataloader=loader,
        val_evaluator=config.test_evaluator,
        val_cfg=dict(config.test_cfg, type='dota_map_plugin.SceneValLoop'),
    )
    log = run(config, 'train').log
    assert log.count('OBB AP50 1.0000') == log.count('hold a NaN') == 2


def test_a_metrics_other_labels_for_one_of_several_roots_are_not_passed_over():
    for folder, suffix in ('images', 'png'), ('labelTxt', 'txt'):
        Path('more', folder).mkdir(parents=True)
        Path(f'scenes/{folder}/B.{suffix}').rename(f'more/{folder}/B.{suffix}')
    shutil.copytree('scenes/labelTxt', 'scenes/labelTxt-v1.5')
    roots = dict(data_root=['scenes', 'more'])
    usual = dict(type=METRIC, ann_dir='scenes/labelTxt')
    assert 'Scored 3 of the 3' in run(with_loop(roots, test_evaluator=usual)).log
    with pytest.raises(DotaMapError, match='labelTxt-v1.5 has no label file for B'):
        run(with_loop(roots, test_evaluator=dict(usual, ann_dir='scenes/labelTxt-v1.5')))
