import json
from dataclasses import replace

import numpy as np
import pytest
from planted import World, joined

from dota_map_plugin import (
    Detections,
    DotaMapError,
    Labels,
    evaluate,
    explain,
    read_detections,
    read_labels,
    to_horizontal,
    to_quads,
)
from dota_map_plugin.analysis.explain import waterfall
from dota_map_plugin.analysis.explain.faults import KINDS, find_faults
from dota_map_plugin.analysis.scored import Scored


def plant(world, fault):
    angles = world.boxes[:, 4:]
    across = np.hstack([-np.sin(angles), np.cos(angles), np.zeros((len(angles), 3))])
    longer = np.hstack([0.6 * np.cos(angles), 0.6 * np.sin(angles), [[1.2, 0, 0]] * len(angles)])
    again = world.detect(rows=world.faulty, scores=world.scores[world.faulty] - 0.01)
    return {
        'angle': world.detect([0, 0, 0, 0, 0.7]),
        'angle, a quarter turn': world.detect([0, 0, 0, 0, np.pi / 2]),
        'centre': world.detect(across * 0.6 * world.boxes[:, 3:4]),
        'size': world.detect([0, 0, 30, 9, 0]),
        'size, shorter than wide': world.detect(world.boxes * [0, 0, -0.85, 0, 0]),
        'size, too long at one end': world.detect(world.boxes[:, 2:3] * longer),
        'wrong class': world.detect(names=world.other_names()),
        'duplicate': joined(world.detect(), again),
        'background': joined(world.detect(), replace(again, quads=again.quads + 5000)),
        'missed': world.detect(rows=~world.faulty),
    }[fault]


@pytest.mark.parametrize('protocol', ['dota-v1.0', 'voc12', 'coco'])
@pytest.mark.parametrize(
    'fault',
    ['angle', 'angle, a quarter turn', 'centre', 'size', 'size, shorter than wide']
    + ['size, too long at one end', 'wrong class', 'duplicate', 'background', 'missed'],
)
def test_a_planted_fault_gets_the_whole_loss(fault, protocol):
    world = World()
    detections = plant(world, fault)
    loss = 1 - evaluate(world.labels, detections, protocol).mAP
    costs = dict(explain(world.labels, detections, protocol).costs)
    planted = costs.pop(fault.split(',')[0])
    assert loss > 0.1
    assert planted.gain.mean == pytest.approx(loss)
    assert planted.count == world.faulty.sum()
    assert [(cost.count, cost.gain.mean) for cost in costs.values()] == [pytest.approx((0, 0))] * 7


def test_a_poor_box_of_another_class_is_neither_fault_alone():
    world = World()
    found = explain(world.labels, world.detect([0, 0, 30, 9, 0], world.other_names()))
    counts = {kind: cost.count for kind, cost in found.costs.items() if cost.count}
    assert counts == dict.fromkeys(['class and box', 'missed'], world.faulty.sum())


def test_boxes_cut_at_seams_put_the_loss_on_seams():
    world = World(upright=True)
    found = explain(world.labels, world.detect_on_tiles())
    assert found.ap.mean < 0.8
    assert found.seams.gain.mean == pytest.approx(1 - found.ap.mean)
    assert found.costs['angle'].count == 0


@pytest.mark.parametrize('merge', ['nms', 'soft', 'fuse'])
def test_errors_away_from_seams_are_not_put_on_them(merge):
    world = World(upright=True)
    tiles = world.detect_on_tiles()
    hulls = to_horizontal(tiles.quads)
    clear = tiles.take(((hulls > 8) & (hulls < 248)).all(axis=1))
    misnamed = replace(clear, class_ids=(clear.class_ids + 1) % 3)
    found = explain(world.labels, misnamed, merge=merge)
    assert found.costs['wrong class'].count > 100
    assert found.seams.count == 0
    assert explain(world.labels, world.detect()).seams is None


def test_a_missed_object_is_on_a_seam_only_if_no_tile_shows_it_clear():
    boxes = [[90, 10, 130, 20], [60, 50, 130, 60], [150, 80, 190, 90], [10, 10, 30, 20]]
    labels = Labels.from_arrays(boxes, ['ship'] * 4, ['P'] * 4)
    found = Detections.from_arrays(to_quads(boxes[3:]), ['ship'], ['P__100__0___0'], [1])
    found = replace(found, images=('P__100__0___0', 'P__100__80___0'), complete=True)
    explained = explain(labels, found)
    assert (explained.costs['missed'].count, explained.seams.count) == (3, 1)


@pytest.mark.parametrize('protocol', ['dota-v1.0', 'voc12', 'coco'])
@pytest.mark.parametrize('kind', KINDS)
def test_a_gain_is_what_really_repairing_the_boxes_gives(real_data, kind, protocol):
    folder = real_data / 'data/four_scenes'
    labels, detections = read_labels(folder / 'labelTxt'), read_detections(folder / 'Task1')
    scored = Scored.of(labels, detections, protocol)
    labels, found = scored.matcher.aligned.labels, scored.matcher.aligned.detections
    faults = find_faults(scored.matcher, 0.75)
    finders = faults.finders(faults.of_kind(kind))
    quads, class_ids, kept = found.quads.copy(), found.class_ids.copy(), ~faults.of_kind(kind)
    quads[finders] = labels.quads[faults.objects[finders]]
    class_ids[finders], kept[finders] = labels.class_ids[faults.objects[finders]], True
    repaired = replace(found, quads=quads, class_ids=class_ids).take(kept)
    gain = evaluate(labels, repaired, protocol).obb['AP75'] - scored.result.obb['AP75']
    explained = explain(labels, found, protocol, at_iou=0.75)
    assert explained.costs[kind].gain.mean == pytest.approx(gain, abs=1e-3)  # Scores tie.


