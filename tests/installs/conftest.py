"""The project as it is shipped, and fresh environments outside the checkout to install it into.

These checks need the network and take minutes. Their files are named check_*.py, so that only
`make test-installs` runs them.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD_STACK = (
    'import sys, pathlib, tools.environment as e; e.install_stack(*map(pathlib.Path, sys.argv[1:]))'
)
BUILD_SDIST = 'import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])'


def run(*command, cwd, status=0, **variables):
    """What a command prints, as a user without a compiler or this checkout would run it."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith('PYTHON')}
    variables = {**inherited, 'CC': 'false', 'CXX': 'false', 'PYTHONNOUSERSITE': '1', **variables}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    printed = done.stdout + done.stderr
    assert done.returncode == status, f'{command} ended in {done.returncode}:\n{printed[-6000:]}'
    return done.stdout if status == 0 else printed


class Environment:
    """An environment file, built without the project. Calling it runs one of its programs."""

    def __init__(self, file, prefix):
        self.prefix = prefix
        run(sys.executable, '-c', BUILD_STACK, file, prefix, cwd=ROOT)

    def __call__(self, line, *more, **options):
        program, *arguments = shlex.split(line)
        return run(self.prefix / 'bin' / program, *arguments, *more, cwd=Path.cwd(), **options)

    def versions(self):
        listing = json.loads(self('python -m pip list --format=json'))
        return {each['name'].lower().replace('_', '-'): each['version'] for each in listing}

    def install(self, *requirements, **options):
        # A cached wheel may have been built with a compiler.
        return self('python -m pip install --no-compile --no-cache-dir', *requirements, **options)


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds an environment file. The test works in an empty folder beside the environment."""
    (tmp_path / 'work').mkdir()
    monkeypatch.chdir(tmp_path / 'work')
    yield lambda file: Environment(ROOT / file, tmp_path / 'env')
    shutil.rmtree(tmp_path / 'env', ignore_errors=True)


@pytest.fixture(scope='session')
def shipped(tmp_path_factory):
    """What pip is given, by kind. Each holds the working tree, without what git ignores."""
    folder = tmp_path_factory.mktemp('shipped')
    source = folder / 'source'
    listing = run('git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard', cwd=ROOT)
    for name in listing.split('\0'):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    author = '-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false'
    for line in 'init', 'add .', f'{author} commit --no-verify -m Snapshot':
        run('git', *line.split(), cwd=source)
    run(sys.executable, '-c', BUILD_SDIST, folder, cwd=source)
    (sdist,) = folder.glob('*.tar.gz')
    run(sys.executable, '-m', 'pip', 'wheel', '--no-deps', sdist, cwd=folder)
    (wheel,) = folder.glob('*.whl')
    return {'sdist': sdist, 'wheel': wheel, 'git': f'git+{source.as_uri()}'}
