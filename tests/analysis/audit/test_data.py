import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from PIL import Image
from shapes import random_boxes, seeds, ships

from dota_map_plugin import check_data, convert, to_horizontal
from dota_map_plugin.analysis.audit.class_figures import never_whole
from dota_map_plugin.tiling.windows import Tiling


def box(x, y, side=10, name='ship'):
    return f'{x} {y} {x + side} {y} {x + side} {y + side} {x} {y + side} {name} 0'


SOUND = [box(5, 5), box(150, 80)]


@pytest.fixture
def scene(tmp_path):
    """Add a scene to a split. Its lines or its size may be None, for no such file."""
    for folder in ('images', 'labelTxt'):
        (tmp_path / folder).mkdir()

    def add(name='P1', lines=SOUND, size=(200, 100), suffix='png'):
        if lines is not None:
            (tmp_path / f'labelTxt/{name}.txt').write_text('\n'.join(lines), 'utf-8')
        if size:
            Image.effect_noise(size, 9).save(tmp_path / f'images/{name}.{suffix}')
        return tmp_path

    return add


def found(root, **options):
    findings = check_data(root, **options).audit.findings
    return [(own.severity, own.kind, Path(own.place).name) for own in findings]


@pytest.mark.parametrize(
    'line, severity, kind, said',
    [
        ('0 0 10 10 10 0 0 10 ship 0', 'warning', 'corners out of order', 'cross'),
        ('50 50 60 60 60 60 50 50 ship 0', 'error', 'zero size', 'no area'),
        (box(195, 50), 'warning', 'corner outside the image', '5 px'),
        (box(-40, 50), 'error', 'object outside the image', '200 x 100'),
        (box(5.1, 5, name='plane'), 'warning', 'duplicate', 'P1.txt:1'),
        (box(50, 50, name='smal-vehicle'), 'warning', 'unknown class', "mean 'small-vehicle'"),
        ('1 2 3 nan 5 6 7 8 ship 0', 'error', 'unreadable label', 'NaN'),
    ],
)
def test_a_fault_has_its_file_and_line(scene, dota_map, line, severity, kind, said):
    root = scene(lines=[*SOUND, line])
    assert found(root) == [(severity, kind, 'P1.txt:3')]
    status, out, _ = dota_map('check', root)
    assert status == (severity == 'error') and 'P1.txt:3: ' in out and said in out


def test_declared_classes_make_others_errors(scene):
    root = scene(lines=[*SOUND, box(50, 50, name='Harbour')])
    (finding,) = check_data(root, classes='dota-v1.0').audit.findings
    assert finding.severity == 'error' and "Did you mean 'harbor'?" in finding.message


def test_similar_names_that_are_meant(scene):
    lines = [box(20 * k, 70, name='A320') for k in range(9)] + [box(5, 5, name='A321')]
    assert found(scene(lines=lines)) == []


@pytest.mark.parametrize('suffix', ['png', 'jpg', 'tif', 'bmp'])
def test_an_image_that_is_cut_off(scene, suffix):
    path = scene(suffix=suffix) / f'images/P1.{suffix}'
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert found(path.parents[1]) == [('error', 'unreadable image', path.name)]


def test_it_goes_on_past_bad_lines_and_files(scene):
    scene('P1', ['1 2 3 4 5', *SOUND, '1 2 3', box(50, 50, name='ship 0.5'), box(9, 9, 0)])
    scene('P2', None)
    scene('P3', size=None)
    root = scene('P4')
    (root / 'labelTxt/P4.txt').write_bytes(bytes(9))
    assert [own[1:] for own in found(root)] == [
        ('image without labels', 'P2.png'),
        ('labels without image', 'P3.txt'),
        *(('unreadable label', f'P1.txt:{line}') for line in (1, 4, 5)),
        ('unreadable label', 'P4.txt'),
        ('zero size', 'P1.txt:6'),
    ]


@pytest.mark.parametrize(
    'lines, severity, said',
    [
        ([box(5, 5), box(300, 160), box(380, 20)], 'error', 'resized'),
        ([box(5, 5), box(80, 150), box(20, 180)], 'error', 'turned'),
        ([box(0.1, 0.1, 0.2)], 'error', 'shares'),
        ([box(15 * x, 9 * y, 5) for x in range(6) for y in range(5)], 'warning', 'resized'),
    ],
)
def test_labels_of_another_size_of_image(scene, lines, severity, said):
    (finding,) = check_data(scene(lines=lines)).audit.findings
    assert finding[:2] == (severity, 'another image size') and said in finding.message


