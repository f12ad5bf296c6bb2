"""Our numbers against those of other implementations."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapes import polygons, random_run, reference_iou, seeds, shuffled

from dota_map_plugin import evaluate, read_detections, read_labels, to_horizontal, to_quads


def plain_voc_ap(labels, found, name, threshold):
    """The devkit's rules, one detection at a time, over shapely's IoU."""
    labels, found = labels.with_classes((name,)), found.with_classes((name,))
    overlaps = reference_iou(found.quads, labels.quads)
    overlaps *= (
        np.array(found.images)[found.image_ids, None] == np.array(labels.images)[labels.image_ids]
    )
    taken, outcomes = set(), []
    for row in np.argsort(-found.scores):
        best = overlaps[row].argmax()
        if overlaps[row, best] <= threshold:
            outcomes.append(False)
        elif not labels.difficult[best]:
            outcomes.append(best not in taken)
            taken.add(best)
    hits = np.cumsum(outcomes)
    recall, precision = hits / (labels.difficult == 0).sum(), hits / np.arange(1, len(hits) + 1)
    return np.mean([precision[recall >= point].max(initial=0) for point in np.arange(0, 1.1, 0.1)])


@settings(max_examples=25)
@given(seeds)
def test_dota_rules_agree_with_a_plain_loop(seed):
    labels, found = random_run(seed)
    for name, ours in evaluate(labels, found, iou_thrs=0.2).obb.per_class.items():
        for key, threshold in ('AP20', 0.2), ('AP50', 0.5), ('AP75', 0.75):
            assert ours[key] == pytest.approx(plain_voc_ap(labels, found, name, threshold))


def coco_figures(labels, found, shape):
    coco = pytest.importorskip('pycocotools.coco')
    from pycocotools.cocoeval import COCOeval

    class OverShapely(COCOeval):
        def computeIoU(self, image, category):
            ranked = sorted(self._dts[image, category], key=lambda row: -row['score'])
            sides = ranked, self._gts[image, category]
            return reference_iou(*([row['quad'] for row in side] for side in sides))

    def as_coco(boxes, **columns):
        quads = shape(boxes.quads)
        columns.update(
            quad=quads,
            area=shapely.area(polygons(quads)),
            image_id=boxes.image_ids.tolist(),
            category_id=boxes.class_ids.tolist(),
            id=range(1, len(boxes) + 1),
        )
        data = coco.COCO()
        data.dataset = dict(
            images=[{'id': k} for k in range(len(boxes.images))],
            categories=[{'id': k} for k in range(len(boxes.classes))],
            annotations=[dict(zip(columns, row)) for row in zip(*columns.values())],
        )
        data.createIndex()
        return data

    peer = OverShapely(
        as_coco(labels, iscrowd=labels.difficult), as_coco(found, score=found.scores), 'bbox'
    )
    peer.params.maxDets = [10_000]
    peer.evaluate()
    peer.accumulate()
    table = peer.eval['precision'][..., 0]
    parts = dict(AP50=table[0, ..., 0], AP75=table[5, ..., 0], AP50_95=table[..., 0])
    parts.update(AP_small=table[..., 1], AP_medium=table[..., 2], AP_large=table[..., 3])
    return {key: part[part >= 0].mean() if part.max() >= 0 else None for key, part in parts.items()}


@settings(max_examples=15)
@given(seeds)
def test_coco_rules_agree_with_pycocotools(seed):
    labels, found = random_run(seed)
    ours = evaluate(labels, found, 'coco')
    assert ours.obb.mean == pytest.approx(coco_figures(labels, found, to_quads))
    hulls = coco_figures(labels, found, lambda quads: to_quads(to_horizontal(quads)))
    assert ours.hbb.mean == pytest.approx(hulls)


@given(seeds, st.sampled_from(['dota-v1.0', 'voc12', 'coco']))
def test_results_are_equal_under_shuffled_rows(seed, protocol):
    labels, found = random_run(seed, 20, decimals=1)
    # Repeated objects, with either flag, make IoUs tie as the scores do.
    labels = labels.take(np.r_[:20, :10])
    labels.difficult[20:] = np.arange(10) % 2
    mixed = evaluate(shuffled(labels, seed), shuffled(found, seed), protocol)
    assert mixed.to_dict() == evaluate(labels, found, protocol).to_dict()


def leaves(tree, path=()):
    for key, value in tree.items():
        yield from (
            leaves(value, (*path, key)) if isinstance(value, dict) else [((*path, key), value)]
        )


@pytest.mark.parametrize('protocol', ['dota-v1.0', 'dota-v1.5', 'voc12', 'mmrotate', 'coco'])
@pytest.mark.parametrize('name', ['four_scenes', 'vehicles462', 'val458'])
def test_real_data_gives_the_peers_numbers(real_data, name, protocol):
    folder = real_data / 'data' / name
    expected = dict(
        leaves(json.loads((folder.parent / 'expected.json').read_text())[name][protocol])
    )
    result = evaluate(read_labels(folder / 'labelTxt'), read_detections(folder / 'Task1'), protocol)
    ours = dict(leaves(result.to_dict()))
    # The peers break the many tied scores of four_scenes by chance.
    tolerance = 1e-3 if name == 'four_scenes' else 1e-4
    assert {path: ours[path] for path in expected} == pytest.approx(expected, abs=tolerance)
