from dataclasses import replace

import numpy as np
import pytest
from planted import World
from shapes import Q, found_ships, ships

from dota_map_plugin import (
    Detections,
    DotaMapError,
    Labels,
    compare,
    evaluate,
    format_tables,
    save_detections,
    to_horizontal,
)
from dota_map_plugin.analysis.compare.bootstrap import resampled_aps
from dota_map_plugin.analysis.compare.comparison import Gain
from dota_map_plugin.analysis.scored import Scored


def simulate(random, scenes):
    """Two detectors on scenes that differ in size and difficulty, and in which one they suit."""
    image_ids = np.repeat(np.arange(scenes), random.integers(4, 30, scenes))
    count = len(image_ids)
    boxes = np.column_stack([np.arange(count) * 50.0, np.full((count, 3), 20), np.zeros(count)])
    names, images = random.choice(['plane', 'ship'], count), image_ids.astype(str)
    ease = random.normal(1, 0.7, scenes)[image_ids] + random.normal(0, 1, count)
    runs = []
    for skill in (0, 0.4):
        quality = ease + random.normal(skill, 0.5, scenes)[image_ids]
        off = np.outer(quality + random.normal(0, 1, count) < 0, [0, 100, 0, 0, 0])
        runs.append(Detections.from_arrays(boxes + off, names, images, 1 / (1 + np.exp(-quality))))
    return Labels.from_arrays(boxes, names, images), runs


def test_the_interval_holds_its_coverage():
    random = np.random.default_rng(0)
    labels, runs = simulate(random, 30_000)
    truth = evaluate(labels, runs[1], 'voc12').mAP - evaluate(labels, runs[0], 'voc12').mAP
    gains = [
        compare(*simulate(random, 30), 'voc12', resamples=400).gains['run 2'].mean
        for _ in range(300)
    ]
    # Of 300 intervals at 95%, 274 to 294 cover the truth 99 times in 100.
    assert 274 <= sum(gain.low <= truth <= gain.high for gain in gains) <= 294


def test_a_run_against_itself_gives_zero():
    world = World()
    found = world.detect_with_every_fault()
    compared = compare(world.labels, [found, found])
    gains = compared.gains['run 2']
    assert [gains.mean, *gains.per_class.values()] == [Gain(0, 0, 0)] * 4
    assert compared.differences == {}
    assert format_tables(compared).endswith('no clear difference.')


@pytest.mark.parametrize('metric', ['AP50', 'AP75', 'AP50_95'])
def test_each_run_has_the_score_that_evaluate_gives(metric):
    world = World()
    runs = {'poor': world.detect_with_every_fault(), 'good': world.detect([0, 0, 0, 0, 0.1])}
    runs['worst'] = world.detect(rows=slice(None, None, 20))
    compared = compare(world.labels, runs, metric=metric)
    for name, found in runs.items():
        assert compared.aps[name].mean == pytest.approx(evaluate(world.labels, found).obb[metric])
    assert compared.gains['good'].mean.low > 0 > compared.gains['worst'].mean.high


@pytest.mark.parametrize('protocol', ['dota-v1.0', 'voc12', 'coco'])
def test_a_resample_scores_as_real_copies_of_its_scenes_do(protocol):
    world = World()
    labels = replace(world.labels, difficult=(world.scores > 0.9).astype(np.uint8))
    found, weights = world.detect_with_every_fault(), [3, 0, 1, 0, 0, 2]

    def copied(boxes):
        own = [boxes.rows_by_image()[scene] for scene in np.repeat(range(6), weights)]
        image_ids = np.repeat(np.arange(6, dtype=np.int32), [len(rows) for rows in own])
        return replace(boxes.take(np.concatenate(own)), image_ids=image_ids)

    matcher = Scored.of(labels, found, protocol).matcher
    aps = resampled_aps(matcher, [0.5], labels.images, np.array([weights]))
    assert aps.mean() == pytest.approx(evaluate(copied(labels), copied(found), protocol).mAP)


