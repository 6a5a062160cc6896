"""How is each cohort running, the young ones above all?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import Analysis
from vintagelab.analyses.following import dates_events
from vintagelab.analyses.vintages.section import section
from vintagelab.analyses.vintages.settings import Vintages
from vintagelab.errors import suggest
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, flags, numbers, texts


def _faults(study: Study) -> Iterator[str]:
    if not study.is_dated:
        yield "[vintages] needs data.date, to put each loan in a cohort."
    if not dates_events(study):
        yield "[vintages] needs to know when each event happened. Name that column in outcome.date."
    if model := study.settings(Vintages).model:
        if model not in study.models:
            yield f"vintages.model: '{model}' is not in [models]. {suggest(model, study.models)}"
        elif study.models[model].kind == "ensemble":
            yield f"vintages.model: '{model}' is an ensemble. Name one of its members."


VINTAGES = Analysis(
    "vintages",
    settings=Vintages,
    faults=_faults,
    work=f"{__name__}.work:work",
    tables={
        "vintage_curves": Schema(
            "Each cohort's cumulative incidence, with its 95% interval. Counts are weighted.",
            texts("period")
            | counts("months_on_book")
            | numbers("at_risk cumulative_rate low high events exits")
            | flags("is_young is_reference"),
        ),
        "vintage_warnings": Schema(
            "Each young cohort's events so far against those expected by now, with limits for their ratio. "
            "`predicted` is what an existing probability gives for the whole window.",
            texts("period model")
            | counts("months_on_book")
            | numbers("loans events expected ratio low high predicted"),
        ),
    },
    sections=(section,),
    stands_alone=True,
    suits_existing_scores=True,
)
