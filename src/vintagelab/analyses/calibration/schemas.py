"""The tables that `[calibration]` publishes."""

from vintagelab.analyses.analysis import PERIOD
from vintagelab.analyses.auc_change_table import CHANGES
from vintagelab.tables import Schema, counts, flags, numbers, texts

_COUNTS = counts("loans events obligors defaulters")
_EXPOSURE = numbers("exposure predicted_by_exposure observed_by_exposure")
_RATIO = numbers("ratio ratio_low ratio_high p_value") | texts("answer")

TABLES = {
    "calibration": Schema(
        "Each model's level and ordering in one period, with tests that are not corrected for their number.",
        PERIOD
        | texts("model")
        | _COUNTS
        | numbers("predicted observed ratio p_jeffreys brier log_loss gini ks")
        | numbers("hosmer_lemeshow p_hosmer_lemeshow auc auc_initial p_auc")
        | texts("light light_hosmer_lemeshow light_auc")
        | _EXPOSURE,
    ),
    "calibration_grades": Schema(
        "Each grade's level in one period, the safest first.",
        PERIOD
        | texts("model grade")
        | _COUNTS
        | numbers("predicted observed p_jeffreys")
        | texts("light")
        | _EXPOSURE,
    ),
    "calibration_pooled": Schema(
        "Each grade over all the periods of a gap. `ratio` is its events over `expected_at_level`.",
        counts("gap")
        | texts("model grade")
        | _COUNTS
        | numbers("predicted")
        | counts("periods red_periods")
        | numbers("observed expected_at_level")
        | _RATIO
        | flags("is_inverted")
        | _EXPOSURE,
    ),
    "calibration_spans": Schema(
        "Events against the prediction in each period, each calendar year, the whole study and each run.",
        counts("gap")
        | texts("model kind span first last")
        | counts("periods loans events defaulters")
        | numbers("expected")
        | _RATIO,
    ),
    "calibration_bias": Schema(
        "Events over the prediction in the average period, with an interval that allows for the economy.",
        counts("gap") | texts("model") | counts("periods") | _RATIO,
    ),
    "calibration_alerts": Schema(
        "Runs of periods in which the level was far off.",
        counts("gap")
        | texts("model direction first last")
        | counts("periods events")
        | numbers("expected ratio_low ratio_high"),
    ),
    "calibration_auc": Schema("AUC against its initial value, in the same kinds of span.", CHANGES),
}
