"""The facts about an environment, gathered without importing any of its libraries here."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import probe

# The distributions that may provide each module.
PROVIDERS = {
    'numpy': ['numpy'],
    'numba': ['numba'],
    'pyvips': ['pyvips'],
    'cv2': [f'opencv{a}-python{b}' for a in ('', '-contrib') for b in ('', '-headless')],
    'torch': ['torch'],
    'mmcv': ['mmcv', 'mmcv-lite', 'mmcv-full', 'onedl-mmcv'],
    'mmengine': ['mmengine', 'mmengine-lite', 'onedl-mmengine'],
    'mmdet': ['mmdet', 'onedl-mmdetection'],
    'mmrotate': ['mmrotate', 'onedl-mmrotate'],
}
_PROBE_SECONDS = 300


@dataclass(frozen=True)
class Package:
    """An importable module. `distributions` holds the version of each that claims to provide it."""

    file: Path
    version: str
    distributions: dict[str, str]


@dataclass(frozen=True)
class Stack:
    """What is installed, by module, and what each of the probe's steps gave."""

    packages: dict[str, Package]
    values: dict[str, Any]
    errors: dict[str, str]

    def version(self, module: str) -> str:
        """The module's version, or '' if it has none or is not installed."""
        return self.packages[module].version if module in self.packages else ''

    def distribution(self, module: str) -> str:
        """The name that pip knows the module by."""
        found = self.packages[module].distributions if module in self.packages else {}
        return next(iter(found), PROVIDERS[module][0])

    @property
    def before_mmengine(self) -> bool:
        """Whether MMRotate is 0.x."""
        return self.version('mmrotate').startswith('0.')

    @property
    def forks(self) -> bool:
        """Whether MMRotate is the maintained fork."""
        return self.distribution('mmrotate') == 'onedl-mmrotate'


def examine() -> Stack:
    """Look at the environment of this Python."""
    outcomes = _run_probe()
    values = {step: own['value'] for step, own in outcomes.items() if 'value' in own}
    errors = {step: own['error'] for step, own in outcomes.items() if 'error' in own}
    packages = {}
    for module, names in PROVIDERS.items():
        spec = find_spec(module)
        # A bare folder of that name, such as a clone, has no origin.
        if spec and spec.origin:
            file, found = Path(spec.origin), _distributions(names)
            version = (
                values.get(module) or _written_version(file) or max(found.values(), default='')
            )
            packages[module] = Package(file, version, found)
        else:
            errors.pop(module, None)
    return Stack(packages, values, errors)


def _run_probe() -> dict[str, dict[str, Any]]:
    with TemporaryDirectory() as folder:
        file = Path(folder, 'probe.json')
        file.write_text(json.dumps({'path': sys.path, 'outcomes': {}}))
        command = [sys.executable, probe.__file__, str(file)]
        for _ in probe.STEPS:
            with suppress(subprocess.SubprocessError):
                subprocess.run(command, capture_output=True, timeout=_PROBE_SECONDS, check=True)
                break
        return json.loads(file.read_text())['outcomes']


def _distributions(names: list[str]) -> dict[str, str]:
    found = {}
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _written_version(file: Path) -> str | None:
    """The version in version.py, which holds for a package on PYTHONPATH too."""
    with suppress(OSError):
        source = file.with_name('version.py').read_text('utf-8')
        stated = re.search(r"""^__version__ = ['"](.+?)['"]""", source, re.MULTILINE)
        return stated[1] if stated else None
    return None
