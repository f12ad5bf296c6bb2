import zipfile
from dataclasses import replace

import numpy as np
import pytest
from shapes import Q, found_ships, random_run

from dota_map_plugin import (
    DotaMapError,
    check_submission,
    evaluate,
    read_detections,
    read_labels,
    save_detections,
    submit,
)
from dota_map_plugin.structures.classes import DOTA_CLASSES

ROW = '0 0 20 0 20 10 0 10'


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_submit_merges_tiles_into_flat_zips_of_every_class(dota_map, put, tmp_path):
    tiles = 'P1__1024__0___0 0.123456789012 880 40 920 40 920 60 880 60\n'
    tiles += 'P1__1024__824___0 0.1 56 40 96 40 96 60 56 60\n'
    put('run/Task1_ship.txt', tiles)
    assert dota_map('submit', tmp_path / 'run', tmp_path / 'out').status == 0
    first, second = (contents(tmp_path / f'out/Task{task}.zip') for task in (1, 2))
    assert (
        first['Task1_ship.txt'] == 'P1 0.123456789012 880.0 40.0 920.0 40.0 920.0 60.0 880.0 60.0\n'
    )
    assert second['Task2_ship.txt'] == 'P1 0.123456789012 880.0 40.0 920.0 60.0\n'
    assert len(first) == len(second) == 15 and first['Task1_plane.txt'].startswith('P1 0 ')
    images = put('images/P1.png', (9, 9)).parent
    for task in (1, 2):
        (finding,) = check_submission(tmp_path / f'out/Task{task}.zip', img_dir=images).findings
        assert finding.kind == 'padded classes'


def test_whole_scenes_are_not_suppressed_again(dota_map, put, tmp_path):
    path = put('run/Task1_ship.txt', f'P1 0.9 {ROW}\nP1 0.8 {ROW}\n')
    out = dota_map('submit', path, tmp_path / 'out').out
    assert len(read_detections(tmp_path / 'out/Task1.zip').above(0.1)) == 2
    assert 'missing scenes' in out


def test_a_saved_run_gets_the_servers_classes(dota_map, tmp_path):
    save_detections(replace(found_ships([Q]), complete=True), tmp_path / 'detections.npz')
    assert 'missing class file (14)' in dota_map('submit', tmp_path, tmp_path).out
    assert (
        'missing class' not in dota_map('submit', tmp_path, tmp_path, '--classes', 'dota-v1.5').out
    )
    assert len(contents(tmp_path / 'Task1.zip')) == 16


def test_a_horizontal_detector_submits_task_2_only(tmp_path):
    assert submit(found_ships([[0, 0, 20, 10]]), tmp_path) == [tmp_path / 'Task2.zip']


def test_submit_keeps_the_zip_that_it_reads(dota_map, tmp_path):
    path = submit(found_ships([Q]), tmp_path)[0]
    before = path.read_bytes()
    assert dota_map('submit', path, tmp_path, '--score-thr', 1).status == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize('name', [None, 'Task1_ship.txt', 'Task_1_ship.txt', 'Task1_ship.csv'])
def test_a_padded_class_is_named_and_not_counted(dota_map, put, tmp_path, caplog, name):
    for other in set(DOTA_CLASSES['dota-v1.0']) - {'ship'}:
        put(f'run/Task1_{other}.txt', f'P1 0.9 {ROW}\n')
    if name:
        put(f'run/{name}', '' if name == 'Task1_ship.txt' else f'P1 0.9 {ROW}\n')
    run = dota_map('submit', tmp_path / 'run', tmp_path / 'out')
    assert 'no detection of ship:' in run.out and ' 14 detections' in run.out
    assert (f'not read: {name}.' in caplog.text) == (name not in (None, 'Task1_ship.txt'))
    assert len(read_detections(tmp_path / 'out/Task1.zip')) == 14
    submit(read_detections(tmp_path / 'run'), tmp_path / 'out')
    assert 'no detection of ship:' in caplog.text


@pytest.mark.parametrize('names, status', [('ship', 0), ('kiln barn', 0), ('plane shipp', 1)])
def test_the_status_of_submit_agrees_with_its_words(dota_map, put, tmp_path, names, status):
    for name in names.split():
        put(f'run/Task1_{name}.txt', f'P1 0.9 {ROW}\n')
    run = dota_map('submit', tmp_path / 'run', tmp_path / 'out')
    assert run.status == status == ('Error:' in run.out)


def test_a_test_image_without_detections_fails_submit(dota_map, put, tmp_path):
    images = [put(f'images/P{k}.png', (9, 9)) for k in (1, 2)][0].parent
    path = put('run/Task1_ship.txt', f'P1 0.9 {ROW}\n')
    run = dota_map('submit', path, tmp_path / 'out', '--images', images)
    assert run.status == 1 and 'Error: missing scenes' in run.out


def test_task_2_is_not_put_beside_another_runs_task_1(tmp_path):
    before = {path: path.read_bytes() for path in submit(found_ships([Q]), tmp_path)}
    with pytest.raises(DotaMapError, match='another run'):
        submit(found_ships([[0, 0, 30, 30]]), tmp_path)
    assert {path: path.read_bytes() for path in before} == before


def test_nothing_to_submit(put, tmp_path):
    with pytest.raises(DotaMapError, match='no detections'):
        submit(read_detections(put('Task1_ship.txt', '')), tmp_path)


def devkit_aps(found, labels, label_folder, folder):
    task1 = pytest.importorskip('dotadevkit.evaluate.task1')
    zipfile.ZipFile(submit(found, folder)[0]).extractall(folder)
    (folder / 'scenes').write_text('\n'.join(labels.images))
    paths = f'{folder}/Task1_{{}}.txt', f'{label_folder}/{{}}.txt', str(folder / 'scenes')
    return {name: task1.voc_eval(*paths, name, 0.5, True)[2] for name in labels.classes}


def our_aps(labels, found):
    return {name: own['AP50'] for name, own in evaluate(labels, found).obb.per_class.items()}


def test_the_devkit_scores_our_zip_to_our_number(put, tmp_path):
    labels, found = random_run(1)
    for scene, rows in zip(labels.images, labels.rows_by_image()):
        ends = [[labels.classes[labels.class_ids[k]], labels.difficult[k]] for k in rows]
        lines = [
            ' '.join(map(str, quad + end)) for quad, end in zip(labels.quads[rows].tolist(), ends)
        ]
        put(f'labels/{scene}.txt', '\n'.join(lines))
    theirs = devkit_aps(found, labels, tmp_path / 'labels', tmp_path / 'out')
    assert theirs == pytest.approx(our_aps(labels, found)) and min(theirs.values()) > 0.3


def test_the_devkit_agrees_on_real_detections(real_data, tmp_path):
    folder = real_data / 'data/vehicles462'
    labels, found = read_labels(folder / 'labelTxt'), read_detections(folder / 'Task1')
    theirs = devkit_aps(found, labels, folder / 'labelTxt', tmp_path)
    assert np.mean(list(theirs.values())) == pytest.approx(evaluate(labels, found).mAP, abs=1e-4)


def test_checking_the_folder_of_a_submission_names_its_zip(dota_map, tmp_path):
    submit(found_ships([Q]), tmp_path)
    assert f'one zip at a time: {tmp_path}/Task1.zip' in dota_map('check', tmp_path).err


def test_given_classes_get_a_file_each_and_no_others_do(tmp_path):
    path = submit(found_ships([Q]), tmp_path, classes=['ship', 'plane'])[0]
    assert zipfile.ZipFile(path).namelist() == ['Task1_ship.txt', 'Task1_plane.txt']
