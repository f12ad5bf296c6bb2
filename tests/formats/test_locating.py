import struct
import subprocess
import sys
import zipfile

import pytest

from dota_map_plugin import DotaMapError, read_detections, read_labels

LABEL, RESULT = '0 0 20 0 20 10 0 10 ship 0\n', 'P1 0.9 0 0 20 0 20 10 0 10\n'
XML = '<annotation></annotation>'


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, 'w', method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize('folder', ['', 'labelTxt/', 'LabelTxt/labelTxt/', 'annfiles/'])
def test_labels_in_their_usual_places(put, tmp_path, folder):
    put(f'{folder}P1.txt', LABEL)
    put('readme.txt', 'A data set')
    assert read_labels(tmp_path).images == ('P1',)


def test_dotas_own_zip_of_labels(tmp_path):
    path = zipped(tmp_path / 'labelTxt.zip', {'P1.txt': LABEL, 'P2.txt': ''})
    assert read_labels(path).images == read_labels(tmp_path).images == ('P1', 'P2')
    assert read_labels(path).place(0).endswith('labelTxt.zip/P1.txt:1')


@pytest.mark.parametrize('folder', ['', 'out/', 'a\\b\\', '../../', '/tmp/'])
def test_results_in_a_zips_inner_folder_are_read_and_never_unpacked(tmp_path, folder):
    files = {f'{folder}Task1_ship.txt': RESULT, '__MACOSX/._Task1_ship.txt': '\0'}
    (tmp_path / 'a/b').mkdir(parents=True)
    path = zipped(tmp_path / 'a/b/Task1.zip', files)
    assert len(read_detections(path)) == len(read_detections(path.parent)) == 1
    assert not list(tmp_path.rglob('*.txt'))


def test_a_zip_cannot_swell(tmp_path):
    path = zipped(tmp_path / 'x.zip', {'Task1_ship.txt': bytes(70 * 2**20)})
    with pytest.raises(DotaMapError, match='swells'):
        read_detections(path)
    data = bytearray(path.read_bytes())
    struct.pack_into('<I', data, data.rindex(b'PK\1\2') + 24, 100)
    path.write_bytes(data)
    with pytest.raises(DotaMapError, match='not a whole'):
        read_detections(path)
    with pytest.raises(DotaMapError, match='Deflate'):
        read_detections(zipped(path, {'Task1_ship.txt': RESULT}, zipfile.ZIP_BZIP2))


def test_several_formats_name_the_candidates_and_the_option(put, tmp_path):
    put('P1.txt', LABEL)
    put('P2.xml', XML)
    with pytest.raises(DotaMapError, match=r'dota, voc. .*--format \(ann_format'):
        read_labels(tmp_path)
    assert read_labels(tmp_path, format='VOC').images == ('P2',)
    with pytest.raises(DotaMapError, match='Choose from: dota, yolo, coco, voc, hrsc'):
        read_labels(tmp_path, format='kitti')
    with pytest.raises(DotaMapError, match='different formats'):
        read_labels([tmp_path / 'P1.txt', tmp_path / 'P2.xml'])


def test_rows_of_numbers_alone_are_not_guessed(put):
    path = put('P1.txt', '0 0 20 0 20 10 0 10 3\n')
    with pytest.raises(DotaMapError, match='P1.txt:1: .*dota.*yolo.*--format'):
        read_labels(path)
    assert read_labels(path, format='dota').classes == ('3',)


def test_a_named_format_takes_a_file_of_any_name(put):
    assert len(read_labels(put('P1.csv', LABEL), format='dota')) == 1
    with pytest.raises(DotaMapError, match='Task1_<class>.txt'):
        read_detections(put('ship.txt', RESULT), format='task1')


def test_what_is_not_there_is_explained(put, tmp_path):
    labels, results = put('set/train/P1.txt', LABEL), put('out/Task1_ship.txt', RESULT)
    for read, path, message in [
        (read_labels, results.parent, 'holds detections, not labels'),
        (read_labels, put('r.json', '[{"image_id": 1}]'), 'holds detections, not labels'),
        (read_detections, labels.parent, 'holds labels, not detections'),
        (read_labels, tmp_path / 'set', 'Below it there are .*train'),
        (read_detections, put('runs/1/detections.npz', '').parents[1], 'newest run below'),
        (read_detections, put('out.pkl', ''), 'offline evaluation'),
    ]:
        with pytest.raises(DotaMapError, match=message):
            read(path)


def test_reading_dota_loads_no_other_formats_library(put):
    paths = [str(put('l/P1.txt', LABEL).parent), str(put('d/Task1_ship.txt', RESULT).parent)]
    code = (
        'import sys, dota_map_plugin as d; d.read_labels(sys.argv[1]); '
        'd.read_detections(sys.argv[2]); '
        "assert not {'PIL', 'xml.etree', 'pyvips', 'cv2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, '-c', code, *paths], check=True)
