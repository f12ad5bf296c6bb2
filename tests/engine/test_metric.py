import json
import multiprocessing.dummy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch
from mmengine.runner import Runner
from mmrotate.evaluation.functional import mean_ap
from painted import CLASSES, run, stock_config
from small_runs import as_in_a_new_process

from dota_map_plugin import DotaMapError, convert, evaluate, read_detections, read_labels
from dota_map_plugin.engine import outputs

pytestmark = pytest.mark.usefixtures('painted_data')
METRIC = 'dota_map_plugin.DOTAMapMetric'


def with_metric(options=None, **lines):
    line = {'type': METRIC, 'ann_dir': 'scenes/labelTxt', **(options or {})}
    return stock_config(test_evaluator=line, **lines)


def saved_result(runner):
    return json.loads(Path(runner.log_dir, 'result.json').read_text())


def batches_before_error(config, message):
    with as_in_a_new_process():
        runner = Runner.from_cfg(config)
        with pytest.raises(DotaMapError, match=message):
            runner.test()
    return runner.model.calls


def whole_images(config):
    config.test_dataloader.dataset.update(data_root='scenes/', ann_file='labelTxt/')
    for path in Path('scenes/labelTxt').iterdir():  # DOTADataset cannot read a header.
        path.write_text(path.read_text().replace('imagesource:painted\n', ''))
    config.test_dataloader.batch_size = 1
    return config


@pytest.mark.parametrize('as_objects', [False, True])
@pytest.mark.parametrize('box_type', ['rbox', 'qbox'])
def test_one_line_scores_whole_scenes(box_type, as_objects):
    runner = run(with_metric(model=dict(box_type=box_type, as_objects=as_objects)))
    assert list(runner.metrics)[:3] == ['dota/mAP', 'dota/obb_AP50', 'dota/hbb_AP50']
    assert runner.metrics['dota/obb_AP75'] == runner.metrics['dota/hbb_AP75'] == 1
    assert 'Scored 3 of the 3 scenes in scenes/labelTxt' in runner.log
    assert 'ignores the inherited metric' in runner.log
    detections = read_detections(runner.log_dir)
    assert len(detections.images) == 9 and len(detections) > 5
    assert evaluate(read_labels('scenes/labelTxt'), detections).to_dict() == saved_result(runner)


def test_a_horizontal_detector_under_plain_mmdetection():
    config = with_metric(dict(format_only=True), model=dict(box_type='hbox'), default_scope='mmdet')
    dataset = config.test_dataloader.dataset
    dataset.update(
        type='mmrotate.DOTADataset',
        pipeline=[dict(type='LoadImageFromFile'), *dataset.pipeline[1::3]],
    )
    runner = run(config)
    assert runner.metrics['dota/mAP'] == runner.metrics['dota/hbb_AP75'] == 1
    assert 'dota/obb_AP50' not in runner.metrics and saved_result(runner)['obb'] is None
    assert [path.name for path in Path(runner.log_dir).glob('*.zip')] == ['Task2.zip']


def test_only_the_covered_scenes_are_scored():
    Path('more').mkdir()
    Path('more/unseen.txt').write_text('0 0 20 0 20 10 0 10 ship 0\n')
    runner = run(with_metric(dict(ann_dir=['scenes/labelTxt', 'more'])))
    assert runner.metrics['dota/mAP'] == 1 and 'Scored 3 of the 4 scenes' in runner.log


def test_a_scene_without_a_label_file_stops_at_its_batch():
    Path('scenes/labelTxt/A.txt').unlink()
    assert batches_before_error(with_metric(), 'no label file for A') < 3


def test_tiles_without_ann_dir_stop_at_the_first_batch():
    config = with_metric(dict(ann_dir=None))
    assert batches_before_error(config, f"test_evaluator = dict.type='{METRIC}', ann_dir=") == 1


@pytest.mark.parametrize(
    'options, message',
    [
        (dict(ann_dir='nowhere'), 'no such file'),
        (dict(anndir='x'), "Did you mean 'ann_dir'"),
        (dict(protocol='dota'), 'dota-v1.0, dota-v1.5'),
        (dict(merge=dict(iou_thr={'shp': 0.2})), "Did you mean 'ship'"),
        (dict(report=True, img_dir='scenes/labelTxt'), 'holds no PNG'),
        (dict(device='tpu'), 'cpu, cuda'),
        (dict(scales=[0.5]), 'an option of SceneTestLoop'),
        (dict(score_thr=30), 'from 0 to 1'),
    ],
)
def test_bad_options_stop_before_inference(options, message):
    assert batches_before_error(with_metric(options), message) == 0


