"""Each config line of the README and the manual, added to an ordinary experiment."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from mmengine import Config
from pages import PAGES, ROOT, blocks, commands, is_script
from painted import run, stock_config, write_scenes

from dota_map_plugin.engine.metric import metric_options

# The lines in training.md are parts of a real detector, and are run with the project's configs.
LINES = [
    pytest.param(block, id=f'{page.name}-{number}')
    for page in PAGES
    for number, block in enumerate(blocks(page, 'python'))
    if not is_script(block) and page.name != 'training.md'
]


@pytest.fixture
def experiment(painted_data):
    for split in 'train', 'val', 'test':
        write_scenes(f'data/DOTA/{split}', labelled=split != 'test')
    for path in list(Path('data/DOTA/train').glob('*/*')):
        shutil.move(path, path.with_name(f'train_{path.name}'))
    config = stock_config()
    config.update(
        train_dataloader=stock_config().test_dataloader,
        train_cfg=dict(type='IterBasedTrainLoop', max_iters=1, val_interval=9, val_begin=9),
        optim_wrapper=dict(optimizer=dict(type='SGD', lr=0.1)),
        val_dataloader=config.test_dataloader,
        val_evaluator=config.test_evaluator,
        val_cfg=dict(type='ValLoop'),
    )
    config.train_dataloader.dataset.test_mode = False
    config.dump('config.py')


@pytest.mark.parametrize('lines', LINES)
def test_a_documented_line(lines, experiment):
    Path('mine.py').write_text(f"_base_ = 'config.py'\n{lines}", 'utf-8')
    config = Config.fromfile('mine.py')
    if 'train_dataloader' in lines:
        config.update(val_dataloader=None, val_evaluator=None, val_cfg=None)
        assert len(run(config, 'train').train_dataloader.dataset) == 3
    for action in (action for action in ('val', 'test') if f'{action}_' in lines):
        runner = run(config, action)
        if 'ann_dir' in lines or 'DOTA/val' in lines:
            assert runner.metrics['dota/mAP'] == 1
        else:
            assert Path(runner.log_dir, 'Task1.zip').exists()


def test_the_line_as_arguments(experiment, monkeypatch):
    ((tool, *arguments),) = commands(ROOT / 'docs/getting-started.md', 'python')
    torch.save({'state_dict': {}}, 'model.pth')
    monkeypatch.setenv('PYTHONPATH', str(ROOT / 'tests'))
    log = subprocess.check_output([sys.executable, ROOT / tool, *arguments], text=True)
    assert 'dota/mAP: 1.0000' in log


def test_every_option_of_the_metric_is_documented():
    page = (ROOT / 'docs/config.md').read_text('utf-8')
    assert [name for name in metric_options() if f'`{name}`' not in page] == []
