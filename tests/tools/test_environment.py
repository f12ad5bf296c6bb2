"""When each step of the build runs. The steps themselves built the environment of these tests."""

import importlib.metadata
import sys
from pathlib import Path

import pytest

from tools import environment


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds without the network, and returns the steps that it took."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(environment, 'ROOT', tmp_path)
    for name in 'environment.yml', 'setup.cfg':
        Path(name).write_text('first')

    def run(folder='env', interrupt=None):
        steps = []

        def take(step):
            if step == interrupt:
                raise KeyboardInterrupt
            steps.append(step)

        monkeypatch.setattr(environment, 'install_stack', lambda *_: take('stack'))
        monkeypatch.setattr(environment, 'install_project', lambda *_: take('project'))
        environment.build(Path('environment.yml'), tmp_path / folder)
        return steps

    return run


def test_only_a_change_of_content_rebuilds(build):
    assert build() == ['stack', 'project']
    Path('environment.yml').touch()
    assert build() == []
    Path('setup.cfg').write_text('second')
    assert build() == ['project']
    Path('environment.yml').write_text('second')
    assert build() == ['stack', 'project']


@pytest.mark.parametrize(
    ('file', 'step', 'again'),
    [('environment.yml', 'stack', ['stack', 'project']), ('setup.cfg', 'project', ['project'])],
)
def test_an_interrupted_step_is_redone_even_if_the_change_is_undone(build, file, step, again):
    build()
    Path(file).write_text('second')
    with pytest.raises(KeyboardInterrupt):
        build(interrupt=step)
    Path(file).write_text('first')
    assert build() == again


def test_a_rebuild_starts_from_an_empty_folder(build):
    build()
    Path('env/lib').mkdir()
    Path('env/lib/old.so').touch()
    Path('env/outside').symlink_to(Path.cwd())
    Path('env').rename('moved')
    assert build('moved') == ['stack', 'project']
    assert [path.name for path in Path('moved').iterdir()] == [environment.RECORD]
    assert Path('setup.cfg').exists()


@pytest.mark.parametrize('theirs', ['env', 'env/pyvenv.cfg'])
def test_what_the_user_made_is_left_alone(build, theirs):
    Path(theirs).parent.mkdir(exist_ok=True)
    Path(theirs).write_text('mine')
    with pytest.raises(SystemExit, match='not made by this script'):
        build()
    assert Path(theirs).read_text() == 'mine'


@pytest.mark.skipif(
    not Path(sys.prefix, environment.RECORD).exists(), reason='this Python was not built by make'
)
def test_the_only_opencv_is_headless():
    names = {each.metadata['Name'] for each in importlib.metadata.distributions()}
    assert [name for name in names if 'opencv' in name] == ['opencv-python-headless']
