"""Small labelled scenes, and detectors whose faults are known because they were planted."""

from dataclasses import replace

import numpy as np

from dota_map_plugin import Detections, Labels, to_horizontal, to_quads
from dota_map_plugin.tiling.names import locate
from dota_map_plugin.tiling.windows import Tiling, cut_labels

CLASSES = ('plane', 'ship', 'harbor')
ODD_NAMES = ('<script>alert(1)</script>', '=1+1', 'a_b%', '舰船', '$x^$')
SIDE = 800


class World:
    """Long objects on a grid, far enough apart that none is near another."""

    def __init__(self, scenes=6, classes=CLASSES, upright=False, seed=0):
        self.random = np.random.default_rng(seed)
        names = [f'P{n}' for n in range(scenes)] if isinstance(scenes, int) else scenes
        grid = np.mgrid[80:SIDE:130, 80:SIDE:130].reshape(2, -1).T
        count = len(grid) * len(names)
        self.boxes = np.column_stack([
            np.tile(grid, (len(names), 1)) + self.random.uniform(-15, 15, (count, 2)),
            self.random.uniform(50, 60, count),
            self.random.uniform(8, 14, count),
            np.zeros(count) if upright else self.random.uniform(-1.5, 1.5, count),
        ])  # fmt: skip
        self.classes, self.images = classes, np.repeat(names, len(grid))
        self.names = self.random.choice(classes, count)
        self.scores = self.random.uniform(0.2, 1, count)
        self.labels = Labels.from_arrays(self.boxes, self.names, self.images, classes=classes)
        self.faulty = self.random.random(count) < 0.3

    def detect(self, change=0, names=None, rows=slice(None), scores=None):
        """The objects at `rows`, with `change` added to the boxes of the faulty ones."""
        boxes = self.boxes + self.faulty[:, None] * np.asarray(change)
        names = self.names if names is None else np.where(self.faulty, names, self.names)
        scores = self.scores[rows] if scores is None else scores
        return Detections.from_arrays(
            boxes[rows], names[rows], self.images[rows], scores, classes=self.classes
        )

    def other_names(self):
        return np.array([self.classes[self.classes.index(name) - 1] for name in self.names])

    def detect_with_every_fault(self):
        """Each faulty object is turned, shifted, grown or misnamed, and the last few are missed."""
        changes = np.array([[0, 0, 0, 0, 0.9], [12, 12, 0, 0, 0], [0, 0, 30, 9, 0], [0] * 5])
        kinds = self.random.integers(len(changes), size=len(self.boxes))
        names = np.where(kinds == 3, self.other_names(), self.names)
        found = self.detect(changes[kinds], names, slice(-5))
        stray = self.detect(rows=self.faulty, scores=self.random.random(self.faulty.sum()))
        return joined(found, replace(stray, quads=stray.quads + 65))

    def tile_labels(self, size=256, stride=200):
        """Every object in every tile that it reaches into, and the share of it that is inside."""
        tiling = Tiling(size, stride)
        names = [t for scene in self.labels.images for t in tiling.tile_names(scene, SIDE, SIDE)]
        return cut_labels(self.labels, names)

    def detect_on_tiles(self, size=256, stride=200):
        """The visible part of each upright object. The smaller the part, the surer the box."""
        shown, inside = self.tile_labels(size, stride)
        hulls = np.clip(to_horizontal(shown.quads), 0, locate(shown.images).sizes[0])
        scores = 0.95 - 0.4 * inside - self.random.uniform(0, 0.05, len(inside))
        columns = to_quads(hulls), shown.class_ids, shown.image_ids, shown.classes, shown.images
        return Detections(*columns, scores=scores, complete=True)


def joined(first, second):
    """The rows of two sets of detections on the same images."""
    assert (first.images, first.classes) == (second.images, second.classes)
    pairs = {name: (getattr(first, name), getattr(second, name)) for name in first.ROW_FIELDS}
    return replace(first, **{name: np.concatenate(pair) for name, pair in pairs.items()})


def write_labels(labels, folder):
    """A labelTxt folder."""
    folder.mkdir()
    for image, rows in zip(labels.images, labels.rows_by_image()):
        lines = [
            f'{" ".join(map(str, labels.quads[row]))} {labels.classes[labels.class_ids[row]]} 0\n'
            for row in rows
        ]
        (folder / f'{image}.txt').write_text(''.join(lines), encoding='utf-8')
    return folder
