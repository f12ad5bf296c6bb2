import errno
import json
import os
import signal
import struct
import subprocess
import sys
import time
import zlib
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from isal import isal_zlib

from dota_map_plugin import DotaMapError, split
from dota_map_plugin.tiling.manifest import locked

SHIP = '10 10 30 10 30 20 10 20 ship 0\n'


def add_scene(root, name, width=150, height=100, text=SHIP, seed=0, suffix='.png'):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    (root / 'images').mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(root / 'images' / f'{name}{suffix}'), pixels)
    if text is not None:
        (root / 'labelTxt').mkdir(exist_ok=True)
        (root / 'labelTxt' / f'{name}.txt').write_text(text)
    return pixels


@pytest.fixture
def root(tmp_path):
    add_scene(tmp_path / 'data', 'a')
    add_scene(tmp_path / 'data', 'b', 40, 30, seed=1)
    return tmp_path / 'data'


@pytest.fixture
def out(tmp_path):
    return tmp_path / 'out'


def contents(out):
    files = [path for path in out.rglob('*') if path.is_file() and path.name != '.lock']
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in files}


def published(out):
    return {name: data for name, data in contents(out).items() if not name.startswith('.')}


def assert_as_if_fresh(root, out, *settings, **options):
    split(root, out.with_name('fresh'), *settings, **options)
    assert contents(out) == contents(out.with_name('fresh'))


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


def test_a_second_run_writes_only_what_is_missing(root, out):
    assert split(root, out, 64).written == 7
    assert split(root, out, 64).written == 0
    (out / 'images/a__64__52___36.png').unlink()
    (out / 'images/a__64__0___0.png').write_bytes(b'')
    (out / 'annfiles/b__64__0___0.txt').unlink()
    assert split(root, out, 64).written == 2
    assert_as_if_fresh(root, out, 64)


def test_a_scene_that_changed_under_the_same_size_and_date_is_split_again(root, out):
    add_scene(root, 'c', 40, 30, suffix='.bmp')
    split(root, out, 64)
    before = (root / 'images/c.bmp').stat()
    add_scene(root, 'c', 40, 30, suffix='.bmp', seed=5)
    os.utime(root / 'images/c.bmp', ns=(before.st_atime_ns, before.st_mtime_ns))
    assert split(root, out, 64).written == 1
    assert_as_if_fresh(root, out, 64)


def test_changed_labels_rewrite_no_tile(root, out):
    split(root, out, 64)
    (root / 'labelTxt/a.txt').write_text(SHIP.replace('ship', 'plane'))
    assert split(root, out, 64).written == 0
    assert_as_if_fresh(root, out, 64)


@pytest.mark.parametrize(
    'change', [{'size': 80}, {'stride': 30}, {'keep': 0.1}, {'jpeg': True}, {'scenes': ['b']}]
)
def test_changed_settings_leave_nothing_stale(root, out, change):
    add_scene(root, 'a', text='55 10 85 10 85 20 55 20 ship 0\n')
    split(root, out, 64)
    before = contents(out)
    done = split(root, out, **{'size': 64, **change})
    assert done.removed == len(before.keys() - contents(out))
    assert_as_if_fresh(root, out, **{'size': 64, **change})


@pytest.mark.parametrize('stop', [signal.SIGKILL, signal.SIGINT])
def test_a_killed_split_keeps_the_earlier_one_and_resumes(root, out, stop):
    add_scene(root, 'c', 700, 700)
    split(root, out, 512)
    earlier = published(out)
    command = [sys.executable, '-m', 'dota_map_plugin', 'split', root, out, '--size', '32']
    # A test run in the background would hand down an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = dict(stderr=subprocess.PIPE, preexec_fn=heed)
    with subprocess.Popen([*command, '--workers', '1'], **options) as process:
        while process.poll() is None and len(list(out.glob('.unfinished/*.png'))) < 3:
            time.sleep(0.001)
        process.send_signal(stop)
        assert b'Traceback' not in process.communicate()[1]
    assert process.returncode != 0 and published(out) == earlier
    done = split(root, out, 32)
    assert 0 < done.written < done.tiles
    assert_as_if_fresh(root, out, 32)


