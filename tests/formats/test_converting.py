import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from shapes import Q, random_boxes, reference_iou, seeds

from dota_map_plugin import DotaMapError, convert, read_labels, to_horizontal, to_quads
from dota_map_plugin.structures.classes import class_key

NAMES = ['ship', 'Small Vehicle', '船', 'R&D <lab>', 'no', 'Boeing 737']
SIZES = {'P1': (300, 260), 'site.v2': (256, 400), 'empty': (32, 32)}


def write_split(root, seed):
    rng = np.random.default_rng(seed)
    for folder in ('images', 'labelTxt'):
        (root / folder).mkdir()
    for scene, size in SIZES.items():
        Image.new('L', size).save(root / f'images/{scene}.jpg')
        count = 0 if scene == 'empty' else rng.integers(1, 6)
        quads = to_quads(random_boxes(rng, count, sides=(20, 60))) + rng.normal(0, 1, (count, 8))
        rows = [[*quad, rng.choice(NAMES), rng.integers(3)] for quad in quads.tolist()]
        text = ''.join(' '.join(map(str, row)) + '\n' for row in rows)
        (root / f'labelTxt/{scene}.txt').write_text(text, 'utf-8')
    return read_labels(root)


def keys(labels):
    return [class_key(labels.classes[class_id]) for class_id in labels.class_ids]


@pytest.mark.parametrize('to', ['dota', 'yolo', 'coco', 'voc'])
@settings(max_examples=settings().max_examples // 4)
@given(seeds, st.sampled_from(['quad', 'rect', 'hbb']))
def test_round_trips(tmp_path_factory, to, seed, shape):
    root = tmp_path_factory.mktemp('split')
    labels = write_split(root, seed)
    convert(root, root / 'out', to, shape)
    classes = root / 'out/data.yaml' if to == 'yolo' else None
    back = read_labels(root / 'out', classes, img_dir=root / 'images')
    assert (back.images, keys(back)) == (labels.images, keys(labels))
    assert back.image_ids.tolist() == labels.image_ids.tolist()
    assert back.difficult.tolist() == (labels.difficult * (to != 'yolo')).tolist()
    if to != 'dota':
        assert {k: facts[1:] for k, facts in back.image_facts.items()} == SIZES
    if shape == 'rect':
        cv2 = pytest.importorskip('cv2')
        corners = labels.quads.astype(np.float32).reshape(-1, 4, 2)
        rectangles = [cv2.boxPoints(cv2.minAreaRect(own)) for own in corners]
        assert reference_iou(back.quads, rectangles).diagonal() == pytest.approx(1, abs=1e-4)
    else:
        expected = labels.quads if shape == 'quad' else to_quads(to_horizontal(labels.quads))
        assert back.quads == pytest.approx(expected, abs=1e-7)


@pytest.fixture
def split(put, tmp_path):
    put('val/images/P1.jpg', (64, 32))
    put('val/labelTxt/P1.txt', '0 0 20 0 20 10 0 10 ship 1\n60 10 70 20 60 30 50 20 plane 0\n')
    return tmp_path / 'val'


@pytest.mark.parametrize(
    'options, said',
    [
        (['--to', 'yolo'], ['1 objects lose theirs', '1 objects reach out', 'same --classes']),
        (['--to', 'coco'], ['no difficult flag']),
        (['--to', 'voc'], ['no quads']),
        (['--to', 'dota', '--shape', 'hbb'], ['1 of 2 objects', 'P1.txt:2, at IoU 0.50']),
    ],
)
def test_it_says_what_is_lost(dota_map, split, options, said):
    status, out, _ = dota_map('convert', split, split / 'out', *options)
    assert status == 0 and all(part in out for part in said)


def test_yolo_of_a_dota_version_is_in_ultralytics_order(split):
    convert(split / 'labelTxt', split / 'labels', 'yolo', classes='dota-v1.0')
    assert (split / 'labels/P1.txt').read_text().startswith('1 0.0 0.0 0.3125 0.0 0.3125 0.3125')
    assert '1: ship' in (split / 'labels/data.yaml').read_text()


def test_pycocotools_opens_our_coco(split):
    convert(split, split / 'val.json', 'coco')
    coco = pytest.importorskip('pycocotools.coco').COCO(str(split / 'val.json'))
    assert coco.imgs[1] == {'id': 1, 'file_name': 'P1.jpg', 'width': 64, 'height': 32}
    assert (coco.anns[1]['segmentation'], coco.anns[2]['bbox']) == ([Q], [50, 10, 20, 20])
    assert coco.cats[coco.anns[1]['category_id']]['name'] == 'ship'


def test_unknown_image_sizes(put, tmp_path):
    source = put('a/P1.txt', '0 0 20 0 20 10 0 10 ship 0')
    assert 'size 0' in convert(source, tmp_path / 'voc', 'voc').losses[-1]
    with pytest.raises(DotaMapError, match='no image of P1.*--images'):
        convert(source, tmp_path / 'yolo', 'yolo')
    assert not (tmp_path / 'yolo').exists()


def test_labels_are_never_replaced(split, put):
    before = (split / 'labelTxt/P1.txt').read_bytes()
    for out in (split / 'labelTxt', put('other/P9.txt', '').parent):
        with pytest.raises(DotaMapError, match='already holds'):
            convert(split, out, 'yolo')
    assert (split / 'labelTxt/P1.txt').read_bytes() == before
    assert convert(split, split / 'out', 'voc').files == convert(split, split / 'out', 'voc').files


def test_a_scenes_name_stays_in_the_folder(put, tmp_path):
    images = [{'id': 1, 'file_name': '../../P1.png'}]
    source = put('a/b/c.json', json.dumps({'images': images, 'categories': []}))
    assert convert(source, source.parent, 'dota').files == [source.with_name('P1.txt')]
