"""Which model ranks loans best, and is the difference real?"""

from vintagelab.analyses.analysis import PERIOD, Analysis
from vintagelab.analyses.ranking import periods_section
from vintagelab.analyses.ranking.section import section
from vintagelab.tables import Schema, counts, numbers, texts

AUC = (
    texts("model")
    | counts("loans events")
    | numbers("auc auc_mean auc_sd auc_low auc_high rank")
    | texts("note")
)

RANKING = Analysis(
    "ranking",
    applies=lambda study: study.walk_forward or study.holdout,
    measure=f"{__name__}.periods:measure",
    conclude=f"{__name__}.conclusion:conclude",
    tables={
        "auc": Schema("Each fit's AUC in one period.", PERIOD | AUC),
        "ranks": Schema(
            "Each model over the periods of a gap.",
            counts("gap") | texts("model") | numbers("mean_rank mean_auc") | counts("periods fits"),
            is_kept_empty=True,
        ),
        "rank_counts": Schema(
            "How often each model took each rank.",
            counts("gap") | texts("model") | numbers("rank") | counts("periods"),
        ),
        "omnibus": Schema(
            "The rank tests of all models together.",
            counts("gap") | texts("test") | numbers("statistic p_value"),
            is_kept_empty=True,
        ),
        "pairs": Schema(
            "Each pair of models over the periods of a gap: a less b.",
            counts("gap")
            | texts("model_a model_b")
            | numbers("auc_difference low high p_permutation p_robust p_robust_holm p_delong p_delong_holm")
            | numbers("rank_z p_rank p_nemenyi")
            | counts("wins losses")
            | texts("method"),
            is_kept_empty=True,
        ),
    },
    sections=(section, periods_section.section),
)
