import json

import pytest
from shapes import Q, ships

from dota_map_plugin import DotaMapError, evaluate, read_detections, read_labels

BOX = {'bbox': [0, 0, 20, 10]}


def labels_text(*objects, **changes):
    content = {
        'images': [
            {'id': 7, 'file_name': 'val/P2.png', 'width': 64, 'height': 32},
            {'id': 9, 'file_name': 'P1.jpg'},
        ],
        'categories': [{'id': 0, 'name': 'ship'}, {'id': 5, 'name': 'plane'}],
        'annotations': [{'image_id': 7, 'category_id': 0, **own} for own in objects],
    }
    return '\n'.join(json.dumps({**content, **changes}).partition('{"image_id"')).replace(
        '_id"\n', '_id"'
    )


def results_text(*records):
    return json.dumps([{'image_id': 7, 'category_id': 0, 'score': 0.5, **own} for own in records])


def named(found):
    return [(found.images[i], found.classes[c]) for i, c in zip(found.image_ids, found.class_ids)]


@pytest.mark.parametrize(
    'shape',
    [
        BOX,
        {'bbox': Q},
        {'bbox': [10, 5, 20, 10, 0]},
        {'bbox': [1, 1, 1, 1], 'segmentation': [Q]},
        {'segmentation': Q},
        {'segmentation': [Q + Q[:2]]},
        {**BOX, 'segmentation': [], 'image_id': '7', 'category_id': 0.0},
        {**BOX, 'segmentation': {'counts': 'abc', 'size': [32, 64]}},
    ],
)
def test_one_ship_in_each_shape(put, shape):
    labels = read_labels(put('val.json', labels_text(shape)))
    assert (labels.quads.tolist(), named(labels)) == ([Q], [('P2', 'ship')])
    assert (labels.images, labels.classes) == (('P1', 'P2'), ('plane', 'ship'))


def test_crowds_are_difficult(put):
    text = labels_text(*({**BOX, key: 1} for key in ('iscrowd', 'ignore', 'difficult', 'area')))
    assert read_labels(put('val.json', text)).difficult.tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    'text, cause',
    [
        (labels_text({**BOX, 'image_id': 8}), ':2: object 1: its image_id, 8,'),
        (labels_text({'bbox': [1, 2, 3]}), ':2: object 1: it has no bbox'),
        (labels_text({'bbox': [1, 2, 3, None]}), ':2: object 1: a coordinate'),
        (labels_text({'bbox': [1, 2, 3, 4, 45]}), ':2: .*not in radians'),
        (labels_text({**BOX, 'attributes': {'rotation': 30}}), ':2: .*CVAT'),
        (labels_text({'bbox': [1, 2, 3, float('nan')]}), ':2: the JSON is broken.*NaN'),
        (labels_text(BOX)[:-3], ':2: the JSON is broken or cut off'),
        (labels_text(images=[{'id': 1, 'file_name': name} for name in 'ab']), ': .*same id'),
        (labels_text(images=[{'id': 1}]), ": .*list of 'images'"),
    ],
)
def test_a_bad_record_is_named(put, text, cause):
    with pytest.raises(DotaMapError, match=f'val.json{cause}'):
        read_labels(put('val.json', text))


def test_several_splits_in_a_folder_are_not_mixed(put, tmp_path):
    put('meta.json', '{}')
    put('val.json', labels_text(BOX))
    assert len(read_labels(tmp_path)) == 1
    put('train.json', labels_text(BOX))
    with pytest.raises(DotaMapError, match='Name one'):
        read_labels(tmp_path)


@pytest.mark.parametrize(
    'shape, oriented', [(BOX, False), ({'bbox': [10, 5, 20, 10, 0]}, True), ({'bbox': Q}, True)]
)
def test_results_take_their_ids_from_the_labels(put, shape, oriented):
    labels, path = (
        read_labels(put('val.json', labels_text(BOX))),
        put('r.json', results_text(shape)),
    )
    found = read_detections(path, labels=labels)
    assert (named(found), found.oriented) == ([('P2', 'ship')], oriented)
    assert evaluate(labels, found).mAP == 1
    with pytest.raises(DotaMapError, match='images by id.*--labels.*labels='):
        read_detections(path)


def test_commands_take_the_ids_too(put, dota_map, tmp_path):
    labels, path = put('val.json', labels_text(BOX)), put('r.json', results_text({'bbox': Q}))
    assert 'OBB AP50 1.0000' in dota_map('eval', labels, path).out
    assert dota_map('merge', path, tmp_path / 'out', '--labels', labels).status == 0
    assert (tmp_path / 'out/Task1_ship.txt').read_text().startswith('P2 0.5 0.0 0.0 20.0')


@pytest.mark.parametrize('ids', [(0, 1), (1, 2)])
def test_results_that_name_their_images(put, ids):
    path = put('r.json', results_text(*({**BOX, 'image_id': 'P1', 'category_id': k} for k in ids)))
    assert named(read_detections(path, ['car', 'van'])) == [('P1', 'car'), ('P1', 'van')]
    for classes in (None, 'dota-v1.0'):
        with pytest.raises(DotaMapError, match='classes by id'):
            read_detections(path, classes)


def test_the_first_id_is_never_guessed(put):
    path = put('r.json', results_text({**BOX, 'image_id': 'P1', 'category_id': 1}))
    with pytest.raises(DotaMapError, match='from 0 or from 1'):
        read_detections(path, ['car', 'van'])


def test_ultralytics_predictions(put):
    box = {'image_id': 12, 'rbox': [10, 5, 20, 10, 0], 'poly': Q}
    path = put('r.json', results_text({**box, 'category_id': 2}, {**box, 'category_id': 15}))
    found = read_detections(path, 'dota-v1.0', labels=ships([Q], ['00012']))
    assert named(found) == [('00012', 'ship'), ('00012', 'swimming-pool')]
