"""The tables that `[drift]` publishes."""

from vintagelab.analyses.analysis import PERIOD
from vintagelab.analyses.auc_change_table import CHANGES
from vintagelab.tables import Schema, counts, flags, numbers, texts

TABLES = {
    "drift": Schema(
        "The PSI of each feature and score in one period.",
        PERIOD
        | texts("feature")
        | numbers("psi unseen_share")
        | flags("moved")
        | texts("model")
        | counts("loans labelled"),
    ),
    "drift_summary": Schema(
        "The same over the periods of a gap. `period` has the highest PSI, of those that moved if any did.",
        counts("gap")
        | texts("feature model")
        | numbers("median_psi max_psi")
        | counts("periods_moved periods")
        | numbers("max_unseen_share")
        | texts("period")
        | numbers("psi p_value")
        | texts("answer"),
    ),
    "attribution": Schema(
        "Each model's change in AUC in one period, and its two parts, each with its own 95% interval.",
        PERIOD
        | texts("model")
        | numbers("auc_cv auc_expected auc auc_change auc_change_low auc_change_high")
        | numbers("population population_low population_high")
        | numbers("relationship relationship_low relationship_high overlap")
        | flags("can_tell is_estimate"),
    ),
    "attribution_summary": Schema(
        "Each part's mean over the periods of a gap, weighted by events. Only the relationship is tested.",
        counts("gap") | texts("model part") | counts("periods") | numbers("mean low high p"),
    ),
    "attribution_spans": Schema(
        "AUC against what the population alone would give, by period, by calendar year and in all.",
        CHANGES,
    ),
    "turnover": Schema(
        "How like the previous vintage's each fit is.",
        texts("model") | counts("train") | numbers("similarity"),
    ),
}
