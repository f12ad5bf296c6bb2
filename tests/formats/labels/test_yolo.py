import pytest

from dota_map_plugin import DotaMapError, read_detections, read_labels
from dota_map_plugin.formats.class_files import read_classes

ROW = '1 .1 .1 .4 .1 .4 .3 .1 .3'
PIXELS = pytest.approx([20, 10, 80, 10, 80, 30, 20, 30])


def names(found):
    return [found.classes[class_id] for class_id in found.class_ids]


@pytest.mark.parametrize(
    'labels, images',
    [('labels/val', 'images/val'), ('val/labels', 'val/images'), ('all', 'all')],
)
def test_images_in_the_usual_place_give_sizes_and_backgrounds(put, labels, images):
    put(f'{images}/P1.jpg', (200, 100))
    put(f'{images}/P0.png', (50, 50))
    path = put(f'{labels}/P1.txt', ROW)
    found = read_labels(path.parent, ['car', 'van'])
    assert (found.images, found.image_ids.tolist(), names(found)) == (('P0', 'P1'), [1], ['van'])
    assert found.quads[0] == PIXELS


def test_images_elsewhere_add_no_scenes(put):
    images = put('pictures/P1.png', (200, 100)).parent
    put('pictures/of-another-split.png', (50, 50))
    path = put('txt/P1.txt', ROW)
    with pytest.raises(DotaMapError, match=r'no readable image of P1.*--images \(img_dir'):
        read_labels(path.parent, 'dota-v1.0')
    assert read_labels(path.parent, 'dota-v1.0', img_dir=images).images == ('P1',)


def test_a_dota_version_is_ultralytics_order_and_says_so(put, tmp_path, caplog):
    put('P1.png', (200, 100))
    put('P1.txt', f'{ROW}\n1{ROW.replace("1", "3", 1)}\n1{ROW.replace("1", "5", 1)}')
    labels = read_labels(tmp_path, 'dota-v1.5')
    assert names(labels) == ['ship', 'soccer-ball-field', 'container-crane']
    assert "Ultralytics' order" in caplog.text


def test_titles_are_not_taken_for_a_row(put):
    put('P1.png', (200, 100))
    path = put('P1.txt', f'class x1 y1 x2 y2 x3 y3 x4 y4\n{"- " * 9}\n{ROW}')
    assert read_labels(path, ['car', 'van']).quads[0] == PIXELS


def test_an_order_is_never_guessed(put):
    put('data.yaml', 'names: [car, van]')
    with pytest.raises(
        DotaMapError, match=r'--classes \(classes in a config\).*There is .*data.yaml'
    ):
        read_labels(put('labels/val/P1.txt', ROW))


@pytest.mark.parametrize(
    'content, cause',
    [
        (f'{ROW}\n2{ROW[1:]}', ':2: the class id 2 is not from 0 to 1'),
        (f'{ROW}\n0.5{ROW[1:]}', ':2: the class id 0.5'),
        (f'{ROW}\n1 20 10 80 10 80 30 20 30', ':2: the corners are not shares'),
        ('1 nan .1 .4 .1 .4 .3 .1 .3', ':1: a number is NaN'),
        (f'{ROW} 0.9', ':1: the line has too many fields'),
        ('1 0.5 0.5 0.2 0.1', ':1: these are horizontal'),
    ],
)
def test_a_bad_line_is_named(put, content, cause):
    put('P1.png', (200, 100))
    with pytest.raises(DotaMapError, match=f'P1.txt{cause}'):
        read_labels(put('P1.txt', content), ['car', 'van'])


@pytest.mark.parametrize('labelled', [('labels', ROW), ('labelTxt', '0 0 9 0 9 9 0 9 van 0')])
def test_results_take_their_sizes_from_the_labels(put, labelled):
    put('val/images/P1.png', (200, 100))
    labels = read_labels(put(f'val/{labelled[0]}/P1.txt', labelled[1]).parent, ['car', 'van'])
    run = put('predict/labels/P1.txt', f'{ROW} 0.75').parents[1]
    found = read_detections(run, ['car', 'van'], labels=labels)
    assert (found.scores.tolist(), names(found)) == ([0.75], ['van'])
    assert found.quads[0] == PIXELS


def test_results_without_scores(put):
    with pytest.raises(DotaMapError, match='save_conf=True'):
        read_detections(put('P1.txt', ROW), ['car', 'van'])


@pytest.mark.parametrize(
    'name, content',
    [
        ('data.yaml', "nc: 3\nnames: [no, '747', 船]"),
        ('data.YML', '\ufeffnames:\r\n  2: 船\r\n  0: no\r\n  1: 747\r\n'),
        ('classes.txt', 'no\r\n747\r\n船\r\n\r\n'.encode('utf-16')),
        ('classes.txt', '0 no\n1: 747\n2,船'),
    ],
)
def test_class_files(put, name, content):
    path = put(name, content)
    assert read_classes(path) == read_classes(str(path)) == (('no', '747', '船'), None)


@pytest.mark.parametrize(
    'name, content, cause',
    [
        ('a.yaml', 'names: {1: car, 2: van}', 'not 0 to 1'),
        ('a.yaml', 'train: x', 'no class names'),
        ('a.yaml', 'a: 1\nnames: [car', 'a.yaml:2: this is not YAML'),
        ('a.txt', 'car\nCar', 'one class'),
    ],
)
def test_bad_class_files(put, name, content, cause):
    with pytest.raises(DotaMapError, match=cause):
        read_classes(put(name, content))


def test_a_misspelt_version_is_no_class():
    with pytest.raises(DotaMapError, match='dota-v1.0, dota-v1.5'):
        read_classes('DOTAv1')
