"""`DOTASceneDataset`: whole scenes, cut into tiles on the fly."""

from __future__ import annotations

import inspect
from dataclasses import asdict
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np
from mmengine.dataset import BaseDataset
from mmengine.registry import DATASETS
from platformdirs import user_cache_path

from ..errors import DotaMapError, check_options, listing
from ..files import PathLike, Paths
from ..formats.class_files import read_classes
from ..formats.images.reading import image_size
from ..formats.reading import read_labels
from ..formats.scenes.folders import find_scenes
from ..formats.scenes.lists import SceneList
from ..scoring.alignment import check_scenes
from ..structures import Labels
from ..structures.classes import DOTA_CLASSES, ClassList, class_ids_in, class_list, dota_version
from ..tiling.names import tile_name
from ..tiling.views import View, make_views
from ..tiling.windows import Tiling, cut_labels
from .experiment import logger
from .pixels import fill_cache
from .records import VIEW_KEY
from .transforms import for_tiles

# These arrive from the dataset that a config inherits, and describe its tiles on disk.
_INHERITED_KEYS = ('ann_file', 'backend_args', 'data_prefix', 'diff_thr', 'img_shape', 'img_suffix')
_BASE_OPTIONS = ('filter_cfg', 'indices', 'lazy_init', 'max_refetch', 'serialize_data')
_NO_OBJECTS = (np.empty((0, 8)), np.empty(0, np.int32), np.empty(0, bool))


