import csv
import io
import json

import pytest
from planted import ODD_NAMES, World, write_labels

from dota_map_plugin import (
    Detections,
    DotaMapError,
    Labels,
    compare,
    evaluate,
    explain,
    format_tables,
    save_detections,
    tune,
)


@pytest.fixture(scope='module')
def records():
    world = World(classes=ODD_NAMES)
    poor = world.detect_with_every_fault()
    return {
        'evaluate': evaluate(world.labels, poor),
        'explain': explain(world.labels, poor),
        'tune': tune(world.labels, poor),
        'compare': compare(world.labels, {'@old': poor, '[new]\n&': world.detect()}),
    }


@pytest.fixture(params=['evaluate', 'explain', 'tune', 'compare'])
def record(records, request):
    return records[request.param]


def test_names_stay_text_in_csv(record):
    cells = {cell for row in csv.reader(io.StringIO(format_tables(record, 'csv'))) for cell in row}
    assert {'<script>alert(1)</script>', "'=1+1", 'a_b%', '舰船'} <= cells
    assert not [cell for cell in cells if cell.startswith(('=', '+', '@'))]


def test_names_stay_text_in_latex(record):
    lines = [line for line in format_tables(record, 'latex').splitlines() if line[:1] != '%']
    text = '\n'.join(lines)
    for name in (r'\textless{}script\textgreater{}', r'a\_b\%', r'\$x\textasciicircum{}\$', '舰船'):
        assert name in text
    assert all(line.startswith('\\') or line.endswith(r' \\') for line in filter(None, lines))
    assert not [line for line in lines if line.startswith('[')]


def test_names_stay_text_in_markdown(record):
    text = format_tables(record, 'markdown')
    assert r'| \<script\>alert(1)\</script\> |' in text
    assert r'| a\_b% |' in text


def test_findings_are_strict_json_with_a_version(record):
    assert json.loads(json.dumps(record.to_dict(), allow_nan=False))['format_version'] == 1


def test_csv_holds_numbers_at_full_precision(records):
    rows = list(csv.DictReader(io.StringIO(format_tables(records['compare'], 'csv'))))
    assert len(rows) == len(ODD_NAMES) + 1
    assert float(rows[-1]["'@old AP"]) == records['compare'].aps['@old'].mean


def test_a_latex_row_follows_the_order_of_the_papers():
    names, boxes = ['ship', 'kiln', 'plane'], [[k * 50, 0, 20, 10, 0] for k in range(3)]
    labels = Labels.from_arrays(boxes, names, ['P'] * 3)
    classes = ['ship', 'kiln', 'bridge', 'plane']
    found = Detections.from_arrays(boxes[:2], names[:2], ['P'] * 2, [1, 1], classes=classes)
    lines = format_tables(compare(labels, {'ours': found, 'same': found}), 'latex').splitlines()
    assert r'Method & PL & BR & SH & kiln & mAP \\' in lines
    assert r'ours & 0.00 & -- & 100.00 & 100.00 & 66.67 \\' in lines


def test_a_long_list_of_classes_shows_its_most_confused():
    world = World(classes=tuple(f'c{k}' for k in range(60)))
    text = format_tables(explain(world.labels, world.detect(names=world.other_names())))
    assert 'the 24 most confused of' in text


def test_an_unknown_style_or_record_is_refused(records):
    with pytest.raises(DotaMapError, match='Choose from: text, markdown, csv, latex'):
        format_tables(records['tune'], 'html')
    with pytest.raises(DotaMapError, match='Give what'):
        format_tables(records['tune'].to_dict())


@pytest.fixture
def run_files(tmp_path, monkeypatch):
    world = World(upright=True)
    write_labels(world.labels, tmp_path / 'labelTxt')
    write_labels(world.tile_labels()[0], tmp_path / 'annfiles')
    save_detections(world.detect_on_tiles(), tmp_path / 'base/detections.npz')
    save_detections(world.detect(), tmp_path / 'new/detections.npz')
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    'command, printed',
    [
        ('explain labelTxt base --tile-labels annfiles --at-iou 0.75', "MMRotate's number, on"),
        ('tune labelTxt base --metric AP75', "merge=dict(method='fuse'"),
        ('compare labelTxt base new --resamples 200', 'new against base: +0.'),
        ('compare labelTxt base new --name A --name B --merge fuse', 'A: fuse at IoU 0.1'),
    ],
)
def test_commands_print_and_save_their_tables(dota_map, run_files, command, printed):
    files = ['--out', 'a.csv', '--out', 'a.tex', '--out', 'a.txt', '--json', 'a.json']
    done = dota_map(*command.split(), *files, '--ignore-class', 'plane', '--protocol', 'voc12')
    assert (done.status, done.err.strip()) == (0, '')
    assert printed in done.out
    assert 'Protocol voc12' in done.out and 'without plane' in done.out
    assert (run_files / 'a.txt').read_text() == done.out
    assert (run_files / 'a.csv').read_bytes().startswith(b'\xef\xbb\xbf')
    assert r'\begin{tabular}' in (run_files / 'a.tex').read_text()
    assert json.loads((run_files / 'a.json').read_text())['format_version'] == 1


def test_the_report_command_writes_its_page_and_curves(dota_map, run_files):
    done = dota_map('report', 'labelTxt', 'base', '--tile-labels', 'annfiles', '--curves', 'pr.pdf')
    assert done[:2] == (0, 'Wrote pr.pdf\nWrote report.html\n')
    assert 'tiles merged into scenes' in (run_files / 'report.html').read_text(encoding='utf-8')


@pytest.mark.parametrize(
    'command, message',
    [
        ('explain labelTxt base --out a.xlsx', 'Choose from: .txt, .md, .csv, .tex'),
        ('explain labelTxt base --at-iou 50', 'from 0 to 1'),
        ('explain labelTxt base --at-iou 0', 'above 0'),
        ('compare labelTxt base', 'two or more runs'),
        ('compare labelTxt base new --name A', 'Give each a --name'),
        ('report labelTxt base --out base/page.npz', 'Choose from: .html'),
        ('report labelTxt base --curves a.gif', 'Choose from: .png, .pdf'),
        ('report labelTxt base --images nowhere', 'no such file or folder'),
    ],
)
def test_bad_options_end_in_a_message(dota_map, run_files, command, message):
    done = dota_map(*command.split())
    assert done.status == 1 and message in done.err
