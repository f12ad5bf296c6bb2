"""Installing changes nothing in a working stack, and the config line then runs there."""

import json
import shlex
import subprocess
from pathlib import Path

import painted
import pytest
import torch

TESTS = Path(__file__).resolve().parents[1]
LINES = [
    'test_evaluator.type=dota_map_plugin.DOTAMapMetric test_evaluator.ann_dir=scenes/labelTxt',
    'test_cfg.type=dota_map_plugin.SceneTestLoop test_cfg.data_root=scenes',
]


@pytest.mark.parametrize(
    'file, kind, stack',
    [('environment.yml', 'git', 'OneDL forks'), ('environment-upstream.yml', 'wheel', 'upstream')],
)
def test_a_working_stack(build, shipped, file, kind, stack):
    env = build(file)
    before = env.versions()
    env.install(shipped[kind])
    after = env.versions()
    assert 'dota-map-plugin' in after.keys() - before.keys()
    assert {name: after.get(name) for name in before} == before
    assert stack in env('dota-map doctor')

    painted.write_scenes('scenes')
    painted.write_tiles('scenes', 'tiles')
    painted.stock_config().dump('config.py')
    torch.save({'state_dict': {'unused': torch.zeros(1)}}, 'weights.pth')
    tool = next(env.prefix.glob('lib/python*/site-packages/mmrotate/.mim/tools/test.py'))
    for index, line in enumerate(LINES):
        arguments = f'config.py weights.pth --work-dir run{index} --cfg-options {line}'
        env('python', tool, *arguments.split(), PYTHONPATH=str(TESTS))
        (scores,) = Path(f'run{index}').glob('*/2*.json')
        assert json.loads(scores.read_text())['dota/mAP'] == pytest.approx(1)

    if stack == 'upstream':
        doctor_mends_the_released_cap(env)


def doctor_mends_the_released_cap(env):
    """MMDetection 3.1, as it is released, refuses this stack's mmcv."""
    env.install('--force-reinstall', '--no-deps', 'mmdet==3.1.0')
    printed = env('dota-map doctor', status=1)
    assert printed.count('Fault:') == 1 and 'mmcv>=2.0.0rc4,<2.1.0' in printed
    (remedy,) = (line for line in printed.splitlines() if line.startswith('    sed '))
    subprocess.run(shlex.split(remedy), check=True)
    assert 'No faults.' in env('dota-map doctor')
