from dataclasses import replace

import numpy as np
import pytest
from planted import ODD_NAMES, World, joined

from dota_map_plugin import Detections, DotaMapError, Labels, evaluate, format_tables, tune
from dota_map_plugin.tiling.names import scene_of


def on_scenes(boxes, scenes):
    return boxes.take_images([i for i, name in enumerate(boxes.images) if scene_of(name) in scenes])


def options_of(lines):
    return eval(f'dict({" ".join(lines)})')


@pytest.fixture(scope='module')
def world():
    return World(classes=ODD_NAMES, upright=True)


@pytest.mark.parametrize('metric, given', [('AP50', {}), ('AP50_95', {'score_thr': 0.3})])
def test_the_config_lines_give_the_reported_gain(world, metric, given):
    tiles = world.detect_on_tiles()
    tuned = tune(world.labels, tiles, metric=metric, **given)
    assert sorted(tuned.chosen_on + tuned.held_out) == list(world.labels.images)
    held_out = on_scenes(tiles, tuned.held_out)
    for count, trial in enumerate(tuned.trials.values()):
        options = {**given, **options_of(tuned.config_lines()[:count])}
        assert evaluate(world.labels, held_out, **options).obb[metric] == pytest.approx(
            trial.ap.mean
        )
    assert tuned.merge['method'] == 'fuse'
    assert tuned.trials['with merge'].ap.mean > tuned.trials['as run'].ap.mean + 0.2


def test_the_choice_never_sees_the_held_out_scenes(world):
    tiles = world.detect_on_tiles()
    tuned = tune(world.labels, tiles)
    held_out = np.isin([scene_of(name) for name in tiles.images], tuned.held_out)[tiles.image_ids]
    other = tune(world.labels, replace(tiles, scores=np.where(held_out, 0.01, tiles.scores)))
    assert other.config_lines() == tuned.config_lines()
    assert other.calibration.slopes == tuned.calibration.slopes
    assert other.trials != tuned.trials


def test_the_sweeps_are_scores_that_evaluate_gives(world):
    tiles = world.detect_on_tiles()
    tuned = tune(world.labels, tiles, merge=dict(iou_thr=0.25))
    for score, aps in tuned.by_score.items():
        result = evaluate(world.labels, tiles, merge=dict(iou_thr=0.25), score_thr=score)
        assert aps.per_class == {name: own['AP50'] for name, own in result.obb.per_class.items()}
    for method, sweep in tuned.by_merge.items():
        assert 0.25 in sweep
        for iou, aps in sweep.items():
            result = evaluate(world.labels, tiles, merge=dict(method=method, iou_thr=iou))
            assert aps.mean == pytest.approx(result.mAP)


def test_each_class_gets_the_merge_threshold_that_it_needs():
    """Ships overlap their neighbours by 0.25. Planes get a second box, which overlaps as much."""
    pair = [[50, 50, 40, 10, 0], [50, 56, 40, 10, 0]]
    boxes = np.array([[x + 100 * k, *rest] for k in range(8) for x, *rest in pair] * 4, float)
    names, scenes = np.array((['ship'] * 8 + ['plane'] * 8) * 4), np.repeat(list('abcd'), 16)
    real = (names == 'ship') | (np.arange(64) % 2 == 0)
    labels = Labels.from_arrays(boxes[real], names[real], scenes[real])
    tiles = [f'{scene}__1024__0___0' for scene in scenes]
    tuned = tune(labels, Detections.from_arrays(boxes, names, tiles, np.linspace(1, 0.99, 64)))
    assert tuned.trials['as run'].ap.mean < 0.8
    assert tuned.trials['with merge'].ap.mean == 1


def test_a_merge_that_cannot_be_bettered_is_kept():
    world = World()
    whole = world.detect()
    tiles = replace(whole, images=tuple(f'{name}__1024__0___0' for name in whole.images))
    merge = dict(method='soft', iou_thr={'default': 0.15, 'ship': 0.4})
    assert tune(world.labels, tiles, merge=merge).merge == merge
    assert 'own merge. It is' in format_tables(tune(world.labels, tiles, merge=merge))


