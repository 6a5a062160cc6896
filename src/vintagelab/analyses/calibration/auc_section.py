"""Whether AUC has fallen from its initial value."""

from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.standing import auc_change_finding, auc_change_table
from vintagelab.report.context import Context
from vintagelab.report.parts import Section

_TITLE = "Has AUC fallen?"


def section(context: Context) -> Section | None:
    context = context.led_by("calibration")
    limits = context.settings("calibration", Calibration)
    answers = {"problem": "Yes", "open": "Cannot tell", "clear": f"Not by {limits.auc_matters:g}"}
    tested = auc_change_finding(context, "auc_fell", "calibration_auc", _TITLE, answers)
    if not tested:
        return None
    source = f"The initial AUC is measured on {context.baseline}, and the test allows for its error."
    if limits.initial_auc:
        source = "The initial AUC in calibration.initial_auc is taken as exact."
    method = (
        f"{source} AUCs compare loans of one {context.period} only, and a longer span's is their mean, "
        "weighted by events."
    )
    if not isinstance(limits.grades, int):
        method += " A PD that has your master scale is ranked by its grades."
    table = auc_change_table(context, "calibration_auc", "AUC against its initial value", "Initial", "Fell")
    return Section("auc_fall", _TITLE, [tested.finding.text], [method, table], [tested.finding])