@pytest.mark.parametrize('call', ['write_bytes', 'replace'])
def test_a_failure_at_any_step_is_mended_by_any_later_run(root, tmp_path, monkeypatch, call):
    real, left = getattr(Path, call), [-1]

    def failing(*arguments):
        left[0] -= 1
        if left[0] == 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(*arguments)

    monkeypatch.setattr(Path, call, failing)
    wanted = {}
    for size in (100, 128):
        split(root, tmp_path / f'fresh{size}', size)
        wanted[size] = contents(tmp_path / f'fresh{size}')
    out = tmp_path / 'out'
    split(root, out, 128)
    left[0] = 0
    split(root, out, 100)
    steps = -left[0]
    for step in range(1, steps + 1):
        for size in (100, 128):
            out = tmp_path / f'{step} then {size}'
            split(root, out, 128)
            left[0] = step
            with pytest.raises(DotaMapError, match='cannot be written .No space left'):
                split(root, out, 100, workers=1)
            assert call == 'replace' or published(out) == wanted[128]
            split(root, out, size)
            assert contents(out) == wanted[size]


def test_a_cut_off_scene_stops_the_split_until_it_is_mended(dota_map, root, out):
    whole = (root / 'images/a.png').read_bytes()
    (root / 'images/a.png').write_bytes(whole[:-9000])
    run = dota_map('split', root, out, '--size', 64)
    assert run.status == 1 and 'a.png: the image cannot be read (it is cut off' in run.err
    assert not published(out)
    add_scene(root, 'a', seed=9)
    split(root, out, 64)
    assert_as_if_fresh(root, out, 64)


def test_a_folder_of_other_files_is_left_as_it_is(root):
    before = sorted(root.rglob('*'))
    with pytest.raises(DotaMapError, match='files that no split wrote: images/a.png'):
        split(root, root)
    assert sorted(root.rglob('*')) == before


@pytest.mark.parametrize(
    ('name', 'text', 'message'),
    [
        ('images/b__80__0___0.png', 'mine', 'files that no split wrote'),
        ('images/b__64__0___0.png', 'retouched', 'have changed since'),
        ('annfiles/b__64__0___0.txt', None, 'have changed since'),
        ('manifest.json', '[1]', "not a split's manifest"),
        ('manifest.json', '{"format_version": 2, "files": {}}', 'of format version 1'),
    ],
)
def test_nothing_that_others_wrote_is_overwritten(root, out, name, text, message):
    split(root, out, 64)
    (out / name).write_text(text or (out / name).read_text().replace('ship 0', 'ship 1'))
    before = contents(out)
    with pytest.raises(DotaMapError, match=message):
        split(root, out, 80)
    assert contents(out) == before


def test_added_files_outlast_a_new_split(root, out):
    split(root, out, 64)
    (out / 'images/mine.png').write_text('mine')
    split(root, out, 80)
    assert (out / 'images/mine.png').read_text() == 'mine'


def test_another_data_set_does_not_replace_a_split(root, out):
    split(root, out, scenes=['a'])
    with pytest.raises(DotaMapError, match=r'the tiles of other scenes \(a\)'):
        split(root, out, scenes=['b'])


def test_two_splits_do_not_share_a_folder(root, out):
    with locked(out), pytest.raises(DotaMapError, match='Another split is writing'):
        split(root, out)


def test_a_place_that_cannot_be_written_is_named(root):
    with pytest.raises(DotaMapError, match='a.png/out: cannot be written'):
        split(root, root / 'images/a.png/out')


@pytest.mark.skipif(os.geteuid() == 0, reason='root may write anywhere')
def test_a_read_only_folder_keeps_the_earlier_split(root, out):
    split(root, out, 64)
    before = contents(out)
    (out / 'annfiles').chmod(0o555)
    with pytest.raises(DotaMapError, match='annfiles: cannot be written'):
        split(root, out, 80)
    assert contents(out) == before


@pytest.mark.parametrize(
    ('arguments', 'message'),
    [
        (['out', '--stride', 2000], 'stride must be'),
        (['out', '--scale', 800], 'A scale magnifies'),
        (['out', '--keep', 70], 'keep must be'),
        (['out', '--workers', 0], 'workers must be'),
        (['out', '--classes', 'plane'], "a.txt:1: the class 'ship'"),
        (['out', '--ann-dir', 'labelTxt/a.txt'], 'has no label file for b'),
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
