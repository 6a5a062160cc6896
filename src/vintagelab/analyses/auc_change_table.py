"""The columns that `auc_changes` gives. They stand apart so that declaring them loads no statistics."""

from vintagelab.tables import counts, numbers, texts

CHANGES = (
    counts("gap")
    | texts("model kind span first last")
    | counts("periods events")
    | numbers("auc_before auc change change_low change_high p_value")
    | texts("answer")
)