@pytest.mark.parametrize('to, out', [('voc', 'xml'), ('coco', 'val.json')])
def test_a_stated_size_that_is_not_the_images(scene, to, out):
    root = scene(lines=[*SOUND, box(50, 50, 0)])
    convert(root, root / out, to)
    scene(size=(400, 200))
    size, zero = check_data(root, ann_dir=root / out).audit.findings
    assert '200 x 100' in size.message and zero.kind == 'zero size'
    text = Path(zero.file).read_text().splitlines()
    assert text[zero.line - 1].strip().startswith(('<object>', '{"id":3,'))


def test_all_splits_of_a_yolo_set(tmp_path):
    for name, text in {'train/A': '0 0 0 .5 0 .5 .5 0 .5\n7 0 0 1 0 1 1 0 1', 'val/B': ''}.items():
        for folder in ('images', 'labels'):
            (tmp_path / folder / name).parent.mkdir(parents=True)
        Image.new('L', (9, 9)).save(tmp_path / f'images/{name}.png')
        (tmp_path / f'labels/{name}.txt').write_text(text)
    Image.new('L', (9, 9)).save(tmp_path / 'images/val/C.png')
    assert found(tmp_path, classes='car') == [
        ('error', 'unreadable label', 'A.txt:2'),
        ('warning', 'image without labels', 'C.png'),
    ]


def test_a_test_set_or_labels_alone(scene):
    root = scene(size=None)
    (root / 'images').rmdir()
    assert [own[:2] for own in found(root)] == [('warning', 'no images')]
    (root / 'labelTxt/P1.txt').unlink()
    (root / 'labelTxt').rename(root / 'images')
    assert [own[:2] for own in found(scene(lines=None))] == [('warning', 'no labels')]


def test_class_figures(scene, dota_map):
    lines = [box(20 * k, 70) for k in range(8)] + [box(0, 0, 40, 'plane'), box(30, 0, 40, 'plane')]
    root = scene(lines=lines)
    out = dota_map('check', root, '--size', 64, '--stride', 50, '--json', root / 'c.json').out
    record = json.loads((root / 'c.json').read_text())
    plane, ship = record['classes'].values()
    assert (plane['objects'], plane['size_median'], plane['never_whole']) == (2, 40, 0.5)
    assert (ship['objects'], ship['size_median'], ship['never_whole']) == (8, 10, 0)
    assert "weights={'plane': 1.58, 'ship': 0.79}" in out and record['format_version'] == 1


@given(seeds)
def test_never_whole_is_what_trying_every_window_gives(seed):
    rng = np.random.default_rng(seed)
    size, tiling = rng.integers(40, 300, 2), Tiling(64, int(rng.integers(16, 65)))
    labels = ships(random_boxes(rng, 30))
    hulls = to_horizontal(labels.quads).clip(0, np.tile(size, 2))
    windows = np.array(tiling.windows(*size.tolist()))[:, None, :2]
    fits = ((hulls[:, :2] >= windows) & (hulls[:, 2:] <= windows + 64)).all(axis=2).any(axis=0)
    assert never_whole(labels, size[None].astype(float), tiling).tolist() == (~fits).tolist()


def test_drawings(scene, dota_map):
    root = scene(lines=[box(40, 40, 30, '船'), box(185, 50, 20), box(1e6, 1e6)])
    (root / 'seen').mkdir()
    (root / 'seen/scene-mine.jpg').touch()
    assert 'Drew 1 scenes and 2 findings' in dota_map('check', root, '--draw', root / 'seen').out
    assert len(list(root.glob('seen/finding-*-P1-line[23].check.jpg'))) == 2

    scene(lines=[box(40, 40, 30), box(150, 80)])
    dota_map('check', root, '--draw', root / 'seen')
    assert sorted(path.name for path in root.glob('seen/*')) == [
        'scene-P1.check.jpg',
        'scene-mine.jpg',
    ]
    pixels = np.asarray(Image.open(root / 'seen/scene-P1.check.jpg')).astype(int)
    zoom = pixels.shape[1] // 200
    redness = pixels[..., 0] - pixels[..., 2]
    assert redness[40 * zoom, 40 * zoom] > 100 and redness[70 * zoom, 55 * zoom] < -50
    assert 'another folder' in dota_map('check', root, '--draw', root / 'images').err


def test_real_scenes_raise_no_false_alarm(real_data):
    audit = check_data(real_data / 'data/scenes').audit
    assert (audit.findings, audit.figures['objects']) == ([], 1109)
