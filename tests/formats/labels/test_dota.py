import pytest
from shapes import Q

from dota_map_plugin import DotaMapError, iou, limits, read_labels

ROW = '0 0 20 0 20 10 0 10'
HEADERS = ['imagesource:GoogleEarth\n', 'gsd:0.146\n', 'acquisition dates:2017-08-13 10 20 30\n']


@pytest.mark.parametrize(
    'content',
    [
        f'{ROW} ship',
        f'{ROW} Ship 0',
        '0,0,20,0,20,10,0,10,ship,0',
        f'{ROW} ship 0'.replace(' ', '\t'),
        f'\ufeff{ROW} ship 0',
        f'gsd:null\r\r\n{ROW} ship 0\r\r\n',
        f'\n\n  {ROW}  ship 0 \n \n',
        *(''.join(HEADERS[:count]) + f'{ROW} ship 0\n' for count in range(4)),
        f'sep=;\nLabels of 2024\nx1;y1;x2;y2;x3;y3;x4;y4;class\n{ROW} ship 0\n;;;\n'.replace(
            ' ', ';'
        ),
        '"0","0","20","0","20","10","0","10","ship","FALSE"',
        '0,0;0,0;20,0;0;20,00;1,0E1;0;10;ship;0',
        '0,0\t0,0\t20,0\t0,0\t20,0\t10,0\t0,0\t10,0\tship\t0,0',
        '"0,0","0,0","20,0",0,20,"10,0",0,10,ship,0',
        '0,0 20,0 20,10 0,10 ship 0',
        f'{ROW} ship 0'.replace(' ', '\xa0'),
        f'{ROW} ship 0'.replace(' ', '，'),
        f'# made by a script\n{ROW} ship 0\n# 1 2 3 4 5 6 7 8 plane 0\n',
        f'{ROW} ship 0\r\n\x1a',
        f'{ROW} ship 0\n\0\0\0',
        *(
            f'{ROW} ship 0\r\n'.encode(code)
            for code in ('utf-16', 'utf-16-le', 'utf-16-be', 'utf-32')
        ),
    ],
)
def test_one_ship_however_it_is_saved(put, content):
    labels = read_labels(put('P1.txt', content))
    assert (labels.images, labels.classes) == (('P1',), ('ship',))
    assert (labels.quads.tolist(), labels.difficult.tolist()) == ([Q], [0])


@pytest.mark.parametrize(
    'ending, name, flag',
    [
        ('small vehicle 0', 'small-vehicle', 0),
        ('Small_Vehicle 0', 'small-vehicle', 0),
        ('ship 2', 'ship', 2),
        ('Boeing 737 1', 'Boeing 737', 1),
    ],
)
def test_class_names_and_flags(put, ending, name, flag):
    labels = read_labels(put('P1.txt', f'{ROW} {ending}'))
    assert (labels.classes, labels.difficult.tolist()) == ((name,), [flag])


@pytest.mark.parametrize('encoding', ['utf-8', 'utf-8-sig', 'gbk', 'utf-16', 'utf-16-le'])
@pytest.mark.parametrize('name', ['船', '飞机', '小型车辆', '油罐'])
def test_short_chinese_files(put, name, encoding):
    assert read_labels(put('P1.txt', f'{ROW} {name} 0\r\n'.encode(encoding))).classes == (name,)


@pytest.mark.parametrize('name', ['Fähre', 'véhicule'])
def test_short_western_files(put, name):
    assert read_labels(put('P1.txt', f'{ROW} {name} 0'.encode('cp1252'))).classes == (name,)


def test_titles_in_another_order(put):
    with pytest.raises(DotaMapError, match="P1.txt:1: the columns are in the order 'x1 x2"):
        read_labels(put('P1.txt', 'X1,X2,X3,X4,Y1,Y2,Y3,Y4,class\n0,20,20,0,0,0,10,10,ship'))


def test_mixed_line_ends_keep_rows_and_line_numbers(put):
    labels = read_labels(put('P1.txt', f'{ROW} a\r{ROW} b\r\n{ROW} c\r\r\n\n{ROW} d\r'))
    assert (labels.classes, labels.lines.tolist()) == (tuple('abcd'), [1, 2, 3, 5])


