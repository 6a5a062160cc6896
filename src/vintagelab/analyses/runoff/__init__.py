"""How will the book run off, and how would such forecasts have fared?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import Analysis
from vintagelab.analyses.hazards import settings as hazards
from vintagelab.analyses.runoff.section import section
from vintagelab.analyses.runoff.settings import FLAT, Runoff
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, flags, numbers, texts

_FORECAST = (
    texts("as_of model scenario") | counts("month") | texts("measure") | numbers("expected low high actual")
)


def _faults(study: Study) -> Iterator[str]:
    if isinstance(study.data, TableData) and not study.data.columns.exit:
        yield (
            "[runoff] needs every exit, not only the event. Name data.columns.exit and exit_date, and add "
            "[data.exits]."
        )
    yield from hazards.faults(study, "runoff")
    if FLAT in study.models:
        yield f"models.{FLAT}: [runoff] has a baseline of that name. Give yours another."
    if study.settings(Runoff).scenarios and not study.macro:
        yield "runoff.scenarios: a scenario moves economic series, and the study has none. Add [macro.NAME]."


RUNOFF = Analysis(
    "runoff",
    settings=Runoff,
    faults=_faults,
    needs=hazards.needs,
    work=f"{__name__}.work:work",
    stands_alone=True,
    default_model=hazards.DEFAULT_MODEL,
    tables={
        "runoff": Schema("Each forecast of the live book, with its 90% band and what happened.", _FORECAST),
        "runoff_others": Schema(
            "The same for maturities, other exits, and the loans and balance on products taken by transfer.",
            _FORECAST,
        ),
        "runoff_books": Schema(
            "The book at each as-of month, for how many months the data follows it, and whether it keeps a "
            "loan that transfers.",
            texts("as_of")
            | numbers("loans balance in_arrears")
            | counts("months_followed")
            | flags("keeps_transfers"),
        ),
        "runoff_misses": Schema(
            "Each frozen forecast less what happened, in the last month that is known, split into the "
            "economy's part and the model's. `error` is the miss as a share of the actual.",
            texts("as_of model measure")
            | counts("month")
            | numbers("expected low high actual miss error economy_part model_part")
            | flags("is_inside"),
        ),
        "runoff_hazards": Schema(
            "The exits that each hazard learnt from, and the standard deviation of its common shock in "
            "log-odds.",
            texts("as_of model cause") | counts("events") | numbers("shock"),
        ),
    },
    sections=(section,),
)
