"""A folder is read with its subfolders, and two splits are never mixed."""

import ast
import re
import shlex
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from dota_map_plugin import DotaMapError, check_data, read_labels, split
from dota_map_plugin.formats.scenes.folders import find_scenes

YOLO, DOTA = '0 .1 .1 .6 .1 .6 .6 .1 .6\n', '1 1 6 1 6 6 1 6 ship 0\n'
LAYOUTS = {'ultralytics': 'set/{kind}/{split}/{name}', 'roboflow': 'set/{split}/{kind}/{name}'}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data_set(put):
    """Scenes as 'split/name'. One called bg has no label file."""

    def write(*scenes, layout=LAYOUTS['ultralytics']):
        put('set/data.yaml', 'path: /content/set\nnames: [ship]\n')
        for part, _, name in (scene.partition('/') for scene in scenes):
            put(layout.format(kind='images', split=part, name=f'{name}.png'), (10, 10))
            if not name.endswith('bg'):
                put(layout.format(kind='labels', split=part, name=f'{name}.txt'), YOLO)

    return write


@pytest.mark.parametrize(
    ('path', 'scenes'),
    [
        ('set', ['./a', './old/b', './empty/bg']),
        ('set', ['./one/a', './two/b', './empty/bg']),
        ('set/labels/train', ['train/a', 'train/x/y/b', 'train/empty/bg', 'val/c']),
        ('set/labels/train', ['train/one/a', 'train/two/b', 'train/empty/bg', 'val/c']),
    ],
)
def test_every_way_in_reads_subfolders(data_set, dota_map, caplog, path, scenes):
    data_set(*scenes)
    wanted = ['a', 'b', 'bg']
    assert list(read_labels(path, ['ship']).images) == wanted
    assert 'are read as one split' in caplog.text
    assert list(find_scenes(path).images) == wanted
    checked = check_data(path, classes=['ship'])
    assert list(checked.images) == wanted and checked.audit.count('error') == 0
    assert split(path, 'tiles', classes=['ship']).scenes == 3
    assert dota_map('holdout', path, 'lists', '--classes', 'ship').status == 0
    assert sorted(n for file in Path('lists').iterdir() for n in file.read_text().split()) == wanted


@pytest.mark.parametrize('layout', LAYOUTS.values(), ids=LAYOUTS)
def test_splits_are_never_mixed_and_the_message_works_as_it_stands(data_set, dota_map, layout):
    data_set('train/a', 'train/b', 'val/c', 'val/d', 'test/bg', layout=layout)
    for read in read_labels, find_scenes:
        with pytest.raises(DotaMapError, match='several splits') as error:
            read('set')
    assert str(error.value) in dota_map('holdout', 'set', 'lists').err
    offers = re.findall(r'  (.*) on the command line, or in a config (.*)', str(error.value))
    assert len(offers) == 3
    for (path, options), scenes in zip(offers, [['bg'], ['a', 'b'], ['c', 'd']]):
        options = {k: ast.literal_eval(v) for k, v in re.findall(r"(\w+)=('.*?')", options)}
        alone = [{key: value} for key, value in options.items()]
        for given in [options, *alone, {'data_root': shlex.split(path)[0]}]:
            folders = find_scenes(**{'data_root': 'set', **given})
            assert folders == find_scenes(**given) and list(folders.images) == scenes
            assert bool(folders.label_paths) == (scenes != ['bg'])
            for labels in folders.label_paths:
                assert list(read_labels(labels, ['ship']).images) == scenes


@pytest.mark.parametrize(
    'scenes', [['./a', 'val/b'], ['训练集/a', '验证集/b'], ['x/train/a', 'x/val/b']]
)
def test_other_shapes_of_splits(data_set, scenes):
    data_set(*scenes)
    for read in read_labels, find_scenes:
        with pytest.raises(DotaMapError, match='several splits'):
            read('set')


def test_splits_in_a_zip():
    with zipfile.ZipFile('labels.zip', 'w') as archive:
        archive.writestr('train/a.txt', DOTA)
        archive.writestr('val/b.txt', DOTA)
    with pytest.raises(DotaMapError, match='holds the splits'):
        read_labels('labels.zip')


def test_a_misnamed_folder_of_labels_makes_no_test_set(data_set):
    data_set('train/a', 'val/b')
    Path('set/labels/val').rename('set/labels/valid')
    with pytest.raises(DotaMapError, match='labels/valid'):
        split(None, 'tiles', img_dir='set/images/val', classes=['ship'])


