"""The README and the manual, and the files that their examples speak of."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from PIL import Image
from shapes import found_ships

from dota_map_plugin import convert, save_detections, split, write_task_files

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob('*.md')), *sorted(ROOT.glob('docs/*.md'))]


def blocks(page, language):
    return re.findall(rf'```{language}\n(.*?)```', page.read_text('utf-8'), re.DOTALL)


def commands(page, program):
    lines = (shlex.split(line, True) for text in blocks(page, 'sh') for line in text.splitlines())
    return [words[1:] for words in lines if words[:1] == [program]]


def is_script(block):
    """A Python block that imports is a script. Any other holds config lines."""
    return 'import ' in block


def write_files():
    """In the current folder: small data sets, and a run on val in each form."""
    ships = [[20, 20, 80, 20, 80, 40, 20, 40], [100, 60, 160, 70, 157, 90, 97, 80]]
    for root in map(Path, ['data/DOTA/train', 'data/DOTA/val', 'data/kilns']):
        for folder in 'images', 'labelTxt':
            (root / folder).mkdir(parents=True)
        for scene in (f'{root.name}{k}' for k in range(5)):
            Image.new('RGB', (200, 120)).save(root / f'images/{scene}.png')
            rows = (f'{" ".join(map(str, quad))} ship 0\n' for quad in ships)
            (root / f'labelTxt/{scene}.txt').write_text(''.join(rows))
    Path('data/DOTA/test').symlink_to('val')
    split('data/DOTA/val', 'data/split/val')
    tiles = [f'val{k}__1024__0___0' for k in range(5) for _ in ships]
    found = replace(found_ships(ships * 5, images=tiles, classes='dota-v1.0'), complete=True)
    for folder in '.', 'base', 'new':
        save_detections(found, f'{folder}/detections.npz')
    write_task_files(found, 'results')
    convert('data/DOTA/val', 'val.json', 'coco')
    Path('results.bbox.json').write_text(
        f'[{{"image_id": 1, "category_id": 1, "score": 1, "bbox": {ships[0]}}}]'
    )
