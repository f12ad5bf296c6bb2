import zipfile

import numpy as np
import pytest
from hypothesis import given
from shapes import Q, found_ships, random_boxes, seeds, ships

import dota_map_plugin as plugin
from dota_map_plugin import DotaMapError, read_detections, to_horizontal, to_quads
from dota_map_plugin.formats.detections.mistakes import column_mistake

ROW = 'P1 0.9 0 0 20 0 20 10 0 10\n'


def drawn(seed, count=20):
    """Scores, and boxes of each kind. Some reach out of the image; the quads are no rectangles."""
    rng = np.random.default_rng(seed)
    boxes = random_boxes(rng, count, 1000)
    quads = to_quads(boxes) + rng.normal(0, 1, (count, 8))
    kinds = dict(task1=quads, task2=to_horizontal(quads), det=boxes * [1, 1, 1, 1, 57])
    return rng.random((count, 1)), kinds


def wrong_tables():
    scores, boxes = drawn(0)
    hulls = boxes['task2']
    for kind, own in boxes.items():
        yield kind, np.hstack([own, scores]), 'last column'
        yield kind, np.hstack([scores, own / 1000]), 'not pixels'
    yield 'task1', np.hstack([boxes['task1'], scores * 100]), 'last column'
    yield 'task2', np.hstack([scores, hulls[:, :2], hulls[:, 2:] - hulls[:, :2]]), 'x y w h'


@pytest.mark.parametrize('kind, table, cause', list(wrong_tables()))
def test_a_wrong_layout_stops_with_its_cause(dota_map, put, tmp_path, kind, table, cause):
    text = ''.join(f'P1 {" ".join(map(str, row))}\n' for row in table.tolist())
    path = put(f'run/{kind.capitalize()}_ship.txt', text)
    run = dota_map('submit', path.parent, tmp_path / 'out')
    assert run.status == 1 and cause in run.err and not (tmp_path / 'out').exists()
    if kind != 'det':
        with zipfile.ZipFile(tmp_path / 'x.zip', 'w') as archive:
            archive.write(path, path.name)
        assert cause in dota_map('check', tmp_path / 'x.zip').out


@given(seeds)
def test_honest_rows_pass(seed):
    for count in 3, 50:
        scores, boxes = drawn(seed, count)
        for kind, own in boxes.items():
            for scaled in scores, scores * 100, np.log(scores / (1 - scores)):
                assert column_mistake(np.hstack([scaled, own]), kind, None) is None


def test_shares_are_scored_against_labels_that_are_shares_too(put):
    labels = ships([np.divide(Q, 100)])
    path = put('Task1_ship.txt', 'P1 0.9 0 0 .2 0 .2 .1 0 .1\n')
    assert plugin.evaluate(labels, read_detections(path, labels=labels)).mAP == 1


def test_skipped_files_are_named_in_a_folder_and_in_a_zip(put, tmp_path, caplog):
    skipped = ['Task1_harbor.csv', 'Task_1_bridge.txt', 'plane.txt']
    with zipfile.ZipFile(tmp_path / 'x.zip', 'w') as archive:
        for name in [*skipped, 'Task1_ship.txt', 'readme.txt', 'ship.png', 'Task1_old.zip']:
            archive.write(put(f'run/{name}', ROW), name)
    for source in 'run', 'x.zip':
        caplog.clear()
        assert len(read_detections(tmp_path / source)) == 1
        assert f'not read: {", ".join(skipped)}. ' in caplog.text


@pytest.mark.parametrize('name', ['merge', 'submit', 'write_task_files', 'save_detections'])
def test_a_path_in_place_of_detections(name):
    with pytest.raises(DotaMapError, match='read_detections'):
        getattr(plugin, name)('run', found_ships([Q]))


def test_a_folder_is_no_submission(tmp_path):
    with pytest.raises(DotaMapError, match='is a folder'):
        plugin.check_submission(tmp_path)
