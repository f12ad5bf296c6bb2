"""Results that cover other scenes or classes than the labels do."""

from dataclasses import replace

import pytest
from shapes import Q, found_ships, ships

from dota_map_plugin import (
    Detections,
    DotaMapError,
    Labels,
    compare,
    evaluate,
    explain,
    format_tables,
    save_detections,
    tune,
)

SCENES = [f'P{k}' for k in range(10)]
LABELS = ships([Q] * 10, SCENES)


def found_in(images, **changes):
    return replace(found_ships([Q] * len(images), images=images), **changes)


def sides(labelled, detected, classes=None):
    return (
        Labels.from_arrays([Q] * len(labelled), labelled, ['P1'] * len(labelled), classes=classes),
        Detections.from_arrays(
            [Q] * len(detected), detected, *[[v] * len(detected) for v in ('P1', 1)]
        ),
    )


@pytest.mark.parametrize('typo', ['shipp', 'shp', 'sihp', 'ship.txt', 'ships', 'ship_2'])
@pytest.mark.parametrize('others', [[], ['plane']])
def test_a_misspelt_result_class_stops(typo, others):
    with pytest.raises(DotaMapError, match="Did you mean 'ship'. Rename"):
        evaluate(*sides(['ship', *others], [typo, *others]))


@pytest.mark.parametrize(
    'pair', [('small-vehicle', 'large-vehicle'), ('Boeing737', 'Boeing747'), ('ship', 'kiln')]
)
def test_two_real_classes_are_scored(pair):
    assert evaluate(*sides([pair[0], 'plane'], [pair[1], 'plane'])).mAP == 0.5


def test_near_names_can_be_told_apart():
    names = ['boat', 'plane'], ['goat', 'plane']
    assert evaluate(*sides(*names), ignore_classes=['goat']).mAP == 0.5
    assert evaluate(*sides(*names, classes=['boat', 'goat', 'plane'])).mAP == 0.5


def test_an_empty_result_file_is_noted_as_a_missing_one_is():
    labels, found = sides(['ship', 'plane'], ['plane'])
    assert 'No results for ship' in evaluate(labels, found.with_classes(labels.classes)).notes[0]


def test_custom_classes_keep_their_declared_order():
    names = ['well', 'barn', 'kiln']
    labels, found = sides(names, names, classes=names)
    result = evaluate(labels, found)
    assert list(result.obb.per_class) == names
    for record in result, compare(labels, [found, found]):
        assert 'well & barn & kiln & mAP' in format_tables(record, 'latex')


def test_results_for_half_of_the_scenes_are_noted_everywhere():
    half = found_in(SCENES[:5])
    assert '5 of the 10 scenes with objects' in evaluate(LABELS, half).notes[0]
    assert format_tables(explain(LABELS, half)).endswith('were they run?')
    comparison = compare(LABELS, [found_in(SCENES), half])
    assert list(comparison.differences) == ['coverage']
    assert format_tables(comparison).endswith('--scenes.')


def test_a_few_scenes_or_a_score_threshold_are_not():
    assert not evaluate(LABELS, found_in(SCENES[:9])).notes
    assert not evaluate(LABELS, found_in(SCENES), score_thr=0.8).notes


@pytest.mark.parametrize('complete', [False, True])
@pytest.mark.parametrize('suffix', ['', '__1024__0___0'])
def test_nothing_outside_a_scene_list_counts_or_is_refused(complete, suffix):
    found = found_in([name + suffix for name in ['unlabelled', *SCENES[:5]]], complete=complete)
    result = evaluate(LABELS, found, scenes=SCENES[:4])
    assert (result.mAP, result.scenes.scored, result.scenes.labelled) == (1, 4, 10)
    assert not result.notes
    assert explain(LABELS, found, scenes=SCENES[:4]).costs['missed'].count == 0
    tuned = tune(LABELS, found, scenes=SCENES[:4])
    assert sorted(tuned.chosen_on + tuned.held_out) == SCENES[:4]


def test_the_default_protocol_goes_by_all_labels():
    labels = Labels.from_arrays([Q, Q], ['ship', 'container-crane'], ['P1', 'P2'])
    nothing = found_ships([Q]).with_classes(())
    assert evaluate(labels, nothing, scenes=['P1']).protocol.name == 'dota-v1.5'


def test_a_run_that_lacks_listed_scenes():
    run = found_in(SCENES[:5], complete=True)
    assert 'only 2 of the 7 listed' in evaluate(LABELS, run, scenes=SCENES[3:]).notes[0]
    with pytest.raises(DotaMapError, match='none of the listed'):
        evaluate(LABELS, run, scenes=SCENES[5:])


def test_a_scene_list_does_not_make_the_labels_other_ones(tmp_path):
    for name, count in ('a', 10), ('b', 8):
        run = found_in(SCENES[:count], complete=True)
        save_detections(run, tmp_path / name / 'detections.npz')
        evaluate(LABELS, run).save(tmp_path / name / 'result.json')
    assert not compare(LABELS, [tmp_path / 'a', tmp_path / 'b'], scenes=SCENES[:5]).differences
