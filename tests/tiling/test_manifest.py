import errno
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from split_inputs import SHIP, add_scene, contents, two_scenes

from dota_map_plugin import DotaMapError, split
from dota_map_plugin.tiling.manifest import locked


@pytest.fixture
def root(tmp_path):
    return two_scenes(tmp_path / 'data')


@pytest.fixture
def out(tmp_path):
    return tmp_path / 'out'


def published(out):
    return {name: data for name, data in contents(out).items() if not name.startswith('.')}


def assert_as_if_fresh(root, out, *settings, **options):
    split(root, out.with_name('fresh'), *settings, **options)
    assert contents(out) == contents(out.with_name('fresh'))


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
