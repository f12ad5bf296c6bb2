"""What a reader knows besides its files, and where its faults and notes go."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import DotaMapError
from ..files import Paths
from ..structures import Labels

CLASSES_OPTION = '--classes (classes in a config)'
IMAGES_OPTION = '--images (img_dir in a config)'
# Where a split keeps its labels, the likeliest first.
LABEL_PLACES = ('labeltxt', 'labeltxt.zip', 'annfiles', 'labels', 'annotations')


class Fault(DotaMapError):
    """Bad input at a known place. `line` is 0 where the whole file is meant."""

    def __init__(self, file: object, line: int, problem: str) -> None:
        super().__init__(str(file), int(line), problem)
        self.file, self.line, self.problem = self.args

    def __str__(self) -> str:
        return (
            f'{self.file}:{self.line}: {self.problem}'
            if self.line
            else f'{self.file}: {self.problem}'
        )


@dataclass(frozen=True)
class Context:
    """`version` is set where the `classes` were named by a DOTA version, which fixes no order.

    `sources` are the paths that were named. With a list for `faults`, reading goes on past a bad
    line or file, and leaves it out.
    """

    classes: tuple[str, ...] | None = None
    version: str | None = None
    img_dir: Paths | None = None
    labels: Labels | None = None
    sources: tuple[Path, ...] = ()
    faults: list[Fault] | None = field(default=None, repr=False)

    def report(self, fault: Fault) -> None:
        """Stop at a fault, or keep it for later."""
        if self.faults is None:
            raise fault
        self.faults.append(fault)


def note(text: str) -> None:
    """Tell the user how their files were taken. Unless logging is set up, this goes to stderr."""
    logging.getLogger('dota_map_plugin').warning('Note: %s', text)
