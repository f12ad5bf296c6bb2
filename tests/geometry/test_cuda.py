"""The GPU path, in numba's CUDA simulator, and on a real GPU where there is one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from numba import cuda
from shapes import Q

from dota_map_plugin import DotaMapError, iou

SAME_AS_THE_CPU = """
import numpy as np
from shapes import random_run
from dota_map_plugin import evaluate, iou
from dota_map_plugin.geometry.cuda import CudaPairs

launches, launch = [], CudaPairs._launch
CudaPairs._launch = lambda *arguments: launches.append(1) or launch(*arguments)
labels, found = random_run(0, objects=12)
a, b = found.quads[:10], labels.quads
assert np.abs(iou(a, b, device='cuda') - iou(a, b)).max() < 1e-12 < iou(a, b).max()
assert iou(a, [], device='cuda').shape == (10, 0)
for protocol in 'dota-v1.0', 'coco':
    before = len(launches)
    on_gpu = evaluate(labels, found, protocol, device='cuda')
    assert on_gpu.to_dict() == evaluate(labels, found, protocol).to_dict()
    assert len(launches) > before
"""


@pytest.mark.parametrize('simulated', [True, False])
def test_the_gpu_gives_the_cpus_matches(simulated):
    if not simulated and not cuda.is_available():
        pytest.skip('there is no GPU')
    environment = dict(os.environ, NUMBA_ENABLE_CUDASIM=str(int(simulated)))
    tests = Path(__file__).parents[1]
    subprocess.run([sys.executable, '-c', SAME_AS_THE_CPU], cwd=tests, env=environment, check=True)


def test_a_missing_gpu_is_a_clear_error():
    with pytest.raises(DotaMapError, match='cpu, cuda'):
        iou([Q], [Q], device='gpu')
    if cuda.is_available():
        pytest.skip('there is a GPU')
    with pytest.raises(DotaMapError, match="cannot be used.*Use 'cpu'"):
        iou([Q], [Q], device='cuda')
