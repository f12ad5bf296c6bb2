"""How a job is timed, and what is kept of it."""

from __future__ import annotations

import gc
import subprocess
import sys
import time
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from typing import Any, Callable, NamedTuple

# A job is repeated until it has had this long, within these counts.
_SECONDS, _FEWEST_RUNS, _MOST_RUNS = 3.0, 3, 30
# A job slower than this runs once: its first run is as good as a warm one.
_SLOW_SECONDS = 5.0


class Timed(NamedTuple):
    seconds: float
    answer: Any


@dataclass(frozen=True)
class Race:
    """One job, done by us and by a peer."""

    job: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None

    def cells(self) -> list[str]:
        ratio, verdict = self.theirs / self.ours, ''
        if self.target:
            verdict = f'{self.target:g}x, ' + ('met' if ratio >= self.target else '**missed**')
        times = [f'{1000 * seconds:,.1f}' for seconds in (self.ours, self.theirs)]
        return [self.job, times[0], self.peer, times[1], f'{ratio:,.1f}x', verdict]


@dataclass(frozen=True)
class Figure:
    """A measurement that has no peer."""

    what: str
    value: str
    target: str = ''

    def cells(self) -> list[str]:
        return [self.what, self.value, self.target]


def timed(job: Callable[[], Any]) -> Timed:
    """The best time of a job, by one rule for us and the peers, and its answer."""
    times: list[float] = []
    while len(times) < _FEWEST_RUNS or (sum(times) < _SECONDS and len(times) < _MOST_RUNS):
        with redirect_stdout(StringIO()):
            gc.disable()  # As in timeit. It would punish a peer that makes many objects.
            start = time.perf_counter()
            answer = job()
            times.append(time.perf_counter() - start)
            gc.enable()
        if min(times) > _SLOW_SECONDS:
            break
    return Timed(min(times), answer)


def python(*arguments: object, **options: Any) -> str:
    """Run a whole Python process, and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f'{" ".join(command)[:300]} failed:\n{done.stderr}')
    return done.stdout


def dota_map(*arguments: object, **options: Any) -> str:
    return python('-m', 'dota_map_plugin', *arguments, **options)


def agree(what: str, ours: float, theirs: float, tolerance: float) -> None:
    """A time means nothing unless the answer is the same."""
    if not abs(ours - theirs) <= tolerance:
        sys.exit(f'{what}: we get {ours}, and the peer gets {theirs}.')
