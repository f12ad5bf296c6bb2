"""Small inputs that many tests share, and shapely as the independent reference."""

import numpy as np
import shapely
from hypothesis import strategies as st

from dota_map_plugin import Detections, Labels, to_quads

Q = [0, 0, 20, 0, 20, 10, 0, 10]
seeds = st.integers(0, 2**32 - 1)


def polygons(quads):
    return shapely.polygons(np.asarray(quads, float).reshape(-1, 4, 2))


def reference_iou(a, b):
    first, second = polygons(a)[:, None], polygons(b)[None]
    shared = shapely.area(shapely.intersection(first, second))
    union = shapely.area(first) + shapely.area(second) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def random_boxes(rng, count, extent=200, sides=(5, 60)):
    centres, sizes = rng.uniform(0, extent, (count, 2)), rng.uniform(*sides, (count, 2))
    return np.column_stack([centres, sizes, rng.uniform(-np.pi, np.pi, count)])


def ships(boxes, scenes=None, difficult=0, **options):
    scenes = scenes or ['P1'] * len(boxes)
    return Labels.from_arrays(boxes, ['ship'] * len(boxes), scenes, difficult, **options)


def found_ships(boxes, scores=None, images=None, **options):
    scores = np.linspace(0.9, 0.1, len(boxes)) if scores is None else scores
    images = images or ['P1'] * len(boxes)
    return Detections.from_arrays(boxes, ['ship'] * len(boxes), images, scores, **options)


def random_run(seed, objects=60, decimals=None):
    """Crowded labels of all sizes, and detections near them. `decimals` makes scores tie."""
    rng = np.random.default_rng(seed)
    boxes = random_boxes(rng, objects, sides=(8, 130))
    classes, scenes = rng.choice(['ship', 'plane'], objects), rng.choice(['P1', 'P2'], objects)
    difficult = rng.random(objects) < 0.2
    difficult[0] = False
    labels = Labels.from_arrays(boxes, classes, scenes, difficult, images=['P1', 'P2'])
    rows = rng.integers(0, objects, 2 * objects)
    near = boxes[rows] + rng.normal(0, 1, (len(rows), 5)) * [4, 4, 2, 2, 0.1]
    scores = rng.random(len(rows))
    scores = scores if decimals is None else scores.round(decimals)
    return labels, Detections.from_arrays(to_quads(near), classes[rows], scenes[rows], scores)


def shuffled(boxes, seed):
    """The same content, with rows and images in another order."""
    rng = np.random.default_rng(seed)
    return boxes.take(rng.permutation(len(boxes))).take_images(rng.permutation(len(boxes.images)))