@pytest.mark.parametrize('name, message', [('container-crane', 'dota-v1.5'), ('shp', 'B.txt:1')])
def test_other_classes_in_the_labels_stop_before_inference(name, message):
    Path('scenes/labelTxt/B.txt').write_text(f'0 0 20 0 20 10 0 10 {name} 0\n')
    assert batches_before_error(with_metric(), message) == 0


@pytest.mark.parametrize('resize', ['mmdet.Resize', 'mmdet.FixScaleResize'])
@pytest.mark.parametrize('labels_first', [False, True])
def test_whole_images_need_no_ann_dir(labels_first, resize):
    config = whole_images(with_metric(dict(ann_dir=None)))
    steps = config.test_dataloader.dataset.pipeline
    steps.insert(3 if labels_first else 1, dict(steps.pop(1), type=resize))
    runner = run(config)
    assert runner.metrics['dota/obb_AP75'] == 1
    assert saved_result(runner)['labels']['source'] == "the dataset's pipeline"


def test_the_mmrotate_protocol_repeats_dotametric(monkeypatch):
    next(Path('tiles/annfiles').glob('B__*')).write_text('0 0 20 0 20 10 0 10 plane 1\n')
    theirs, ours = dict(type='DOTAMetric', prefix='old'), dict(type=METRIC, protocol='mmrotate')
    # The pool's processes would each import torch anew.
    monkeypatch.setattr(mean_ap, 'get_context', lambda method: multiprocessing.dummy)
    metrics = run(stock_config(test_evaluator=[theirs, ours], model=dict(empty_width=5))).metrics
    assert 0.5 < metrics['dota/mAP'] == pytest.approx(metrics['old/mAP']) and metrics['old/mAP'] < 1


def test_inherited_keys():
    inherited = dict(iou_thrs=0.2, iou_thr=0.3, merge_patches=True, prefix='mine')
    runner = run(with_metric(dict(inherited, format_only=True, outfile_prefix='out/Task1')))
    assert runner.metrics['mine/obb_AP20'] == runner.metrics['mine/mAP'] == 1
    assert saved_result(runner)['protocol']['merge']['iou_thr'] == 0.3
    with zipfile.ZipFile('out/Task1/Task1.zip') as archive:
        rows = archive.read('Task1_ship.txt').decode().splitlines()
    assert [row.split()[0] for row in rows] == ['A', 'A', 'site__c']


def test_two_metrics_keep_their_results_apart():
    line = dict(type=METRIC, ann_dir='scenes/labelTxt')
    runner = run(stock_config(test_evaluator=[line, dict(line, protocol='coco', prefix='coco')]))
    assert saved_result(runner)['protocol']['name'] == 'dota-v1.0'
    assert '"coco"' in Path(runner.log_dir, 'coco/result.json').read_text()


def test_labels_without_objects_are_an_error_that_loses_nothing():
    for path in Path('scenes/labelTxt').iterdir():
        path.write_text('')
    batches_before_error(with_metric(), 'no labelled object')
    assert len(read_detections(next(Path('run').glob('*/detections.npz')))) > 5
    for options in {}, dict(ann_dir=None):
        assert run(with_metric(dict(options, format_only=True, outfile_prefix='out'))).metrics == {}
        Path('out/Task1.zip').unlink()


def test_the_score_is_logged_even_if_nothing_can_be_written():
    Path('file').touch()
    config = with_metric(dict(format_only=True, outfile_prefix='file/out'))
    batches_before_error(config, 'cannot be written')
    assert 'OBB AP50 1.0000' in next(Path('run').glob('*/*.log')).read_text()


def test_the_report_and_each_classs_ap():
    visualizer = dict(type='Visualizer', name='own', vis_backends=[dict(type='LocalVisBackend')])
    folder = Path(run(with_metric(dict(report=True), visualizer=visualizer)).log_dir)
    assert 'data:image/' in (folder / 'report.html').read_text().partition('"scenes":')[2]
    assert json.loads((folder / 'vis_data/scalars.json').read_text())['dota/obb_AP50/plane'] == 1


