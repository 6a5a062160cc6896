"""The `[calibration]` section."""

from typing import Annotated

from pydantic import Field

from vintagelab.study.base import Section, Share
from vintagelab.study.schema import Study


class Calibration(Section):
    """Predicted against observed rates, and AUC against its initial value."""

    grades: Annotated[int, Field(ge=2, le=50)] | tuple[Share, ...] | str = 7
    """How many grades to cut from training scores at equal counts; or the probabilities between grades;
    or the column that holds your own grades."""
    exposure: str | None = None
    """The column that holds each loan's exposure. Rates are then also given by exposure."""
    initial_auc: Share | dict[str, Share] | None = None
    """An existing score's AUC in its development document, or one for each, as in `{ pd = 0.78 }`. By default
    it is measured on the reference years."""
    level_matters: Annotated[float, Field(gt=1)] = 1.25
    """A verdict on the level is `no` only if it rules out a miss by this factor."""
    grade_matters: Annotated[float, Field(gt=1)] = 1.5
    """The same for one grade against the others."""
    auc_matters: Share = 0.02
    """The same for a fall in AUC."""
    amber: Share = 0.05
    """A traffic light is amber below this p-value."""
    red: Share = 0.01
    """A traffic light is red below this p-value."""
    alert_ratio: Annotated[float, Field(ge=1)] = 1.5
    """The summary joins neighbouring periods into a run where the level is off by this factor or more."""

    def initial_aucs(self, study: Study) -> dict[str, float]:
        if isinstance(self.initial_auc, dict):
            return self.initial_auc
        return dict.fromkeys(existing_scores(study), self.initial_auc) if self.initial_auc else {}


def existing_scores(study: Study) -> list[str]:
    return [name for name, spec in study.models.items() if spec.column]
