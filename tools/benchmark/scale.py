"""Time and peak memory on inputs of the largest size, each in a process of its own."""

from __future__ import annotations

import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator

import numpy as np

from dota_map_plugin import Detections, Labels, evaluate, to_quads
from dota_map_plugin.structures.classes import ALL_DOTA_CLASSES
from dota_map_plugin.tiling.names import tile_name

from .timing import Figure, python

_GRID, _STRIDE = 5, 824


def run(data: Path, scratch: Path) -> Iterator[Figure]:
    def measure(*arguments: object) -> tuple[float, str]:
        seconds, peak = map(float, python('-m', __name__, *arguments).split())
        return seconds, f'{seconds:.2f} s, {peak / 1e9:.2f} GB'

    for method in 'nms', 'soft', 'fuse':
        tenth = min(measure('tta', method, 0.1) for _ in range(3))[0]
        whole, text = min(measure('tta', method, 1) for _ in range(2))
        what = f'merge ({method}) and score 11,268 scenes, 1.8M objects, 10M detections'
        yield Figure(what, f'{text}; {whole / tenth:.1f}x the time of a tenth', '4 GB; 13x')
    yield Figure('one scene of 100,000 objects', measure('dense', 'nms')[1], '1 GB')
    for method in 'nms', 'soft', 'fuse', 'none':
        what = f'20,000 detections piled on 20,000 objects, merge {method}'
        yield Figure(what, measure('pile', method)[1], '1 GB')
    scene = scratch / 'huge/images/huge.png'
    python('-m', __name__, 'write', data / 'scenes/images/P0706.png', scene)
    text = measure('split', scene.parents[1], scratch / 'tiles')[1]
    yield Figure('`split` one scene of 27,620 x 29,200', text, '1.5 GB')


def synthetic_run(
    scenes: int, objects: int, detections: int, extent: float = _GRID * _STRIDE
) -> tuple[Labels, Detections]:
    """Small objects, unevenly spread over scenes and classes. 30% of the detections are false."""
    rng, weights = np.random.default_rng(0), np.random.default_rng(1).lognormal(0, 1.5, scenes)
    scene_ids = np.sort(rng.choice(scenes, objects, p=weights / weights.sum())).astype(np.int32)
    class_ids = np.minimum(rng.geometric(0.6, objects) - 1, 17).astype(np.int32)
    class_ids *= extent > 100  # A pile is worst within one class.
    boxes = rng.uniform([0, 0, 15, 8, -1.5], [extent, extent, 40, 15, 1.5], (objects, 5))
    names, none = tuple(f'P{k:05}' for k in range(scenes)), np.zeros(objects, np.uint8)
    labels = Labels(to_quads(boxes), class_ids, scene_ids, ALL_DOTA_CLASSES, names, none, none)

    sources = np.sort(rng.integers(0, objects, detections))
    quads, tiles = np.empty((detections, 8)), scene_ids[sources] * _GRID**2
    for part in (slice(start, start + 100_000) for start in range(0, detections, 100_000)):
        near = boxes[sources[part]]
        near += rng.normal(0, [1.5, 1.5, 1, 1, 0.05], near.shape)
        false = rng.random(len(near)) < 0.3
        near[false, :2] = rng.uniform(0, extent, (false.sum(), 2))
        cells = np.clip(near[:, :2] // _STRIDE, 0, _GRID - 1).astype(np.int32)
        near[:, :2] -= cells * _STRIDE
        quads[part] = to_quads(near)
        tiles[part] += cells[:, 0] * _GRID + cells[:, 1]
    starts = range(0, _GRID * _STRIDE, _STRIDE)
    images = tuple(tile_name(name, 1024, x, y) for name in names for x in starts for y in starts)
    scores = rng.random(detections, np.float32).astype(float)
    return labels, Detections(quads, class_ids[sources], tiles, labels.classes, images, scores)


def _job(case: str, *arguments: str) -> Callable[[], object]:
    if case == 'write':
        import pyvips

        Path(arguments[1]).parent.mkdir(parents=True)
        scene = pyvips.Image.new_from_file(arguments[0]).embed(
            0, 0, 27_620, 29_200, extend='repeat'
        )
        return lambda: scene.pngsave(arguments[1], compression=1)
    if case == 'split':
        from dota_map_plugin import split

        return lambda: split(*arguments)
    method = arguments[0]
    evaluate(*synthetic_run(2, 100, 300), merge='nms' if method == 'none' else method)
    if case == 'tta':
        sizes = (int(size * float(arguments[1])) for size in (11_268, 1.8e6, 1e7))
        labels, found = synthetic_run(*sizes)
    elif case == 'dense':
        labels, found = synthetic_run(1, 100_000, 300_000)
    else:
        labels, found = synthetic_run(1, 20_000, 20_000, extent=2)
    if method == 'none':
        found = replace(found, images=labels.images, image_ids=found.image_ids * 0)
    return lambda: evaluate(labels, found, merge=method)


if __name__ == '__main__':
    job, start = _job(*sys.argv[1:]), time.perf_counter()
    job()
    # A child's ru_maxrss starts at its parent's, so Linux's own count is read where there is one.
    status = Path('/proc/self/status')
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if status.exists():
        peak = 1024 * int(status.read_text().partition('VmHWM:')[2].split()[0])
    print(time.perf_counter() - start, peak)
