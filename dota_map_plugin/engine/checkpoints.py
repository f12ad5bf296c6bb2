"""Let `torch.load` read MMEngine's checkpoints, with its `weights_only` check left on."""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np
import torch
from mmengine.logging import HistoryBuffer
from mmengine.utils import digit_version


def allow_checkpoint_types() -> None:
    """Allow-list the logged history and the NumPy values that MMEngine saves beside weights."""
    if digit_version(torch.__version__)[:2] < (2, 6):
        return  # Nothing is refused by default.
    allowed: list[Any] = [HistoryBuffer, np.ndarray, np.dtype, bytes]
    allowed += [type(np.dtype(code)) for code in '?efd' + np.typecodes['AllInteger']]
    # NumPy 2 renamed this module, and a checkpoint may come from either version.
    for rebuild in np.zeros(0).__reduce__()[0], np.float64().__reduce__()[0]:
        name = rebuild.__name__  # type: ignore[union-attr]
        allowed += [(rebuild, f'numpy.{core}.multiarray.{name}') for core in ('core', '_core')]
    if getattr not in torch.serialization.get_safe_globals():
        allowed.append((_history_statistic, 'builtins.getattr'))
    torch.serialization.add_safe_globals(allowed)


def _history_statistic(owner: object, name: str) -> Any:
    """Stands in for `getattr`, through which a history's statistics are pickled.

    The real one would let a checkpoint reach, and so run, any code.
    """
    if owner is not HistoryBuffer or name not in ('min', 'max', 'mean', 'current'):
        raise pickle.UnpicklingError(f'The checkpoint asks for attribute {name!r} of {owner!r}.')
    return getattr(HistoryBuffer, name)
