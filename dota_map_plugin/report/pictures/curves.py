"""Precision against recall: the points of the curves, and a picture of them for a paper."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...analysis.scored import Scored
from ...errors import check_choice
from ...files import PathLike, write_files
from ...scoring.precision import curves
from ...scoring.protocols import ProtocolLike
from ...scoring.result import threshold_name
from ...structures import Detections, Labels
from .fonts import escaped, font_with

# From Okabe and Ito's palette. The lines differ in their dashes too.
_LINES = {0.5: ('#0072B2', '-'), 0.75: ('#D55E00', '--')}
_MOST_CLASSES, _MOST_COLUMNS, _POINTS = 100, 5, 200


class Panel(NamedTuple):
    """One class's curves, as (recall, precision) points under the name of their AP."""

    name: str
    lines: dict[str, np.ndarray]
    figures: dict[str, Any]


def precision_panels(scored: Scored) -> list[Panel]:
    """The envelopes at IoU 0.5 and 0.75. Of very many classes, those with the most objects."""
    figures = scored.per_class
    by_threshold = {threshold_name(t): curves(scored.matcher, t) for t in _LINES}
    objects = np.array([own['objects'] for own in figures.values()])
    largest = np.sort(np.argsort(-objects, kind='stable')[:_MOST_CLASSES])
    panels = []
    for class_id in largest[objects[largest] > 0]:
        name, lines = scored.matcher.aligned.labels.classes[class_id], {}
        for key, own in by_threshold.items():
            _, hits, false = own[class_id]
            lines[key] = _envelope(hits / objects[class_id], hits / np.maximum(hits + false, 1))
        panels.append(Panel(name, lines, figures[name]))
    return panels


def plot_curves(
    labels: Labels,
    detections: Detections,
    path: PathLike,
    *,
    protocol: ProtocolLike | None = None,
    **scoring_options: Any,
) -> None:
    """Save each class's precision against recall as PNG or PDF. Options are those of `evaluate`."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    suffix = Path(path).suffix.lower()
    check_choice(f'The ending of {path}', suffix, ('.png', '.pdf'))
    scored = Scored.of(labels, detections, protocol, **scoring_options)
    panels = precision_panels(scored)
    columns = min(len(panels), _MOST_COLUMNS)
    rows = -(-len(panels) // columns)
    # Names are never TeX, and publishers ask for TrueType fonts.
    with rc_context({'text.usetex': False, 'pdf.fonttype': 42, 'font.size': 9}):
        width, height = 2.5 * columns + 0.6, 2.5 * rows + 0.6
        picture = Figure((width, height))
        picture.subplots_adjust(0.6 / width, 0.5 / height, 1 - 0.1 / width, 1 - 0.6 / height, 0.12)
        shape = next(iter(scored.result.shapes)).upper()
        picture.suptitle(y=1 - 0.1 / height, **_text(f'{shape}, {scored.result.protocol.name}'))
        for place, panel in enumerate(panels):
            axes = picture.add_subplot(rows, columns, place + 1)
            _draw(axes, panel, place % columns == 0, place + columns >= len(panels))
        # In memory first: the PDF writer does not survive a write that fails.
        content = io.BytesIO()
        picture.savefig(content, format=suffix[1:], dpi=150)
    write_files({Path(path): content.getvalue()})


def _draw(axes: Any, panel: Panel, at_left: bool, at_bottom: bool) -> None:
    for (key, points), (colour, dashes) in zip(panel.lines.items(), _LINES.values()):
        axes.plot(*points.T, dashes, color=colour, label=f'{key} {panel.figures[key]:.3f}')
    title = _text(panel.name)
    axes.set_title(title.pop('t'), y=1, **title)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    axes.set(xlabel='recall' * at_bottom, ylabel='precision' * at_left)
    axes.tick_params(labelleft=at_left, labelbottom=at_bottom)
    axes.grid(color='#e5e5e5')
    axes.legend(loc='best', fontsize=8, frameon=False)


def _text(name: str) -> dict[str, Any]:
    """A name that is not read as mathematics, in a font that has its letters."""
    from matplotlib.font_manager import FontProperties

    name = name.replace('$', r'\$')
    if file := font_with(name):
        return {'t': name, 'fontproperties': FontProperties(fname=file, size=10)}
    return {'t': escaped(name)}


def _envelope(recall: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """The best precision at each recall or above it, as steps that end on the axis."""
    recall, firsts = np.unique(recall, return_index=True)
    best = np.maximum.accumulate(precision[::-1])[::-1][firsts]
    kept = np.flatnonzero(np.diff(np.ceil(recall * _POINTS), append=np.inf))
    xs, ys = np.repeat(recall[kept], 2), np.repeat(best[kept], 2)
    return np.column_stack([np.append(0, xs), np.append(ys, 0)])
