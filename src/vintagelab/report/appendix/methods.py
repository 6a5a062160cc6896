"""The methods that every section shares, and their limits. Each section explains its own."""

from vintagelab.report.appendix import labels
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Section, Table

_FITTING = (
    "Imputation, scaling, category levels, selection, resampling, tuning and thresholds learn from training "
    "rows only. The scores of a resampled model are mapped back to the population's scale, in the same order."
)
_AUC = (
    "AUC is the chance that an event outscores a non-event, a tie counting half. One period's interval comes "
    "from a bootstrap of its test loans, with the same draws for every model. Under ten events there is "
    "none, because it would cover too seldom."
)
_VERDICTS = (
    "Every claim is a row of tables/verdicts.csv. Yes means that it is shown, with the chance of any false "
    "yes to one question held to 5% over the whole study. No means that an effect large enough to matter is "
    "ruled out. Otherwise the data cannot tell, and the report says so."
)


def section(context: Context) -> Section:
    columns: Columns = {
        "Model": (str, "model"),
        "What it is": (str, "summary"),
        "Score": (str, "scale"),
        "Settings": (str, "settings"),
    }
    blocks: list[Block] = [labels.describe(context)]
    if weight := context.study["data"].get("weight"):
        blocks.append(
            f"Each row stands for as many loans of the book as '{weight}' says. Fits and estimates use the "
            "weights. Intervals and tests reflect the rows in the sample, and not the loans they stand for."
        )
    if _has_fits(context):
        blocks.append(_FITTING)
    blocks.append(Table.of("models", "The models", context.tables["models"], columns))
    if any(map(context.has, context.leading)):
        blocks.append(_AUC)
    if context.has("verdicts"):
        blocks.append(_VERDICTS)
    return Section("methods", "Methods and limits", [], [*blocks, _limits(context)])


def _has_fits(context: Context) -> bool:
    return any("column" not in spec and "members" not in spec for spec in context.study["models"].values())


def _limits(context: Context) -> str:
    said = [
        "Limits. The results hold for these loans, years and settings. Only loans that were granted are seen."
    ]
    if _has_fits(context):
        said.append("A model that was not tuned might do better if it were.")
    if context.is_walk_forward and context.has("verdicts"):
        said.append("No test can tell a real difference from a run of luck that outlasts the whole study.")
    return " ".join(said)
