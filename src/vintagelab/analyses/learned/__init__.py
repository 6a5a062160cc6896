"""What did the models learn?"""

from dataclasses import replace

from vintagelab.analyses.analysis import Analysis, Needs
from vintagelab.analyses.learned.section import section
from vintagelab.designs.census import Census
from vintagelab.designs.plan import Split
from vintagelab.designs.planners import leading_design
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, flags, numbers, texts

_FIT = counts("train") | texts("model")


def _largest_fits(study: Study, census: Census) -> list[Split]:
    """The leading design's fits, each with one test, since the training rows are the same in all."""
    splits = leading_design(study, census)
    largest = max(split.size or 0 for split in splits)
    return [replace(split, tests=split.tests[:1]) for split in splits if split.size in (None, largest)]


LEARNED = Analysis(
    "learned",
    applies=lambda study: study.design and any(spec.is_fitted for spec in study.models.values()),
    needs=lambda study: Needs(_largest_fits, spare_out_of_fold=True, descriptions=True),
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.compute:conclude",
    tables={
        "coefficients": Schema(
            "Each term of a linear fit.", _FIT | texts("feature term") | numbers("coefficient standardised")
        ),
        "importances": Schema(
            "Each feature's share of the trees' gain.", _FIT | texts("feature") | numbers("importance")
        ),
        "feature_curves": Schema(
            "Points on each feature's curve in an additive model, in log-odds against the average loan.",
            _FIT | texts("feature") | numbers("value") | texts("level") | numbers("effect share"),
        ),
        "blend_shares": Schema("Each member's part in a blend.", _FIT | texts("member") | numbers("share")),
        "scorecard": Schema(
            "The regression table of a stepwise fit.",
            _FIT
            | texts("term")
            | numbers("coefficient standard_error p_value odds_ratio odds_ratio_low odds_ratio_high"),
        ),
        "tree": Schema(
            "Each node of a decision tree.",
            _FIT | counts("node parent depth") | texts("rule") | counts("loans") | numbers("rate"),
        ),
        "tuning": Schema(
            "Each candidate of a search.",
            _FIT
            | texts("params")
            | numbers("cv_auc")
            | texts("metric")
            | numbers("cv_value")
            | flags("chosen"),
        ),
        "convergence": Schema(
            "Whether each fit converged.", _FIT | flags("converged") | texts("separated") | flags("has_prior")
        ),
        "fit_warnings": Schema(
            "What each estimator warned of while it was fitted.", _FIT | texts("category message")
        ),
        "cross_validation": Schema(
            "The out-of-fold AUC, where an analysis needed it.", _FIT | numbers("auc")
        ),
    },
    sections=(section,),
)
