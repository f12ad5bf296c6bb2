"""Check where a command is to write, before it does any work."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Collection, Sequence

from ..errors import DotaMapError, check_choice
from .outputs import without_notes

if TYPE_CHECKING:
    from ..structures import Detections


@dataclass(frozen=True)
class Sources:
    """What a command reads. `files` are single ones, such as a class list."""

    labels: Sequence[Path] = ()
    runs: Sequence[Path] = ()
    images: Sequence[Path] = ()
    files: Sequence[Path | str | None] = ()
    format: str | None = None
    det_format: str | None = None

    def check(self, out: Sequence[Path] | None = None, json: Path | None = None) -> None:
        """Refuse an --out or a --json that cannot be written, or must not be."""
        for path in out or ():
            from ..report.sheets.export import SUFFIX_STYLES

            self.check_file('--out', path, SUFFIX_STYLES)
        if json:
            # A pipe, such as the shell's >(jq .), has no ending to choose.
            is_pipe = json.exists() and not json.is_file()
            self.check_file('--json', json, [json.suffix.lower() if is_pipe else '.json'])

    def check_file(self, flag: str, path: Path, endings: Collection[str]) -> None:
        """Refuse `-`, a folder, an input, a new file that would become one, and a wrong ending."""
        path = path.expanduser()
        if str(path) == '-':
            raise DotaMapError(f"{flag} cannot be '-'. Name a file.")
        if path.is_dir():
            raise DotaMapError(f'{flag} {path} is a folder. Name a file.')
        if self._reads(target := Path(os.path.realpath(path))):
            cause = 'would overwrite an input' if target.exists() else 'would be read as an input'
            raise DotaMapError(f'{flag} {path} {cause}. Choose another name or folder.')
        check_choice(f'The ending of {flag} {path}', path.suffix.lower(), endings)

    def _reads(self, path: Path) -> bool:
        from ..formats.detections.task_files import kind_and_class
        from ..formats.locating import DETECTIONS, LABELS, find_files
        from ..formats.scenes.images import usual_image_folders
        from ..formats.scenes.names import IMAGE_SUFFIXES

        if _is_among(path, [*self.labels, *self.runs, *filter(None, self.files)]):
            return True
        if path.suffix.lower() in IMAGE_SUFFIXES:
            return _is_among(path.parent, self.images or usual_image_folders(self.labels))
        kinds = [(LABELS, self.format, self.labels), (DETECTIONS, self.det_format, self.runs)]
        for kind, name, sources in kinds:
            for folder in filter(Path.is_dir, map(Path.expanduser, sources)):
                # What is wrong with the inputs is for their reader to say.
                with suppress(DotaMapError), without_notes():
                    format, found = find_files([folder], kind, name)
                    fits = not format.single and (format.among([path]) or kind_and_class(path.name))
                    files = [file if isinstance(file, Path) else file.archive for file in found]
                    if _is_among(path, files) or (
                        fits and _is_among(path.parent, [found[0].parent])
                    ):
                        return True
        return False


def refuse_overwriting(detections: Path, found: Detections, out_dir: Path) -> None:
    """Result files and zips are not written among those that were read. A saved run is safe."""
    source = detections.parent if detections.suffix.lower() in ('.txt', '.zip') else detections
    if not found.complete and _is_among(out_dir, [source, source / 'Task1']):
        raise DotaMapError(f'{out_dir} holds the unmerged detections. Choose another folder.')


def _is_among(path: Path, others: Sequence[Path | str]) -> bool:
    """By the file behind the names, so that links and letter case hide nothing."""
    own = _identity(path)
    return own is not None and own in map(_identity, others)


def _identity(path: Path | str) -> tuple[int, int] | None:
    try:
        status = os.stat(os.path.expanduser(path))
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
