"""Small inputs whose right answers are known."""

from dataclasses import replace

import pytest
from shapes import Q, found_ships, random_run, ships

from dota_map_plugin import Detections, DotaMapError, Labels, evaluate, to_horizontal, to_quads
from dota_map_plugin.scoring.protocols import PROTOCOLS

A, B, NOWHERE = to_quads([[0, 0, 20, 10], [100, 0, 120, 10], [500, 0, 520, 10]])


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    if request.param == 'mmrotate':
        pytest.importorskip('cv2')
    return request.param


@pytest.mark.parametrize(
    'whole, half',
    [
        (Q, [0, 0, 10, 0, 10, 10, 0, 10]),
        (
            [0.1, 0.2, 20.1, 0.2, 20.1, 10.2, 0.1, 10.2],
            [0.1, 0.2, 10.1, 0.2, 10.1, 10.2, 0.1, 10.2],
        ),
    ],
)
def test_an_iou_of_exactly_the_threshold(whole, half):
    assert evaluate(ships([whole]), found_ships([half])).mAP == 0
    assert evaluate(ships([whole]), found_ships([half]), 'coco').mAP == 1


def test_mmrotate_takes_an_iou_of_exactly_the_threshold():
    pytest.importorskip('cv2')
    assert evaluate(ships([Q]), found_ships(to_quads([[0, 0, 10, 10]])), 'mmrotate').mAP == 1


def test_the_devkit_adds_a_pixel_to_horizontal_boxes():
    labels, found = ships([[0, 0, 10, 10]]), found_ships([[0, 0, 10, 4.8]])
    devkit = evaluate(labels, found, iou_thrs=[0.527, 0.528]).hbb
    coco = evaluate(labels, found, 'coco', iou_thrs=[0.48, 0.481]).hbb
    assert (devkit['AP50'], devkit['AP52.7'], devkit['AP52.8']) == (1, 1, 0)
    assert (coco['AP50'], coco['AP48'], coco['AP48.1']) == (0, 1, 0)


@pytest.mark.parametrize('name, ap', [('voc07', 28 / 33), ('voc12', 5 / 6), ('coco', 253 / 303)])
def test_hit_false_hit(name, ap):
    assert evaluate(ships([A, B]), found_ships([A, NOWHERE, B]), name).mAP == pytest.approx(ap)


def test_a_recall_of_exactly_three_tenths_reaches_three_points():
    boxes = [A + 100 * k for k in range(10)]
    assert evaluate(ships(boxes), found_ships(boxes[:3])).mAP == pytest.approx(3 / 11)


def test_a_surer_detection_in_a_scene_without_objects():
    found = found_ships([A, A], images=['P2', 'P1'])
    assert evaluate(ships([A], images=['P2']), found).mAP == pytest.approx(0.5)


def test_detections_are_not_capped(protocol):
    boxes = [A + 30 * k for k in range(150)]
    assert evaluate(ships(boxes), found_ships(boxes), protocol).mAP == 1


def test_difficult_objects(protocol):
    result = evaluate(ships([A, B, NOWHERE], difficult=[0, 1, 2]), found_ships([B, B, A]), protocol)
    ship = result.obb.per_class['ship']
    if protocol in ('dota-v1.5', 'dota-v2.0', 'mmrotate'):
        assert (ship['objects'], ship['recall'], ship['precision']) == (3, 2 / 3, 2 / 3)
    else:
        assert (ship['objects'], ship['AP50'], ship['precision']) == (1, 1, 1)


def test_only_coco_tries_the_next_object():
    labels, found = ships([A, A + [3, 0] * 4]), found_ships([A, A + [1, 0] * 4])
    assert evaluate(labels, found).obb.per_class['ship']['recall'] == 0.5
    assert evaluate(labels, found, 'coco').obb.per_class['ship']['recall'] == 1


def test_a_class_without_objects_is_left_out_of_the_mean():
    found = Detections.from_arrays([A, B], ['ship', 'plane'], ['P1', 'P1'], [0.9, 0.9])
    result = evaluate(ships([A]), found)
    assert result.mAP == 1
    assert result.obb.per_class['plane']['AP50'] is None


