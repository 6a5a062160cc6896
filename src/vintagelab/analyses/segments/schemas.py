"""The table that `[segments]` publishes."""

import polars as pl

from vintagelab.tables import Schema, counts, flags, numbers, texts

PLACE = pl.format("{} = {}", "column", "level")
"""What a verdict calls a segment."""

SEGMENTS_TABLE = Schema(
    "Each model in each segment, over all the periods of a gap. `ratio`, `p_value` and `answer` are about "
    "its level, relative to the book's.",
    counts("gap")
    | texts("column level model")
    | counts("loans events defaulters")
    | numbers("auc auc_low auc_high predicted observed")
    | flags("is_weak")
    | numbers("auc_implied shortfall shortfall_low shortfall_high weak_p")
    | texts("weak_answer")
    | numbers("expected_at_level ratio ratio_low ratio_high p_value")
    | texts("answer"),
)
