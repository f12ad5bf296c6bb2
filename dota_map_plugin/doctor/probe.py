"""Try each library. This is a script for a process of its own, which a broken library may crash.

Its argument is a JSON file with the `path` to import from and the `outcomes` so far. A step is
recorded as crashed until it ends, so a second process carries on where the first one died.
"""

from __future__ import annotations

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, Callable

CRASHED = 'it crashed or hung the interpreter'


def _torch_to_numpy() -> None:
    import_module('torch').zeros(1).numpy()


def _gpu() -> dict[str, Any]:
    torch = import_module('torch')
    name = torch.cuda.get_device_name(0) if torch.cuda.is_available() else None
    return {'name': name, 'cuda': torch.version.cuda}


def _ops(device: str = 'cpu') -> None:
    boxes = import_module('torch').ones(1, 5, device=device)
    import_module('mmcv.ops').box_iou_rotated(boxes, boxes).cpu()


def _gpu_ops() -> None:
    if _gpu()['name']:
        _ops('cuda')


def _config_bases() -> None:
    import_module('mmengine.utils').get_installed_path('mmengine')


def _engine() -> None:
    import_module('mmrotate.models')
    import_module('dota_map_plugin.engine')


# Each step's action, and the steps that must pass first. Without an action, it is an import.
STEPS: dict[str, tuple[Callable[[], Any] | None, list[str]]] = {
    'numpy': (None, []),
    'numba': (None, ['numpy']),
    'pyvips': (None, []),
    'cv2': (None, ['numpy']),
    'torch': (None, ['numpy']),
    'torch to NumPy': (_torch_to_numpy, ['torch']),
    'GPU': (_gpu, ['torch']),
    'mmengine': (None, ['cv2', 'torch']),
    'config bases': (_config_bases, ['mmengine']),
    'mmcv': (None, ['mmengine']),
    'mmcv.ops': (_ops, ['mmcv']),
    'mmcv.ops on the GPU': (_gpu_ops, ['mmcv.ops', 'GPU']),
    'mmdet': (None, ['mmcv']),
    'mmrotate': (None, ['mmdet']),
    'the config line': (_engine, ['mmrotate', 'mmcv.ops', 'numba', 'torch to NumPy']),
}


def _take(name: str, action: Callable[[], Any] | None) -> dict[str, Any]:
    try:
        return {'value': action() if action else getattr(import_module(name), '__version__', None)}
    except BaseException as error:  # Some libraries exit where they should raise.
        return {'error': f'{type(error).__name__}: {" ".join(str(error).split())}'}


def main(file: Path) -> None:
    state = json.loads(file.read_text())
    sys.path[:], outcomes = state['path'], state['outcomes']
    for name, (action, needs) in STEPS.items():
        if name not in outcomes and all('value' in outcomes.get(need, {}) for need in needs):
            outcomes[name] = {'error': CRASHED}
            file.write_text(json.dumps(state))
            outcomes[name] = _take(name, action)
            file.write_text(json.dumps(state))


if __name__ == '__main__':
    main(Path(sys.argv[1]))
