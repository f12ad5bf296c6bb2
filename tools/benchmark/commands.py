"""Each command as a whole process, against the floor of loading numba and against the devkit."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Iterator

from dota_map_plugin import read_labels

from .peers import devkit_arguments
from .timing import Figure, Race, dota_map, python, timed

# Importing numba, and loading one small kernel from its cache, with the savings of `dota-map`.
FLOOR = """
import atexit, gc, sys
gc.set_threshold(100_000), atexit.register(gc.freeze), sys.modules.setdefault('scipy', None)
from dota_map_plugin.geometry.boxes import to_horizontal
to_horizontal([[0] * 8])
"""


def run(data: Path, scratch: Path) -> Iterator[Race | Figure]:
    val, tiles = data / 'val458', data / 'tiles_v2/per_tile'
    scored = (val / 'labelTxt', val / 'Task1')
    analyses = {
        'explain': scored,
        'tune': scored,
        'compare': (*scored, val / 'Task1'),
        'report': (*scored, '--out', scratch / 'report.html'),
    }
    others = [
        ('--help', 'no data', ()),
        ('eval', 'four_scenes', (data / 'four_scenes/labelTxt', data / 'four_scenes/Task1')),
        ('eval', 'val458', scored),
        ('merge', 'tiles_v2', (tiles, scratch / 'merged', '--merge', 'fuse')),
        ('merge', 'tiles_v2, soft', (tiles, scratch / 'merged', '--merge', 'soft')),
        ('submit', 'tiles_v2', (tiles, scratch / 'zips')),
        ('check', '8 scenes', (data / 'scenes',)),
        ('convert', 'val458', (scored[0], scratch / 'converted', '--to', 'dota')),
        ('holdout', 'val458', (scored[0], scratch / 'lists')),
    ]

    floor = timed(lambda: python('-c', FLOOR)).seconds
    yield Figure('the floor: Python, numba and one cached kernel', f'{floor:.2f} s')
    for command, name, arguments in others:
        seconds = timed(lambda c=command, a=arguments: dota_map(c, *a)).seconds
        yield Figure(
            f'`dota-map {command}`, {name}', f'{seconds:.2f} s, floor {seconds - floor:+.2f}'
        )
    devkit = timed(lambda: python(*devkit_arguments(val, read_labels(val), scratch))).seconds
    for command, arguments in analyses.items():
        seconds = timed(lambda c=command, a=arguments: dota_map(c, *a)).seconds
        yield Race(
            f'`dota-map {command}`, val458', seconds, 'devkit process, one threshold', devkit, 1
        )
    size = (scratch / 'report.html').stat().st_size
    yield Figure('the page of val458', f'{size / 1e6:.1f} MB', '10 MB')

    everything = [(command, *arguments) for command, _, arguments in others]
    everything += [(command, *arguments) for command, arguments in analyses.items()]
    environment = dict(os.environ, NUMBA_CACHE_DIR=str(scratch / 'kernels'))
    cold, warm = (_seconds(everything, environment) for _ in range(2))
    yield Figure('compiling the kernels of all these commands', f'{cold - warm:.1f} s', '15 s')


def _seconds(commands: list[tuple], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    for command in commands:
        dota_map(*command, env=environment)
    return time.perf_counter() - start
