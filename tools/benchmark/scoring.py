"""Reading and scoring, as a Python call and as a whole process."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from mmrotate.evaluation import eval_rbbox_map

from dota_map_plugin import Detections, Labels, evaluate, read_detections, read_labels

from . import peers
from .timing import Race, agree, dota_map, python, timed

HOTCOCO = """
import hotcoco
def load(folder):
    labels = hotcoco.COCO(f'{folder}/labels.json')
    return labels, labels.load_res(f'{folder}/results.json')
def score(labels, found):
    means = []
    for shape in 'obb', 'bbox':
        run = hotcoco.COCOeval(labels, found, shape)
        run.params.max_dets = [100_000]
        run.evaluate()
        run.accumulate()
        precision = run.eval['precision'][:, :, :, 0, -1]
        means.append(precision[precision >= 0].mean())
    return means
"""


def run(data: Path, scratch: Path) -> Iterator[Race]:
    yield _reading(data / 'val458')
    for name in 'val458', 'vehicles462', 'four_scenes':
        yield from _scoring(data / name, scratch)


def _reading(folder: Path) -> Race:
    def plain_loop() -> int:
        rows = []
        for name, numbers in ('labelTxt', slice(8)), ('Task1', slice(1, 10)):
            for path in (folder / name).iterdir():
                for line in path.read_text().splitlines():
                    fields = line.split()
                    if len(fields) > 8:
                        rows.append([float(field) for field in fields[numbers]])
        return len(rows)

    ours = timed(lambda: len(read_labels(folder)) + len(read_detections(folder / 'Task1')))
    theirs = timed(plain_loop)
    agree('Rows read', ours.answer, theirs.answer, 0)
    return Race('read val458', ours.seconds, '`split()` and `float()`', theirs.seconds, 2)


def _scoring(folder: Path, scratch: Path) -> Iterator[Race]:
    name, labels, found = folder.name, read_labels(folder), read_detections(folder / 'Task1')
    targets = {'val458': (20, 100, 1.3, 5, None), 'four_scenes': (None, None, None, None, 3)}
    target = targets.get(name, [None] * 5)
    # hotcoco has no difficult objects, and takes rectangles for quads.
    counted = replace(labels, difficult=labels.difficult * 0)
    _write_coco(counted, found, scratch)
    hotcoco: dict = {}
    exec(HOTCOCO, hotcoco)
    loaded, arguments = hotcoco['load'](scratch), peers.mmrotate_arguments(labels, found)

    call = timed(lambda: evaluate(counted, found, 'coco'))
    theirs = timed(lambda: hotcoco['score'](*loaded))
    agree('HBB AP50:95', call.answer.hbb['AP50_95'], theirs.answer[1], 1e-3)
    as_rectangles = evaluate(counted, found, dict(name='coco', shape='min-area-rect'))
    agree('OBB AP50:95', as_rectangles.obb['AP50_95'], theirs.answer[0], 1e-3)
    yield Race(f'`evaluate`, {name}', call.seconds, 'hotcoco', theirs.seconds, target[0])

    call = timed(lambda: evaluate(labels, found))
    old = timed(lambda: eval_rbbox_map(*arguments, logger='silent')[0])
    # mmcv gets one pair of four_scenes wrong.
    agree("MMRotate's mAP", evaluate(labels, found, 'mmrotate').mAP, old.answer, 2e-3)
    old_name = '`eval_rbbox_map`, one threshold'
    yield Race(f'`evaluate`, {name}', call.seconds, old_name, old.seconds, target[1])

    job = f'`dota-map eval`, {name}'
    process = timed(lambda: dota_map('eval', folder / 'labelTxt', folder / 'Task1'))
    printed = float(process.answer.rpartition('OBB AP50 ')[2][:6])
    theirs = timed(lambda: python('-c', f'{HOTCOCO}score(*load({str(scratch)!r}))'))
    yield Race(job, process.seconds, 'hotcoco process, from JSON', theirs.seconds, target[2])
    theirs = timed(lambda: python(*peers.devkit_arguments(folder, labels, scratch)))
    agree("The devkit's mAP", printed, float(theirs.answer), 1e-4)
    yield Race(job, process.seconds, 'devkit process, one threshold', theirs.seconds, target[3])
    if target[4]:
        yield Race(job, process.seconds, old_name, old.seconds, target[4])


def _write_coco(labels: Labels, found: Detections, folder: Path) -> None:
    dataset = dict(
        images=[dict(id=k + 1, width=1, height=1) for k in range(len(labels.images))],
        categories=[dict(id=k + 1, name=name) for k, name in enumerate(labels.classes)],
        annotations=peers.coco_rows(labels, labels.image_ids, iscrowd=[0] * len(labels)),
    )
    image_ids = peers.on_label_images(found, labels)
    results = peers.coco_rows(found, image_ids, score=found.scores.tolist())
    (folder / 'labels.json').write_text(json.dumps(dataset))
    (folder / 'results.json').write_text(json.dumps(results))
