"""The commands on the pages about formats, checks and submissions work as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from shapes import Q, found_ships

from dota_map_plugin import save_detections

DOCS = Path(__file__).parents[2] / 'docs'


def blocks(page, language):
    return re.findall(rf'```{language}\n(.*?)```', (DOCS / page).read_text('utf-8'), re.DOTALL)


@pytest.fixture(autouse=True)
def _dota(put, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for split in ('train', 'val', 'test'):
        put(f'DOTA/{split}/images/P1.png', (64, 32))
        put(f'DOTA/{split}/labelTxt/P1.txt', '0 0 20 0 20 10 0 10 ship 0')
    save_detections(found_ships([Q]), 'detections.npz')


@pytest.mark.parametrize('page', ['formats.md', 'checking-labels.md', 'submitting.md'])
def test_commands(dota_map, page):
    commands = [shlex.split(line) for block in blocks(page, 'sh') for line in block.splitlines()]
    assert {dota_map(*command[1:]).status for command in commands} == {0}


def test_the_script_for_coco_results(dota_map, put):
    dota_map('convert', 'DOTA/val', 'val.json', '--to', 'coco')
    put('results.bbox.json', f'[{{"image_id": 1, "category_id": 1, "score": 1, "bbox": {Q}}}]')
    names = {}
    exec(blocks('formats.md', 'python')[0], names)
    assert names['result'].mAP == 1
