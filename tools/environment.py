"""Build a conda-style environment file into a folder, with nothing but Python 3.8 or later.

    python3 tools/environment.py environment.yml .env

Each step records what it was made from, and only once it has finished. So an up-to-date
environment costs nothing, and an interrupted step is simply done again.
"""

from __future__ import annotations

import argparse
import asyncio
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RECORD = 'dota-map-steps'  # Also marks the folder as ours to empty.


def say(text: str) -> None:
    print(f'==> {text}', flush=True)


def pip(python: str | Path, *args: str | Path) -> None:
    subprocess.run([python, '-m', 'pip', '--disable-pip-version-check', '-q', *args], check=True)


def pip_install(python: str | Path, *args: str | Path) -> None:
    # pip would warn that mmcv lacks mmengine, which conda-forge installs as mmengine-lite.
    pip(python, 'install', '--no-compile', '--no-warn-conflicts', *args)


def import_installer(folder: Path) -> None:
    """Make py-rattler and PyYAML importable, without installing them into this Python."""
    python: str | Path = sys.executable
    if not importlib.util.find_spec('pip'):
        if not importlib.util.find_spec('ensurepip'):
            sys.exit(f'{python} has no pip. On Debian and Ubuntu: apt install python3-pip')
        subprocess.run([python, '-m', 'venv', folder / 'venv'], check=True)
        python = folder / 'venv/bin/python'
    pip_install(python, '--only-binary=:all:', '--target', folder, 'py-rattler', 'pyyaml')
    sys.path.insert(0, str(folder))


def install_conda_packages(file: Path, prefix: Path) -> list[str]:
    """Install the file's conda packages, and return its pip requirements."""
    import rattler
    import yaml

    wanted = yaml.safe_load(file.read_text())
    specs = [each for each in wanted['dependencies'] if isinstance(each, str)]

    async def solve_and_install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(wanted['channels'], specs, virtual_packages=machine)
        say(f'Installing {len(records)} packages from {", ".join(wanted["channels"])}')
        await rattler.install(records, target_prefix=prefix)

    asyncio.run(solve_and_install())
    return [name for each in wanted['dependencies'] if each not in specs for name in each['pip']]


def keep_opencv_headless(python: Path) -> None:
    """opencv-python needs libGL, and overwrites the files of its headless twin."""
    listing = subprocess.check_output([python, '-m', 'pip', 'list', '--format=json'])
    versions = {each['name']: each['version'] for each in json.loads(listing)}
    if 'opencv-python' in versions:
        headless = f'opencv-python-headless=={versions["opencv-python"]}'
        pip(python, 'uninstall', '--yes', 'opencv-python')
        pip_install(python, '--force-reinstall', '--no-deps', headless)


def raise_mmcv_cap(prefix: Path) -> None:
    """MMDetection 3.1 refuses mmcv 2.1, the oldest that conda-forge has built, yet runs on it."""
    for file in prefix.glob('lib/python*/site-packages/mmdet/__init__.py'):
        cap = "mmcv_maximum_version = '{}'".format
        file.write_text(file.read_text().replace(cap('2.1.0'), cap('2.2.0')))


def empty(prefix: Path) -> None:
    for old in prefix.iterdir():
        if old.is_symlink() or old.is_file():
            old.unlink()
        elif old.name != RECORD:
            shutil.rmtree(old)


def install_stack(file: Path, prefix: Path) -> None:
    say(f'Solving {file}')
    with tempfile.TemporaryDirectory() as folder:
        import_installer(Path(folder))
        requirements = install_conda_packages(file, prefix)
    say(f'Installing {", ".join(requirements)}')
    pip_install(prefix / 'bin/python', *requirements)
    keep_opencv_headless(prefix / 'bin/python')
    raise_mmcv_cap(prefix)


def install_project(prefix: Path) -> None:
    say('Installing dota-map-plugin and its development tools')
    pip_install(prefix / 'bin/python', '--editable', f'{ROOT}[dev]')


def build(file: Path, prefix: Path) -> None:
    record = prefix / RECORD
    if prefix.exists() and not record.exists() and (prefix.is_file() or any(prefix.iterdir())):
        sys.exit(f'{prefix} was not made by this script. Move it, or name another: make ENV=DIR')
    record.mkdir(parents=True, exist_ok=True)
    # An environment holds absolute paths, so one that has moved is out of date.
    stack = f'{prefix}\n{file.read_text()}'
    project = f'{stack}\n{ROOT}\n{(ROOT / "setup.cfg").read_text()}'
    if not holds(record / 'stack', stack):
        (record / 'project').unlink(missing_ok=True)
        (record / 'stack').unlink(missing_ok=True)
        empty(prefix)
        install_stack(file, prefix)
        (record / 'stack').write_text(stack)
    if not holds(record / 'project', project):
        (record / 'project').unlink(missing_ok=True)
        install_project(prefix)
        (record / 'project').write_text(project)


def holds(file: Path, text: str) -> bool:
    return file.exists() and file.read_text() == text


def main() -> None:
    parser = argparse.ArgumentParser(description='Build an environment file into a folder.')
    parser.add_argument('file', type=Path)
    parser.add_argument('prefix', type=Path)
    args = parser.parse_args()
    try:
        build(args.file, args.prefix.resolve())
    except subprocess.CalledProcessError:
        sys.exit('pip failed, for the reason above. Run the same command again to carry on.')
    except KeyboardInterrupt:
        sys.exit('Interrupted. Run the same command again to carry on.')


if __name__ == '__main__':
    main()
