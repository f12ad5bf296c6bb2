"""Small scenes to split, and what a split holds."""

import cv2
import numpy as np

SHIP = '10 10 30 10 30 20 10 20 ship 0\n'


def add_scene(root, name, width=150, height=100, text=SHIP, seed=0, suffix='.png'):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    (root / 'images').mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(root / 'images' / f'{name}{suffix}'), pixels)
    if text is not None:
        (root / 'labelTxt').mkdir(exist_ok=True)
        (root / 'labelTxt' / f'{name}.txt').write_text(text)
    return pixels


def two_scenes(root):
    add_scene(root, 'a')
    add_scene(root, 'b', 40, 30, seed=1)
    return root


def contents(out):
    files = [path for path in out.rglob('*') if path.is_file() and path.name != '.lock']
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in files}