@DATASETS.register_module()
class DOTASceneDataset(BaseDataset):
    """One item for each window and view of each scene. docs/config.md describes every option.

    In training, difficult objects and parts smaller than `keep` are ignored regions.
    """

    def __init__(
        self,
        data_root: Paths | None = None,
        *,
        img_dir: Paths | None = None,
        ann_dir: Paths | None = None,
        ann_format: str | None = None,
        classes: ClassList | None = None,
        ignore_classes: ClassList = (),
        scenes: SceneList | None = None,
        size: int | None = None,
        stride: int | None = None,
        keep: float | None = None,
        scales: Sequence[float] = (1.0,),
        flips: Sequence[str] = (),
        turns: Sequence[int] = (),
        cache_dir: PathLike | bool | None = None,
        metainfo: Mapping[str, Any] | None = None,
        pipeline: Sequence[Any] = (),
        test_mode: bool = False,
        **base_options: Any,
    ) -> None:
        ignored = [key for key in _INHERITED_KEYS if base_options.pop(key, None)]
        own = list(inspect.signature(DOTASceneDataset.__init__).parameters)[1:-1]
        check_options('DOTASceneDataset', base_options, [*own, *_BASE_OPTIONS])
        if ignored:
            logger().info(f'DOTASceneDataset ignores the inherited {listing(ignored)}.')
        self.tiling, self.views = Tiling.of(size, stride, keep), make_views(scales, flips, turns)
        self.folders = find_scenes(data_root, img_dir, ann_dir, scenes)
        self.sizes = {path: image_size(path) for path in self.folders.images.values()}
        self.cache_dir = None if test_mode else _cache_folder(cache_dir)

        metainfo = dict(metainfo or {})
        declared = read_classes(metainfo['classes'])[0] if metainfo.get('classes') else ()
        self.labels: Labels | None = None
        if self.folders.label_paths:
            labels = read_labels(
                self.folders.label_paths, classes, ann_format, self.folders.image_folders
            )
            check_scenes(labels, list(self.folders.images))
            self.labels = _declared(labels, declared, bool(classes), ignore_classes, test_mode)
            declared = self.labels.classes
        elif not test_mode:
            raise DotaMapError(
                f'{data_root or img_dir} has no labelTxt/ folder to train on. Name the labels '
                'with ann_dir, or set test_mode=True.'
            )
        metainfo.update(classes=declared, palette=metainfo.get('palette'))
        if test_mode:
            views = [str(view) or 'plain' for view in self.views]
            metainfo['tiling'] = dict(size=self.tiling.size, stride=self.tiling.stride, views=views)
        super().__init__(
            metainfo=metainfo, pipeline=for_tiles(pipeline), test_mode=test_mode, **base_options
        )
        # Inherited meta_keys would drop the keys that map a box back into its scene.
        for step in self.pipeline.transforms:
            if hasattr(step, 'meta_keys'):
                step.meta_keys = tuple(dict.fromkeys([*step.meta_keys, 'img_path', VIEW_KEY]))

    def load_data_list(self) -> list[dict[str, Any]]:
        """The tiles, scene by scene."""
        tiles = [
            (tile_name(scene, side, x, y), path, (x, y, side), view)
            for scene, path in self.folders.images.items()
            for view in self.views
            for x, y, side in self.tiling.windows(*self.sizes[path], view.scale)
        ]
        objects = self._objects(list(dict.fromkeys(tile[0] for tile in tiles)))
        size = self.tiling.size
        shown = {view: dict(asdict(view), size=size) for view in self.views}
        return [
            {
                'img_id': name,
                'img_path': str(path.with_name(name + path.suffix)),
                'scene_path': str(path),
                'cache_dir': self.cache_dir,
                'window': window,
                VIEW_KEY: shown[view],
                'height': size,
                'width': size,
                'objects': _in_view(objects.get(name, _NO_OBJECTS), view, window[2], size),
            }
            for name, path, window, view in tiles
        ]

    def filter_data(self) -> list[dict[str, Any]]:
        """Drop training tiles without objects if `filter_cfg` says so, and cache the rest."""
        tiles = self.data_list
        if not self.test_mode and (self.filter_cfg or {}).get('filter_empty_gt'):
            tiles = [tile for tile in tiles if not tile['objects'][2].all()]
            logger().info(f'Skipping {len(self.data_list) - len(tiles):,} tiles without objects.')
            if not tiles:
                raise DotaMapError('No tile holds an object to train on. Run `dota-map check`.')
        if self.cache_dir:
            paths = dict.fromkeys(Path(tile['scene_path']) for tile in tiles)
            fill_cache({path: self.sizes[path] for path in paths}, Path(self.cache_dir))
        return tiles

    def get_data_info(self, idx: int) -> dict[str, Any]:
        """A tile, with its objects as MMDetection's `instances`."""
        tile = super().get_data_info(idx)
        columns = (column.tolist() for column in tile.pop('objects'))
        tile['instances'] = [
            dict(bbox=quad, bbox_label=class_id, ignore_flag=int(ignored))
            for quad, class_id, ignored in zip(*columns)
        ]
        return tile

    def get_cat_ids(self, idx: int) -> list[int]:
        """The classes that a tile trains, for `ClassBalancedDataset`."""
        _, class_ids, ignored = super().get_data_info(idx)['objects']
        return class_ids[~ignored].tolist()

    def _objects(self, names: list[str]) -> dict[str, tuple[np.ndarray, ...]]:
        """Each tile's quads, classes and which to ignore. Testing has what a split would write."""
        if self.labels is None:
            return {}
        cut, inside = cut_labels(self.labels, names)
        ignored = (inside < self.tiling.keep) | (cut.difficult > 0)
        if self.test_mode:
            cut = cut.take(inside >= self.tiling.keep)
            ignored = np.zeros(len(cut), bool)
        return {
            name: (cut.quads[rows], cut.class_ids[rows], ignored[rows])
            for name, rows in zip(names, cut.rows_by_image())
        }


def _in_view(objects: tuple[np.ndarray, ...], view: View, side: int, size: int) -> tuple:
    return (view.show_quads(objects[0], side, size), *objects[1:])


def _declared(
    labels: Labels, declared: tuple[str, ...], ordered: bool, ignore: ClassList, lenient: bool
) -> Labels:
    """Number the labels by the declared classes, or else by their own order or DOTA version."""
    wanted = class_ids_in(class_list(ignore), labels.classes) < 0
    labels = labels.with_classes(tuple(name for name, own in zip(labels.classes, wanted) if own))
    version = None if ordered else dota_version(labels.classes)
    declared = declared or (DOTA_CLASSES[version] if version else labels.classes)
    # In testing, the metric judges what a class that the model lacks means.
    if lenient:
        return labels.with_classes(declared)
    return labels.declare(declared, "Add it to the dataset's metainfo or its ignore_classes")


def _cache_folder(cache_dir: PathLike | bool | None) -> str | None:
    if isinstance(cache_dir, bool) or cache_dir is None:
        return None if cache_dir is False else str(user_cache_path('dota-map-plugin') / 'scenes')
    return str(Path(cache_dir).expanduser().absolute())
