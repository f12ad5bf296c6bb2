"""`doctor` on small stand-ins for broken stacks. tests/installs runs it on real ones."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import dota_map_plugin

TORCH = """
from unittest.mock import MagicMock
__version__ = '2.1.2+cu118'
zeros = ones = MagicMock()
cuda, version = MagicMock(), MagicMock(cuda='11.8')
cuda.get_device_name.return_value = 'Big GPU'
"""
MMDET = """
import mmcv
digit_version = lambda text: text.split('.')
mmcv_minimum_version = '2.0.0rc4'
mmcv_maximum_version = '2.2.0'
mmcv_version = digit_version(mmcv.__version__)
assert (mmcv_version >= digit_version(mmcv_minimum_version)
        and mmcv_version < digit_version(mmcv_maximum_version)), 'incompatible'
"""
HEALTHY = {
    'numpy.py': "__version__ = '2.0.1'",
    'numba.py': '',
    'pyvips.py': '',
    'cv2.py': '',
    'torch.py': TORCH,
    'mmengine/__init__.py': '',
    'mmengine/utils.py': 'get_installed_path = str',
    'mmcv/__init__.py': "__version__ = '2.1.0'",
    'mmcv/ops.py': 'box_iou_rotated = lambda a, b: a',
    'mmdet/__init__.py': MMDET,
    'mmrotate/__init__.py': '',
    'mmrotate/version.py': "__version__ = '1.0.0rc1'",
    # The real engine cannot load on stand-ins.
    'mmrotate/models.py': "import sys; sys.modules['dota_map_plugin.engine'] = sys",
}
# Left out of the copy of this environment, from which the command line takes typer.
HIDDEN = 'numpy|numba|pyvips|cv2|torch|mm|yaml|pkg_resources|dota|__|.*-info$'


def installed(name, version):
    folder = f'{name.replace("-", "_")}-{version}.dist-info'
    return {f'{folder}/METADATA': f'Name: {name}\nVersion: {version}\n'}


def raises(error):
    return f'raise ImportError({error!r})'


@pytest.fixture
def doctor(tmp_path):
    """Runs on the healthy stack with `changes`, less the packages that `without` starts."""
    libraries = Path(typer.__file__).parents[1].iterdir()
    kept = [place for place in libraries if not re.match(HIDDEN, place.name)]
    for place in [*kept, Path(dota_map_plugin.__file__).parent]:
        (tmp_path / place.name).symlink_to(place)

    def run(changes, without=()):
        for name, text in {**HEALTHY, **changes}.items():
            if not name.startswith(without):
                assert not (tmp_path / name.split('/')[0]).is_symlink()  # That is the real one.
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(text)
        command = [sys.executable, '-S', '-B', '-m', 'dota_map_plugin', 'doctor']
        variables = {**os.environ, 'PYTHONPATH': ''}
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert not done.stderr
        done.text, done.faults = ' '.join(done.stdout.split()), done.stdout.count('\nFault:')
        assert done.returncode == bool(done.faults)
        return done

    return run


def test_a_healthy_stack_is_named(doctor):
    done = doctor(installed('onedl-mmrotate', '1.0.0rc1'))
    assert 'torch 2.1.2+cu118 mmcv 2.1.0' in done.text
    assert done.text.endswith('(onedl-mmrotate) stack the OneDL forks GPU Big GPU No faults.')


TWO_OPENCVS = {**installed('opencv-python', '4.8.1'), **installed('opencv-python-headless', '4.10')}
WHEEL = "dist/cu118/torch2.1/index.html 'mmcv>=2.0.0rc4' numpy==2.0.1"
FAULTS = {
    'no ops': (
        {'mmcv/ops.py': 'import mmcv._ext', **installed('mmcv-lite', '2.1.0')},
        ['no compiled ops', 'uninstall -y mmcv-lite', WHEEL],
    ),
    'another torch': (
        {'mmcv/ops.py': raises('undefined symbol: _ZN2at')},
        ['another torch', WHEEL],
    ),
    'a torch without wheels': (
        {'mmcv/ops.py': raises('undefined symbol'), 'torch.py': TORCH.replace('2.1.2', '2.10.0')},
        ['--no-binary mmcv'],
    ),
    'ops for the CPU only': (
        {'mmcv/ops.py': 'calls = [0]\ndef box_iou_rotated(a, b): calls.pop(); return a'},
        ['not built for this GPU', WHEEL],
    ),
    'a crash': ({'numba.py': 'import os; os._exit(139)'}, ['crashed', 'GPU Big GPU']),
    'an exit': ({'cv2.py': 'raise SystemExit("bad")'}, ['cv2 does not import', 'bad']),
    'no libGL': (
        {'cv2.py': raises('libGL.so.1: cannot open shared object file'), **TWO_OPENCVS},
        ['-y opencv-python opencv-python-headless', 'opencv-python-headless==4.8.1'],
    ),
    'no pkg_resources': (
        {'mmengine/utils.py': 'def get_installed_path(name): import pkg_resources'},
        ['mmrotate::', "'setuptools<81'"],
    ),
    'NumPy 2': (
        {'torch.py': TORCH + "zeros().numpy.side_effect = RuntimeError('Numpy is not available')"},
        ['torch was built for NumPy 1', "'numpy<2'"],
    ),
    'an old numba': (
        {'numba.py': raises('Numba needs NumPy 1.26'), **installed('numba', '0.58.1')},
        ["'numba!=0.58.1' numpy==2.0.1"],
    ),
    'a broken NumPy': ({'numpy.py': raises('no'), **installed('numpy', '1.24')}, ['numpy==1.24']),
    'a missing library': ({'mmdet/__init__.py': 'import yaml'}, ['install pyyaml numpy==2.0.1']),
    'an old mmcv': (
        {'mmcv/__init__.py': "__version__ = '1.7.2'"},
        ['finds 1.7.2', "'mmcv>=2.0.0rc4,<2.2.0'"],
    ),
    'a new mmdet': (
        {
            'mmdet/__init__.py': "__version__ = '3.3.0'",
            'mmrotate/__init__.py': "mmdet_maximum_version = '3.1.0'\n"
            "assert '3.3.0' <= mmdet_maximum_version",
        },
        ["install 'mmdet<=3.1.0'"],
    ),
    'upstream under the fork': (
        {**installed('mmdet', '3.1.0'), **installed('onedl-mmdetection', '3.5.1')},
        ['-y mmdet onedl-mmdetection', 'onedl-mmdetection==3.5.1'],
    ),
    'MMRotate 0.x': (
        {
            'mmrotate/version.py': "__version__ = '0.3.4'",
            'mmcv/__init__.py': "__version__ = '1.7.2'",
        },
        ['dota-map eval'],
    ),
    'an edited clone': ({'mmdet/__init__.py': 'def'}, ['SyntaxError', "-c 'import mmdet'"]),
    'an engine that fails': ({'mmrotate/models.py': raises('odd')}, ['config line', 'odd']),
}


@pytest.mark.parametrize('case', FAULTS)
def test_one_cause_is_one_fault_with_its_remedy(doctor, case):
    changes, phrases = FAULTS[case]
    done = doctor(changes)
    assert done.faults == 1
    assert not [phrase for phrase in phrases if phrase not in done.text]


def test_a_missing_part_of_the_stack(doctor):
    done = doctor({}, without=('mmcv',))
    assert done.faults == 1 and 'mmcv is not installed' in done.text and WHEEL in done.text


@pytest.mark.parametrize(
    'changes, without, phrase',
    [
        ({}, ('torch', 'mm', 'cv2'), 'torch and MMRotate are not installed'),
        ({}, ('mm',), 'MMRotate is not installed'),
        ({'torch.py': TORCH + 'cuda.is_available = bool'}, (), 'CUDA 11.8, but finds no GPU'),
        (TWO_OPENCVS, (), 'Keep one'),
    ],
)
def test_notes_are_no_faults(doctor, changes, without, phrase):
    done = doctor(changes, without)
    assert not done.faults and phrase in done.text


def test_the_printed_command_raises_the_cap(doctor, tmp_path):
    newer = {'mmcv/__init__.py': "__version__ = '2.2.0'"}
    done = doctor(newer)
    assert done.faults == 1
    (remedy,) = (line for line in done.stdout.splitlines() if line.startswith('    '))
    subprocess.run(shlex.split(remedy), check=True)
    assert not doctor(newer, without=('mmdet',)).faults


def test_an_assertion_that_is_commented_out_does_not_count(doctor):
    source = MMDET.replace('assert', '# assert').replace('        and', '#')
    assert not doctor(
        {'mmcv/__init__.py': "__version__ = '2.2.0'", 'mmdet/__init__.py': source}
    ).faults
