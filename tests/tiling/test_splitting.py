import json
import os
import struct
import subprocess
import sys
import zlib
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from isal import isal_zlib
from split_inputs import SHIP, add_scene, contents, two_scenes

from dota_map_plugin import split


@pytest.fixture
def root(tmp_path):
    return two_scenes(tmp_path / 'data')


@pytest.fixture
def out(tmp_path):
    return tmp_path / 'out'


def rows(path):
    lines = map(str.split, path.read_text().splitlines())
    return [([float(number) for number in line[:8]], *line[8:]) for line in lines]


def assert_equal_to_img_split(root, tmp_path, scale, size=1024, stride=824):
    package = find_spec('mmrotate') or pytest.skip('MMRotate is not installed')
    script = Path(package.origin).parent / '.mim/tools/data/dota/split/img_split.py'
    ours, theirs = tmp_path / 'ours', tmp_path / 'theirs'
    arguments = ['--img-dirs', root / 'images', '--ann-dirs', root / 'labelTxt', '--nproc', 1]
    arguments += ['--sizes', size, '--gaps', size - stride, '--rates', scale, '--save-dir', theirs]
    arguments += ['--padding-value', 104, 116, 124]
    subprocess.run([sys.executable, script, *map(str, arguments)], check=True, capture_output=True)
    split(root, ours, size, stride, scales=scale)
    for folder in ('images', 'annfiles'):
        assert sorted(os.listdir(ours / folder)) == sorted(os.listdir(theirs / folder))
    for path in (theirs / 'images').iterdir():
        assert np.array_equal(cv2.imread(str(ours / 'images' / path.name)), cv2.imread(str(path)))
        text = f'annfiles/{path.stem}.txt'
        assert rows(ours / text) == rows(theirs / text)


@pytest.mark.parametrize('scale', [1, 1.5])
def test_real_scenes_split_as_img_split_does(real_data, tmp_path, scale):
    assert_equal_to_img_split(real_data / 'data/scenes', tmp_path, scale)


def test_small_scenes_split_as_img_split_does(root, tmp_path):
    add_scene(root, 'c', 300, 170, SHIP + '95 5 135 5 135 25 95 25 plane 1\n', suffix='.jpg')
    assert_equal_to_img_split(root, tmp_path, 0.5, 64, 48)


@settings(max_examples=25)
@given(
    st.integers(1, 150),
    st.integers(1, 150),
    st.integers(30, 48),
    st.lists(st.sampled_from([0.5, 0.78, 1, 1.5]), min_size=1, max_size=3),
    st.integers(1, 3),
)
def test_tiles_are_padded_windows_that_cover_the_scene(
    tmp_path_factory, width, height, stride, scales, workers
):
    root = tmp_path_factory.mktemp('scene')
    canvas = np.full((250, 250, 3), (104, 116, 124), np.uint8)
    canvas[:height, :width] = add_scene(root, 's', width, height, None)
    done = split(root, root / 'out', 48, stride, scales=scales, workers=workers)
    covered = {int(48 / scale): np.zeros((height, width), bool) for scale in scales}
    tiles = list((root / 'out/images').iterdir())
    for path in tiles:
        side, x, y = map(int, path.stem.replace('_', ' ').split()[1:])
        assert np.array_equal(cv2.imread(str(path)), canvas[y : y + side, x : x + side])
        covered[side][y : y + side, x : x + side] = True
    assert all(mask.all() for mask in covered.values()) and done.tiles == len(tiles)


def test_objects_stay_whole_and_cut_ones_are_flagged(dota_map, tmp_path, out):
    text = '940 0 1040 0 1040 9 940 9 Small Vehicle 0\n0 20 2000 20 2000 30 0 30 bridge 0\n'
    add_scene(tmp_path, 's', 2000, 40, 'imagesource:GoogleEarth\ngsd:0.1\n' + text)
    run = dota_map('split', tmp_path, out)
    assert 'Split 1 scenes into 3 tiles' in run.out and '1 of the 2 objects are in no' in run.out
    assert {path.stem: rows(path) for path in (out / 'annfiles').iterdir()} == {
        's__1024__0___0': [([940, 0, 1040, 0, 1040, 9, 940, 9], 'small-vehicle', '2')],
        's__1024__824___0': [([116, 0, 216, 0, 216, 9, 116, 9], 'small-vehicle', '0')],
        's__1024__976___0': [],
    }


