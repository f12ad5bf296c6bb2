"""tools/train.py and tools/test.py, called as from a shell."""

import os
import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from small_runs import ROOT, as_in_a_new_process, small_config, write_data


def tool(name, *args):
    """Run in this process, which has torch imported already."""
    script = ROOT / 'tools' / name
    with as_in_a_new_process(), pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(script.parent)
        patch.setattr(sys, 'argv', [name, *map(str, args)])
        runpy.run_path(str(script), run_name='__main__')


def log_of(folder):
    return ''.join(path.read_text() for path in Path(folder).glob('*/*.log'))


@pytest.fixture(scope='module')
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp('trained')
    write_data(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name in 'retinanet.py', 'horizontal.py':
            small_config(name, work_dir=None).dump(name)
            tool('train.py', name, '--local-rank', 0)
    return folder


@pytest.fixture(autouse=True)
def beside_the_run(trained, monkeypatch):
    monkeypatch.chdir(trained)


WEIGHTS = 'work_dirs/retinanet/epoch_1.pth'


def test_the_best_checkpoint_is_tested_and_predictions_are_dumped(tmp_path):
    [best] = Path('work_dirs/retinanet').glob('best_*.pth')
    tool('test.py', 'retinanet.py', best, '--work-dir', tmp_path, '--out', tmp_path / 'out.pkl')
    assert 'dota/mAP' in log_of(tmp_path)
    assert len(pickle.loads((tmp_path / 'out.pkl').read_bytes())) == 6


@pytest.mark.parametrize('name', ['retinanet', 'horizontal'])
def test_show_dir_needs_no_hook_or_visualizer(name, tmp_path):
    cfg = small_config(f'{name}.py')
    cfg.default_hooks.pop('visualization')
    cfg.pop('visualizer')
    cfg.dump(tmp_path / 'bare.py')
    weights = f'work_dirs/{name}/epoch_1.pth'
    tool('test.py', tmp_path / 'bare.py', weights, '--work-dir', tmp_path, '--show-dir', 'drawn')
    assert sorted(path.stem for path in tmp_path.glob('*/drawn/*')) == ['val0', 'val1', 'val2']


def test_show_dir_with_a_stock_loop_and_no_visualizer(tmp_path):
    cfg = small_config('retinanet.py')
    cfg.default_hooks.pop('visualization')
    cfg.pop('visualizer')
    cfg.test_cfg = dict(type='TestLoop')
    cfg.test_dataloader.dataset = dict(
        type='DOTADataset',
        data_root='data/DOTA/val',
        ann_file='labelTxt',
        data_prefix=dict(img_path='images'),
        test_mode=True,
        pipeline=[
            dict(type='mmdet.LoadImageFromFile'),
            dict(type='mmdet.LoadAnnotations', box_type='qbox'),
            dict(type='ConvertBoxType', box_type_mapping=dict(gt_bboxes='rbox')),
            *cfg.test_dataloader.dataset.pipeline[1:],
        ],
    )
    cfg.dump(tmp_path / 'stock.py')
    tool('test.py', tmp_path / 'stock.py', WEIGHTS, '--work-dir', tmp_path, '--show-dir', 'drawn')
    assert sorted(path.stem for path in tmp_path.glob('*/drawn/*')) == ['val0', 'val1', 'val2']


def test_resume_from_a_file_and_then_from_the_work_folder(tmp_path):
    train = ['train.py', 'retinanet.py', '--work-dir', tmp_path]
    tool(*train, '--resume', WEIGHTS, '--cfg-options', 'train_cfg.max_epochs=2')
    tool(*train, '--resume', '--cfg-options', 'train_cfg.max_epochs=3', f'load_from={WEIGHTS}')
    log = log_of(tmp_path)
    assert [log.count(f'Saving checkpoint at {epoch} epochs') for epoch in (1, 2, 3)] == [0, 1, 1]


def test_resume_on_a_first_run_starts_from_load_from(tmp_path):
    options = ['--cfg-options', f'load_from={WEIGHTS}']
    tool('train.py', 'retinanet.py', '--work-dir', tmp_path, '--resume', *options)
    assert f'Load checkpoint from {WEIGHTS}' in log_of(tmp_path)
    assert (tmp_path / 'epoch_1.pth').exists()


def test_auto_scale_lr(tmp_path):
    options = ['--cfg-options', 'train_dataloader.batch_size=6']
    tool('train.py', 'retinanet.py', '--work-dir', tmp_path, '--auto-scale-lr', *options)
    [settings] = torch.load(tmp_path / 'epoch_1.pth')['optimizer']['param_groups']
    assert settings['initial_lr'] == pytest.approx(3 * 0.005)


@pytest.mark.parametrize(
    ('command', 'message'),
    [
        ('train.py lost.py', 'lost.py: there is no such config'),
        ('train.py retinanet.py --resume lost.pth', 'lost.pth: there is no such checkpoint'),
        ('train.py retinanet.py --amp --cfg-options optim_wrapper.type=Other', 'replace'),
        ('train.py retinanet.py --auto-scale-lr --cfg-options auto_scale_lr=None', 'batch size'),
        ('test.py retinanet.py lost.pth', 'lost.pth: there is no such checkpoint'),
        (f'test.py retinanet.py {WEIGHTS} --out out.json', 'must end in .pkl'),
        (f'test.py retinanet.py {WEIGHTS} --cfg-options test_cfg.data_root=lost', 'lost'),
        pytest.param(
            'train.py retinanet.py --amp',
            'needs a CUDA GPU',
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason='there is a GPU'),
        ),
    ],
)
def test_bad_input_gets_a_message(command, message):
    with pytest.raises(SystemExit, match=f'^Error: .*{message}'):
        tool(*command.split())


