import base64
import html
import io
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from planted import ODD_NAMES, SIDE, World

from dota_map_plugin import (
    Detections,
    Labels,
    evaluate,
    read_detections,
    read_labels,
    to_horizontal,
    write_report,
)
from dota_map_plugin.report.page import imagery

SCENES = ('<script>', '=1+1', 'a_b%', '舰船', '<!--')


def data_of(page):
    text = page.read_text(encoding='utf-8')
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', text)[1])


def paint(labels, folder):
    """White objects on black."""
    folder.mkdir()
    for name, rows in zip(labels.images, labels.rows_by_image()):
        image = Image.new('RGB', (SIDE, SIDE))
        for quad in labels.quads[rows].tolist():
            ImageDraw.Draw(image).polygon(quad, 'white')
        image.save(folder / f'{name}.png')
    return folder


@pytest.fixture(scope='module')
def run(tmp_path_factory):
    folder, world = tmp_path_factory.mktemp('page'), World(SCENES, ODD_NAMES)
    found = replace(world.detect_with_every_fault(), run={'checkpoint': '<img src=x>.pth'})
    images = paint(world.labels, folder / 'images')
    return world.labels, found, write_report(world.labels, found, folder / 'a.html', img_dir=images)


@pytest.fixture(scope='module')
def browser():
    program = next(filter(None, map(shutil.which, ['chromium', 'chromium-browser'])), None)
    if program is None:
        pytest.skip('there is no chromium on PATH')
    api = pytest.importorskip('playwright.sync_api', reason='playwright is not installed')
    with api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=['--disable-quic'])


@pytest.fixture
def open_page(browser):
    """Open a page. The test fails if it logs, throws, shows a dialog or asks for anything."""
    tab, events, opened = browser.new_page(), [], []
    for event in ('console', 'pageerror', 'dialog'):
        tab.on(event, lambda happened: events.append(str(happened)))
    tab.on('request', lambda asked: asked.url.startswith('data:') or events.append(asked.url))

    def open_page(path):
        opened.append(path.as_uri())
        tab.goto(opened[-1])
        return tab

    yield open_page
    tab.close()
    assert events == opened


def test_names_stay_text_in_the_browser(run, open_page):
    labels, found, path = run
    tab = open_page(path)
    assert tab.inner_text('h1') == '<img src=x>.pth'
    assert tab.inner_text('.figures .main b') == f'{evaluate(labels, found).mAP:.4f}'
    assert set(tab.locator('.panels figcaption').all_inner_texts()) == set(ODD_NAMES)
    assert set(tab.locator('#gallery-class option').all_inner_texts()) == {'all', *ODD_NAMES}
    assert set(tab.locator('#scene option').all_inner_texts()) == set(SCENES)
    assert (tab.locator('script').count(), tab.locator('img').count()) == (2, 0)


def test_the_gallery_filters_by_kind_and_class(run, open_page):
    tab, data = open_page(run[2]), data_of(run[2])
    for kind, (name, caption) in enumerate(data['kinds']):
        cards = [card for card in data['cards'] if card['kind'] == kind]
        tab.select_option('#gallery-class', label='all')
        tab.click(f'#kinds button:text-is("{name}")')
        assert tab.inner_text('#gallery-caption') == caption
        if len(cards) > 12:
            tab.click('#more')
        assert tab.locator('#cards figure image').count() == len(cards) > 0
        class_ids = [card['classId'] for card in cards]
        tab.select_option('#gallery-class', str(class_ids[0]))
        shown = tab.locator('#cards b').all_inner_texts()
        assert shown == [data['classes'][class_ids[0]]] * min(class_ids.count(class_ids[0]), 12)
    assert tab.locator('#cards polygon').first.is_visible()
    tab.uncheck('#gallery-boxes')
    assert not tab.locator('#cards polygon').first.is_visible()


def test_the_slider_counts_as_evaluate_does(run, open_page):
    labels, found, path = run
    tab = open_page(path)
    tab.select_option('#scene', label='舰船')
    scene = replace(found.take_images([found.images.index('舰船')]), complete=True)
    for score in ('0', '0.55', '0.8'):
        tab.fill('#score', score)
        classes = evaluate(labels, scene, score_thr=float(score)).obb.per_class.values()
        hits = round(sum(own['recall'] * own['objects'] for own in classes))
        false, unfound = (sum(own[k] for own in classes) - hits for k in ('detections', 'objects'))
        shown = [int(tab.inner_text(name)) for name in ('#hits', '#false', '#unfound')]
        assert shown == [hits, false, unfound]


def test_the_scene_pans_and_zooms(run, open_page):
    tab = open_page(run[2])

    def scale_and_shift():
        matrix = tab.evaluate('() => ({...view.getContext("2d").getTransform().toJSON()})')
        return np.array([matrix[key] for key in 'aef'])

    tab.locator('#view').scroll_into_view_if_needed()
    box, fitted = tab.locator('#view').bounding_box(), scale_and_shift()
    tab.mouse.move(box['x'] + 300, box['y'] + 200)
    tab.mouse.down()
    tab.mouse.move(box['x'] + 340, box['y'] + 230)
    tab.mouse.up()
    panned = scale_and_shift()
    assert panned - fitted == pytest.approx([0, 40, 30], abs=0.01)

    tab.mouse.wheel(0, -300)
    tab.wait_for_timeout(200)
    zoomed = scale_and_shift()
    assert zoomed[0] == pytest.approx(2 * panned[0])
    under_pointer = [([340, 230] - own[1:]) / own[0] for own in (panned, zoomed)]
    assert under_pointer[0] == pytest.approx(under_pointer[1], abs=2)
    tab.click('#fit')
    assert scale_and_shift() == pytest.approx(fitted)


