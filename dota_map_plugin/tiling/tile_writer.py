"""Tiles' pixels, from scenes to files, in threads and with only a band of each scene in memory."""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Callable, Mapping, NamedTuple, Sequence

import numpy as np

from ..files import write_files
from ..formats.images.reading import read_bands
from .windows import PADDING_BGR, crop


class TileJob(NamedTuple):
    """A window, the row at which it or its scene ends, and the file to write."""

    x: int
    y: int
    side: int
    bottom: int
    target: Path


def write_tiles(
    jobs: Mapping[Path, Sequence[TileJob]],
    encode: Callable[[np.ndarray], bytes],
    workers: int,
    advance: Callable[[int], None],
) -> None:
    """Write each scene's tiles. The first failure, or Ctrl-C, stops all threads within a band."""
    # Scenes are read side by side, and each band's tiles are shared out, so that one huge scene
    # also uses every worker. The two pools take turns: `workers` threads run at a time.
    turn, stopping = threading.Semaphore(workers), threading.Event()

    def write_tile(top: int, band: np.ndarray, job: TileJob) -> None:
        with turn:
            if not stopping.is_set():
                tile = crop(band, job.x, job.y - top, job.side, PADDING_BGR[::-1])
                write_files({job.target: encode(tile)})
                advance(1)

    def write_scene(path: Path) -> None:
        rows: dict[int, list[TileJob]] = {}
        for job in sorted(jobs[path], key=lambda job: job.bottom):
            rows.setdefault(job.bottom, []).append(job)
        with closing(read_bands(path, rows, max(job.side for job in jobs[path]))) as bands:
            for row in rows.values():
                with turn:
                    if stopping.is_set():
                        return
                    top, band = next(bands)
                list(encoders.map(partial(write_tile, top, band), row))

    # The largest first, so that none of them is left to run alone at the end.
    paths = sorted((path for path in jobs if jobs[path]), key=lambda path: -len(jobs[path]))
    with ThreadPoolExecutor(workers) as encoders, ThreadPoolExecutor(workers) as readers:
        try:
            for scene in as_completed([readers.submit(write_scene, path) for path in paths]):
                scene.result()
        finally:
            stopping.set()
