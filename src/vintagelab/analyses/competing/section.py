"""The competing exit."""

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Columns, Section, Table


def section(context: Context) -> Section | None:
    if not (context.has("competing") and len(rows := context.first_gap("competing"))):
        return None
    other = context.study["outcome"]["competing"]
    answer = [
        f"The chance of a {other} is the chance of no {context.event}, times a second model's chance of a "
        f"{other} given that. The two probabilities sum to at most {w.fixed(max(rows['largest_sum']))} on "
        f"any test row."
    ]
    columns: Columns = {
        "Train": (str, "train"),
        "Model": (str, "model"),
        f"{other.title()}s": (w.count, "events"),
        "AUC": (w.fixed, "auc"),
    }
    columns |= {"Predicted": (w.percent, "predicted"), "Observed": (w.percent, "observed")}
    return Section(
        "competing",
        f"How well is a {other} predicted?",
        answer,
        [Table.of("competing", f"The competing exit{context.at_gap}", rows, columns)],
    )