def test_a_horizontal_detector_has_no_angle_errors():
    world = World(upright=True)
    hulls = to_horizontal(world.boxes + world.faulty[:, None] * [0, 0, -45, 8, 0])
    found = Detections.from_arrays(hulls, world.names, world.images, world.scores)
    explained = explain(world.labels, found)
    assert explained.ap.mean == evaluate(world.labels, found).hbb['AP50']
    assert explained.costs['angle'].count == 0 < explained.costs['size'].count
    assert list(explained.waterfall.steps)[-1] == 'one pixel added to each side'


def test_the_threshold_decides_what_is_an_error():
    world = World()
    slightly_turned = world.detect([0, 0, 0, 0, 0.15])
    counts = [
        explain(world.labels, slightly_turned, at_iou=iou).costs['angle'].count
        for iou in (0.25, 0.5, 0.9)
    ]
    assert counts == [0, 0, world.faulty.sum()]
    assert explain(world.labels, world.detect([0, 0, 30, 9, 0]), at_iou=0.25).ap.mean == 1


def test_confusion_counts_each_object_once():
    boxes = [[50 + 100 * k, 50, 40, 10, 0] for k in range(6)]
    labels = Labels.from_arrays(boxes[:5], ['ship'] * 5, ['P'] * 5, [0, 0, 0, 0, 1])
    names = ['ship', 'plane', 'plane', 'plane', 'plane']
    found = [boxes[0], boxes[0], boxes[1], boxes[1], boxes[5]]
    detections = Detections.from_arrays(found, names, ['P'] * 5, [0.5, 0.9, 0.8, 0.7, 0.6])
    confusion = explain(labels, detections).confusion
    assert confusion.found == {'ship': {'ship': 1, 'plane': 1}}
    assert (confusion.unfound, confusion.stray) == ({'ship': 2}, {'plane': 3})


def test_findings_do_not_depend_on_the_order_of_rows():
    world = World()
    found = world.detect_with_every_fault()
    found = replace(found, scores=found.scores.round(1))
    shuffled = [own.take(world.random.permutation(len(own))) for own in (world.labels, found)]
    assert explain(*shuffled).to_dict() == explain(world.labels, found).to_dict()


def test_a_run_without_detections_misses_everything():
    world = World()
    found = explain(world.labels, world.detect().above(1.0))
    assert (found.ap.mean, found.costs['missed'].gain.mean) == (0, 1)


def test_each_step_of_the_waterfall_is_a_score_that_evaluate_gives():
    world = World(upright=True)
    labels = replace(world.labels, difficult=world.faulty.astype(np.uint8))
    shown, inside = world.tile_labels()
    tile_labels, tiles = shown.take(inside > 0.7), world.detect_on_tiles()
    found = explain(labels, tiles, tile_labels=tile_labels, score_thr=0.53).waterfall
    steps = {title: aps.mean for title, aps in found.steps.items()}
    assert steps["MMRotate's number, on tiles"] == evaluate(tile_labels, tiles, 'mmrotate').mAP
    assert steps['tiles merged into scenes'] == evaluate(labels, tiles, 'dota-v1.5').mAP
    assert steps['low scores dropped'] == evaluate(labels, tiles, 'dota-v1.5', score_thr=0.53).mAP
    assert list(steps.values())[-1] == evaluate(labels, tiles, score_thr=0.53).mAP
    assert len(set(steps.values())) == 4
    for name, aps in found.protocols.items():
        assert aps.mean == pytest.approx(evaluate(labels, tiles, name, score_thr=0.53).mAP)


def test_the_tie_at_the_threshold_has_its_own_step():
    labels = Labels.from_arrays([[0, 0, 20, 10]], ['ship'], ['P'])
    half = Detections.from_arrays([[5, 5, 10, 10, 0]], ['ship'], ['P'], [1])
    assert [aps.mean for aps in explain(labels, half).waterfall.steps.values()] == [1, 1, 1, 0]


def test_the_waterfall_does_without_opencv(monkeypatch):
    monkeypatch.setattr(waterfall, 'find_spec', lambda name: None)
    world = World()
    found = explain(world.labels, world.detect()).waterfall
    assert 'quads in place of rectangles' not in found.steps
    assert 'OpenCV' in found.notes[0]
    assert next(iter(found.steps)).endswith('but with quads (no OpenCV)')


def test_tile_labels_need_tile_detections():
    world = World()
    with pytest.raises(DotaMapError, match='Tile labels need tile detections'):
        explain(world.labels, world.detect(), tile_labels=world.tile_labels()[0])


def test_the_waterfall_meets_the_peers_on_real_data(real_data):
    folder = real_data / 'data/vehicles462'
    expected = json.loads((real_data / 'data/expected.json').read_text())['vehicles462']
    found = explain(read_labels(folder / 'labelTxt'), read_detections(folder / 'Task1')).waterfall
    first, *_, last = found.steps.values()
    for name, aps in {**found.protocols, 'mmrotate': first, 'dota-v1.0': last}.items():
        assert aps.mean == pytest.approx(expected[name]['obb']['AP50'], abs=1e-4)
