import json
import subprocess
import sys

import pytest

from dota_map_plugin import evaluate, read_detections, read_labels


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        'labelTxt/P1.txt': '880 40 920 40 920 60 880 60 ship 0\n',
        'labelTxt/P2.txt': '',
        'tiles/Task1_ship.txt': 'P1__1024__0___0 0.8 880 40 920 40 920 60 880 60\n'
        'P1__1024__824___0 0.7 58 40 98 40 98 60 58 60\n'
        'P2__1__0___0 0.9 0 0 20 0 20 10 0 10\n',
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)


def test_eval_merges_tiles_and_writes_what_python_returns(dota_map, tmp_path):
    run = dota_map('eval', 'labelTxt', 'tiles', '--json', 'out/result.json', '--iou-thr', '0.3')
    assert run.status == 0
    assert '3 tiles merged by nms at IoU 0.1' in run.out
    assert run.out.endswith('OBB AP50 0.5000, HBB AP50 0.5000 (dota-v1.0)\n')
    result = evaluate(read_labels('labelTxt'), read_detections('tiles'), iou_thrs=0.3)
    assert json.loads((tmp_path / 'out/result.json').read_text()) == result.to_dict()


@pytest.mark.parametrize('options', [[], ['--merge', 'fuse'], ['--merge-iou', 'ship=0.95']])
def test_merged_files_score_as_their_tiles_do(dota_map, options):
    assert dota_map('merge', 'tiles', 'merged', *options).status == 0
    tables = [dota_map('eval', 'labelTxt', name, *options).out for name in ('tiles', 'merged')]
    assert tables[0].splitlines()[2:] == tables[1].splitlines()[2:] != []


def test_merge_loses_nothing(dota_map, tmp_path):
    before = (tmp_path / 'tiles/Task1_ship.txt').read_text()
    assert 'unmerged' in dota_map('merge', 'tiles', './tiles/').err
    assert (tmp_path / 'tiles/Task1_ship.txt').read_text() == before
    (tmp_path / 'labelTxt/Task1_plane.txt').touch()
    assert 'another run' in dota_map('merge', 'tiles', 'labelTxt').err


@pytest.mark.parametrize(
    'arguments, message',
    [
        ('eval nowhere tiles', 'nowhere: no such file'),
        ('eval tiles labelTxt', 'labels come first'),
        ('eval labelTxt tiles --merge-iou high', '0.3 or ship=0.3'),
        ('eval labelTxt tiles --json labelTxt/P1.txt/result.json', 'cannot be written'),
    ],
)
def test_bad_input_gets_one_message(dota_map, arguments, message):
    run = dota_map(*arguments.split())
    assert run.status == 1 and message in run.err


def test_help_loads_nothing_heavy():
    script = (
        'import sys, dota_map_plugin.cli.app as cli\n'
        'cli.app(["--help"], standalone_mode=False)\n'
        'sys.exit(sorted({"torch", "matplotlib", "numba", "cv2"} & set(sys.modules)) or 0)'
    )
    assert 'eval' in subprocess.check_output([sys.executable, '-c', script], text=True)
