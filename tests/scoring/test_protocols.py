import json
from dataclasses import replace

import pytest
from shapes import Q, found_ships, random_run, ships

from dota_map_plugin import Detections, DotaMapError, Labels, evaluate, merge
from dota_map_plugin.scoring.protocols import PROTOCOLS, find_protocol, storable_options


def labelled(*classes):
    return Labels.from_arrays(
        [Q] * len(classes), classes, [f'P{k + 1}' for k in range(len(classes))]
    )


def model(classes):
    return replace(found_ships([Q], classes=classes), complete=True)


@pytest.mark.parametrize(
    'labels, classes, name',
    [
        (labelled('ship'), 'dota-v1.0', 'dota-v1.0'),
        # The scored scene holds only a ship: the whole folder decides.
        (labelled('ship', 'container-crane'), 'dota-v1.5', 'dota-v1.5'),
        (labelled('ship', 'helipad'), 'dota-v2.0', 'dota-v2.0'),
        (labelled('ship', 'airport', 'kiln'), ['ship', 'airport', 'kiln'], 'dota-v1.0'),
    ],
)
def test_the_classes_imply_the_protocol(labels, classes, name):
    assert evaluate(labels, model(classes)).protocol.name == name


def test_versions_that_disagree_need_a_protocol():
    labels = labelled('ship', 'container-crane')
    with pytest.raises(DotaMapError, match="imply dota-v1.0.*protocol='dota-v1.5'"):
        evaluate(labels, model('dota-v1.0'))
    assert 'container-crane' in evaluate(labels, model('dota-v1.0'), 'dota-v1.5').obb.per_class


def test_a_labelled_class_that_the_model_lacks_is_named():
    with pytest.raises(DotaMapError, match=r"P2: .*'shp'.*Did you mean 'ship'.*ignore_classes"):
        evaluate(labelled('ship', 'shp'), model('dota-v1.0'))


def test_a_result_file_scores_another_run_in_the_same_way(tmp_path):
    options = dict(
        merge=dict(method='soft', iou_thr={'ship': 0.3}),
        iou_thrs=[0.25],
        score_thr={'ship': 0.4},
        ignore_classes=['plane'],
    )
    evaluate(*random_run(0), 'coco', **options).save(tmp_path / 'result.json')
    labels, found = random_run(1)
    found = replace(
        found,
        images=tuple(f'{name}__512__0___0' for name in found.images),
        run={'scoring': {'merge': 'fuse', 'score_thr': 0.9}},
    )
    again = evaluate(labels, found, tmp_path / 'result.json')
    assert again.to_dict() == evaluate(labels, found, 'coco', **options).to_dict()


@pytest.mark.parametrize('protocol', PROTOCOLS.values(), ids=list(PROTOCOLS))
def test_records_survive_json(protocol):
    assert find_protocol(json.loads(json.dumps(protocol.to_dict()))) == protocol


def test_an_export_follows_a_recorded_protocol():
    saved = storable_options(protocol=dict(name='COCO', merge=dict(iou_thr=1), score_thr=0.3))
    found = replace(found_ships([Q] * 3, images=['P1__64__0___0'] * 3), run={'scoring': saved})
    result = evaluate(ships([Q]), found)
    assert result.protocol.average == '101 points'
    assert len(merge(found)) == result.obb.per_class['ship']['detections'] == 2


def test_a_run_keeps_its_own_options_until_they_are_overridden():
    saved = storable_options(protocol='voc12', merge='fuse', score_thr=0.2)
    found = Detections.from_arrays([Q], ['ship'], ['P1__1024__0___0'], [0.9])
    found = replace(found, run=json.loads(json.dumps({'scoring': saved})))
    own = evaluate(ships([Q]), found).protocol
    other = evaluate(ships([Q]), found, 'coco', merge=dict(iou_thr=0.3)).protocol
    assert (own.name, own.merge.method, own.merge.iou_thr, own.score_thr) == (
        'voc12',
        'fuse',
        0.1,
        0.2,
    )
    assert (other.name, other.merge.method, other.merge.iou_thr) == ('coco', 'fuse', 0.3)


@pytest.mark.parametrize(
    'text, message',
    [
        ('{"format_version": 1, "protocol": {"name": "co', 'not a result.json'),
        ('[]', 'not a result.json'),
        ('[' * 100_000, 'not a result.json'),
        ('{"format_version": 2, "protocol": {}}', 'Upgrade'),
        ('{"format_version": 1, "protocol": {"average": "mean"}}', '11 points, 101 points, area'),
        ('{"format_version": 1, "protocol": {"iou": 1}}', 'A key of protocol'),
        ('{"format_version": 1, "protocol": {"ignore_classes": 3}}', 'result.json'),
    ],
    ids=lambda value: value[:40],
)
def test_bad_protocol_files(tmp_path, text, message):
    (tmp_path / 'result.json').write_text(text)
    with pytest.raises(DotaMapError, match=message):
        find_protocol(tmp_path / 'result.json')
