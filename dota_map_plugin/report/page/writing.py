"""One HTML page with the scores, the analyses and the pictures. It needs nothing else to open."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ... import __version__
from ...analysis.explain.explanation import explain_faults
from ...analysis.explain.faults import find_faults
from ...analysis.scored import Scored
from ...analysis.tune.tuning import tune_scored
from ...errors import DotaMapError, check_choice
from ...files import PathLike, Paths, write_files
from ...formats.scenes.images import find_images
from ...scoring.protocols import ProtocolLike
from ...structures import Detections, Labels
from ..pictures import drawing
from ..pictures.curves import precision_panels
from ..sheets import explanation as explanation_sheet
from ..sheets import tuning as tuning_sheet
from ..sheets.result import score_table
from ..text.result import describe_coverage, describe_protocol
from ..text.tables import figure
from . import charts
from .examples import EXAMPLE_KINDS
from .imagery import Imagery


def write_report(
    labels: Labels,
    detections: Detections,
    path: PathLike,
    *,
    img_dir: Paths | None = None,
    tile_labels: Labels | None = None,
    protocol: ProtocolLike | None = None,
    **scoring_options: Any,
) -> Path:
    """Write the page, and return its path. `protocol` and `scoring_options` are `evaluate`'s.

    Args:
        img_dir: One or several folders of the scenes' images, to draw the boxes on.
        tile_labels: The labels of the run's tiles, to start from MMRotate's own number.
    """
    path = Path(path).expanduser()
    check_choice(f'The ending of {path}', path.suffix.lower(), ('.html', '.htm'))
    files = find_images(img_dir) if img_dir else None
    scored = Scored.of(labels, detections, protocol, **scoring_options)
    faults = find_faults(scored.matcher, 0.5)
    explanation = explain_faults(scored, faults, 0.5, tile_labels)
    tuning: Any
    try:
        tuning, untuned = tune_scored(scored, 'AP50'), ''
    except DotaMapError as error:  # A run of one scene still gets the rest of its page.
        tuning, untuned = None, str(error)

    figures = scored.per_class
    best = np.array([own['best_f1_score_thr'] for own in figures.values()], np.float64)
    usual = float(np.nanmedian(best)) if np.isfinite(best).any() else 0.0
    imagery = Imagery(faults, np.nan_to_num(best, nan=usual), files).gather()
    page = _template().render(
        result=scored.result,
        score_table=score_table(scored.result),
        panels=precision_panels(scored),
        explanation=explanation,
        tuning=tuning,
        untuned=untuned,
        data={
            **imagery,
            'classes': list(figures),
            'kinds': [*EXAMPLE_KINDS.items()],
            'score': usual,
        },
    )
    write_files({path: page.encode(errors='backslashreplace')})
    return path


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, 'templates'),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies['json.dumps_kwargs'] = {'separators': (',', ':'), 'allow_nan': False}
    environment.globals.update(
        version=__version__,
        charts=charts,
        drawing=drawing,
        errors=explanation_sheet,
        settings=tuning_sheet,
        describe_coverage=describe_coverage,
        describe_protocol=describe_protocol,
        figure=figure,
    )
    return environment.get_template('page.html')
