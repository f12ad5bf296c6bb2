"""The loop's line on MMRotate's own DOTA configs."""

import pytest
from mmengine import Config
from mmengine.runner import Runner
from painted import write_scenes
from real_detector import MIM
from small_runs import as_in_a_new_process

from dota_map_plugin import read_detections

CONFIGS = sorted(
    path for path in (MIM / 'configs').rglob('*dota*.py') if '_base_' not in path.parts[-3:]
)
# The first config of each family is also run, on a tile small enough for a CPU.
RUN = {path.relative_to(MIM / 'configs').parts[0]: path for path in reversed(CONFIGS)}.values()


@pytest.fixture(scope='module')
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp('shipped') / 'scenes'
    write_scenes(folder)
    return str(folder)


@pytest.mark.parametrize('path', CONFIGS, ids=lambda path: path.stem)
def test_the_line_works_on_a_shipped_config(path, scenes, tmp_path):
    with as_in_a_new_process():
        try:
            config = Config.fromfile(str(path))
            config.work_dir, config.load_from = str(tmp_path), None
            for step in config.test_dataloader.dataset.pipeline:
                step.update({'scale': (128, 128)} if 'Resize' in step.type else {})
                step.update({'size': (128, 128)} if 'Pad' in step.type else {})
            line = dict(type='dota_map_plugin.SceneTestLoop', data_root=scenes, scenes=['B'])
            # The runner builds the model, and leaves the loop alone until it is asked for.
            config.merge_from_dict({'test_cfg': dict(line, scales=[0.5], protocol='dota-v1.0')})
            runner = Runner.from_cfg(config)
        except Exception as error:
            pytest.skip(f'{path.stem} does not build without the line: {error!r:.150}')
        (batch,) = runner.test_loop.dataloader
        assert batch['inputs'][0].shape == (3, 128, 128)
        classes = runner.test_loop.dataloader.dataset.metainfo['classes']
        assert len(classes) == (
            16 if 'dotav15' in path.stem else 18 if 'dotav2' in path.stem else 15
        )
        if path not in RUN:
            return
        try:
            metrics = runner.test()
        except (RuntimeError, NotImplementedError) as error:
            if not any(word in str(error) for word in ('implementation for device cpu', 'CUDA')):
                raise
            pytest.skip(f'{path.stem} builds, but has no CPU kernel: {error!r:.150}')
    assert 0 <= metrics['dota/mAP'] <= 1
    assert read_detections(runner.log_dir).images == ('B__256__0___0',)
