"""Runs of a trained DOTA detector on real scenes, through MMRotate's own, unchanged tools."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import mmrotate
import pytest
import torch

MIM = Path(mmrotate.__file__).parent / '.mim'


def run_with_line(real_data, folder, line):
    """Add one line to the detector's stock config, and run it in `folder`."""
    pytest.importorskip('ai_edge_litert')
    stock = real_data / 'real_detector/stock_config.py'
    (folder / 'config.py').write_text(f'_base_ = {str(stock)!r}\n{line}\n')
    torch.save({'state_dict': {}}, folder / 'empty.pth')
    path = os.pathsep.join([str(stock.parent), os.environ.get('PYTHONPATH', '')])
    environment = dict(os.environ, PYTHONPATH=path, PYTHONDONTWRITEBYTECODE='1')
    command = [sys.executable, MIM / 'tools/test.py', 'config.py', 'empty.pth']
    log = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    (detections,) = folder.glob('work_dirs/config/*/detections.npz')
    return SimpleNamespace(
        log=log,
        detections=detections,
        result=json.loads(detections.with_name('result.json').read_text()),
        tile_labels=folder / 'tiles/annfiles',
    )


@pytest.fixture(scope='session')
def stock_run(real_data, tmp_path_factory):
    """The run on tiles that `img_split.py` wrote, with the metric's line."""
    pytest.importorskip('ai_edge_litert')
    folder, scenes = tmp_path_factory.mktemp('stock'), real_data / 'data/scenes'
    options = ['--sizes=1024', '--gaps=200', '--nproc=1', '--padding-value', '104', '116', '124']
    places = ['--img-dirs', scenes / 'images', '--ann-dirs', scenes / 'labelTxt']
    split = [sys.executable, MIM / 'tools/data/dota/split/img_split.py', '--save-dir', 'tiles']
    subprocess.run([*split, *places, *options], cwd=folder, check=True, capture_output=True)
    line = (
        f"test_evaluator = dict(type='dota_map_plugin.DOTAMapMetric', ann_dir='{scenes}/labelTxt')"
    )
    return run_with_line(real_data, folder, line)
