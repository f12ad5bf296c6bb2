"""The IoU of pairs of quads on a GPU: the source in `overlap`, compiled by numba-cuda."""

from __future__ import annotations

import threading

import numpy as np
from numba import cuda

from .boxes import corners
from .overlap import quad_iou

_THREADS_A_BLOCK = 128
_LAUNCHING = threading.Lock()
# This one reads device arrays, which the simulator cannot pass to code compiled for the CPU.
_corners = cuda.jit(device=True)(corners.py_func)  # type: ignore[attr-defined]


@cuda.jit
def _fill(
    a: np.ndarray, b: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    pair = cuda.grid(1)
    if pair < len(out):
        row = rows[pair] if len(rows) else pair // len(b)
        column = columns[pair] if len(rows) else pair % len(b)
        out[pair] = quad_iou(_corners(a, row), _corners(b, column))


class CudaPairs:
    """Two sets of untangled quads, sent to the GPU once."""

    def __init__(self, a: np.ndarray, b: np.ndarray) -> None:
        self._quads = cuda.to_device(a), cuda.to_device(b)

    def __call__(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The IoUs of `a[rows]` and `b[columns]`, pair by pair."""
        return self._launch(rows, columns, len(rows))

    def all(self) -> np.ndarray:
        """The IoUs of all pairs, row by row. Listing them would cost more than computing them."""
        unlisted = np.empty(0, np.int64)
        return self._launch(unlisted, unlisted, len(self._quads[0]) * len(self._quads[1]))

    def _launch(self, rows: np.ndarray, columns: np.ndarray, count: int) -> np.ndarray:
        if not count:
            return np.empty(0)
        with _LAUNCHING:
            out = cuda.device_array(count)
            launch = _fill[-(-count // _THREADS_A_BLOCK), _THREADS_A_BLOCK]
            launch(*self._quads, cuda.to_device(rows), cuda.to_device(columns), out)
            return out.copy_to_host()
