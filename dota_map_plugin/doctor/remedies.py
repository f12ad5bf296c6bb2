"""The commands that mend a stack. They name this Python, since another pip may be on PATH."""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from pathlib import Path

from .stack import PROVIDERS, Stack

_MMCV_WHEELS = 'https://download.openmmlab.com/mmcv/dist/{}/torch{}.{}/index.html'
_LAST_TORCH_WITH_WHEELS = (2, 4)


def release(version: str) -> tuple[int, ...]:
    """The major and minor version.

    >>> release('2.10.0+cu126'), release('')
    ((2, 10), ())
    """
    return tuple(map(int, re.findall(r'\d+', version)[:2]))


def command(*words: str) -> str:
    """A line for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == 'win32' else shlex.join(words)


def pip(*words: str) -> str:
    return command(sys.executable, '-m', 'pip', *words)


def beside_numpy(stack: Stack, *words: str) -> str:
    """Install without moving NumPy, which torch and mmcv were built against."""
    numpy = stack.version('numpy')
    return pip('install', *words, *([f'numpy=={numpy}'] if numpy else []))


def replace(stack: Stack, module: str, name: str, versions: str, *source: str) -> list[str]:
    """Put the distribution `name` in a module's place. If it can, pip finds the new one first."""
    found = list(stack.packages[module].distributions) if module in stack.packages else []
    if found == [name]:
        return [pip('install', '--force-reinstall', '--no-deps', *source, name + versions)]
    removal = [pip('uninstall', '-y', *found)] if found else []
    return [*removal, beside_numpy(stack, *source, name + versions)]


def reinstall(stack: Stack, module: str) -> list[str]:
    """Leave one whole copy of a module."""
    found = stack.packages[module].distributions
    if module == 'mmcv':
        return install_mmcv(stack)
    if module == 'cv2':
        # The headless build needs no system libraries. The contrib build holds the plain one.
        name = f'opencv{"-contrib" * any("contrib" in name for name in found)}-python-headless'
        version = min(found.values(), key=release, default='')
    else:
        name = [module, *found][-1]  # A fork comes last.
        version = found.get(name, '')
    return replace(stack, module, name, version and f'=={version}')


def install_mmcv(stack: Stack, versions: str = '>=2.0.0rc4') -> list[str]:
    """OpenMMLab's wheel for this torch, or a build from source where they made none."""
    torch, name = release(stack.version('torch')), stack.distribution('mmcv')
    name = name if name == 'onedl-mmcv' else 'mmcv'
    if name == 'mmcv' and len(torch) == 2 and torch <= _LAST_TORCH_WITH_WHEELS:
        cuda = stack.values.get('GPU', {}).get('cuda')
        page = _MMCV_WHEELS.format(f'cu{cuda.replace(".", "")}' if cuda else 'cpu', *torch)
        source = ['--only-binary', name, '-f', page]
    else:
        source = ['--no-cache-dir', '--no-build-isolation', '--no-binary', name]
    return replace(stack, 'mmcv', name, versions, *source)


def install(stack: Stack, module: str, versions: str = '') -> list[str]:
    """Install a module that is missing, or another version of it."""
    if module == 'mmcv':
        return install_mmcv(stack, versions) if versions else install_mmcv(stack)
    if module == 'numpy':
        return [pip('install', 'numpy')]
    usual = {
        'cv2': 'opencv-python-headless',
        'PIL': 'pillow',
        'yaml': 'pyyaml',
        'pyvips': 'pyvips[binary]',
        'mmdet': 'onedl-mmdetection' if stack.forks else 'mmdet',
    }
    name = stack.distribution(module) if module in stack.packages else usual.get(module, module)
    return [beside_numpy(stack, name + versions)]


def raise_cap(file: Path, module: str, version: str) -> list[str]:
    """Edit the one line that refuses a newer module."""
    major, minor = release(version)
    setting = f'{module}_maximum_version = '
    return [
        command('sed', '-i.bak', f's/^{setting}.*/{setting}"{major}.{minor + 1}.0"/', str(file))
    ]


def trace(step: str) -> list[str]:
    """What shows more of a failure whose cause is not known."""
    modules = step if step in PROVIDERS else 'mmrotate.models, dota_map_plugin.engine'
    return [pip('check'), command(sys.executable, '-c', f'import {modules}')]
