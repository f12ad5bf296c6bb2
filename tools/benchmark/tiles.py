"""Splitting to disk, and loading training tiles, on scenes of 4,000 px."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any, Iterator

import cv2
import mmrotate
import numpy as np
from mmengine import Config
from mmengine.runner import Runner
from mmrotate.utils import register_all_modules

from dota_map_plugin import read_labels
from dota_map_plugin.compute import thread_count

from .timing import Race, agree, dota_map, python, timed

MIM = Path(mmrotate.__file__).parent / '.mim'
SCENES, CELLS, CELL = 16, 5, 800


def run(data: Path, scratch: Path) -> Iterator[Race]:
    scenes, ours, theirs = scratch / 'scenes', scratch / 'ours', scratch / 'theirs'
    _write_mosaics(data / 'scenes', scenes)
    img_split = [
        MIM / 'tools/data/dota/split/img_split.py',
        *('--img-dirs', scenes / 'images', '--ann-dirs', scenes / 'labelTxt'),
        *('--sizes', 1024, '--gaps', 200, '--nproc', thread_count(), '--save-dir', theirs),
    ]
    split = timed(lambda: (shutil.rmtree(ours, True), dota_map('split', scenes, ours)))
    old = timed(lambda: (shutil.rmtree(theirs, True), python(*img_split)))
    for path in (theirs / 'images').iterdir():
        tiles = (cv2.imread(str(folder / 'images' / path.name)) for folder in (ours, theirs))
        agree(path.name, cv2.absdiff(*tiles).max(), 0, 0)
    job = f'`dota-map split`, {SCENES} scenes of {CELLS * CELL:,} px'
    yield Race(job, split.seconds, '`img_split.py`', old.seconds, 2)

    register_all_modules()
    stock = Config.fromfile(str(MIM / 'configs/_base_/datasets/dota.py')).train_dataloader
    on_disk = dict(data_root=str(theirs), ann_file='annfiles', data_prefix=dict(img_path='images'))
    on_the_fly = dict(
        type='dota_map_plugin.DOTASceneDataset', data_root=scenes, cache_dir=scratch / 'cache'
    )
    new, old = (_epoch(stock, changes) for changes in (on_the_fly, on_disk))
    agree('Tiles in an epoch', new.answer, old.answer, 0)
    job = f'an epoch of {new.answer} shuffled training tiles, stock pipeline'
    yield Race(job, new.seconds, '`DOTADataset` on PNG tiles', old.seconds, 2)


def _epoch(stock: Any, changes: dict) -> Any:
    dataset = dict(stock.dataset, **changes, filter_cfg=None)
    loader = Runner.build_dataloader(dict(stock, dataset=dataset), seed=0)
    return timed(lambda: sum(len(batch['inputs']) for batch in loader))


def _write_mosaics(source: Path, root: Path) -> None:
    """Large scenes, pieced together from corners of the real ones, with their objects."""
    labels, rng = read_labels(source), np.random.default_rng(0)
    images = [cv2.imread(str(source / f'images/{name}.png')) for name in labels.images]
    large = [k for k, image in enumerate(images) if min(image.shape[:2]) >= CELL]
    whole = labels.quads.max(axis=1) < CELL
    for folder in 'images', 'labelTxt':
        (root / folder).mkdir(parents=True)
    for scene in range(SCENES):
        choice, lines = rng.choice(large, (CELLS, CELLS)), []
        for (y, x), k in np.ndenumerate(choice):
            for row in np.flatnonzero(whole & (labels.image_ids == k)):
                quad = labels.quads[row] + np.tile([x, y], 4) * CELL
                lines.append(
                    ' '.join([*map(str, quad), labels.classes[labels.class_ids[row]], '0'])
                )
        pixels = np.vstack([np.hstack([images[k][:CELL, :CELL] for k in row]) for row in choice])
        cv2.imwrite(str(root / f'images/M{scene}.png'), pixels)
        (root / f'labelTxt/M{scene}.txt').write_text('\n'.join(lines) + '\n')
