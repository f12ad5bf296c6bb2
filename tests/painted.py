"""Scenes of painted boxes, and a detector that finds paint: a real run with a known answer."""

from pathlib import Path

import cv2
import numpy as np
import torch
from mmdet.models.detectors import BaseDetector
from mmdet.structures.bbox import get_box_type
from mmengine import Config
from mmengine.registry import MODELS
from mmengine.runner import Runner
from mmengine.structures import InstanceData
from small_runs import as_in_a_new_process

from dota_map_plugin import read_labels, to_horizontal, to_quads
from dota_map_plugin.tiling.windows import PADDING_BGR, Tiling, crop, cut_labels

CLASSES = ('ship', 'plane')
TILING = Tiling(256, 156)
# By scene: its size, then each object's box and class. Several lie in more than one tile.
SCENES = {
    'A': ((500, 300), [([60, 60, 60, 30, 0.4], 0), ([205, 150, 64, 32, -0.9], 0),
                       ([420, 230, 56, 40, 1.2], 1)]),
    'B': ((180, 150), [([90, 70, 70, 36, 0.2], 1)]),
    'site__c': ((256, 400), [([120, 200, 66, 30, 2.0], 0)]),
}  # fmt: skip


@MODELS.register_module(force=True)
class PaintDetector(BaseDetector):
    """Blue paint is label 0 and green is label 1. Paint that reaches an edge is passed over."""

    def __init__(self, box_type='rbox', as_objects=False, add_nan=False, empty_width=4, **options):
        super().__init__(**options)
        self.box_type, self.as_objects, self.add_nan = box_type, as_objects, add_nan
        self.unused = torch.nn.Parameter(torch.zeros(1))
        self.empty_width = empty_width  # Some heads return (0, 4), whatever their kind of box.
        self.calls = 0

    def predict(self, images, samples):
        self.calls += 1
        return self.add_pred_to_datasample(samples, list(map(self._find, images, samples)))

    def _find(self, image, sample):
        rows = [[np.nan] * 5 + [0]] * self.add_nan
        for label in range(2):
            mask = (image[label] > 190).numpy().astype(np.uint8)
            for points in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
                if points.min() > 0 and (points < np.array(mask.shape[::-1]) - 1).all():
                    centre, size, angle = cv2.minAreaRect(points)
                    box = (np.r_[centre, size] + 0.5) / sample.scale_factor[0]
                    rows.append([*box, np.radians(angle), label])
        rows = np.array(rows).reshape(-1, 6)
        convert = dict(rbox=np.array, qbox=to_quads, hbox=to_horizontal)[self.box_type]
        boxes = convert(rows[:, :5]) if len(rows) else np.zeros((0, self.empty_width))
        boxes = torch.tensor(boxes).float()
        return InstanceData(
            bboxes=get_box_type(self.box_type)[1](boxes)
            if self.as_objects and len(rows)
            else boxes,
            scores=torch.tensor(0.9 - np.nan_to_num(rows[:, 0]) / 1e4),
            labels=torch.tensor(rows[:, 5]).long(),
        )

    def loss(self, *args):
        return {'loss': self.unused.sum()}

    _forward = extract_feat = loss


def write_scenes(root, labelled=True):
    root = Path(root)
    (root / 'images').mkdir(parents=True)
    for name, ((width, height), objects) in SCENES.items():
        image, lines = np.full((height, width, 3), 120, np.uint8), ['imagesource:painted\n']
        for box, label in objects:
            quad = to_quads([box])
            corners = ((quad.reshape(4, 2) - 0.5) * 16).round().astype(np.int32)
            cv2.fillConvexPoly(image, corners, (120 + 135 * np.eye(3)[label]).tolist(), shift=4)
            lines.append(_line(quad[0], label))
        cv2.imwrite(str(root / f'images/{name}.png'), image)
        if labelled:
            (root / 'labelTxt').mkdir(exist_ok=True)
            (root / f'labelTxt/{name}.txt').write_text(''.join(lines))


def write_tiles(scenes, root):
    """The tiles on disk, with the objects that they show whole."""
    labels = read_labels(f'{scenes}/labelTxt', CLASSES)
    for folder in 'images', 'annfiles':
        Path(root, folder).mkdir(parents=True)
    for scene, (size, _) in SCENES.items():
        cut, inside = cut_labels(labels, TILING.tile_names(scene, *size))
        cut, image = cut.take(inside == 1), cv2.imread(f'{scenes}/images/{scene}.png')
        for name, window, rows in zip(cut.images, TILING.windows(*size), cut.rows_by_image()):
            cv2.imwrite(f'{root}/images/{name}.png', crop(image, *window, PADDING_BGR))
            text = ''.join(map(_line, cut.quads[rows], cut.class_ids[rows]))
            Path(root, f'annfiles/{name}.txt').write_text(text)


def _line(quad, label):
    return f'{" ".join(map(str, quad.round(2)))} {CLASSES[label]} 0\n'


def stock_config(**lines):
    """An ordinary MMRotate experiment on tiles/, with `lines` merged over it as a child's are."""
    dataloader = dict(
        batch_size=2,
        num_workers=0,
        sampler=dict(type='DefaultSampler', shuffle=False),
        dataset=dict(
            type='DOTADataset',
            metainfo=dict(classes=CLASSES),
            data_root='tiles/',
            ann_file='annfiles/',
            data_prefix=dict(img_path='images/'),
            test_mode=True,
            pipeline=[
                dict(type='mmdet.LoadImageFromFile'),
                dict(type='mmdet.Resize', scale=(256, 256), keep_ratio=True),
                dict(type='mmdet.LoadAnnotations', with_bbox=True, box_type='qbox'),
                dict(type='ConvertBoxType', box_type_mapping=dict(gt_bboxes='rbox')),
                dict(
                    type='mmdet.PackDetInputs',
                    meta_keys=('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor'),
                ),
            ],
        ),
    )
    preprocessor = dict(type='mmdet.DetDataPreprocessor', boxtype2tensor=False)
    config = Config(
        dict(
            default_scope='mmrotate',
            custom_imports=dict(imports=['painted']),
            work_dir='run',
            model=dict(type='PaintDetector', data_preprocessor=preprocessor),
            test_dataloader=dataloader,
            test_evaluator=dict(type='DOTAMetric', metric='mAP'),
            test_cfg=dict(type='TestLoop'),
        )
    )
    config.merge_from_dict(lines)
    return config


def run(config, action='test'):
    """Run a config. The runner comes back with its `metrics` and the text of its `log`."""
    with as_in_a_new_process():
        runner = Runner.from_cfg(config)
        runner.metrics = getattr(runner, action)()
        runner.log = Path(runner.logger.log_file).read_text()
    return runner
