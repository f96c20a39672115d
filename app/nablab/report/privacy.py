"""Whether a report may show single rows."""

import json
import re

from nablab.protocol.report import ReportOptions
from nablab_engine import Run
from nablab_engine.links import portable


def has_points(run: Run) -> bool:
    """Whether the recipe holds points that the user typed or drew: at its start, in a change, or anywhere else."""
    return bool(re.search(r'points": \[\[', json.dumps(portable(run.recipe))))


def may_show_rows(run: Run, options: ReportOptions) -> bool:
    """Generated and shipped rows are public. Any others are shown only if the user asks."""
    return options.rows or not (run.recipe.data.digest or has_points(run))
