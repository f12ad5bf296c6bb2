"""The project's configs, shrunk to run in a second on a CPU, and data where they expect it."""

import os
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from mmengine import Config, DefaultScope, MessageHub, MMLogger
from mmengine.visualization import Visualizer
from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parents[1]
CONFIGS = ROOT / 'configs'
TILE = 128

SMALL = dict(
    size=TILE,
    stride=96,
    scale=(TILE, TILE),
    img_scale=(TILE, TILE),
    crop_size=(TILE, TILE),
    size_range=(100, 150),
    depth=18,
    init_cfg=None,
    out_channels=8,
    feat_channels=8,
    fc_out_channels=16,
    num=32,
    nms_pre=30,
    max_per_img=10,
    score_thr=0,
    interval=1,
    num_workers=0,
    persistent_workers=False,
)


def as_in_a_new_process():
    """MMEngine shares its logger and the like between runs of one name in the same second."""
    stack = ExitStack()
    stack.enter_context(mock.patch.dict(os.environ))
    for shared in DefaultScope, MessageHub, MMLogger, Visualizer:
        stack.enter_context(mock.patch.dict(shared._instance_dict, clear=True))
    return stack


def write_scenes(root, names=('ship', 'helicopter'), labelled=True):
    """Three scenes of two tiles. The first class is common, and the second is in one tile."""
    (root / 'images').mkdir(parents=True)
    for index in range(3):
        objects = [
            ([20, 30, 60, 20, 66, 44, 26, 54], names[index == 0], 0),
            ([150, 60, 200, 70, 196, 90, 146, 80], names[0], 0),
            ([20, 80, 70, 80, 70, 110, 20, 110], names[0], 1),
        ]
        picture = Image.new('RGB', (224, TILE), (20, 60, 90))
        for quad, _, _ in objects:
            ImageDraw.Draw(picture).polygon(quad, fill='white')
        picture.save(root / f'images/{root.name}{index}.png')
        if labelled:
            lines = [' '.join(map(str, [*quad, name, flag])) for quad, name, flag in objects]
            (root / 'labelTxt').mkdir(exist_ok=True)
            (root / f'labelTxt/{root.name}{index}.txt').write_text('\n'.join(lines) + '\n')


def write_data(folder):
    for split in 'train', 'val', 'test':
        write_scenes(folder / 'data/DOTA' / split, labelled=split != 'test')
    write_scenes(folder / 'data/kilns', names=('kiln', 'chimney'))
    (folder / 'data/kilns/train.txt').write_text('kilns0\nkilns1\n')
    (folder / 'data/kilns/val.txt').write_text('kilns2\n')


def small_config(path, work_dir='run'):
    """Only sizes change: every type, and every path under the current folder, is the config's."""
    cfg = Config.fromfile(str(CONFIGS / path))
    for name in 'model', 'train_dataloader', 'val_dataloader', 'test_dataloader', 'default_hooks':
        _shrink(cfg[name])
    cfg.model.backbone.update(base_channels=4, stem_channels=4)
    cfg.model.neck.in_channels = [4, 8, 16, 32]
    cfg.train_cfg.max_epochs = 1
    cfg.randomness = dict(seed=0)
    cfg.work_dir = work_dir
    return cfg


def _shrink(node):
    if isinstance(node, dict):
        node.update({key: SMALL[key] for key in node if key in SMALL})
        if node.get('in_channels') == 256:
            node['in_channels'] = SMALL['out_channels']
        if node.get('type') == 'dota_map_plugin.DOTASceneDataset':
            node['cache_dir'] = 'cache'
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _shrink(child)
