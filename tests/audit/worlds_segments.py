"""Worlds for the verdicts on a segment's ranking and level."""

import polars as pl
from audit.books import LOGISTIC, PD, book, in_economy, seen_again, study, thinned, weakened, with_risk
from audit.world import World

BOTH = ("segment_weak", "segment_off")
BY = {"by": ["grade", "region"]}
IN_NORTH = pl.col("region") == "north"


def segmented(seed, periods=2, each=4000, **options):
    regions = dict(enumerate(["north", "south", "east", "west"]))
    return book(seed, periods, each, rate=0.05, **options).with_columns(
        grade=pl.format("G{}", (pl.col("x").clip(-1, 2) + 1).floor().cast(int)),
        region=(pl.int_range(pl.len()) % 4).replace_strict(regions),
    )


def with_bureau_score(seed):
    bureau = {"bureau": {"kind": "column", "column": "x", "higher_is": "riskier"}}
    return study(LOGISTIC | bureau, segments=BY), segmented(seed, periods=3)


def sampled_and_recurring(seed):
    loans = seen_again(thinned(segmented(seed, periods=4, each=2000, months=3), seed))
    return study(PD, data={"id": "id", "weight": "weight"}, segments=BY), loans


def troubled(seed):
    """The north's PDs rank poorly, and the south's are too low by half."""
    loans = segmented(seed)
    ranked = weakened(loans, pl.when(IN_NORTH).then(0.4).otherwise(1.0))
    doubled = with_risk(loans, 2 * pl.col("pd"))
    loans = loans.with_columns(bad=pl.when(region="south").then(doubled["bad"]).otherwise(ranked["bad"]))
    return study(segments=BY), loans


WORLDS = [
    World(
        "A true PD, segmented by its own grade and by region",
        lambda seed: (study(segments=BY), segmented(seed)),
        BOTH,
        studies=300,
    ),
    World(
        "The same at asset correlation 0.15",
        lambda seed: (study(segments=BY), in_economy(segmented(seed), seed, 0.15)),
        BOTH,
        studies=300,
    ),
    World("The same, sampled and on four snapshots", sampled_and_recurring, BOTH, studies=300),
    World(
        "A true fit and a bureau score, in the same segments",
        with_bureau_score,
        ("segment_weak",),
        studies=300,
    ),
    World(
        "One region ranks at 0.61, not 0.75, and another has twice its defaults",
        troubled,
        true=dict.fromkeys(BOTH, 0.9),
        studies=100,
        is_right=pl.col("other")
        == pl.when(question="segment_weak")
        .then(pl.lit("region = north"))
        .otherwise(pl.lit("region = south")),
    ),
]