def test_labels_are_not_lost_to_the_names_of_other_folders(put):
    for name in 'images/set/shots/a.png', 'two/val/images/a.png':
        put(name, (10, 10))
    put('images/set/labelTxt/a.txt', DOTA)
    put('two/val/labels-v2/a.txt', DOTA)
    assert find_scenes('images/set', 'shots').label_paths == [Path('images/set/labelTxt')]
    with pytest.raises(DotaMapError, match='but has .*labels-v2'):
        find_scenes('two', 'val/images')


def test_labels_without_an_image_are_named(put, caplog):
    put('set/images/a.png', (10, 10))
    for name in 'a', 'more/b':
        put(f'set/labelTxt/{name}.txt', DOTA)
    split('set', 'tiles', scenes=['a'])
    assert 'left out' not in caplog.text
    split('set', 'tiles')
    assert 'left out the labels of b' in caplog.text


def test_one_name_twice_names_both_files(data_set):
    data_set('./a', './b', './old/a')
    for read in read_labels, check_data:
        with pytest.raises(DotaMapError, match=r'old/a.txt: .*labels/a.txt .*Rename one'):
            read('set', classes=['ship'])


def test_dotas_own_layout(put):
    for name in 'val/images/part1/a', 'test/images/part1/images/b', 'test/images/part2/images/c':
        put(f'{name}.png', (10, 10))
    put('val/labelTxt/a.txt', DOTA)
    put('val/labelTxt_hbb/a.txt', DOTA * 2)
    Path('test/images/part1/loop').symlink_to('..')
    assert len(read_labels('val')) == 1 and check_data('val').audit.findings == []
    folders = find_scenes('test')
    assert (list(folders.images), folders.label_paths) == (['b', 'c'], [])


@pytest.mark.parametrize('layout', LAYOUTS.values(), ids=LAYOUTS)
def test_check_takes_each_split_by_itself(data_set, put, dota_map, layout):
    data_set('train/a', 'valid/a', 'test/bg', layout=layout)
    put(layout.format(kind='images', split='valid', name='a.png'), (40, 40))
    audit, labels, images = check_data('set/data.yaml')
    assert [finding.kind for finding in audit.findings] == ['no labels']
    assert labels.images == ('train/a', 'valid/a') and labels.quads.max(axis=1).tolist() == [6, 24]
    assert len(images) == 3
    assert dota_map('check', 'set', '--classes', 'ship', '--draw', 'seen').status == 0
    assert Image.open('seen/scene-valid-a.check.jpg')


def test_check_names_what_lies_outside_the_splits(data_set, put):
    data_set('train/a', 'val/b')
    put('set/labels/classes.txt', 'ship\n')
    assert check_data('set', classes=['ship']).audit.findings == []
    put('set/images/extra/c.png', (10, 10))
    with pytest.raises(DotaMapError, match='extra/c.png'):
        check_data('set', classes=['ship'])


def test_one_bad_file_hides_no_other(put, dota_map):
    put('l/a.txt', DOTA + '1 2 3\n' * 99)
    put('l/z.txt', DOTA + '1 2 3\n')
    out = dota_map('check', 'l').out
    assert out.count('a.txt:') == 5 and 'z.txt:2' in out and 'and 94 more' in out
    assert dota_map('check', 'l', '--all').out.count('a.txt:') == 99


def test_detections_in_the_place_of_labels(put, dota_map):
    put('l/a.txt', DOTA)
    put('d/Task1_ship.txt', 'a 0.9 1 1 6 1 6 6 1 6\n')
    put('csv/Task1_ship.csv', 'a,0.9,1,1,6,1,6,6,1,6\n')
    for arguments in ['check', 'd'], ['convert', 'd', 'out', '--to', 'dota']:
        said = dota_map(*arguments).err
        assert 'holds detections, not labels' in said and 'first' not in said
    assert 'Task1_ship.csv, but result files end in .txt' in dota_map('eval', 'l', 'csv').err
    Path('csv/Task1_ship.csv').rename('csv/Task1_ship.txt')
    assert dota_map('eval', 'l', 'csv').status == 0


def test_the_report_finds_the_usual_images_or_says_so(data_set, put, dota_map, caplog):
    data_set('train/a', 'val/b')
    put('d/Task1_ship.txt', 'b 0.9 1 1 6 1 6 6 1 6\n')
    put('l/b.txt', DOTA)
    for labels, has_images in ('set/labels/val', True), ('l', False):
        assert dota_map('report', labels, 'd', '--classes', 'ship').status == 0
        assert ('data:image/jpeg' in Path('report.html').read_text('utf-8')) == has_images
        assert ('found no images' in caplog.text) != has_images
