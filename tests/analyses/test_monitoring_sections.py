"""The sections on levels, drift and segments, on awkward books and on results of the first format."""

import polars as pl
import pytest
from audit import books
from audit.worlds_segments import segmented
from helpers import run

from vintagelab.results.document import compose
from vintagelab.results.migration import migrated

SECTIONS = {"calibration": {}, "drift": {}, "segments": {"by": ["region"]}}
ANCHORS = {"calibration", "grades", "auc_fall", "drift", "attribution", "segments"}
FIRST_FORMAT = {
    "calibration": "train gap period model loans events predicted observed ratio p_jeffreys brier log_loss "
    "gini ks hosmer_lemeshow p_hosmer_lemeshow auc_initial p_auc light light_hosmer_lemeshow light_auc",
    "calibration_grades": "train gap period model grade loans events predicted observed p_jeffreys light",
    "calibration_pooled": "gap model grade loans events predicted periods red_periods observed",
    "drift_summary": "gap feature model median_psi max_psi periods_moved periods max_unseen_share",
    "segments": "gap column level model loans events auc auc_low auc_high predicted observed is_weak",
}
LATER_TABLES = ("verdicts", "calibration_spans", "calibration_bias", "calibration_auc", "attribution_spans")
IS_LATER = pl.col("period") > 0


def findings(manifest, tables):
    sections = compose(*migrated(manifest, tables)).sections
    return [finding for section in sections if section.anchor in ANCHORS for finding in section.headline]


def test_results_of_the_first_format_give_facts_and_no_verdicts():
    results = run(books.study(**SECTIONS), books.with_risk(segmented(0, each=1000), 3 * pl.col("pd")))
    tables = {name: results[name] for name in results if name not in LATER_TABLES}
    tables |= {name: tables[name].select(columns.split()) for name, columns in FIRST_FORMAT.items()}
    found = findings(results.manifest | {"format_version": 1}, tables)
    assert [finding.status for finding in found] == ["fact"] * 4
    assert "The largest miss above the prediction is in 200" in found[0].text


@pytest.mark.parametrize(
    "change",
    [
        pl.when(IS_LATER).then(0).otherwise("bad").alias("bad"),
        pl.when(IS_LATER).then("bad").otherwise(0).alias("bad"),
        pl.lit(0.0).alias("pd"),
        pl.lit("one").alias("region"),
        pl.format("R{}", pl.int_range(pl.len())).alias("region"),
    ],
    ids=["no later events", "no reference events", "a PD of zero", "one segment", "a segment a loan"],
)
def test_an_awkward_book_is_worded_without_gaps(change):
    results = run(books.study(**SECTIONS), segmented(0, each=300).with_columns(change))
    words = " ".join([*results.findings, *results.verdicts["text"]]).split()
    assert not {"nan", "None"} & {word.strip("().,") for word in words}
    assert "level_off" in results.verdicts["question"]


def test_a_holdout_is_judged_on_its_first_split():
    study = books.study(books.LOGISTIC, calibration={}, segments={"by": ["region"]})
    del study["walk_forward"]
    results = run(study | {"holdout": {"repeats": 2, "bootstraps": 2}}, segmented(0, each=1000))
    assert results.calibration_spans["loans"].to_list() == results.calibration["loans"].head(1).to_list()
    assert "in the first split" in " ".join(results.findings)
