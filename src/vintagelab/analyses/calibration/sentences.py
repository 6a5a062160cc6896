"""Each verdict of `[calibration]` in words."""

from collections.abc import Iterator

from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.claims import Row, against_predicted, auc_change, between, relative_level, when
from vintagelab.analyses.spans import at_shortest_gap
from vintagelab.report import wording as w
from vintagelab.study.event_name import event_name
from vintagelab.study.schema import Study
from vintagelab.tables import Tables
from vintagelab.verdicts import Verdict


def verdicts(found: Tables, study: Study) -> Iterator[Verdict]:
    for question, name, other, word in (
        ("level_off", "calibration_spans", "span", _level_off),
        ("level_wrong", "calibration_bias", None, _level_wrong),
        ("grades_wrong", "calibration_pooled", "grade", _grades_wrong),
        ("auc_fell", "calibration_auc", "span", _auc_fell),
    ):
        for row in at_shortest_gap(found[name]).iter_rows(named=True) if name in found else ():
            if text := word(row, study.name_of(row["model"]), study):
                about = row[other] if other else None
                yield Verdict(question, row["model"], about, row["answer"], row["p_value"], w.sentence(text))


def _level_off(row: Row, name: str, study: Study) -> str:
    span = when(row["span"])
    event = event_name(study)
    counts = against_predicted(row["events"], row["expected"])
    factor = f"a factor of {study.settings(Calibration).level_matters:g}"
    if row["answer"] == "yes":
        direction = "under" if row["ratio"] > 1 else "over"
        return f"{name} {direction}-predicted {event}s in {span} ({counts}), by more than sampling explains."
    if row["answer"] == "no":
        return f"{name} predicted the {event}s of {span} to within {factor} ({counts})."
    return f"The data cannot tell whether {name} missed the {event}s of {span} by {factor} ({counts})."


def _level_wrong(row: Row, name: str, study: Study) -> str:
    if row["p_value"] is None:
        lacking = "spans too few separate years" if row["ratio"] else f"holds too few {event_name(study)}s"
        return f"The test {lacking} to tell a lasting bias in {name} from the economy."
    fact = (
        f"in the average {study.period}, {event_name(study)}s were {w.two(row['ratio'])} times the prediction"
        f"{between(row['ratio_low'], row['ratio_high'], 2)}"
    )
    factor = f"a factor of {study.settings(Calibration).level_matters:g}"
    if row["answer"] == "yes":
        side = "low" if row["ratio"] > 1 else "high"
        return f"{name} predicts too {side} a level throughout, beyond the economy's swings: {fact}."
    if row["answer"] == "no":
        return f"{name} has no lasting bias as large as {factor}: {fact}."
    return f"The data cannot tell whether {name} has a lasting bias of {factor}: {fact}."


def _grades_wrong(row: Row, name: str, study: Study) -> str | None:
    subject = f"the PD of {name} for grade {row['grade']}"
    matters = study.settings(Calibration).grade_matters
    return relative_level(row, subject, "the other grades", event_name(study), matters)


def _auc_fell(row: Row, name: str, study: Study) -> str | None:
    span = when(row["span"])
    fact = auc_change(row, "initially")
    size = f"{study.settings(Calibration).auc_matters:g}"
    if row["p_value"] is None:
        too_few = f"Too few {event_name(study)}s to test the AUC of {name} in {span}: {fact}."
        return too_few if row["kind"] == "whole" else None
    if row["answer"] == "yes":
        return f"The AUC of {name} fell in {span}: {fact}."
    if row["answer"] == "no":
        return f"The AUC of {name} in {span} did not fall by as much as {size}: {fact}."
    return f"The data cannot tell whether the AUC of {name} fell by {size} in {span}: {fact}."