def test_corners_out_of_order_are_the_square(put):
    labels = read_labels(put('P1.txt', '0 0 10 10 10 0 0 10 ship 0'))
    assert iou(labels.quads, [[0, 0, 10, 10]]) == pytest.approx(1)


@pytest.mark.parametrize('options', [{}, {'format': 'dota'}, {'classes': 'dota-v1.0'}])
def test_yolo_rows_where_dota_is_expected(put, options):
    with pytest.raises(DotaMapError, match=r'P1.txt:1: this looks like YOLO-OBB.* --[a-z]+ '):
        read_labels(put('P1.txt', '0 .1 .1 .4 .1 .4 .3 .1 .3'), **options)


def test_a_later_versions_class_points_to_it(put):
    with pytest.raises(DotaMapError, match='P1.txt:1: .*dota-v1.5'):
        read_labels(put('P1.txt', f'{ROW} container-crane 0'), 'dota-v1.0')


def test_one_class_without_its_comma(put):
    assert read_labels(put('P1.txt', f'{ROW} kiln 0'), classes='kiln').classes == ('kiln',)


@pytest.mark.parametrize(
    'line, cause',
    [
        ('0 0 nan 0 20 10 0 10 ship 0', 'NaN'),
        ('0 0 -inf 0 20 10 0 10 ship 0', 'infinite'),
        ('0 0 1e999 0 20 10 0 10 ship 0', 'past'),
        ('#DIV/0! 0 20 0 20 10 0 10 ship 0', 'NaN'),
        ('0 0 20 0 2', 'cut off'),
        (ROW, 'comes nothing'),
        (f'{ROW} sh', "cut off within 'ship'"),
        (f'{ROW} ship 0.93', 'not a class name'),
        (f'{ROW} ship 7', 'not a class name'),
        ('0 0 2O 0 20 10 0 10 ship 0', "'2O' is not a number"),
        ('1\xa0024 0 20 0 20 10 0 10 ship 0', 'not a class name'),
        ('1,024\t0\t20\t0\t20\t10\t0\t10\tship\t0', 'thousands'),
        ('1.024;0,5;20;0;20;10;0;10;ship;0', 'thousands'),
    ],
)
def test_a_bad_line_is_named(put, line, cause):
    with pytest.raises(DotaMapError, match=f'P1.txt:2: .*{cause}'):
        read_labels(put('P1.txt', f'{ROW} ship 0\n{line}'))


@pytest.mark.parametrize(
    'content, cause',
    [(b'937.0 91', 'cut off'), (bytes(64), 'zero bytes'), (b'\x89P\0\x81\xff', 'text')],
)
def test_a_damaged_file_is_no_empty_scene(put, content, cause):
    put('P1.txt', f'{ROW} ship 0')
    with pytest.raises(DotaMapError, match=f'P2.txt.*{cause}'):
        read_labels(put('P2.txt', content).parent)


def test_other_files_are_left_out_and_empty_scenes_are_kept(put, tmp_path, caplog):
    put('P1.txt', f'{ROW} ship 0')
    put('P2.txt', '')
    put('P3.TXT', ''.join(HEADERS[:2]))
    put('P4.txt', 'x1,y1,x2,y2,x3,y3,x4,y4,class\n')
    put('classes.txt', 'ship\n' * 15)
    put('README.dataset.txt', 'Exported on 2 May 2023\nIt has 4 images.')
    put('val.txt', '100000006\n100000007\n')
    put('._P1.txt', b'\0\5\x16')
    assert read_labels(tmp_path).images == ('P1', 'P2', 'P3', 'P4')
    assert all(name in caplog.text for name in ('classes.txt', 'README', 'val.txt'))


def test_a_scene_is_labelled_once(put):
    first, second = put('a/P1.txt', f'{ROW} ship 0'), put('b/P1.txt', f'{ROW} ship 0')
    assert len(read_labels([first.parent, first.parent])) == 1
    with pytest.raises(DotaMapError, match='of the scene P1 too'):
        read_labels([first.parent, second.parent])


@pytest.mark.parametrize('limit', ['FILE_BYTES', 'BOXES'])
def test_input_past_a_limit(put, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(DotaMapError, match='past the limit'):
        read_labels(put('P1.txt', f'{ROW} ship 0\n' * 2))
