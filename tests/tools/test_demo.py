import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from small_runs import ROOT

from dota_map_plugin import read_labels
from tools.demo import __main__ as demo
from tools.demo.scenes import SIZE, write_scene


def test_a_seed_fixes_a_scene(tmp_path):
    for folder, seed in ('a', 0), ('b', 0), ('b', 1):
        write_scene(tmp_path / folder, seed)
    for name in 'images/P000{}.png', 'labelTxt/P000{}.txt':
        first, again, other = (
            (tmp_path / folder / name.format(seed)).read_bytes()
            for folder, seed in (('a', 0), ('b', 0), ('b', 1))
        )
        assert first == again != other


def test_labels_lie_on_their_objects(tmp_path):
    write_scene(tmp_path, 0)
    rows = [line.split() for line in (tmp_path / 'labelTxt/P0000.txt').read_text().splitlines()[2:]]
    quads = np.array([row[:8] for row in rows], dtype=float).reshape(-1, 4, 2)
    assert len(read_labels(tmp_path / 'labelTxt')) == len(rows)
    assert {row[9] for row in rows} == {'0', '1'}
    assert len({row[8] for row in rows}) == 5
    assert quads.min() >= 0 and quads.max() <= SIZE

    planes = [row[8:] == ['plane', '0'] for row in rows]
    x, y = quads[planes].mean(axis=1).astype(int).T
    assert np.asarray(Image.open(tmp_path / 'images/P0000.png'))[y, x].min() > 200  # White bodies.


@pytest.fixture
def project(tmp_path, monkeypatch):
    for folder in 'configs', 'tools':
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, 'SEEDS', dict(train=range(4), val=range(100, 101)))


def test_a_short_demo_learns_and_ends_with_its_command_and_its_report(project, capsys):
    config = Path(demo.CONFIG)
    config.write_text(config.read_text().replace('steps = 1500', 'steps = 150'))
    demo.main()
    score = json.loads(Path('work_dirs/demo/result/result.json').read_text())['obb']['AP50']
    assert score > 0.1

    out = capsys.readouterr().out
    assert 'Iter(train)' in out and 'before_train_iter' not in out
    command, *words = out.splitlines()[-2].split()
    assert Path(out.split()[-1]).name == 'report.html' and Path(out.split()[-1]).is_file()
    assert Path(command).samefile(Path(sys.executable).with_name('dota-map'))
    subprocess.run([command, *words, '--json', 'again.json'], check=True)
    assert json.loads(Path('again.json').read_text())['obb']['AP50'] == score
