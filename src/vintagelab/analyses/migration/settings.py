"""The `[migration]` section."""

import re
from typing import Annotated

from pydantic import Field

from vintagelab.analyses.following import Period
from vintagelab.study.base import Names, Section, Share
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study

DEFAULT = "default"
EXIT = "exit"
UNRATED = "unrated"
UNKNOWN = "unknown"
FORBORNE = "forborne"
_NAMES_A_RATING = re.compile(r"(^|[\W_])(rating|grade)$", re.IGNORECASE)


class Migration(Section):
    """Moves between grades from one snapshot to the next, or between states of arrears."""

    grade: str | None = None
    """The column that holds the rating. By default, a monthly source's arrears, or a table's rating among
    the models, or a feature of its snapshots whose name ends in "rating" or "grade"."""
    order: Names = ()
    """The grades from the safest to the riskiest. By default their names' order, if risk bears it out."""
    default: Names = ()
    """Grades that mean default, as in ["D"]."""
    months: Annotated[int, Field(ge=1, le=120)] | None = None
    """From the earlier observation to the later. By default, to the next one. The ECB's period is 12."""
    period: Period | None = None
    """Moves are added up over this span. By default the walk-forward's period, or else a quarter."""
    initial_herfindahl: Annotated[float, Field(ge=0, le=1)] | None = None
    """The ECB's Herfindahl index at development, from 0 (even) to 1. By default, the first snapshot's."""
    ratio_matters: Annotated[float, Field(gt=1)] = 1.2
    """Moves for the worse are no finding if they are surely under this many times the usual."""
    share_matters: Share = 0.05
    """A matrix is cleared only if no far move can exceed the nearer one by this share of its grade."""
    herfindahl_matters: Share = 0.05
    """A rise in the Herfindahl index that is surely smaller than this is no finding."""


def grade_column(study: Study) -> str | None:
    """None stands for a monthly source's arrears."""
    named = study.settings(Migration).grade
    if not isinstance(study.data, TableData):
        return None if named == "arrears" else named
    ratings = [spec.column for spec in study.models.values() if spec.order]
    if study.data.rows == "snapshots":
        ratings += [name for name in study.data.features if _NAMES_A_RATING.search(name)]
    return named or next(iter(ratings), None)
