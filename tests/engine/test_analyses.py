import pytest
from real_detector import run_with_line

from dota_map_plugin import explain, read_detections, read_labels, tune


def test_the_waterfall_runs_from_mmrotate_to_the_benchmark(real_data, stock_run):
    labels = read_labels(real_data / 'data/scenes/labelTxt')
    found, tile_labels = read_detections(stock_run.detections), read_labels(stock_run.tile_labels)
    first, *_, last = explain(labels, found, tile_labels=tile_labels).waterfall.steps.values()
    assert (first.mean, last.mean) == pytest.approx((0.5698, 0.6393), abs=5e-5)


def test_a_run_with_the_tuned_lines_has_the_reported_score(real_data, stock_run, tmp_path):
    scenes = real_data / 'data/scenes'
    found = read_detections(stock_run.detections)
    tuned = tune(read_labels(scenes / 'labelTxt'), found, metric='AP50_95')
    line = (
        f"test_cfg = dict(type='dota_map_plugin.SceneTestLoop', data_root='{scenes}', "
        f'scenes={list(tuned.held_out)}, {" ".join(tuned.config_lines())})'
    )
    result = run_with_line(real_data, tmp_path, line).result
    assert result['protocol']['merge'] == tuned.merge
    assert result['obb']['AP50_95'] == pytest.approx(
        tuned.trials['with merge and score_thr'].ap.mean
    )
