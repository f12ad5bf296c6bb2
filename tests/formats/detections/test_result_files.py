import numpy as np
import pytest
from hypothesis import given
from shapes import Q, found_ships, random_run, seeds, ships

from dota_map_plugin import (
    Detections,
    DotaMapError,
    Labels,
    evaluate,
    iou,
    read_detections,
    save_detections,
    to_horizontal,
    write_task_files,
)

ROW = '0.9 0 0 20 0 20 10 0 10'


def in_order(found):
    names = [(found.classes[c], found.images[i]) for c, i in zip(found.class_ids, found.image_ids)]
    return sorted(zip(found.scores.tolist(), names, found.quads.round(4).tolist()))


@pytest.mark.parametrize(
    'name, content',
    [
        ('Task1_ship.txt', f'P1 {ROW}\n'),
        ('TASK1_Ship.TXT', f'\ufeffP1.png {ROW}\r\n'),
        ('Task1_ship.txt', f'imgname score x1 y1 x2 y2 x3 y3 x4 y4\nimages\\P1.JPG {ROW}'),
        ('Task1_ship.txt', 'P1;0,9;0;0;20;0;20;10;0;10'),
        ('Task1_ship.txt', f'P1 {ROW}'.replace(' ', '\t').encode('utf-16')),
        ('Task2_ship.txt', 'P1,0.9,0,0,20,10'),
        ('det_ship.txt', 'P1 0.900 10.0 5.0 20.0 10.0 0.0'),
    ],
)
def test_one_ship_however_it_is_saved(put, name, content):
    found = read_detections(put(name, content).parent)
    assert in_order(found) == [(0.9, ('ship', 'P1'), Q)]
    assert found.oriented == ('2' not in name)


@pytest.mark.parametrize(
    'line, cause',
    [
        ('P1 nan 0 0 20 0 20 10 0 10', 'NaN'),
        ('P1 0.9 0 0 20 0 inf 10 0 10', 'infinite'),
        ('P1 0.9 0 0 20', 'cut off'),
        ('P1 0.9 0 0 20 0 20 10 0', 'cut off'),
        ('17 0.9 0 0 20 0 20 10 0', 'cut off'),
        (f'P1 {ROW} 3', 'too many'),
    ],
)
def test_a_bad_line_is_named(put, line, cause):
    with pytest.raises(DotaMapError, match=f'Task1_ship.txt:2: .*{cause}'):
        read_detections(put('Task1_ship.txt', f'P1 {ROW}\n{line}'))


@pytest.mark.parametrize(
    'title', ['Total', 'TOTAL:', '"Grand Total"', 'P1 Total', 'Average', '合计']
)
def test_a_spreadsheets_summary_row_is_no_scene(put, dota_map, tmp_path, title):
    path = put('run/Task1_ship.txt', f'P1 {ROW}\nP1 {ROW}\n{title} 1.8 0 0 40 0 40 20 0 20\n')
    run = dota_map('submit', path, tmp_path / 'out')
    assert run.status == 1 and 'Task1_ship.txt:3' in run.err and 'summary row' in run.err
    assert not (tmp_path / 'out').exists()


def test_a_scene_may_have_the_name_of_a_summary_row(put):
    path = put('Task1_ship.txt', f'Total.png {ROW}\nsummit {ROW}\nnew_total {ROW}')
    assert read_detections(path).images == ('Total', 'new_total', 'summit')
    labels = Labels.from_arrays([Q], ['ship'], ['Total'])
    path.write_text(f'Total {ROW}')
    assert read_detections(path, labels=labels).images == ('Total',)


def test_quads_in_a_task_2_file_are_refused(put):
    with pytest.raises(DotaMapError, match='too many numbers'):
        read_detections(put('Task2_ship.txt', 'P1 1 0 0 20 0 20 10 0 10'))


@pytest.mark.parametrize('degrees', [-90, -60, -15.5, 30])
def test_r2cnn_boxes_are_opencvs(put, degrees):
    cv2 = pytest.importorskip('cv2')
    found = read_detections(put('det_ship.txt', f'P1 0.9 100 80 60 10 {degrees}'))
    corners = cv2.boxPoints(((100, 80), (60, 10), degrees)).reshape(1, 8)
    assert iou(found.quads, corners) == pytest.approx(1, abs=1e-5)


def test_both_tasks_in_one_folder(put, tmp_path, caplog):
    put('Task1_ship.txt', f'P1 {ROW}')
    put('Task2_ship.txt', 'P1 0.5 0 0 20 10')
    assert read_detections(tmp_path).scores.tolist() == [0.9]
    assert '--det-format task2' in caplog.text
    assert read_detections(tmp_path, format='task2').scores.tolist() == [0.5]


@pytest.mark.parametrize(
    'second', ['b/Task1_ship.txt', 'a/Task1_ship (1).txt', 'a/Task1_ship - Copy.txt']
)
def test_two_files_for_one_class(put, second):
    files = put('a/Task1_ship.txt', f'P1 {ROW}'), put(second, f'P1 {ROW}')
    with pytest.raises(DotaMapError, match="of the class 'ship' too"):
        read_detections([file.parent for file in files])


def test_parts_of_a_run_are_read_together(put):
    parts = [put(f'{scene}/Task1_ship.txt', f'{scene} {ROW}').parent for scene in ('P1', 'P2')]
    assert read_detections(parts).images == ('P1', 'P2')


def test_declared_classes(put):
    path = put('Task1_helipad.txt', f'P1 {ROW}')
    assert len(read_detections(path, 'dota-v2.0').classes) == 18
    with pytest.raises(DotaMapError, match='class of dota-v2.0'):
        read_detections(path, 'dota-v1.0')


def test_detections_of_a_scene_without_a_label_file(put):
    with pytest.raises(DotaMapError, match='no label file for P9.*another split'):
        evaluate(ships([Q]), read_detections(put('Task1_ship.txt', f'P9 {ROW}')))


@given(seeds)
def test_round_trips(tmp_path_factory, seed):
    folder, (_, found) = tmp_path_factory.mktemp('run'), random_run(seed, 6)
    write_task_files(found, folder / 'one')
    assert in_order(read_detections(folder / 'one')) == in_order(found)
    save_detections(found, folder / 'detections.npz')
    assert np.array_equal(read_detections(folder).quads, found.quads)
    hulls = found_ships(to_horizontal(found.quads), found.scores)
    write_task_files(hulls, folder / 'two')
    assert in_order(read_detections(folder / 'two')) == in_order(hulls)


def test_class_names_that_are_no_file_names(tmp_path):
    names = ['../car/van', '50%', '船']
    write_task_files(Detections.from_arrays([Q] * 3, names, ['P1'] * 3, [1] * 3), tmp_path)
    assert sorted(read_detections(tmp_path).classes) == sorted(names)


def test_a_saved_run_holds_no_pickle_and_has_a_version(tmp_path):
    path = tmp_path / 'detections.npz'
    save_detections(found_ships([Q]), path)
    arrays = dict(np.load(path))
    for change, cause in [
        ({'quads': np.array([{}], object)}, 'not a whole'),
        ({'class_ids': np.array([4])}, 'disagree'),
        ({'format_version': 2}, 'Upgrade'),
    ]:
        np.savez(path, **{**arrays, **change})
        with pytest.raises(DotaMapError, match=cause):
            read_detections(path)
