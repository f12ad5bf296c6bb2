"""`DOTAMapMetric`: collects a run's predictions, and hands them to the core."""

from __future__ import annotations

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, Sequence

from mmengine.dist import broadcast_object_list, collect_results, get_world_size, is_main_process
from mmengine.evaluator import BaseMetric
from mmengine.registry import METRICS

from ..errors import DotaMapError, check_options, listing
from ..files import PathLike, Paths, existing_paths
from ..formats.reading import read_labels
from ..formats.scenes.images import find_images, usual_image_folders
from ..geometry.overlap import check_device
from ..scoring.alignment import check_scenes, shared_classes
from ..scoring.evaluation import evaluate
from ..scoring.protocols import Protocol, ProtocolLike, choose_protocol, storable_options
from ..scoring.result import Result
from ..structures import Detections, Labels
from ..structures.classes import ClassList, PerClass, class_ids_in, class_list
from ..tiling.merging import MergeLike
from ..tiling.names import is_tile, scene_of
from . import class_order, experiment, outputs, records
from .records import Record

# A config's dict is merged over the inherited one, so these arrive from DOTAMetric and CocoMetric.
_INHERITED_KEYS = {
    'ann_file', 'backend_args', 'classwise', 'eval_mode', 'file_client_args', 'merge_patches',
    'metric', 'metric_items', 'predict_box_type', 'proposal_nums', 'scale_ranges',
    'sort_categories', 'use_mp_eval',
}  # fmt: skip


