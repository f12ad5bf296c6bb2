"""How kernels are compiled, and how work is spread over threads.

Kernels release the GIL and run in plain, short-lived threads. numba's own thread pools are
left alone, because a process that has used one cannot safely fork DataLoader workers.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterable, TypeVar

import numba
import numpy as np

Function = TypeVar('Function', bound=Callable[..., Any])
Item = TypeVar('Item')
Number = TypeVar('Number', int, float)
Output = TypeVar('Output')

# numba compiles a function anew for each constant that it is called with. This hides one.
variable: Callable[[int], int] = np.int64  # type: ignore[assignment]

# Below this many rows, starting threads costs more than they save.
_ROWS_WORTH_A_THREAD = 4096


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    return numba.njit(cache=True, nogil=True, error_model='numpy')(function)


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it, so that the kernel's loop can vectorise."""
    return numba.njit(
        forceinline=True, error_model='numpy', no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)


@inlined
def lesser(a: Number, b: Number) -> Number:
    """`min`, as one machine instruction."""
    return a if a < b else b


@inlined
def greater(a: Number, b: Number) -> Number:
    """`max`, as one machine instruction."""
    return a if a > b else b


def thread_count() -> int:
    """The cores that this process may use; `NUMBA_NUM_THREADS` lowers it."""
    return numba.config.NUMBA_NUM_THREADS


def in_threads(
    function: Callable[[Item], Output], items: Iterable[Item], rows: int | None = None
) -> list[Output]:
    """Map `function` over `items`, in order. `rows` is the size of the whole job, if known."""
    items = list(items)
    workers = min(thread_count(), len(items))
    if workers < 2 or (rows is not None and rows < _ROWS_WORTH_A_THREAD):
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


def spans(count: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into a few (start, stop) spans for each thread."""
    step = max(-(-count // (4 * thread_count())), 1)
    return [(start, min(start + step, count)) for start in range(0, count, step)]
