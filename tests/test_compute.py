"""Compiling, caching and threads, in processes of their own."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from shapes import random_boxes

import dota_map_plugin
from dota_map_plugin import compute, iou

ONE_IOU = 'from dota_map_plugin import iou; print(iou([[0, 0, 2, 2]], [[0, 0, 2, 1]])[0, 0])'


@pytest.fixture
def read_only_install(tmp_path):
    """Starts processes on a copy of the package in which not even root can make a cache."""
    package = tmp_path / 'dota_map_plugin'
    source = Path(dota_map_plugin.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns('__pycache__'))
    for module in package.rglob('__init__.py'):
        module.with_name('__pycache__').touch()

    def start(user_cache):
        environment = dict(os.environ, XDG_CACHE_HOME=str(tmp_path / user_cache))
        environment.pop('NUMBA_CACHE_DIR', None)
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        return subprocess.Popen(
            [sys.executable, '-c', ONE_IOU], cwd=tmp_path, env=environment, **pipes
        )

    return start


def test_ranks_that_start_at_once_compile_once_and_say_so(read_only_install):
    ranks = [read_only_install('cache') for _ in range(3)]
    outputs = [rank.communicate() for rank in ranks]
    assert [out for out, _ in outputs] == ['0.5\n'] * 3
    assert max(err.count('is compiling') for _, err in outputs) == 1
    assert read_only_install('cache').communicate() == ('0.5\n', '')


def test_it_works_on_a_full_disk(tmp_path):
    full = 'import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))'
    environment = dict(os.environ, NUMBA_CACHE_DIR=str(tmp_path))
    command = [sys.executable, '-B', '-c', f'{full}\n{ONE_IOU}']
    assert subprocess.check_output(command, env=environment, text=True) == '0.5\n'


def test_a_changed_helper_never_leaves_stale_code(read_only_install, tmp_path):
    assert read_only_install('cache').communicate()[0] == '0.5\n'
    boxes = tmp_path / 'dota_map_plugin/geometry/boxes.py'
    boxes.write_text(boxes.read_text().replace('return 0.5 * ((x3', 'return 1.0 * ((x3'))
    assert read_only_install('cache').communicate()[0] == '0.2\n'


def test_it_works_with_nowhere_to_keep_a_cache(read_only_install, tmp_path):
    (tmp_path / 'file').touch()
    assert read_only_install('file/cache').communicate()[0] == '0.5\n'


@pytest.mark.parametrize(
    'files, cores',
    [
        ({'cpu.max': '150000 100000\n'}, 1.5),
        ({'cpu.max': 'max 100000\n'}, np.inf),
        ({'cpu/cpu.cfs_quota_us': '200000\n', 'cpu/cpu.cfs_period_us': '100000\n'}, 2),
        ({'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n'}, np.inf),
    ],
)
def test_a_containers_quota_is_read(tmp_path, files, cores):
    (tmp_path / 'cpu').mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert compute._cpu_quota(tmp_path) == cores


def test_threads_follow_the_jobs_limit(monkeypatch):
    monkeypatch.setenv('OMP_NUM_THREADS', '1')
    assert compute.thread_count() == 1


def threaded_work():
    boxes = random_boxes(np.random.default_rng(0), 3000, extent=3000)
    assert iou(boxes, boxes).trace() == pytest.approx(3000)


def test_a_child_that_is_forked_after_threaded_work_can_work_too():
    threaded_work()
    child = multiprocessing.get_context('fork').Process(target=threaded_work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0
