"""Files as their tools really wrote them, against what else those files tell."""

import math
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
import shapely.affinity
from shapes import polygons

from dota_map_plugin import read_detections, read_labels


@pytest.fixture
def formats(real_data):
    return real_data / 'data/formats'


def plain_rows(folder, start):
    lines = [line.split() for file in sorted(folder.glob('*.txt')) for line in file.open()]
    return [list(map(float, fields[start : start + 8])) for fields in lines if len(fields) > 8]


@pytest.mark.parametrize(
    'name', ['formats/odd_crcrlf', 'formats/roboflow_dota/labelTxt', 'val458/labelTxt']
)
def test_dota_text(real_data, name):
    folder = real_data / 'data' / name
    assert read_labels(folder).quads.tolist() == plain_rows(folder, 0)


def test_task_1_files(real_data):
    folder = real_data / 'data/val458/Task1'
    assert read_detections(folder).quads.tolist() == plain_rows(folder, 2)


@pytest.mark.parametrize('name, holder', [('dior_r', 'robndbox'), ('r2cnn_voc_x0y3', 'bndbox')])
def test_xml_quads(formats, name, holder):
    box = ElementTree.parse(next((formats / name).glob('*.xml'))).find(f'object/{holder}')
    assert read_labels(formats / name).quads.tolist() == [[float(own.text) for own in box]]


def test_rolabelimg(formats):
    expected = []
    for file in sorted((formats / 'rolabelimg').glob('*.xml')):
        for box in ElementTree.parse(file).iterfind('object/*/*/..'):
            values = [float(own.text) for own in box]
            if box.tag == 'robndbox':
                x, y, w, h, angle = values
                upright = shapely.box(x - w / 2, y - h / 2, x + w / 2, y + h / 2)
                expected.append(shapely.affinity.rotate(upright, math.degrees(angle)))
            else:
                expected.append(shapely.box(*values))
    found = polygons(read_labels(formats / 'rolabelimg').quads)
    assert len(found) == 11 and shapely.hausdorff_distance(found, expected).max() < 1e-9


def test_hrscs_bow_lies_at_an_end_of_its_box(formats):
    """With the angle's sign wrong, it would be 400 px away."""
    root = ElementTree.parse(next(formats.glob('hrsc2016/*/*/*.xml')))
    bow = [float(root.findtext(f'.//header_{axis}')) for axis in 'xy']
    corners = read_labels(formats / 'hrsc2016').quads.reshape(4, 2)
    assert shapely.LineString(corners[[0, 3]]).distance(shapely.Point(bow)) < 5


def test_dota8_is_in_ultralytics_order(formats):
    folders = sorted(formats.glob('yolo_obb_dota8/labels/*'))
    labels = read_labels(folders, 'dota-v1.0')
    assert labels.quads.tolist() == [
        np.multiply(row, 1024).tolist() for row in sorted_rows(folders)
    ]
    names = Counter(labels.classes[class_id] for class_id in labels.class_ids)
    assert (names['ship'], names['harbor'], names['tennis-court'], names['plane']) == (105, 5, 8, 2)


def sorted_rows(folders):
    return [row for folder in folders for row in plain_rows(folder, 1)]
