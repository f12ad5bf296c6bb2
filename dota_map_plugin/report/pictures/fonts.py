"""Fonts for names in any script."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache


@lru_cache(maxsize=1024)
def font_with(letters: str) -> str | None:
    """The file of an installed font that has all of these letters, Matplotlib's own if it does."""
    from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, get_font

    others = [] if letters.isascii() else sorted(findSystemFonts())
    for file in [findfont(FontProperties()), *others]:
        with suppress(OSError, RuntimeError):  # Not every installed font loads.
            if all(map(get_font(file).get_char_index, map(ord, letters))):
                return str(file)
    return None


def escaped(text: str) -> str:
    r"""What to write where no font has the letters. It says more than empty boxes would.

    >>> print(escaped('船 2'))
    \u8239 2
    """
    return text.encode('ascii', 'backslashreplace').decode()