def test_mmrotates_dataset_reads_a_split(root, out):
    datasets = pytest.importorskip('mmrotate.datasets')
    add_scene(root, 'c', 40, 30, '1 1 9 1 9 9 1 9 oil tank\n')
    done = split(root, out, 64)
    dataset = datasets.DOTADataset(
        data_root=str(out),
        ann_file='annfiles',
        data_prefix=dict(img_path='images'),
        metainfo=dict(classes=('ship', 'oil-tank')),
    )
    tiles = [dataset.get_data_info(i) for i in range(len(dataset))]
    assert len(tiles) == done.tiles and all(Path(tile['img_path']).is_file() for tile in tiles)
    assert sorted(own['bbox_label'] for tile in tiles for own in tile['instances']) == [0, 0, 1]


def test_a_test_set_gets_no_annfiles(dota_map, tmp_path, out):
    add_scene(tmp_path / 'test', 't', text=None)
    assert 'no labels' in dota_map('split', tmp_path / 'test', out, '--jpeg').out
    assert sorted(contents(out)) == ['images/t__1024__0___0.jpg', 'manifest.json']
    assert cv2.imread(str(out / 'images/t__1024__0___0.jpg')).shape == (1024, 1024, 3)


def test_the_command_takes_several_roots_scales_and_a_list(dota_map, root, tmp_path, out):
    add_scene(tmp_path / 'val', 'v', 40, 30)
    (tmp_path / 'list.txt').write_text('b\nv\n')
    options = ['--size', 64, '--scale', 0.5, '--scale', 1, '--scenes', tmp_path / 'list.txt']
    assert dota_map('split', root, tmp_path / 'val', out, *options).status == 0
    names = {f'{scene}__{side}__0___0.png' for scene in 'bv' for side in (64, 128)}
    assert set(os.listdir(out / 'images')) == names
    manifest = json.loads((out / 'manifest.json').read_text())
    assert (manifest['format_version'], manifest['complete']) == (1, True)
    assert manifest['settings'] == dict(
        size=64, stride=52, keep=0.7, scales=[0.5, 1], suffix='.png'
    )
    assert {*manifest['files'], 'manifest.json'} == set(contents(out))


def test_a_blank_png_of_25000_pixels_a_side_splits(tmp_path, out):
    packer, hundred_rows = isal_zlib.compressobj(1), bytes(100 * (1 + 3 * 25_000))
    chunks = [b'IHDR' + struct.pack('>IIBB3x', 25_000, 25_000, 8, 2)]
    chunks += [b'IDAT' + packer.compress(hundred_rows) for _ in range(250)]
    chunks += [b'IDAT' + packer.flush(), b'IEND']
    framed = (struct.pack('>I', len(c) - 4) + c + struct.pack('>I', zlib.crc32(c)) for c in chunks)
    (tmp_path / 'images').mkdir()
    (tmp_path / 'images/blank.png').write_bytes(b'\x89PNG\r\n\x1a\n' + b''.join(framed))
    assert split(tmp_path, out, stride=1024).tiles == len(os.listdir(out / 'images')) == 625
    last = cv2.imread(str(out / 'images/blank__1024__23976___23976.png'))
    assert last.shape == (1024, 1024, 3) and not last.any()


def test_an_object_that_is_exactly_at_keep_stays(tmp_path, out):
    add_scene(tmp_path, 's', 64, 64, '18 32 10 38 -10 14 -2 8 ship 0\n')  # 218.4 of 312 inside.
    assert split(tmp_path, out, 64).lost_objects == 0
    assert split(tmp_path, out, 64, keep=0.701).lost_objects == 1


@pytest.mark.parametrize(
    ('arguments', 'message'),
    [
        (['out', '--stride', 2000], 'stride must be'),
        (['out', '--scale', 800], 'A scale magnifies'),
        (['out', '--keep', 70], 'keep must be'),
        (['out', '--workers', 0], 'workers must be'),
        (['out', '--classes', 'plane'], "a.txt:1: the class 'ship'"),
        (['out', '--labels', 'labelTxt/a.txt'], 'has no label file for b'),
        (['out', '--scale', 0.5, 1], '--scale 0.5 --scale 1'),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    dota_map, root, monkeypatch, arguments, message
):
    monkeypatch.chdir(root.parent)
    run = dota_map('split', root, *arguments)
    assert run.status == 1 and message in run.err
    assert os.listdir() == ['data']
