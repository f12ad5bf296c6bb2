from dataclasses import replace

import numpy as np
import pytest
from shapes import Q, random_run, ships, shuffled

from dota_map_plugin import Detections, DotaMapError, Labels
from dota_map_plugin.structures.classes import DOTA_CLASSES, class_list, dota_version


def test_a_name_without_its_comma_is_one_class():
    assert class_list('kiln') == ('kiln',)


def test_spellings_of_one_class_meet():
    names = ['Small_Vehicle', 'small vehicle', 'Fishing Boat', 'fishing-boat']
    labels = Labels.from_arrays([Q] * 4, names, ['P1'] * 4)
    assert labels.classes == ('small-vehicle', 'Fishing Boat')
    assert labels.class_ids.tolist() == [0, 0, 1, 1]


def test_a_class_listed_twice_is_refused():
    with pytest.raises(DotaMapError, match='name one class'):
        class_list(['ship', 'Ship'])


def test_versions():
    assert [dota_version(classes) for classes in DOTA_CLASSES.values()] == list(DOTA_CLASSES)
    assert dota_version(['ship', 'helipad']) == 'dota-v2.0'
    assert dota_version(['container-crane', 'kiln']) is None


def test_the_fingerprint_follows_content_alone():
    labels, _ = random_run(0)
    assert shuffled(labels, 1).with_classes(('ship', 'Plane')).fingerprint() == labels.fingerprint()
    changes = [
        labels,
        replace(labels, difficult=1 - labels.difficult),
        replace(labels, quads=-labels.quads),
        replace(labels, quads=labels.quads + np.eye(*labels.quads.shape) * 1e-3),
        replace(labels, class_ids=np.roll(labels.class_ids, 1)),
        replace(labels, image_ids=np.roll(labels.image_ids, 1)),
        replace(labels, images=(*labels.images, 'empty')),
        labels.take(np.arange(1, len(labels))),
    ]
    assert len({changed.fingerprint() for changed in changes}) == len(changes)


def test_the_fingerprint_of_stored_results_stays_the_same():
    assert ships([Q]).fingerprint() == 'e84b3e8e610ca54f'


@pytest.mark.parametrize(
    'arguments, message',
    [
        (([Q], ['ship'], ['P1'], [np.nan]), 'finite score'),
        (([Q], ['ship'], ['P1'], ['high']), 'must be numbers'),
        (([Q, [1]], ['ship'], ['P1'], [0.5]), 'one length'),
        (([Q], ['ship', 'ship'], ['P1'], [0.5]), 'one class name'),
        (([[np.inf] * 8], ['ship'], ['P1'], [0.5]), 'infinity'),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(DotaMapError, match=message):
        Detections.from_arrays(*arguments)