def test_every_kind_of_run_gets_a_page_that_opens(tmp_path, open_page):
    world, single, upright = World(), World(scenes=1), World(upright=True)
    hulls = Detections.from_arrays(
        to_horizontal(world.boxes), world.names, world.images, world.scores
    )
    tiles = upright.detect_on_tiles()
    for name, (labels, found, words) in {
        'perfect': (world.labels, world.detect(), 'There is no such error to show.'),
        'empty': (world.labels, world.detect().above(1.0), 'Missed objects cost the most'),
        'horizontal': (world.labels, hulls, 'mAP · HBB AP50'),
        'one scene': (single.labels, single.detect(), 'at least two scenes'),
        'percent': (world.labels, world.detect(scores=100 * world.scores), 'scores from 0 to 1'),
        'tiles': (upright.labels, tiles, 'on tile seams'),
        'tile labels': (upright.tile_labels()[0], tiles, 'Tiles are scored one by one'),
    }.items():
        tab = open_page(write_report(labels, found, tmp_path / f'{name}.html'))
        assert words in tab.inner_text('main')
        assert 'plain ground' in tab.inner_text('#gallery')
        assert tab.inner_text('#rates').startswith('Precision')


def test_a_card_shows_its_object_where_it_draws_it(run):
    cards = [card for card in data_of(run[2])['cards'] if card['object']]
    assert len(cards) > 20
    for card in cards:
        picture = Image.open(io.BytesIO(base64.b64decode(card['picture'].split(',')[1])))
        left, top, width, _ = card['window']
        centre = (np.reshape(card['object'], (4, 2)).mean(axis=0) - [left, top]) / width
        assert min(picture.getpixel(tuple((centre * picture.width).astype(int).tolist()))) > 200


def test_each_kind_of_card_starts_with_its_worst(run):
    data = data_of(run[2])
    details = {name: [] for name, _ in data['kinds']}
    for card in data['cards']:
        details[data['kinds'][card['kind']][0]].append(card['detail'])
    assert details['false detection'] == sorted(details['false detection'], reverse=True)
    assert {detail.split(', ')[1] for detail in details['worst angle']} == {'turned 52°'}
    assert len(details['missed']) >= 5


def test_missing_and_broken_images_leave_a_plain_ground(tmp_path):
    world = World(scenes=4)
    images = paint(world.labels, tmp_path / 'images')
    (images / 'P0.png').unlink()
    (images / 'P1.png').write_text('not an image')
    (images / 'P2.png').write_bytes((images / 'P2.png').read_bytes()[:500])
    found = world.detect_with_every_fault()
    data = data_of(write_report(world.labels, found, tmp_path / 'a.html', img_dir=[images]))
    assert [scene['name'] for scene in data['scenes'] if 'picture' in scene] == ['P3']
    assert len(data['scenes']) == 4
    assert sorted(re.findall(r'P\d', data['notes'][0])) == ['P0', 'P1', 'P2']


def test_only_so_many_pixels_are_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(imagery, '_MOST_DECODED_PIXELS', 2.5 * SIDE**2)
    world = World()
    images, found = paint(world.labels, tmp_path / 'images'), world.detect_with_every_fault()
    data = data_of(write_report(world.labels, found, tmp_path / 'a.html', img_dir=images))
    assert len({card['place'].split()[0] for card in data['cards']}) == 2
    assert data['notes'] == ['To keep the page quick, examples come from 2 of the scenes.']


def test_the_page_of_a_whole_split_stays_under_10_mb(real_data, tmp_path):
    """Noise is the worst that a picture can be."""
    folder, noise = real_data / 'data/val458', tmp_path / 'images/noise.bmp'
    labels, found = read_labels(folder / 'labelTxt'), read_detections(folder / 'Task1')
    noise.parent.mkdir()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (3000, 3000, 3), np.uint8)).save(
        noise
    )
    for name in labels.images:
        noise.with_name(f'{name}.bmp').symlink_to(noise)
    page = write_report(labels, found, tmp_path / 'a.html', img_dir=noise.parent)
    assert all('picture' in card for card in data_of(page)['cards'])
    assert page.stat().st_size < 10e6


def test_every_kind_of_error_has_a_card(tmp_path):
    """Each behind many surer errors of its tab, and on objects that are not long."""
    box = np.array([0, 0, 59, 40, 0.0])
    planted = {
        'turned': ([0, 0, 59, 36, 1.57], 'ship'),
        'class and box': (box + [30, 0, 0, 0, 0], 'plane'),
        'size': (box * 2, 'ship'),
    }
    boxes = [box] * 30 + [own for own, _ in planted.values()]
    names = ['ship'] * 30 + [name for _, name in planted.values()]
    scenes = ['many'] * 30 + list(planted)
    labels = Labels.from_arrays([box] * 4, ['ship'] * 4, ['many', *planted])
    found = Detections.from_arrays(boxes, names, scenes, np.linspace(1, 0.5, 33))
    cards = data_of(write_report(labels, found, tmp_path / 'a.html'))['cards']
    details = {card['place'].split(' at ')[0]: card['detail'] for card in cards}
    assert 'duplicate' in details['many']
    assert all(kind in details[kind] for kind in planted)


def test_the_results_notes_are_on_the_page(run, tmp_path):
    labels, found, _ = run
    found = replace(found, run={'trained_scenes': 2})
    page = write_report(labels, found, tmp_path / 'a.html').read_text('utf-8')
    notes = evaluate(labels, found).notes
    assert any('train' in note for note in notes)
    assert all(note in html.unescape(page) for note in notes)
