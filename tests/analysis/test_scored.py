from dataclasses import replace

import pytest
from planted import World, write_labels

from dota_map_plugin import compare, explain, save_detections, tune, write_report
from dota_map_plugin.scoring import matching
from dota_map_plugin.tiling.windows import cut_labels


@pytest.fixture
def devices(monkeypatch):
    """The device that each matcher asks for. The CPU does the work."""
    asked, function = [], matching.pair_iou_function
    monkeypatch.setattr(
        matching, 'pair_iou_function', lambda a, b, own: asked.append(own) or function(a, b, 'cpu')
    )
    return asked


def test_every_matcher_of_an_analysis_is_on_the_given_device(devices, tmp_path):
    world = World()
    labels, tiles = world.labels, world.detect_on_tiles()
    explain(labels, tiles, tile_labels=cut_labels(labels, tiles.images)[0], device='cuda')
    tune(labels, tiles, device='cuda')
    compare(labels, [tiles, replace(tiles, oriented=False)], device='cuda')
    write_report(labels, tiles, tmp_path / 'report.html', device='cuda')
    assert set(devices) == {'cuda'}


@pytest.mark.parametrize('command', ['eval', 'explain', 'tune', 'compare', 'report'])
def test_the_commands_take_the_device(command, devices, dota_map, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = World()
    write_labels(world.labels, tmp_path / 'labelTxt')
    save_detections(world.detect(), 'detections.npz')
    runs = ['detections.npz'] * (2 if command == 'compare' else 1)
    assert dota_map(command, 'labelTxt', *runs, '--device', 'cuda').status == 0
    assert set(devices) == {'cuda'}