def test_a_class_without_results_scores_zero_unless_it_is_left_out():
    labels = Labels.from_arrays([A, B], ['ship', 'plane'], ['P1', 'P1'])
    result = evaluate(labels, found_ships([A]))
    assert result.mAP == 0.5 and 'No results for plane' in result.notes[0]
    assert evaluate(labels, found_ships([A]), ignore_classes='plane').mAP == 1


def test_the_best_f1_never_cuts_between_tied_scores():
    found = found_ships([A, B, NOWHERE, NOWHERE + 50], [0.9, 0.5, 0.5, 0.2])
    ship = evaluate(ships([A, B]), found).obb.per_class['ship']
    assert (ship['best_f1'], ship['best_f1_score_thr']) == (0.8, 0.5)
    assert (ship['detections'], ship['recall'], ship['precision']) == (4, 1, 0.5)
    assert evaluate(ships([A, B]), found, score_thr=0.5).obb.per_class['ship']['detections'] == 3


def test_no_detection_at_all_scores_zero(protocol):
    assert evaluate(ships([A]), found_ships([], classes='ship'), protocol).mAP == 0


def test_horizontal_labels_for_an_oriented_detector_are_noted():
    labels, found = random_run(0)
    hulls = replace(labels, quads=to_quads(to_horizontal(labels.quads)))
    assert evaluate(labels, found).notes == ()
    assert 'only the HBB score' in evaluate(hulls, found).notes[0]


def test_a_horizontal_detector_has_no_obb_score():
    result = evaluate(ships([A]), found_ships([[0, 0, 20, 10]]))
    assert (result.to_dict()['obb'], result.mAP) == (None, 1)


def test_a_saved_run_scores_its_own_scenes_and_result_files_score_all():
    labels, found = ships([A, A], ['P1', 'P2']), found_ships([A])
    from_files, from_run = evaluate(labels, found), evaluate(labels, replace(found, complete=True))
    assert (from_files.mAP, from_files.scenes.without_detections) == (pytest.approx(6 / 11), 1)
    assert (from_run.mAP, from_run.scenes.scored, from_run.scenes.labelled) == (1, 1, 2)
    assert from_run.label_fingerprint == ships([A]).fingerprint() != from_files.label_fingerprint


def test_tiles_with_their_own_labels_are_scored_as_tiles_and_say_so():
    tile = ['P1__1024__824___0']
    result = evaluate(ships([A], tile), found_ships([A], images=tile))
    assert result.mAP == 1 and "not the benchmark's number" in result.notes[0]


@pytest.mark.parametrize(
    'labels, image, options, message',
    [
        (ships([], images=['P1']), 'P1', {}, 'no labelled object'),
        (ships([A], difficult=1), 'P1', {}, 'is difficult'),
        (ships([A]), 'P7__1024__0___0', {}, 'no label file for P7. .* another split'),
        (ships([A]), 'p1', {}, "spell it 'P1'"),
        (ships([A], ['P1__1024__0___0']), 'P1', {}, 'labels of tiles'),
        (ships([A]), 'P1__1024__0___0', dict(protocol='mmrotate'), "need the tiles' labels"),
        (Labels.from_arrays([A], ['boat'], ['P1']), 'P1', {}, 'share no class'),
        (ships([A]), 'P1', dict(protocol='dota-1.5'), "Did you mean 'dota-v1.5'"),
        (ships([A]), 'P1', dict(ignore_classes='shp'), "Did you mean 'ship'"),
        (ships([A]), 'P1', dict(ignore_classes=3), 'list of names'),
        (ships([A]), 'P1', dict(protocol=dict(name='mine')), 'must give every rule'),
        (ships([A]), 'P1', dict(iou_thrs=[50]), 'from 0 to 1'),
        (ships([A]), 'P1', dict(merge='wbf'), 'nms, soft, fuse'),
        (ships([A]), 'P1', dict(merge=dict(iou=0.3)), 'method, iou_thr'),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(labels, image, options, message):
    with pytest.raises(DotaMapError, match=message):
        evaluate(labels, found_ships([A], images=[image]), **options)
