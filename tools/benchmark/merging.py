"""Merging real tile detections."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, Iterator

import numpy as np
import powerboxes
import torch
from dotadevkit.ops.ResultMerge import mergebypoly, py_cpu_nms_poly_fast
from mmcv.ops import nms_rotated

from dota_map_plugin import merge, read_detections, to_rotated, write_task_files
from dota_map_plugin.compute import thread_count
from dota_map_plugin.tiling.merging import in_scenes
from dota_map_plugin.tiling.names import locate

from .timing import Race, Timed, agree, dota_map, python, timed

IOU = 0.1


def run(data: Path, scratch: Path) -> Iterator[Race]:
    folder = data / 'tiles_v2/per_tile'
    found = read_detections(folder)
    ours = timed(lambda: len(merge(found)))

    # The peers get their boxes placed, grouped and made rectangles for nothing.
    placed = in_scenes(found, locate(found.images))
    order, boxes = np.argsort(placed.groups()), to_rotated(placed.quads)
    groups = np.split(order, np.flatnonzero(np.diff(placed.groups()[order])) + 1)
    arrays = [(boxes[rows] * [1, 1, 1, 1, 180 / np.pi], placed.scores[rows]) for rows in groups]
    tensors = [[torch.tensor(v[rows]).float() for v in (boxes, placed.scores)] for rows in groups]
    fastest = min(
        _powerboxes(nms, arrays, tensors)
        for nms in (powerboxes.rtree_rotated_nms, powerboxes.rotated_nms)
    )
    mmcv = timed(lambda: sum(len(nms_rotated(*group, IOU)[1]) for group in tensors))
    tables = [np.column_stack([placed.quads[rows], placed.scores[rows]]) for rows in groups]
    devkit = timed(lambda: sum(len(py_cpu_nms_poly_fast(table, IOU)) for table in tables))
    races = ('powerboxes', fastest, 2), ('mmcv `nms_rotated`', mmcv, 100), ('devkit', devkit, 30)
    for peer, theirs, target in races:
        agree(f'Boxes kept by {peer}', ours.answer, theirs.answer, 0.005 * ours.answer)
        yield Race('`merge`, tiles_v2', ours.seconds, peer, theirs.seconds, target)

    files = timed(lambda: write_task_files(merge(read_detections(folder)), scratch / 'ours'))
    devkit = timed(lambda: mergebypoly(folder, scratch / 'devkit', thread_count(), IOU))
    agree('Boxes kept by the devkit', ours.answer, len(read_detections(scratch / 'devkit')), 0)
    yield Race(
        '`merge`, tiles_v2, files to files', files.seconds, 'devkit, on all cores', devkit.seconds
    )

    process = timed(lambda: dota_map('merge', folder, scratch / 'ours'))
    call = f'mergebypoly({str(folder)!r}, {str(scratch / "devkit")!r}, {thread_count()}, {IOU})'
    devkit = timed(lambda: python('-c', f'from dotadevkit.ops.ResultMerge import *; {call}'))
    yield Race('`dota-map merge`, tiles_v2', process.seconds, 'devkit process', devkit.seconds)


def _powerboxes(nms: Callable, arrays: list, tensors: list) -> Timed:
    """It panics on a few groups. Those are left out of its time, and counted by mmcv."""
    sound, others = [], 0
    for group, as_tensors in zip(arrays, tensors):
        try:
            nms(*group, IOU, 0)
            sound.append(group)
        except BaseException as error:
            if type(error).__name__ != 'PanicException':
                raise
            others += len(nms_rotated(*as_tensors, IOU)[1])
    return timed(lambda: others + sum(len(nms(*group, IOU, 0)) for group in sound))