def test_the_manuals_commands(tmp_path, monkeypatch, dota_map):
    write_data(tmp_path)
    for ready_made in tmp_path.glob('data/kilns/*.txt'):
        ready_made.unlink()
    monkeypatch.chdir(tmp_path)
    Path('configs').mkdir()
    blocks = re.findall(r'```sh\n(.*?)```', (ROOT / 'docs/training.md').read_text(), re.S)
    for line in ''.join(blocks).replace('epoch_24', 'epoch_1').splitlines():
        program, *words = line.split()
        if program == 'dota-map':
            assert dota_map(*words).status == 0
        else:
            small_config(Path(words[1]).name, work_dir=None).dump(words[1])
            tool(Path(words[0]).name, *words[1:])
    for made in 'tta/*/drawn/val0.jpg', 'submission/Task1.zip', 'custom_data/epoch_1.pth':
        assert list(Path('work_dirs').glob(made))


def test_an_error_in_a_worker_is_one_message(tmp_path):
    (tmp_path / 'failing.py').write_text(
        'from dota_map_plugin.errors import DotaMapError\n'
        'class Transform:\n'
        '    def __call__(self, results):\n'
        '        raise DotaMapError("P1.png is cut off.\\nFetch it again.")\n'
    )
    cfg = small_config('retinanet.py')
    cfg.train_dataloader.num_workers = 1
    cfg.train_dataloader.dataset.pipeline.append(dict(type='failing.Transform'))
    cfg.dump(tmp_path / 'config.py')
    done = subprocess.run(
        [sys.executable, ROOT / 'tools/train.py', tmp_path / 'config.py'],
        env=dict(os.environ, PYTHONPATH=str(tmp_path)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.endswith('Error: P1.png is cut off.\nFetch it again.\n')
    assert 'Traceback' not in done.stderr + done.stdout


def test_a_new_process_loads_the_checkpoint(tmp_path):
    command = [ROOT / 'tools/test.py', 'horizontal.py', 'work_dirs/horizontal/epoch_1.pth']
    output = subprocess.check_output([sys.executable, *command, '--work-dir', tmp_path], text=True)
    assert 'dota/hbb_AP50' in output