@METRICS.register_module()
class DOTAMapMetric(BaseMetric):
    """Whole-scene OBB and HBB mAP. docs/config.md describes every option.

    After an evaluation, `detections` and `result` hold its outcome on the main process.
    """

    default_prefix = 'dota'

    def __init__(
        self,
        ann_dir: Paths | None = None,
        *,
        ann_format: str | None = None,
        classes: ClassList | None = None,
        img_dir: Paths | None = None,
        protocol: ProtocolLike | None = None,
        merge: MergeLike = None,
        iou_thr: float | None = None,
        iou_thrs: float | Sequence[float] | None = None,
        score_thr: PerClass | None = None,
        ignore_classes: ClassList | None = None,
        model_classes: ClassList | None = None,
        format_only: bool = False,
        outfile_prefix: PathLike | None = None,
        report: bool = False,
        device: str = 'cpu',
        prefix: str | None = None,
        collect_device: str = 'cpu',
        collect_dir: str | None = None,
        **inherited: Any,
    ) -> None:
        super().__init__(collect_device, prefix, collect_dir)
        _check_inherited(inherited)
        check_device(device)
        self.options = storable_options(
            protocol=protocol,
            merge={'iou_thr': iou_thr} if merge is None and iou_thr is not None else merge,
            iou_thrs=iou_thrs,
            score_thr=score_thr,
            ignore_classes=ignore_classes,
        )
        self.labels: Labels | None = None
        if ann_dir and self.options.get('protocol') == 'mmrotate':
            experiment.logger().info(
                "Protocol mmrotate scores the pipeline's boxes, not ann_dir's."
            )
        elif ann_dir:
            self.labels = read_labels(ann_dir, classes, ann_format, img_dir)
        self._scenes = frozenset(self.labels.images if self.labels is not None else ())
        self._only_exports = format_only and not ann_dir
        self._given_classes = class_list(model_classes or ())
        self._model_classes: tuple[str, ...] = ()
        self.format_only, self.outfile_prefix = format_only, outfile_prefix
        self.report, self.device = report, device
        beside = existing_paths(ann_dir) if report and ann_dir else ()
        self.img_dir = (img_dir or usual_image_folders(beside)) if report else None
        if self.img_dir:
            find_images(self.img_dir)  # A wrong folder should not wait for the end of the run.
        self.detections: Detections | None = None
        self.result: Result | None = None

    @property
    def dataset_meta(self) -> dict[str, Any] | None:
        """The dataset's metainfo. It is set before inference, so classes are checked then."""
        return self._dataset_meta

    @dataset_meta.setter
    def dataset_meta(self, meta: dict[str, Any] | None) -> None:
        self._dataset_meta = meta
        self._declared = class_list((meta or {}).get('classes') or ())
        self._settle(self._given_classes)

    @property
    def merges(self) -> bool:
        """Whether tiles are merged into scenes, and not scored as they come."""
        return self._protocol.merge is not None

    def process(self, data_batch: Any, data_samples: Sequence[Mapping[str, Any]]) -> None:
        """Keep one small record of each sample, and stop as soon as it cannot be scored."""
        if not self.results:
            self._start()
        with_labels = self.labels is None and not self._only_exports
        for sample in data_samples:
            self._check_image(records.image_path(sample))
            record = records.to_record(sample, with_labels, self._labels_resized)
            label_ids, count = record.found.label_ids, len(self._model_classes)
            if len(label_ids) and not 0 <= label_ids.min() <= label_ids.max() < count:
                raise DotaMapError(
                    f'The model predicts label {label_ids.max()}, but only {count} classes are '
                    "declared. List all of the model's classes in the dataset's metainfo."
                )
            self.results.append(record)

    def evaluate(self, size: int) -> dict[str, float]:
        """Gather the ranks' records whole, since ranks may hold uneven shares, and score them."""
        folder = {'tmpdir': self.collect_dir} if self.collect_device == 'cpu' else {}
        shares = collect_results([self.results], get_world_size(), self.collect_device, **folder)
        self.results: list[Record] = []
        metrics: list[dict[str, float]] = [{}]
        if is_main_process():
            unique = records.each_once([record for share in shares for record in share])
            del shares
            found = self.compute_metrics(unique, size)
            metrics = [{f'{self.prefix}/{name}': value for name, value in found.items()}]
        broadcast_object_list(metrics)
        return metrics[0]

    def compute_metrics(self, results: list[Record], size: int | None = None) -> dict[str, float]:
        """Save, export and score one record of each image. It empties `results`."""
        if not results:
            raise DotaMapError("The dataset is empty. Check the dataloader's paths.")
        labels, detections, protocol = self._gather(results)
        results.clear()  # The records take as much memory as the detections.
        self.detections, self.result = detections, None
        folder = outputs.test_folder(self.prefix)
        whole = size in (None, len(detections.images))
        try:
            if folder:
                outputs.save_run(detections, folder)
            if not whole:
                raise DotaMapError(
                    f'The dataset has {size:,} items, but predictions came for '
                    f'{len(detections.images):,} different images. Use DefaultSampler and '
                    'drop_last=False, and list each image once.'
                )
            if self.format_only:
                outputs.export(detections, Path(self.outfile_prefix or folder or '.'))
        finally:
            # A full disk must not cost the score as well.
            if whole and labels is not None and (len(labels) or not self.format_only):
                self.result = evaluate(labels, detections, protocol, device=self.device)
                outputs.log_result(self.result)
        if self.result is None or labels is None:
            experiment.logger().info('There is no labelled object, so no score and no report.')
            return {}
        if folder:
            outputs.save_result(self.result, folder)
        if folder and self.report:
            outputs.save_report(labels, detections, self.result, folder, self.img_dir)
        if experiment.stage():
            outputs.plot_classes(self.result, self.prefix)
        return outputs.scalars(self.result)

    def _start(self) -> None:
        """The checkpoint and the config are known only once the run has begun."""
        if self._dataset_meta is None:
            self.dataset_meta = {}
        self._settle(self._given_classes or class_order.model_classes(self._declared))
        self._paths: dict[str, str] = {}
        self._labels_resized = experiment.labels_are_resized()
        if not self._model_classes:
            raise DotaMapError(
                'Neither the dataset nor the checkpoint names the classes. List them in the '
                "model's order in the dataset, as metainfo=dict(classes=[...])."
            )

    def _settle(self, model_classes: tuple[str, ...]) -> None:
        """Fix the classes and the protocol, and check them against the labels."""
        places = class_ids_in(self._declared, model_classes)
        self._model_classes = model_classes
        self._classes = self._declared + tuple(c for c, k in zip(model_classes, places) if k < 0)
        labelled = () if self.labels is None else self.labels.classes
        self._protocol = choose_protocol(self.options, {}, self._classes, labelled)
        if self._classes:
            self._protocol.check_classes(self._classes, labelled)
        if self._classes and self.labels is not None:
            shared_classes(self.labels, self._classes, True, self._protocol)

    def _check_image(self, path: str) -> None:
        name = records.image_name(path)
        by_name = self.labels is not None or self.format_only
        if self._paths.setdefault(name, path) != path and by_name and not is_tile(name):
            raise DotaMapError(f'{path} and {self._paths[name]} have one name. Rename one of them.')
        scene = scene_of(name) if self.merges else name
        if self.labels is not None and scene not in self._scenes:
            check_scenes(self.labels, [scene])
        if self.labels is None and self.merges and is_tile(name) and not self._only_exports:
            raise DotaMapError(
                f'{name} is a tile, and the benchmark scores whole scenes. Name their labels:\n'
                f'    {experiment.stage() or "test"}_evaluator = dict('
                "type='dota_map_plugin.DOTAMapMetric', ann_dir='data/DOTA/val/labelTxt')\n"
                "Or set protocol='mmrotate' to score tiles, or format_only=True to only export."
            )

    def _gather(self, results: list[Record]) -> tuple[Labels | None, Detections, Protocol]:
        labels, protocol = self.labels, self._protocol
        from_pipeline = labels is None and not self._only_exports
        names = records.names_of(results, merged=self.merges and not from_pipeline)
        detections = records.to_detections(results, names, self._model_classes, self._classes)
        run = {
            'checkpoint': experiment.setting('load_from') if experiment.stage() == 'test' else None,
            'tiling': (self._dataset_meta or {}).get('tiling'),
            'dropped_boxes': sum(len(record.scores) for record in results) - len(detections),
            'trained_scenes': len(set(map(scene_of, names)) & experiment.training_scenes()),
            'scoring': self.options,
        }
        if from_pipeline:
            numbered = class_order.as_numbered(self._declared or self._classes, experiment.stage())
            labels = records.to_labels(results, names, numbered)
            if labels.difficult.any():
                protocol = replace(protocol, difficult='ignored')
            if any(record.found.width == 8 for record in results):
                protocol = replace(protocol, shape='quad')
        return labels, replace(detections, run={k: v for k, v in run.items() if v}), protocol


def metric_options() -> list[str]:
    """The names of the metric's own options."""
    return list(inspect.signature(DOTAMapMetric).parameters)[:-1]


def _check_inherited(keys: Mapping[str, Any]) -> None:
    for key in {'data_root', 'size', 'stride', 'scales', 'flips', 'turns'} & set(keys):
        raise DotaMapError(f'{key} is an option of SceneTestLoop, in test_cfg, not of the metric.')
    check_options('DOTAMapMetric', set(keys) - _INHERITED_KEYS, metric_options())
    if keys:
        experiment.logger().info(
            f'DOTAMapMetric ignores the inherited {listing(sorted(keys), 20)}.'
        )
