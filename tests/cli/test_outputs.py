import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from shapes import Q

from dota_map_plugin import (
    Detections,
    evaluate,
    read_detections,
    read_labels,
    save_detections,
    submit,
    tune,
    write_task_files,
)

COMMANDS = ['eval L D', 'explain L D', 'tune L D', 'compare L run D']


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path('L').mkdir()
    for scene in 'P1', 'P2':
        Path(f'L/{scene}.txt').write_text('0 0 20 0 20 10 0 10 ship 0\n')
    found = Detections.from_arrays([Q, Q], ['ship'] * 2, ['P1', 'P2'], [0.9, 0.8])
    write_task_files(found, 'D')
    save_detections(found, 'run/detections.npz')
    submit(found, '.')
    Path('c.txt').write_text('ship\n')
    Path('val.txt').write_text('P1\n')
    Path('link.txt').symlink_to('L/P1.txt')


def everything():
    return {path: path.read_bytes() for path in Path().rglob('*') if path.is_file()}


@pytest.mark.parametrize(
    'line, message',
    [
        *((f'{command} --json D/Task1_ship.txt', 'overwrite an input') for command in COMMANDS),
        *((f'{command} --json a.json --out L/P1.txt', 'overwrite') for command in COMMANDS),
        ('eval L D --out link.txt', 'overwrite an input'),
        ('eval L D --out L/new/../P1.txt', 'overwrite an input'),
        ('eval L D --out L/table.txt', 'read as an input'),
        ('eval L D --out D/Task2_ship.txt', 'read as an input'),
        ('eval L Task1.zip --json Task1.zip', 'overwrite an input'),
        ('eval L run --json run/detections.npz', 'overwrite an input'),
        ('eval L D --classes c.txt --out c.txt', 'overwrite an input'),
        ('eval L D --scenes val.txt --out val.txt', 'overwrite an input'),
        ('check Task1.zip --json Task1.zip', 'overwrite an input'),
        ('report L D --images run --curves run/P1.png', 'read as an input'),
        ('report L D --curves a.pdf --out a.txt', 'Choose from: .html'),
        ('eval nowhere D --json a.txt', 'Choose from: .json'),
        ('eval L D --json a.json --out a.xlsx', 'Choose from: .txt'),
        ('eval L D --json run', 'is a folder'),
        ('eval L D --json -', "cannot be '-'"),
    ],
)
def test_outputs_are_checked_before_any_work(dota_map, line, message):
    before, run = everything(), dota_map(*line.split())
    assert (run.status, run.out) == (1, '') and message in run.err
    assert everything() == before


def test_coco_labels_in_a_named_folder_are_kept(dota_map):
    assert dota_map('convert', 'L', 'set/annotations/val.json', '--to', 'coco').status == 0
    assert 'overwrite' in dota_map('eval', 'set', 'D', '--json', 'set/annotations/val.json').err


def test_images_that_are_found_unnamed_are_kept(dota_map):
    Path('L').rename('labelTxt')
    Path('images').mkdir()
    Path('images/P1.png').touch()
    assert 'overwrite' in dota_map('report', 'labelTxt', 'D', '--curves', 'images/P1.png').err


def test_earlier_outputs_may_be_rewritten(dota_map):
    line = [
        'eval',
        'L',
        'run',
        '--json',
        'run/result.json',
        '--out',
        'run/table.txt',
        '--out',
        'D/table.txt',
    ]
    assert dota_map(*line).status == 0
    assert dota_map(*line, '--protocol', 'run/result.json').status == 0


@pytest.mark.parametrize('command', [*COMMANDS, 'check Task1.zip'])
def test_a_failed_write_still_shows_the_table(dota_map, command):
    run = dota_map(*command.split(), '--json', 'c.txt/a.json')
    assert run.status == 1 and 'cannot be written' in run.err
    assert run.out == dota_map(*command.split()).out != ''


@pytest.mark.parametrize('line', ['explain L D --json a.json', 'merge D merged'])
def test_a_closed_pipe_loses_nothing_and_ends_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, '-m', 'dota_map_plugin', *line.split()]
    buffered = {**os.environ, 'PYTHONUNBUFFERED': ''}
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=buffered)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b'') and Path(line.split()[-1]).exists()


def test_curves_on_a_full_disk(dota_map):
    resource = pytest.importorskip('resource')
    line = ['report', 'L', 'D', '--curves', 'a.pdf']
    assert dota_map(*line).status == 0  # This also fills the caches.
    before, usual = everything(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, usual[1]))
    try:
        run = dota_map(*line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert 'a.pdf: cannot be written' in run.err and everything() == before


def test_a_lack_of_memory_is_a_message(dota_map, monkeypatch):
    monkeypatch.setattr('dota_map_plugin.formats.reading.read_labels', lambda *_: bytes(2**62))
    assert 'not enough memory' in dota_map('eval', 'L', 'D').err


def test_a_scene_list(dota_map):
    assert 'Scored 1 of the 2 scenes' in dota_map('eval', 'L', 'D', '--scenes', 'val.txt').out


def test_the_flags_that_tune_prints_work(dota_map):
    names, scenes = ["farmer's barn", 'ship'] * 2, ['P1', 'P1', 'P2', 'P2']
    for scene in 'P1', 'P2':
        with open(f'L/{scene}.txt', 'a') as file:
            file.write("0 0 20 0 20 10 0 10 farmer's barn 0\n")
    tiles = [f'{scene}__1024__0___0' for scene in scenes]
    save_detections(Detections.from_arrays([Q] * 4, names, tiles, [0.9, 0.8, 0.7, 0.6]), 'a.npz')
    printed = dota_map('tune', 'L', 'a.npz', '--merge-iou', 'ship=0.3').out
    flags = shlex.split(printed.split('command line:')[1].replace('#', ''))
    assert dota_map('eval', 'L', 'a.npz', *flags, '--json', 'a.json').status == 0
    run = read_labels('L'), read_detections('a.npz')
    tuned = tune(*run, merge=dict(iou_thr={'ship': 0.3}))
    expected = evaluate(*run, merge=tuned.merge, score_thr=tuned.score_thr).to_dict()
    assert json.loads(Path('a.json').read_text()) == expected
    assert len(tuned.score_thr) == len(tuned.merge['iou_thr']) == 2
