"""The tables that ranking publishes."""

from vintagelab.tables import Schema, counts, numbers, texts

_GAP = counts("gap")
_PERIOD = counts("train gap") | texts("period")
AUC = (
    texts("model")
    | counts("loans events")
    | numbers("auc auc_mean auc_sd auc_low auc_high rank")
    | texts("note")
)

TABLES = {
    "auc": Schema("Each fit's AUC in one period.", _PERIOD | AUC),
    "metrics": Schema(
        "Each metric of each fit in one period, with its 95% interval.",
        _PERIOD | texts("model metric") | numbers("value low high rank"),
    ),
    "ranks": Schema(
        "Each model over the periods of a gap, ranked by the first metric.",
        _GAP
        | texts("model")
        | numbers("mean_rank mean_auc")
        | counts("periods fits")
        | texts("metric")
        | numbers("mean_value"),
        is_kept_empty=True,
    ),
    "metric_ranks": Schema(
        "The same by every metric.",
        _GAP | texts("metric model") | numbers("mean_rank mean_value") | counts("periods fits"),
    ),
    "rank_counts": Schema(
        "How often each model took each rank.", _GAP | texts("model") | numbers("rank") | counts("periods")
    ),
    "omnibus": Schema(
        "The rank tests of all models together.",
        _GAP | texts("test") | numbers("statistic p_value"),
        is_kept_empty=True,
    ),
    "pairs": Schema(
        "Each pair's difference in AUC over the periods of a gap: a less b. The interval is for one pair "
        "alone.",
        _GAP
        | texts("model_a model_b")
        | numbers("auc_difference low high p_permutation p_robust p_robust_holm p_delong p_delong_holm")
        | numbers("rank_z p_rank p_nemenyi")
        | counts("wins losses")
        | texts("method"),
        is_kept_empty=True,
    ),
    "leads": Schema(
        "The figures behind each verdict on a pair. The interval and p allow for every pair of that "
        "question.",
        _GAP
        | texts("question metric subject other answer")
        | numbers("lead low high p_value matters")
        | texts("method"),
    ),
}