def test_a_merge_that_loses_on_the_held_out_scenes_is_not_the_printed_one():
    """Boxes overlap by 0.25. In scene a both are ships, and in b the second is a false one."""
    pair = [[50, 50, 40, 10, 0], [50, 56, 40, 10, 0]]
    boxes = np.array([[x + 100 * k, *rest] for k in range(8) for x, *rest in pair] * 2, float)
    names, scenes = np.full(32, 'ship'), np.repeat(list('ab'), 16)
    real = (scenes == 'a') | (np.arange(32) % 2 == 0)
    labels = Labels.from_arrays(boxes[real], names[real], scenes[real])
    tiles = [f'{scene}__1024__0___0' for scene in scenes]
    found = Detections.from_arrays(boxes, names, tiles, np.linspace(1, 0.5, 32))
    tuned = tune(labels, found, merge=dict(method='nms', iou_thr=0.15))
    advice, merge_line = format_tables(tuned).splitlines()[-7:-5]
    assert advice.startswith("# Keep the run's own merge. On the held-out scenes")
    assert merge_line == "merge=dict(method='nms', iou_thr=0.15),"
    assert tuned.rejected.merge != tuned.merge and tuned.rejected.gain <= 0
    options = options_of(tuned.config_lines())
    held_out = replace(on_scenes(found, tuned.held_out), complete=True)
    last = tuned.trials['with merge and score_thr']
    assert evaluate(labels, held_out, **options).mAP == pytest.approx(last.ap.mean)


def test_the_best_f1_threshold_parts_hits_from_false_detections():
    world = World()
    hits = world.detect(scores=np.where(world.names == 'ship', 0.4567, 0.8))
    false = replace(hits, quads=hits.quads + 5000, scores=hits.scores - 0.1)
    tuned = tune(world.labels, joined(hits, false))
    assert tuned.config_lines() == ["score_thr={'plane': 0.8, 'ship': 0.456, 'harbor': 0.8},"]
    assert [trial.f1.mean for trial in tuned.trials.values()] == pytest.approx([2 / 3, 1])
    assert (tuned.merge, tuned.by_merge) == (None, {})


def test_platt_scaling_recovers_a_known_distortion():
    world = World(scenes=400, classes=('ship',))
    logits = world.random.normal(0, 2, len(world.boxes))
    world.faulty = world.random.random(len(logits)) > 1 / (1 + np.exp(-(0.5 * logits - 1)))
    found = world.detect([5000, 0, 0, 0, 0], scores=1 / (1 + np.exp(-logits)))
    fit = tune(world.labels, found).calibration
    assert (fit.slopes['ship'], fit.offsets['ship']) == pytest.approx((0.5, -1), abs=0.06)
    assert fit.after.error < 0.02 < 0.15 < fit.before.error
    assert evaluate(world.labels, fit.apply(found)).mAP == evaluate(world.labels, found).mAP


@pytest.mark.parametrize('hit, false', [(0.2, 0.9), (1.0, 1.0), (1.0, 0.0)])
def test_calibration_never_turns_the_ranking_round(hit, false):
    world = World()
    found = world.detect([5000, 0, 0, 0, 0], scores=np.where(world.faulty, false, hit))
    fit = tune(world.labels, found).calibration
    assert all(0 < slope < 100 for slope in fit.slopes.values())


def test_what_cannot_be_tuned_says_why():
    world, single = World(), World(scenes=1)
    with pytest.raises(DotaMapError, match='at least two scenes'):
        tune(single.labels, single.detect())
    with pytest.raises(DotaMapError, match='scores from 0 to 1'):
        tune(world.labels, world.detect(scores=100 * world.scores))
    with pytest.raises(DotaMapError, match='Choose from: AP50, AP75, AP50_95'):
        tune(world.labels, world.detect(), metric='F1')
