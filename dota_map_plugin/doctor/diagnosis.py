"""From the facts about a stack to its faults. The commands work without what a note names."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Iterator, NamedTuple, Sequence

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from . import remedies
from .bounds import asserted_bounds
from .remedies import pip, release
from .stack import PROVIDERS, Stack

FAULT, NOTE = 'Fault', 'Note'
_OWN_NEEDS = 'numpy', 'numba', 'pyvips'
_MMROTATE_NEEDS = 'torch', 'cv2', 'mmengine', 'mmcv', 'mmdet'
_BUILT_FOR_NUMPY_1 = 'Numpy is not available|_ARRAY_API|multiarray failed|dtype size changed'


class Problem(NamedTuple):
    severity: str
    text: str
    commands: Sequence[str] = ()


def diagnose(stack: Stack) -> list[Problem]:
    """The faults, in the order in which to mend them, and then the notes."""
    # The remedies for mm* packages are those of MMRotate 1.x, and would wreck a stack of 0.x.
    old = stack.before_mmengine
    refusals = [] if old else list(_refused_versions(stack))
    failures = [
        _failure(stack, step, error)
        for step, error in stack.errors.items()
        if not (refusals and error.startswith('AssertionError'))
        and not (old and step not in (*_OWN_NEEDS, 'cv2', 'torch'))
    ]
    found = [*_missing(stack), *_doubles(stack), *failures, *refusals, *_no_gpu(stack)]
    return sorted(found, key=lambda problem: problem.severity != FAULT)


def _missing(stack: Stack) -> Iterator[Problem]:
    mmrotate, old = 'mmrotate' in stack.packages, stack.before_mmengine
    for module in (*_OWN_NEEDS, *(_MMROTATE_NEEDS if mmrotate and not old else ())):
        if module not in stack.packages:
            yield Problem(FAULT, f'{module} is not installed.', remedies.install(stack, module))
    if old:
        yield Problem(
            FAULT,
            f'MMRotate {stack.version("mmrotate")} predates MMEngine, so the config line cannot '
            'run: that needs MMRotate 1.x, in an environment of its own. The commands do work '
            'here. Write result files, and score those:',
            [
                'python tools/test.py CONFIG CHECKPOINT --format-only '
                '--eval-options submission_dir=results',
                'dota-map eval DOTA/val/labelTxt results',
            ],
        )
    if not mmrotate:
        absent = 'MMRotate is' if 'torch' in stack.packages else 'torch and MMRotate are'
        text = f'{absent} not installed. Every command works without; the config line does not.'
        yield Problem(NOTE, f'{text} In a clone of this project, build a stack with:', ['make env'])
        if 'cv2' not in stack.packages:
            yield Problem(
                NOTE,
                'OpenCV is not installed. Only --protocol mmrotate and --shape rect need it.',
                remedies.install(stack, 'cv2'),
            )


def _doubles(stack: Stack) -> Iterator[Problem]:
    for module, package in stack.packages.items():
        versions = {release(version) for version in package.distributions.values()}
        # Twins of one version hold the same code, and conda records its one OpenCV as both.
        if len(versions) > 1 and module not in stack.errors:
            names = ' and '.join(map(' '.join, package.distributions.items()))
            # One OpenCV is a single library, so the last to be installed wins whole.
            severity = NOTE if module == 'cv2' else FAULT
            text = f"{names} have overwritten each other's files in {module}. Keep one:"
            yield Problem(severity, text, remedies.reinstall(stack, module))


def _refused_versions(stack: Stack) -> Iterator[Problem]:
    for name in (name for name in ('mmdet', 'mmrotate') if name in stack.packages):
        file = stack.packages[name].file
        for module, bounds in asserted_bounds(file).items():
            version, wanted = stack.version(module), ','.join(map(''.join, bounds.items()))
            if _allows(wanted, version):
                continue
            text = f'{name} {stack.version(name)} asserts {module}{wanted}, and finds {version}.'
            # An older mmcv is seldom built for this torch, and mmcv 2.x has kept its interface.
            if module == 'mmcv' and (2,) <= release(bounds.get('>=', '')) < release(version) < (3,):
                text += f' Raise mmcv_maximum_version in {name}/__init__.py:'
                yield Problem(FAULT, text, remedies.raise_cap(file, module, version))
            else:
                yield Problem(FAULT, text, remedies.install(stack, module, wanted))


def _allows(wanted: str, version: str) -> bool:
    with suppress(InvalidSpecifier, InvalidVersion):
        return SpecifierSet(wanted).contains(Version(version), prereleases=True)
    return True


def _failure(stack: Stack, step: str, error: str) -> Problem:
    cause, commands = _cause(stack, step, error)
    return Problem(FAULT, f'{cause} ({error.rstrip(".")}).', commands)


def _cause(stack: Stack, step: str, error: str) -> tuple[str, list[str]]:
    absent = re.search(r"No module named '([\w.]+)'", error)
    module = absent[1] if absent else ''
    if module == 'pkg_resources':
        what = "`_base_ = 'mmrotate::...'`" if step == 'config bases' else step
        cause = f'{what} needs pkg_resources, which new setuptools lacks'
        return cause, [pip('install', 'setuptools<81')]
    if module == 'mmcv._ext':
        return 'mmcv has no compiled ops', remedies.install_mmcv(stack)
    if re.search(_BUILT_FOR_NUMPY_1, error) and release(stack.version('numpy')) >= (2,):
        cause = f'{step.split(" to ")[0]} was built for NumPy 1, and finds {stack.version("numpy")}'
        return cause, [pip('install', 'numpy<2')]
    if 'Numba needs NumPy' in error:
        other = f'numba!={stack.version("numba")}'
        return 'numba does not fit this NumPy', [remedies.beside_numpy(stack, other)]
    if step == 'cv2' and 'cannot open shared object' in error:
        return "OpenCV's desktop build lacks a system library", remedies.reinstall(stack, 'cv2')
    if step == 'pyvips':
        return 'pyvips finds no libvips', [pip('install', '--force-reinstall', 'pyvips-binary')]
    if module and '.' not in module:
        return f'{step} needs a package that is missing', remedies.install(stack, module)
    if step == 'mmcv.ops':
        cause = f'mmcv was built for another torch or CUDA than torch {stack.version("torch")}'
        return cause, remedies.install_mmcv(stack)
    if step == 'mmcv.ops on the GPU':
        return "mmcv's ops were not built for this GPU", remedies.install_mmcv(stack)
    # People edit their clones of mmdet and mmrotate, so those are never replaced on a guess.
    if step in PROVIDERS and step not in ('mmdet', 'mmrotate'):
        return f'{step} does not import', remedies.reinstall(stack, step)
    return f'The check of {step} failed, for no known cause', remedies.trace(step)


def _no_gpu(stack: Stack) -> Iterator[Problem]:
    gpu = stack.values.get('GPU')
    if not gpu or gpu['name']:
        return
    cause = (
        f'is built for CUDA {gpu["cuda"]}, but finds no GPU' if gpu['cuda'] else 'is a CPU build'
    )
    remedy = 'the driver is at fault' if gpu['cuda'] else 'install CUDA builds of torch and mmcv'
    yield Problem(
        NOTE,
        f'torch {cause}, so models run slowly. Scoring needs no GPU. If this lists one, {remedy}:',
        ['nvidia-smi'],
    )
