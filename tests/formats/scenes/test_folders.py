import pytest

from dota_map_plugin import DotaMapError
from dota_map_plugin.formats.scenes.folders import find_scenes
from dota_map_plugin.formats.scenes.lists import read_scene_list


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def test_images_of_any_kind_are_found_without_the_litter(tmp_path):
    names = ['b.JPG', 'a.v2.png', 'c.tiff', '._b.JPG', 'Thumbs.db']
    make(tmp_path, *(f'Images/{name}' for name in names), 'labeltxt/b.txt')
    folders = find_scenes(tmp_path)
    assert list(folders.images) == ['a.v2', 'b', 'c']
    assert folders.label_paths == [tmp_path / 'labeltxt']


def test_several_roots_and_named_folders(tmp_path):
    make(tmp_path, 'train/images/b.png', 'train/v15/b.txt', 'val/images/a.png', 'val/v15/a.txt')
    roots = [tmp_path / 'train', tmp_path / 'val']
    folders = find_scenes(roots, ann_dir='v15')
    assert list(folders.images) == ['a', 'b']
    assert folders.label_paths == [root / 'v15' for root in roots]
    alone = find_scenes(img_dir=tmp_path / 'val/images')
    assert (list(alone.images), alone.label_paths) == (['a'], [])


@pytest.mark.parametrize(
    ('files', 'roots', 'message'),
    [
        (['val/images/a.png'], ['.'], 'has no images/ folder'),
        (['images/part1/a.pdf'], ['.'], 'holds no PNG'),
        (['images/a.png', 'images/a.dng', 'images/b.webp'], ['.'], '^[^,]*b.webp: only PNG'),
        (['images/a.png', 'images/a.jpg'], ['.'], 'are both the scene a'),
        (['images/a.png', 'labelTxt-v1.5/a.txt'], ['.'], 'but has .*labelTxt-v1.5'),
        (['x/images/a.png', 'x/labelTxt/a.txt', 'y/images/b.png'], ['x', 'y'], 'y.* has no labels'),
        ([], ['missing'], 'no such file or folder'),
        ([], [], 'Say where the scenes are'),
    ],
)
def test_a_wrong_layout_is_named(tmp_path, files, roots, message):
    make(tmp_path, *files)
    with pytest.raises(DotaMapError, match=message):
        find_scenes([tmp_path / root for root in roots])


@pytest.mark.parametrize(
    'text',
    [
        'a.v2\nb c',
        '\ufeffa.v2\r\n\r\n b c \r\nb c\r\n',
        '# val\nimages/a.v2.png\nD:\\DOTA\\b c.jpg\n',
        '"a.v2",\n"b c",\n',
    ],
)
def test_lists_as_people_write_them(tmp_path, text):
    (tmp_path / 'val.txt').write_bytes(text.encode())
    assert read_scene_list(tmp_path / 'val.txt', ['a', 'a.v2', 'b c']) == {'a.v2', 'b c'}


def test_a_list_chooses_scenes(tmp_path):
    make(tmp_path, 'images/a.png', 'images/b.png', 'images/c.png')
    assert list(find_scenes(tmp_path, scenes=['c', 'a']).images) == ['a', 'c']


@pytest.mark.parametrize(
    ('text', 'message'),
    [('P0001\nP002\n', "val.txt:2: .*Did you mean 'P0002'"), ('\n', 'names no scene')],
)
def test_a_wrong_list_is_refused(tmp_path, text, message):
    (tmp_path / 'val.txt').write_text(text)
    with pytest.raises(DotaMapError, match=message):
        read_scene_list(tmp_path / 'val.txt', ['P0001', 'P0002'])


def test_a_test_set_in_its_download_parts(put, tmp_path):
    for part in '1', '2':
        put(f'test/part{part}/images/P{part}.png', (9, 9))
    found = find_scenes(tmp_path / 'test')
    assert (list(found.images), found.label_paths) == (['P1', 'P2'], [])
