"""How kernels are compiled, and how work is spread over threads.

Kernels release the GIL and run in plain, short-lived threads. numba's own thread pools are
left alone, because a process that has used one cannot safely fork DataLoader workers.
"""

from __future__ import annotations

import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Callable, Iterable, TypeVar

import numba
import numpy as np
from numba.core import event

Function = TypeVar('Function', bound=Callable[..., Any])
Item = TypeVar('Item')
Number = TypeVar('Number', int, float)
Output = TypeVar('Output')

# numba compiles a function anew for each constant that it is called with. This hides one.
variable: Callable[[int], int] = np.int64  # type: ignore[assignment]

# Below this many rows, starting threads costs more than they save.
_ROWS_WORTH_A_THREAD = 4096


class _CompileNotice(event.Listener):
    """Explains the wait of a first run. Loading a kernel from the cache raises no event."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        if not self.shown and started.data['dispatcher'].py_func.__module__.startswith(__package__):
            self.shown = True
            print('dota-map-plugin is compiling its kernels, once per install.', file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register('numba:compile', _CompileNotice())


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    function.__qualname__ += f'_{_shared_source_time():x}'  # The name of its file in the cache.
    compiled = numba.njit(nogil=True, error_model='numpy', no_cfunc_wrapper=True)(function)
    # numba tries the package's folder and then the user's. With neither, each run compiles.
    with suppress(RuntimeError):
        compiled.enable_caching()
        compiled._cache.save_overload = partial(_unless_full, compiled._cache.save_overload)
    return compiled


def _unless_full(save: Callable[..., None], *compiled: Any) -> None:
    """A home folder over its quota costs the cache, not the run. numba has no option for this."""
    with suppress(OSError):
        save(*compiled)


@lru_cache(maxsize=None)
def _shared_source_time() -> int:
    """numba notices a change to a kernel's own file, but not to the helpers that it calls."""
    files = [Path(__file__), *Path(__file__).with_name('geometry').glob('*.py')]
    return max(path.stat().st_mtime_ns for path in files)


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it, so that the kernel's loop can vectorise."""
    return numba.njit(forceinline=True, error_model='numpy', no_cfunc_wrapper=True)(function)


@inlined
def lesser(a: Number, b: Number) -> Number:
    """`min`, as one machine instruction."""
    return a if a < b else b


@inlined
def greater(a: Number, b: Number) -> Number:
    """`max`, as one machine instruction."""
    return a if a > b else b


def thread_count() -> int:
    """The cores that the job may use, by its CPU affinity, its quota and the usual variables."""
    asked = os.environ.get('OMP_NUM_THREADS', '')
    most = min(numba.config.NUMBA_NUM_THREADS, _cpu_quota())
    return max(math.ceil(min(most, int(asked)) if asked.isdigit() else most), 1)


@lru_cache(maxsize=None)
def _cpu_quota(folder: Path = Path('/sys/fs/cgroup')) -> float:
    """A container's limit in cores, as version 2 or version 1 of cgroups states it."""
    for names in ['cpu.max'], ['cpu/cpu.cfs_quota_us', 'cpu/cpu.cfs_period_us']:
        with suppress(OSError, ValueError):
            quota, period = map(int, ' '.join((folder / n).read_text() for n in names).split())
            return quota / period if quota > 0 else math.inf
    return math.inf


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


def together(rows: int, *jobs: Callable[[], Any]) -> list[Any]:
    """Run a few different jobs on `rows` rows at once, and return their outputs."""
    return in_threads(lambda job: job(), jobs, rows)


def spans(count: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into a few (start, stop) spans for each thread."""
    step = max(-(-count // (4 * thread_count())), 1)
    return [(start, min(start + step, count)) for start in range(0, count, step)]