def test_a_class_in_too_few_scenes_has_no_interval():
    world = World()
    rare = (world.names != 'harbor') | (world.images < 'P4')
    gains = compare(world.labels.take(rare), [world.detect(rows=~world.faulty), world.detect()])
    harbor, ship = (gains.gains['run 2'].per_class[name] for name in ('harbor', 'ship'))
    assert (harbor.low, harbor.is_clear, ship.is_clear) == (None, False, True)


def test_differing_tiles_views_and_merges_are_told_first():
    world = World(upright=True)
    base, fine = world.detect_on_tiles(), world.detect_on_tiles(stride=128)
    flipped = base.take_images([*range(len(base.images))] * 2)
    flipped = replace(
        flipped, views=('',) * len(base.images) + ('vertical flip',) * len(base.images)
    )
    fused = replace(base, run={'scoring': {'merge': 'fuse'}})
    for other, aspect, words in [
        (fine, 'tiling', 'size 256, up to 128 px apart'),
        (flipped, 'TTA', 'plain; vertical flip'),
        (fused, 'merge', 'fuse at IoU 0.1'),
    ]:
        compared = compare(world.labels, [base, other])
        assert {key: runs['run 2'] for key, runs in compared.differences.items()} == {aspect: words}
        assert format_tables(compared).startswith(f'The runs differ in their {aspect}')
    assert compare(world.labels, [base, fused], merge='nms').differences == {}


def test_saved_runs_tell_their_labels_and_protocol(tmp_path):
    world = World()
    found = world.detect_with_every_fault()
    old_labels = replace(world.labels.take(~world.faulty), source='old/labelTxt')
    for name, labels, protocol in [('a', world.labels, None), ('b', old_labels, 'voc12')]:
        save_detections(found, tmp_path / name / 'detections.npz')
        evaluate(labels, found, protocol).save(tmp_path / name / 'result.json')
    compared = compare(world.labels, [tmp_path / name / 'detections.npz' for name in 'ab'])
    assert compared.differences['protocol'] == {'a': 'dota-v1.0', 'b': 'voc12'}
    assert compared.differences['labels']['b'].startswith('old/labelTxt')
    assert compared.gains['b'].mean == Gain(0, 0, 0)


def test_runs_meet_on_shared_scenes_classes_and_shapes():
    world = World(scenes=8)
    whole = world.detect([0, 0, 30, 9, 0])
    part = replace(whole.take_images(range(6)), complete=True)
    part = part.with_classes(('kiln', *part.classes[::-1]))
    compared = compare(world.labels, [whole, part])
    assert (compared.scenes, list(compared.differences)) == (6, ['scenes'])
    assert compared.aps['run 1'].mean == pytest.approx(evaluate(world.labels, part).mAP)
    assert compared.gains['run 2'].mean == Gain(0, 0, 0)

    hulls = Detections.from_arrays(
        to_horizontal(whole.quads), world.names, world.images, whole.scores
    )
    compared = compare(world.labels, [whole, hulls])
    assert (compared.shape, compared.gains['run 2'].mean) == ('hbb', Gain(0, 0, 0))


def test_what_cannot_be_compared_says_why():
    world = World()
    found = replace(world.detect(), complete=True)
    with pytest.raises(DotaMapError, match='two or more runs'):
        compare(world.labels, [found])
    with pytest.raises(DotaMapError, match='share no scene'):
        compare(world.labels, [found.take_images([0]), found.take_images([1])])
    with pytest.raises(DotaMapError, match='resamples must be from 100'):
        compare(world.labels, [found, found], resamples=0)


def test_tiling_is_compared_on_the_shared_scenes():
    labels = ships([Q, Q], ['P1', 'P2'])
    tiles = ['P1__1024__0___0', 'P1__1024__158___0', 'P2__1024__0___0', 'P2__1024__752___0']
    runs = [replace(found_ships([Q] * n, images=tiles[:n]), complete=True) for n in (2, 4)]
    assert list(compare(labels, runs).differences) == ['scenes']
