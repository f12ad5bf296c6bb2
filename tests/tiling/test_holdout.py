import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dota_map_plugin import DotaMapError, Labels, holdout, read_labels
from dota_map_plugin.formats.scenes.folders import find_scenes


def labels_of(objects, **options):
    """Labels from (image, class) pairs."""
    images, classes = zip(*objects) if objects else ((), ())
    return Labels.from_arrays(np.tile([0, 0, 9, 9], (len(images), 1)), classes, images, **options)


@pytest.fixture
def root(tmp_path):
    for folder in ('images', 'labelTxt'):
        (tmp_path / folder).mkdir()
    for number in range(10):
        Image.new('RGB', (8, 8)).save(tmp_path / f'images/site {number}.png')
        text = f'0 0 9 0 9 9 0 9 {"ship" if number else "kiln"} 0\n'
        (tmp_path / f'labelTxt/site {number}.txt').write_text(text)
    return tmp_path


@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 2), st.sampled_from('xyz')), max_size=40),
    st.floats(0.01, 0.99),
    st.integers(-5, 5),
    st.randoms(),
)
def test_lists_part_the_scenes_in_any_file_order(objects, val, seed, random):
    tiles = [f's{scene}__64__{x}___0' for scene in range(12) for x in range(3)]
    labels = labels_of([(tiles[3 * scene + x], name) for scene, x, name in objects], images=tiles)
    lists = holdout(labels, val, seed)
    assert sorted(lists.train + lists.val) == sorted(tiles)
    train, aside = ({name.split('__')[0] for name in side} for side in (lists.train, lists.val))
    assert not train & aside and len(aside) == min(max(round(12 * val), 1), 11)
    for name, (_, count) in lists.objects.items():
        assert count == sum(f's{scene}' in aside and own == name for scene, _, own in objects)
    shuffled = labels.take_images(random.sample(range(36), 36)).with_classes(labels.classes[::-1])
    assert holdout(shuffled, val, seed) == lists


@pytest.mark.parametrize('seed', range(10))
def test_rare_classes_are_on_both_sides_and_lone_ones_in_train(seed):
    objects = [(f's{scene}', 'car') for scene in range(100) for _ in range(scene % 7)]
    objects += [(f's{scene}', f'rare{scene // 2}') for scene in range(20)]
    objects += [(f's{scene}', f'lone{scene}') for scene in range(50, 55)]
    counts = holdout(labels_of(objects), seed=seed).objects
    assert {counts[f'rare{number}'] for number in range(10)} == {(1, 1)}
    assert {counts[f'lone{scene}'] for scene in range(50, 55)} == {(1, 0)}
    assert counts['car'][1] / sum(counts['car']) == pytest.approx(0.2, abs=0.01)


def test_real_classes_are_balanced_and_seeds_differ(real_data):
    labels = read_labels(real_data / 'data/val458/labelTxt')
    first, second = holdout(labels), holdout(labels, seed=1)
    assert len(first.val) == 92 and len(set(first.val) & set(second.val)) < 46
    for train, val in (*first.objects.values(), *second.objects.values()):
        assert val / (train + val) == pytest.approx(0.2, abs=0.005 if train > 1000 else 0.05)


def test_the_command_writes_lists_that_scenes_takes(dota_map, root):
    (root / 'labelTxt/no image.txt').write_text('')
    run = dota_map('holdout', root, root / 'lists')
    assert ['ship', '7', '2', '22.2%'] in map(str.split, run.out.splitlines())
    assert 'On one side only: kiln' in run.out
    sides = [find_scenes(root, scenes=root / f'lists/{side}.txt') for side in ('train', 'val')]
    assert [len(side.images) for side in sides] == [8, 2]


def test_other_lists_are_not_overwritten(dota_map, root):
    command = ['holdout', root / 'labelTxt', root / 'lists']
    assert dota_map(*command).status == dota_map(*command).status == 0
    before = (root / 'lists/val.txt').read_text()
    assert 'holds another list' in dota_map(*command, '--val', 0.5).err
    assert (root / 'lists/val.txt').read_text() == before


def test_lists_do_not_go_among_the_labels(dota_map, root):
    assert 'would be read as labels' in dota_map('holdout', root, root / 'labelTxt').err


@pytest.mark.parametrize('val', [0, 1, 20, float('nan')])
def test_a_share_must_leave_both_sides(val):
    with pytest.raises(DotaMapError, match='^val '):
        holdout(labels_of([('a', 'ship'), ('b', 'ship')]), val)


def test_one_scene_cannot_be_parted():
    with pytest.raises(DotaMapError, match='at least two'):
        holdout(labels_of([('a__64__0___0', 'ship'), ('a__64__9___0', 'ship')]))
