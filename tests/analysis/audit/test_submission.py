import json
import zipfile

import pytest

from dota_map_plugin import check_submission
from dota_map_plugin.structures.classes import DOTA_CLASSES

BOX = '0 0 20 0 20 10 0 10'


def rows(count=937, score=None, box=BOX):
    return ''.join(f'P{k} {score or (k + 1) / 1001} {box}\n' for k in range(count))


@pytest.fixture
def submission(tmp_path):
    """A sound zip for DOTA-v1.0, with some files changed, or removed by None."""

    def write(changes=(), text=None, prefix='Task1'):
        files = {f'{prefix}_{name}.txt': text or rows() for name in DOTA_CLASSES['dota-v1.0']}
        with zipfile.ZipFile(tmp_path / 'x.zip', 'w') as archive:
            for name, content in {**files, **dict(changes)}.items():
                if content is not None:
                    archive.writestr(name, content)
        return tmp_path / 'x.zip'

    return write


def kinds(path, **options):
    return {(own.severity, own.kind) for own in check_submission(path, **options).findings}


def test_a_sound_zip(submission, dota_map):
    status, out, _ = dota_map('check', submission(text=rows().replace('\n', '\r\n')))
    assert status == 0 and '937 scenes' in out and '0 errors, 0 warnings' in out


@pytest.mark.parametrize(
    'ship, kind, line',
    [
        (None, 'missing class file', 0),
        ('', 'empty class file', 0),
        (f'P1 0.9 {BOX}\nP1__1024__0___824 0.9 {BOX}\n', 'tile names', 2),
        (f'P1.png 0.9 {BOX}\n', 'file names', 1),
        (f'P1 0.9 {BOX}\nP1 nan {BOX}\n', 'unreadable row', 2),
        (f'P1 0.9 {BOX}\nP1\t0.9 {BOX}\n', 'row layout', 2),
        (f'\ufeffP1 0.9 {BOX}\n', 'row layout', 1),
        (f'P1 0.9 {BOX}\n\nP1 0.9 {BOX}\n', 'row layout', 2),
    ],
)
def test_a_fault_in_one_file(submission, ship, kind, line):
    (finding,) = check_submission(submission({'Task1_ship.txt': ship})).findings
    assert (finding.severity, finding.kind, finding.line) == ('error', kind, line)
    assert 'Task1_ship.txt' in finding.file + finding.message


@pytest.mark.parametrize(
    'options, found',
    [
        (dict(prefix='out/Task1', changes={'out/': ''}), ('error', 'inner folder')),
        (dict(prefix='task1'), ('error', 'misspelt file name')),
        (dict(prefix='result'), ('error', 'no result files')),
        (dict(text=rows(468)), ('error', 'missing scenes')),
        (dict(text=rows(930)), ('warning', 'missing scenes')),
        (dict(text=rows(1000)), ('warning', 'unknown scenes')),
        (dict(text=rows(score=0.05)), ('warning', 'rounded scores')),
        (dict(text=rows(score=0.333)), ('warning', 'high score threshold')),
        (dict(text=rows(box='0 0 .2 0 .2 .1 0 .1')), ('error', 'not pixels')),
        (dict(text=rows(box='50 50 20 10'), prefix='Task2'), ('error', 'backward boxes')),
        (dict(changes={'Task2_ship.txt': ''}), ('error', 'other file')),
        (dict(changes={'notes.md': ''}), ('warning', 'other file')),
        (dict(changes={'Task1_shp.txt': rows()}), ('error', 'unknown class')),
    ],
)
def test_a_fault_of_the_whole_zip(submission, options, found):
    assert kinds(submission(**options)) == {found}


def test_the_wrong_versions_classes(submission):
    assert kinds(submission(), classes='dota-v1.5') == {('error', 'missing class file')}
    later = submission({'Task1_container-crane.txt': rows()})
    assert kinds(later) == set()
    (finding,) = check_submission(later, 'dota-v1.0').findings
    assert 'class of dota-v1.5' in finding.message


def test_images_name_the_scenes(submission, tmp_path):
    for scene in ('P0', 'P7'):
        (tmp_path / f'{scene}.png').touch()
    missing, unknown = check_submission(submission(text=rows(2)), img_dir=tmp_path).findings
    assert 'P7' in missing.message and unknown.message.startswith('P1 ')


def test_every_fault_is_named_at_once(submission, dota_map, tmp_path):
    path = submission(text=rows(468) + f'P1__1024__0___0 0.5 {BOX}\n', prefix='out/Task1')
    status, out, _ = dota_map('check', path, '--json', tmp_path / 'x.json')
    named = {own['kind'] for own in json.loads((tmp_path / 'x.json').read_text())['findings']}
    assert named == {'inner folder', 'tile names', 'missing scenes'}
    assert status == 1 and all(kind in out for kind in named)
