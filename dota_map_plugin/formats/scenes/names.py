"""Scene names from file names, and file names from any text."""

from __future__ import annotations

import re
from urllib.parse import quote

IMAGE_SUFFIXES = ('.png', '.jpg', '.jpeg', '.tif', '.tiff', '.bmp')
ONE_NAME = 'Rename one, or move it out of the folders that are read.'
_IMAGE_SUFFIX = re.compile(f'({"|".join(map(re.escape, IMAGE_SUFFIXES))})$', re.IGNORECASE)
_UNSAFE_IN_FILE_NAMES = re.compile(r'[%/\\:*?"<>|\x00-\x1f]')


def scene_name(text: str) -> str:
    """The scene that an image's name or path stands for.

    >>> scene_name('images/P1.png'), scene_name('site.v2')
    ('P1', 'site.v2')
    """
    return _IMAGE_SUFFIX.sub('', text.rpartition('/')[2].rpartition('\\')[2])


def safe_file_name(name: str) -> str:
    """A name that stays one file's on any system. `unquote` gives it back.

    >>> safe_file_name('car/van')
    'car%2Fvan'
    """
    return _UNSAFE_IN_FILE_NAMES.sub(lambda match: quote(match[0], safe=''), name)
