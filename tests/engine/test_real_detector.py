import pytest
from real_detector import run_with_line

from dota_map_plugin import evaluate, read_detections, read_labels


def test_one_line_gives_the_benchmarks_number(stock_run, real_data):
    assert 'OBB AP50 0.6393, HBB AP50 0.6387' in stock_run.log
    detections = read_detections(stock_run.detections)
    again = evaluate(read_labels(real_data / 'data/scenes/labelTxt'), detections)
    assert again.to_dict() == stock_run.result
    as_mmrotate = evaluate(read_labels(stock_run.tile_labels), detections, 'mmrotate')
    assert as_mmrotate.mAP == pytest.approx(0.5698, abs=1e-4)


def test_augmentation_and_fusion_gain_on_whole_scenes(real_data, tmp_path):
    scenes = real_data / 'data/scenes'
    line = (
        f"test_cfg = dict(type='dota_map_plugin.SceneTestLoop', data_root='{scenes}', "
        "scales=[0.5, 1.0, 1.5], flips=['horizontal', 'vertical'])"
    )
    run = run_with_line(real_data, tmp_path, line)
    plain, nms = run.result['plain']['obb'], run.result['obb']
    fused = evaluate(read_labels(scenes), read_detections(run.detections), merge='fuse').obb
    assert plain['AP50'] == pytest.approx(0.639, abs=0.003)
    assert nms['AP50_95'] >= plain['AP50_95'] + 0.02
    assert fused['AP50_95'] >= nms['AP50_95'] + 0.005
