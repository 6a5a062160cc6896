"""Prints the tables of docs/blend.md from the fits that blend.py has logged.

python tests/benchmarks/blend_summary.py FOLDER
"""

import sys
from pathlib import Path

import polars as pl
from blend import FIVE, TABLES
from blend_tables import SET_ASIDE

CELL = ["table", "size"]
SPLIT = [*CELL, "repeat"]


def gaps_to_the_five(fits: pl.DataFrame, model: str, divisor: int) -> pl.DataFrame:
    """On the same test rows: `model` on a share of the loans, less the five on all of them."""
    ours = fits.filter(model=model).select("table", "repeat", size=pl.col("size") * divisor, ours="auc")
    paired = fits.filter(pl.col("model").is_in(FIVE), pl.col("size") >= 500).join(ours, on=SPLIT)
    means = paired.group_by(*CELL, "model").agg(gap=(pl.col("ours") - pl.col("auc")).mean())
    overall_best = means.group_by("model").agg(pl.mean("gap")).sort("gap")["model"][0]
    return means.group_by(CELL).agg(
        to_each_best=pl.min("gap"),
        to_overall_best=pl.col("gap").filter(pl.col("model") == overall_best).first(),
    )


def in_order(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort(pl.col("table").cast(pl.Enum(list(TABLES))))


def show_gaps(fits: pl.DataFrame, model: str, divisor: int) -> None:
    gaps = gaps_to_the_five(fits, model, divisor).sort("size")
    print(f"{model} on 1/{divisor} of the loans, less the best of the five")
    print(in_order(gaps.pivot("size", index="table", values="to_each_best")))
    means = pl.mean("to_each_best", "to_overall_best")
    print(gaps.group_by("size", maintain_order=True).agg(means))
    print(gaps.group_by(set_aside=pl.col("table").is_in(list(SET_ASIDE))).agg(means), gaps.select(means))


def show_rivals(fits: pl.DataFrame) -> None:
    for rival in ("catboost", "ebm"):
        paired = fits.filter(model=rival).join(fits.filter(model="blend"), on=SPLIT, suffix="_blend")
        paired = in_order(paired.select(*CELL, "auc", "auc_blend", "seconds", "seconds_blend"))
        print(rival, paired, paired.drop(CELL).mean())


def show_cost_and_calibration(fits: pl.DataFrame) -> None:
    five = fits.filter(pl.col("model").is_in(FIVE)).group_by(SPLIT).agg(five=pl.sum("seconds"))
    costs = fits.filter(model="blend").join(five, on=SPLIT).group_by(CELL).agg(pl.mean("seconds", "five"))
    worst = (pl.col("seconds") / pl.col("five")).max().alias("worst_ratio")
    print(costs.group_by("size").agg(pl.mean("seconds", "five"), worst).sort("size"))
    slopes = fits.filter(pl.col("size") >= 500, model="blend", out_of_time=False).sort("size")
    print(in_order(slopes.pivot("size", index="table", values="slope", aggregate_function="mean")))
    print(slopes.group_by("size", maintain_order=True).agg(pl.mean("slope")))


if __name__ == "__main__":
    pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        float_precision=4,
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
    )
    logged = pl.read_ndjson(Path(sys.argv[1]) / "fits.jsonl", infer_schema_length=None)
    for name, share in (("blend", 1), ("blend", 2), ("additive", 1)):
        show_gaps(logged, name, share)
    show_rivals(logged)
    show_cost_and_calibration(logged)
