import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dota_map_plugin import DotaMapError
from dota_map_plugin.files import replacing, write_files


def test_a_failure_keeps_every_earlier_file(tmp_path):
    paths = tmp_path / 'a', tmp_path / 'b'
    write_files(dict.fromkeys(paths, b'old'))
    with pytest.raises(DotaMapError, match='Free some space'), replacing(*paths) as drafts:
        drafts[0].write_bytes(b'new')
        raise OSError(28, 'No space left on device')
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict(a=b'old', b=b'old')


def test_a_pipe_is_written_through_and_stays_a_pipe(tmp_path):
    os.mkfifo(tmp_path / 'pipe')
    with ThreadPoolExecutor() as pool:
        read = pool.submit((tmp_path / 'pipe').read_bytes)
        write_files({tmp_path / 'pipe': b'text'})
    assert read.result() == b'text' and (tmp_path / 'pipe').is_fifo()


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / 'link').symlink_to('file')
    write_files({tmp_path / 'link': b'text'})
    assert (tmp_path / 'link').is_symlink() and (tmp_path / 'file').read_bytes() == b'text'


def test_the_home_folder_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv('HOME', str(tmp_path))
    write_files({Path('~/file'): b'text'})
    assert (tmp_path / 'file').exists()


@pytest.mark.parametrize('name, message', [('.', 'is a folder'), ('file/x', 'a file stands where')])
def test_places_that_take_no_file(tmp_path, name, message):
    (tmp_path / 'file').touch()
    with pytest.raises(DotaMapError, match=message):
        write_files({tmp_path / name: b''})
