import numpy as np
import pytest
from shapes import Q

from dota_map_plugin import DotaMapError, read_labels


def tags(names, values):
    return ''.join(f'<{name}>{value}</{name}>' for name, value in zip(names.split(), values))


def voc(box, name='ship', more=''):
    return f'<annotation>\n<object><name>{name}</name>{box}{more}</object></annotation>'


def hrsc(angle, kind=100000013):
    box = tags('Class_ID mbox_cx mbox_cy mbox_w mbox_h mbox_ang', [kind, 10, 5, 20, 10, angle])
    return f'<HRSC_Image><HRSC_Objects><HRSC_Object>{box}</HRSC_Object></HRSC_Objects></HRSC_Image>'


def rotated(angle):
    return f'<robndbox>{tags("cx cy w h angle", [10, 5, 20, 10, angle])}</robndbox>'


PLAIN = f'<bndbox>{tags("xmin ymin xmax ymax", [0, 0, 20, 10])}</bndbox>'
OTHER = PLAIN.replace('20', '99')
TURNED = f'<attributes><attribute>{tags("name value", ["rotation", 9])}</attribute></attributes>'
CORNERS = ('left_top', 'right_top', 'right_bottom', 'left_bottom')
DIOR = ' '.join(f'{axis}_{corner}' for corner in CORNERS for axis in 'xy')


@pytest.mark.parametrize(
    'content',
    [
        voc(PLAIN),
        voc(f'<bndbox>{tags("x0 y0 x1 y1 x2 y2 x3 y3", Q)}</bndbox>'),
        voc(f'{OTHER}<polygon>{tags("x1 y1 x2 y2 x3 y3 x4 y4", Q)}</polygon>'),
        voc(f'<robndbox>{tags(DIOR, Q)}</robndbox>', more='<angle>30</angle>'),
        voc(OTHER + rotated(0)),
        voc(PLAIN, more=f'<part><name>bow</name>{OTHER}</part><difficult/>'),
        voc(PLAIN.replace('20', '\n 20,0 '), ' Ship\n').upper(),
        '\r\n<?xml version="1.0" encoding="GB2312"?>' + voc(PLAIN),
        ('<?xml version="1.0" encoding="UTF-16"?>' + voc(PLAIN)).encode('utf-16'),
        hrsc(0),
    ],
)
def test_one_ship_in_each_dialect(put, content):
    labels = read_labels(put('P1.xml', content))
    assert (labels.images, labels.classes) == (('P1',), ('ship',))
    assert (labels.quads.tolist(), labels.difficult.tolist()) == ([Q], [0])


@pytest.mark.parametrize('content', [voc(rotated(np.pi / 6)), hrsc(np.pi / 6)])
def test_a_positive_angle_turns_clockwise_on_the_screen(put, content):
    x1, y1, x2, y2 = read_labels(put('P1.xml', content)).quads[0, :4]
    assert (x2 - x1, y2 - y1) == pytest.approx((20 * np.sqrt(3) / 2, 10))


def test_chinese_names_sizes_and_flags(put, tmp_path):
    size = f'<annotation><filename>old.jpg</filename><size>{tags("width height", [64, 32])}</size>'
    text = voc(PLAIN, '船只', '<difficult>1</difficult>').replace('<annotation>', size)
    put('P1.xml', text.encode('gbk'))
    put('P1.tif.aux.xml', '<PAMDataset/>')
    labels = read_labels(tmp_path)
    assert (labels.images, labels.classes, labels.difficult[0]) == (('P1',), ('船只',), 1)
    assert labels.image_facts['P1'][1:] == (64, 32)


def test_hrscs_31_kinds(put):
    kinds = [f'kind {n}' for n in range(31)]
    labels = read_labels(put('1.xml', hrsc(0, 100000024)), kinds)
    assert labels.class_ids.tolist() == [21]


@pytest.mark.parametrize(
    'content, cause',
    [
        (voc(PLAIN.replace('20', 'nan')), '<xmax> is'),
        (voc(f'{PLAIN}<robndbox><cx>3</cx></robndbox>'), '<cy> is'),
        (voc(rotated(45)), 'not in radians'),
        (voc(''), 'no <bndbox>'),
        (voc(PLAIN, ''), 'no class name'),
        (voc(PLAIN, more='<difficult>maybe</difficult>'), 'flag'),
        (voc(f'<polygon>{tags("x1 x4 x5", Q)}</polygon>'), 'more than four'),
        (
            voc(
                PLAIN,
                more=TURNED,
            ),
            'CVAT',
        ),
        (voc(PLAIN)[:-9], 'cut off'),
    ],
)
def test_a_bad_object_is_named(put, content, cause):
    with pytest.raises(DotaMapError, match=f'P1.xml:2: .*{cause}'):
        read_labels(put('P1.xml', content))


@pytest.mark.parametrize(
    'doctype',
    [
        '[<!ENTITY a "x"><!ENTITY b "&a;&a;">]',
        '[<!ENTITY b SYSTEM "name.txt">]',
        'SYSTEM "name.txt"',
    ],
)
def test_entities_are_never_expanded(put, doctype):
    put('name.txt', 'ship')
    with pytest.raises(DotaMapError, match='entities are not expanded'):
        read_labels(put('P1.xml', f'<!DOCTYPE annotation {doctype}>{voc(PLAIN, "&b;")}'))
