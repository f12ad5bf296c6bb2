"""Any bytes give a sound result or our own error."""

import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from shapes import Q, found_ships

from dota_map_plugin import (
    DotaMapError,
    check_data,
    check_submission,
    read_detections,
    read_labels,
    save_detections,
)
from dota_map_plugin.formats.class_files import read_classes

ROW, SHARES, CLASSES = b'0 0 20.5 0 20 10 0 10', b'1 .1 .1 .4 .1 .4 .3 .1 .3', ['ship', 'car']
OBJECT = {'image_id': 'P1', 'category_id': 0, 'bbox': [0, 0, 9, 9], 'segmentation': [Q], 'score': 1}
COCO = {
    'images': [{'id': 'P1', 'file_name': 'P1.png', 'width': 64, 'height': 32}],
    'categories': [{'id': 0, 'name': 'ship'}],
    'annotations': [{**OBJECT, 'iscrowd': 0, 'attributes': {'rotation': 0}}],
}
SAMPLES = {
    'dota': ('P1.txt', b'gsd:0.1\n%b ship 0\r\n%b car 1\n' % (ROW, ROW)),
    'commas': ('P1.txt', b'0,5;0;20,5;0;20;10;0;10;ship;0\n' * 2),
    'yolo': ('P1.txt', b'%b\n%b\n' % (SHARES, SHARES)),
    'voc': (
        'P1.xml',
        b'<?xml version="1.0"?><annotation><size><width>64</width><height>32</height></size>'
        b'<object><name>ship</name><difficult>0</difficult><robndbox><cx>9</cx><cy>9</cy><w>4</w>'
        b'<h>2</h><angle>1</angle></robndbox></object></annotation>',
    ),
    'hrsc': (
        'P1.xml',
        b'<HRSC_Image><HRSC_Object><mbox_cx>9</mbox_cx><mbox_cy>9</mbox_cy><mbox_w>4</mbox_w>'
        b'<mbox_h>2</mbox_h><mbox_ang>1</mbox_ang></HRSC_Object></HRSC_Image>',
    ),
    'coco': ('val.json', json.dumps(COCO).encode()),
}
RESULT_SAMPLES = {
    'task1': ('Task1_ship.txt', b'P1 0.9 %b\nP2 0.8 %b\n' % (ROW, ROW)),
    'task2': ('Task2_ship.txt', b'P1 0.9 0 0 20 10\nP2 0.8 0 0 20 10\n'),
    'r2cnn': ('det_ship.txt', b'P1 0.9 9 9 20 10 -30\n'),
    'yolo': ('P1.txt', b'%b 0.9\n' % SHARES),
    'coco': ('results.json', json.dumps([OBJECT]).encode()),
}
PIECES = [
    b'\0',
    b'\x1a',
    b'\r',
    b'\n',
    b'#',
    b',',
    b'"',
    b'-',
    b'e9',
    b'1e999',
    b'nan',
    b'\xff\xfe',
]
PIECES += [b'\xa0', b'\xc2\xa0', b'9' * 30, b' 1' * 70, b'&x;', b'<', b'[', b'\\ud800', b'.', b' ']
edits = st.lists(
    st.tuples(
        st.integers(0, 9999), st.integers(0, 6), st.sampled_from(PIECES) | st.binary(max_size=4)
    ),
    min_size=1,
    max_size=3,
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=9) | st.dictionaries(st.sampled_from(list(OBJECT)), inner)
    ),
    max_leaves=9,
)


def edited(data, changes):
    for start, length, piece in changes:
        start %= len(data) + 1
        data = data[:start] + piece + data[start + length :]
    return data


def replaced(content, path, value):
    """JSON with another value at the place that `path` leads to."""
    if not path or not content or not isinstance(content, (dict, list)):
        return value
    content = content.copy()
    key = list(content if isinstance(content, dict) else range(len(content)))[
        path[0] % len(content)
    ]
    content[key] = replaced(content[key], path[1:], value)
    return content


@pytest.fixture
def folder(tmp_path):
    Image.new('L', (64, 32)).save(tmp_path / 'P1.png')
    return tmp_path


def assert_sound_or_refused(read, path, data):
    path.write_bytes(data)
    with suppress(DotaMapError):
        found = read(path, CLASSES)
        assert found.quads.shape == (len(found), 8) and np.isfinite(found.quads).all()
        assert set(found.class_ids) <= set(range(len(found.classes)))
        assert set(found.image_ids) <= set(range(len(found.images)))
    if read is read_labels:
        with suppress(DotaMapError):
            json.dumps(check_data(path, classes=CLASSES).audit.to_dict(), allow_nan=False)


@pytest.mark.parametrize('name, data', SAMPLES.values(), ids=SAMPLES)
@given(edits)
def test_labels(folder, name, data, changes):
    assert_sound_or_refused(read_labels, folder / name, edited(data, changes))


@pytest.mark.parametrize('name, data', RESULT_SAMPLES.values(), ids=RESULT_SAMPLES)
@given(edits)
def test_results(folder, name, data, changes):
    assert_sound_or_refused(read_detections, folder / name, edited(data, changes))


def test_the_samples_are_sound_to_begin_with(folder):
    for read, samples in ((read_labels, SAMPLES), (read_detections, RESULT_SAMPLES)):
        for name, data in samples.values():
            (folder / name).write_bytes(data)
            assert len(read(folder / name, CLASSES))


@pytest.mark.parametrize('read, content', [(read_labels, COCO), (read_detections, [OBJECT])])
@given(st.lists(st.integers(0, 99), max_size=5), values)
def test_json_of_another_shape(folder, read, content, path, value):
    data = json.dumps(replaced(content, path, value)).encode()
    assert_sound_or_refused(read, folder / 'file.json', data)


@given(edits, st.booleans())
def test_zips(folder, changes, inside):
    name, data = RESULT_SAMPLES['task1']
    content = io.BytesIO()
    with zipfile.ZipFile(content, 'w', zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, edited(data, changes * inside))
    path = folder / 'Task1.zip'
    assert_sound_or_refused(
        read_detections, path, edited(content.getvalue(), changes * (not inside))
    )
    with suppress(DotaMapError):
        assert check_submission(path).count('error')


@given(edits)
def test_saved_runs(folder, changes):
    path = folder / 'detections.npz'
    save_detections(found_ships([Q], classes=CLASSES), path)
    assert_sound_or_refused(read_detections, path, edited(path.read_bytes(), changes))


@pytest.mark.parametrize(
    'name, data', [('a.yaml', b'names:\n  0: a\n  1: [b]\n'), ('a.txt', b'0 a\n1 b')]
)
@given(edits)
def test_class_files(folder, name, data, changes):
    (folder / name).write_bytes(edited(data, changes))
    with suppress(DotaMapError):
        assert all(isinstance(own, str) and own for own in read_classes(folder / name)[0])
