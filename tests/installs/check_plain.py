"""Every command works in an environment without torch or OpenCV."""

import json
import platform
import re
import zipfile
from importlib import metadata
from pathlib import Path

import painted
import pytest
from packaging.version import Version

from dota_map_plugin.cli.app import app

ROOT = Path(__file__).resolve().parents[2]
RUN = 'scenes/labelTxt results'
# By command: its arguments, and files that it must write. Later lines read what earlier ones wrote.
USES = {
    'eval': (f'{RUN} --json result.json', ['result.json']),
    'merge': ('results merged --merge fuse', ['merged/Task1_ship.txt']),
    'split': ('scenes tiles --size 256 --stride 156 --jpeg', ['tiles/*/*.jpg', 'tiles/*/*.txt']),
    'submit': ('results submission --classes ship,plane', ['submission/Task2.zip']),
    'check': ('scenes --draw drawn', ['drawn/*']),
    'convert': ('scenes coco.json --to coco', ['coco.json']),
    'report': (f'{RUN} --images scenes/images --curves curves.png', ['report.html', 'curves.png']),
    'explain': (f'{RUN} --tile-labels tiles/annfiles --out errors.md', ['errors.md']),
    'tune': (f'{RUN} --json tuned.json', ['tuned.json']),
    'compare': (f'{RUN} merged --out compared.tex', ['compared.tex']),
    'holdout': ('scenes lists --val 0.4', ['lists/val.txt']),
    'doctor': ('', []),
}
NEED_OPENCV = [
    'eval scenes/labelTxt merged --protocol mmrotate',
    'convert scenes rects --to dota --shape rect',
]


def newest_python():
    """The last that the installed numba declares, where orjson has a wheel for it."""
    classifiers = '\n'.join(metadata.metadata('numba').get_all('Classifier'))
    minor = max(map(int, re.findall(r'Python :: 3\.(\d+)', classifiers)))
    library, version = platform.libc_ver()
    too_old = library == 'glibc' and Version(version) < Version('2.39')
    return f'3.{min(minor, 14) if too_old else minor}'


def plain_environment(python, *requirements):
    packages = [f'python {python}.*', 'pip', {'pip': ['pip', *requirements]}]
    file = Path('plain.yml').resolve()
    file.write_text(json.dumps({'channels': ['conda-forge'], 'dependencies': packages}))
    return file


def write_inputs():
    """Scenes, and the result files of a detector that finds every object on every tile."""
    painted.write_scenes('scenes')
    painted.write_tiles('scenes', 'cut')
    Path('results').mkdir()
    for file in sorted(Path('cut/annfiles').iterdir()):
        for *corners, name, _ in map(str.split, file.read_text().splitlines()):
            with open(f'results/Task1_{name}.txt', 'a') as results:
                print(file.stem, 0.875, *corners, file=results)


def test_no_command_is_left_out():
    assert {command.name for command in app.registered_commands} == set(USES)


def test_the_wheel_holds_the_whole_package_and_nothing_else(shipped):
    names = set(zipfile.ZipFile(shipped['wheel']).namelist())
    files = (file for file in ROOT.glob('dota_map_plugin/**/*.*') if file.is_file())
    own = {file.relative_to(ROOT).as_posix() for file in files if '__pycache__' not in file.parts}
    assert {name for name in names if '.dist-info/' not in name} == own
    assert any(name.endswith('/LICENSE') for name in names)


@pytest.mark.parametrize('python, kind', [('3.8', 'sdist'), (newest_python(), 'wheel')])
def test_every_command(build, shipped, python, kind):
    env = build(plain_environment(python))
    env.install(shipped[kind])
    assert not [name for name in env.versions() if re.match('torch|opencv|mm|onedl', name)]
    write_inputs()
    for name, (arguments, files) in USES.items():
        assert env(f'dota-map {name} {arguments}')
        assert all(any(Path().glob(file)) for file in files), name
    assert json.loads(Path('result.json').read_text())['obb']['AP75'] == pytest.approx(1)

    for line in NEED_OPENCV:
        message = env(f'dota-map {line}', status=1)
        assert 'opencv-python-headless' in message and 'Traceback' not in message


def test_the_careful_install_keeps_a_numpy_that_the_newest_numba_refuses(build, shipped):
    env = build(plain_environment('3.8', 'numpy==1.21.6'))
    assert 'numpy-1.2' in env.install('--dry-run', shipped['wheel']).split('Would install')[1]

    page = (ROOT / 'docs/installing.md').read_text('utf-8')
    listing, file, install = re.search(r'^(.*) > (\S+)\n(.*) \.$', page, re.MULTILINE).groups()
    Path(file).write_text(env(listing))
    env(install, '--no-compile', shipped['wheel'])
    assert env.versions()['numpy'] == '1.21.6'
    assert 'No faults.' in env('dota-map doctor')