def test_a_failing_report_loses_nothing(monkeypatch):
    monkeypatch.setattr(outputs, 'write_report', None)
    with pytest.raises(TypeError):
        run(with_metric(dict(report=True)))
    folder = next(Path('run').glob('*/result.json')).parent
    assert evaluate(read_labels('scenes'), read_detections(folder)).mAP == 1


def test_nan_boxes_are_reported_and_left_out():
    runner = run(with_metric(model=dict(add_nan=True)))
    assert runner.metrics['dota/mAP'] == 1 and '9 predictions hold a NaN' in runner.log


def trained_on(classes, declared, **options):
    torch.save({'state_dict': {}, 'meta': {'dataset_meta': {'classes': classes}}}, 'model.pth')
    config = with_metric(options, load_from='model.pth')
    config.test_dataloader.dataset.metainfo.classes = declared
    return config


@pytest.mark.parametrize('declared', [('plane', 'ship'), ('bridge', 'plane', 'ship')])
def test_the_checkpoints_class_order_holds(declared):
    runner = run(trained_on(('Ship', 'Plane'), declared))
    assert runner.metrics['dota/mAP'] == 1 and "model's class order" in runner.log


@pytest.mark.parametrize('ann_dir', ['scenes/val.json', None])
def test_a_coco_dataset_numbers_classes_by_its_file_and_not_by_its_metainfo(ann_dir):
    convert('scenes', 'scenes/val.json', 'coco', classes=CLASSES)
    config = trained_on(CLASSES[::-1], CLASSES[::-1], ann_dir=ann_dir)
    config.merge_from_dict({'model.box_type': 'hbox', 'test_dataloader.batch_size': 1})
    dataset = config.test_dataloader.dataset
    dataset.update(type='mmdet.CocoDataset', data_root='scenes', ann_file='val.json')
    dataset.data_prefix = dict(img='images')
    dataset.pipeline[2:4] = [dict(type='mmdet.LoadAnnotations')]
    hbb = saved_result(run(config))['hbb']
    assert (hbb['AP50'], hbb['per_class']['ship']['objects']) == (1, 3)


def test_a_checkpoint_of_other_classes_needs_their_names():
    assert batches_before_error(trained_on(('boat', 'plane'), CLASSES), 'model_classes') == 1
    config = trained_on(('boat', 'plane'), CLASSES[::-1], model_classes=CLASSES)
    assert run(config).metrics['dota/mAP'] == 1


def test_validation_follows_the_training_order_and_picks_the_best_checkpoint():
    config = with_metric()
    config.train_dataloader = stock_config().test_dataloader
    config.test_dataloader.dataset.metainfo.classes = CLASSES[::-1]
    config.update(
        val_dataloader=config.test_dataloader,
        val_evaluator=config.test_evaluator,
        val_cfg=dict(type='ValLoop'),
        train_cfg=dict(type='EpochBasedTrainLoop', max_epochs=2),
        optim_wrapper=dict(optimizer=dict(type='SGD', lr=0.1)),
        default_hooks=dict(checkpoint=dict(type='CheckpointHook', interval=1, save_best='auto')),
    )
    runner = run(config, 'train')
    assert runner.log.count('OBB AP50 1.0000') == 2
    assert 'also trains on 3 of these scenes' in runner.log
    assert list(Path('run').glob('best_dota_mAP_*.pth')) and not list(Path('run').rglob('*.npz'))


def test_missing_predictions_are_an_error():
    batches_before_error(with_metric(test_dataloader=dict(drop_last=True)), '9 items.*drop_last')
    assert len(read_detections(next(Path('run').glob('*/detections.npz'))).images) == 8


def test_whole_images_of_one_name_are_not_confused():
    config = whole_images(with_metric())
    shutil.copytree('scenes', 'again')
    dataset = config.test_dataloader.dataset
    datasets = [dataset, dict(dataset, data_root='again/')]
    config.test_dataloader.dataset = dict(type='ConcatDataset', datasets=datasets)
    assert batches_before_error(config, 'have one name') == 4
    config.test_evaluator.ann_dir = None
    assert 'Scored 6 of the 6' in run(config).log


def test_a_failed_import_shows_its_cause():
    script = (
        'import sys; from mmengine.registry import METRICS; sys.modules["mmdet"] = None\n'
        f'METRICS.build(dict(type="{METRIC}"))'
    )
    failed = subprocess.run([sys.executable, '-c', script], capture_output=True, text=True)
    assert 'DOTAMapMetric could not be loaded' in failed.stderr and 'mmdet' in failed.stderr
