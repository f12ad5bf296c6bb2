"""A config or a script has no shell to expand `~`."""

import pytest
from planted import World, write_labels

import dota_map_plugin as plugin

WRITERS = {
    'coco.json': lambda labels, found, out: plugin.convert('~/labelTxt', out, 'coco'),
    'results': lambda labels, found, out: plugin.write_task_files(found, out),
    'submission': lambda labels, found, out: plugin.submit(found, out),
    'run.npz': lambda labels, found, out: plugin.save_detections(found, out),
    'report.html': plugin.write_report,
    'curves.png': plugin.plot_curves,
    'errors.json': lambda labels, found, out: plugin.explain(labels, found).save(out),
}


@pytest.mark.parametrize('name', WRITERS)
def test_a_tilde_is_the_home_folder_for_output_too(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in 'HOME', 'USERPROFILE':
        monkeypatch.setenv(variable, str(tmp_path))
    world = World()
    write_labels(world.labels, tmp_path / 'labelTxt')
    WRITERS[name](world.labels, world.detect(), f'~/{name}')
    assert (tmp_path / name).exists() and not (tmp_path / '~').exists()
