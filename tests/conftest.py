import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    'seeded',
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get('DOTA_MAP_EXAMPLES', 100)),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile('seeded')


@pytest.fixture(scope='session')
def real_data():
    """The folder of data/ and real_detector/. DOTA's licence keeps it out of the project."""
    folder = os.environ.get('DOTA_MAP_REAL_DATA')
    if not folder or not Path(folder, 'data').is_dir():
        pytest.skip('DOTA_MAP_REAL_DATA does not name the folder of real data')
    return Path(folder).resolve()


@pytest.fixture(scope='session', autouse=True)
def _own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv('XDG_CACHE_HOME', str(tmp_path_factory.mktemp('cache')))
        yield


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def dota_map(capsys, monkeypatch):
    """Run the command line in this process. An exception that would be a traceback escapes."""
    from dota_map_plugin.cli import app

    def run(*arguments):
        monkeypatch.setattr(sys, 'argv', ['dota-map', *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            app.run()
        out, err = capsys.readouterr()
        code = stopped.value.code
        return Finished(1, out, err + code) if isinstance(code, str) else Finished(code, out, err)

    return run
