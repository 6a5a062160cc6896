"""Studies in which a question cannot be asked of every model, period or policy say only what they can."""

import polars as pl
from helpers import loans, predictions, run, table_study
from sklearn.metrics import roc_auc_score

from vintagelab.results.document import compose

LOGISTIC = {"logistic": {}}
PD = {"pd": {"kind": "column", "column": "risk"}}
BUREAU = {"bureau": {"kind": "column", "column": "a", "higher_is": "riskier"}}
BACKWARDS = {"backwards": {"kind": "column", "column": "a", "higher_is": "safer"}}
YEAR = pl.col("issued").str.head(4).cast(pl.Int64)


def answer(results, anchor):
    sections = compose(results.manifest, results.tables).sections
    return " ".join(next(section.answer for section in sections if section.anchor == anchor))


def without_events(table, year):
    return table.with_columns(bad=pl.when(year == YEAR).then(0).otherwise("bad"))


def test_a_loss_leaves_orderings_unranked_for_the_true_reason_and_still_guards_them():
    results = run(table_study(PD | BACKWARDS) | {"metrics": ["brier"]}, loans(each=200))
    notes = dict(results.notes["topic", "text"].rows())
    assert "the Brier score needs probabilities: backwards" in notes["not ranked"]
    assert "backwards" in notes["reversed"]
    assert "failed" not in notes
    assert "rank loans" not in compose(results.manifest, results.tables).sections[0].title


def test_a_year_with_no_events_does_not_cost_a_loss_its_test():
    study = table_study(LOGISTIC | PD) | {"metrics": ["brier"]}
    results = run(study, without_events(loans(each=200), 2003))
    assert results.ranks["periods"].to_list() == [2, 2]
    assert set(results.leads["method"]) == {"DeLong and refits"}


def test_thin_holdout_splits_are_counted_as_splits():
    results = run(table_study(PD, holdout={"repeats": 3, "bootstraps": 5}), loans(each=20))
    text = results.notes.filter(topic="periods")["text"].item()
    assert text.startswith("3 of 3 test splits have under 10 events")
    assert text.endswith("split 1, 2 and 3.")
    assert " events) to " in answer(results, "performance")


def test_a_policy_that_never_came_to_refit_gets_no_verdict():
    study = table_study(refitting={"every": [1, 9], "windows": ["one_year"]})
    results = run(study, loans(range(2000, 2007), 150))
    assert results.verdicts.filter(question="refit_gains")["other"].to_list() == ["every 1, one_year"]
    assert "a second fit: a model refitted every 9 years" in answer(results, "refitting")


def test_existing_scores_alone_say_nothing_of_whether_refitting_pays():
    study = table_study(PD | BUREAU, refitting={"every": [1], "windows": ["one_year"]})
    results = run(study, loans(range(2000, 2007), 150))
    assert "refit_gains" not in results.verdicts["question"]
    assert "no gain is tested" in answer(results, "refitting")


def test_the_periods_with_a_saving_are_those_of_the_total():
    # The logistic has no fit on 2001, so the total leaves out 2003, which the existing score has.
    table = without_events(loans(range(2000, 2006), 200), 2001).with_columns(a=0.0, b=pl.col("b") / 100)
    results = run(table_study(LOGISTIC | PD, costs={}), table)
    assert len(results.costs.filter(model="pd")) == 4
    assert "by pd" in answer(results, "costs")
    assert "of 3 years" in answer(results, "costs")


def test_a_learning_curve_counts_the_events_that_were_learned_from():
    table = loans(each=200).with_columns(risk=pl.when(pl.col("b") < 0).then("risk"))
    study = table_study(PD | LOGISTIC, learning_curve={"sizes": [100, 400], "repeats": 1})
    results = run(study | {"names": {"logistic": "the challenger"}}, table)
    largest = results.learning_curve.filter(size=400, model="logistic")
    assert largest["events"].item() == table.filter(YEAR < 2002)["bad"].sum()
    assert "pd from" not in answer(results, "learning")
    assert answer(results, "models").startswith("The challenger leans")


def test_the_predictions_carry_the_weights_that_give_the_auc():
    table = loans(range(2000, 2003), 100).with_columns(w=1 + (pl.col("b") > 0) * 4)
    results = run(table_study(PD, data={"weight": "w"}), table, out="out")
    rows = predictions("out")
    expected = roc_auc_score(rows["outcome"], rows["score"], sample_weight=rows["weight"])
    assert abs(results.auc["auc"].item() - expected) < 1e-12
