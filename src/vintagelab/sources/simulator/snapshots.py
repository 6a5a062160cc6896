"""A simulated book as a validator gets it: quarterly snapshots with a production PD and a rating.

Each obligor's credit quality wanders, and the PD sees it with some error. The PD knows nothing of the
economy, which turns down in the last year, nor of brokered loans, whose quality it reads far less well.
"""

from pathlib import Path

import numpy as np
import polars as pl

from vintagelab.months import month_index
from vintagelab.sources.files import MARKER

FIRST_SNAPSHOT = month_index(2020, 3)
SNAPSHOTS = 20
LAST_MONTH = month_index(2025, 3)
GRADES = ("AAA", "AA", "A", "BBB", "BB", "B", "CCC")
_GRADE_LIMITS = (0.002, 0.004, 0.008, 0.016, 0.035, 0.08)
_DOWNTURN = month_index(2024, 7)
_DOWNTURN_HAZARD = 1.7
_MONTHLY_HAZARD = 0.0009
_MONTHLY_EXITS = 0.008
_PERSISTENCE = 0.99
_RISK_SPREAD = 1.15
_SEEN_SHARE = {"branch": 0.85, "online": 0.85, "broker": 0.3}
"""The share of the variance of an obligor's risk that the production model can see."""
_REGIONS = ("North", "South", "East", "West")


def write_snapshots(folder: Path, obligors: int, seed: int) -> None:
    draw_snapshots(obligors, seed).write_parquet(folder / "snapshots.parquet")
    (folder / MARKER).write_text("vintagelab simulated these snapshots. They describe no real borrower.\n")


def draw_snapshots(obligors: int, seed: int) -> pl.DataFrame:
    """Twenty snapshots of that many obligors each. One that defaults or leaves is replaced at once."""
    rng = np.random.default_rng(seed)
    number = np.arange(obligors)
    channel = rng.choice(len(_SEEN_SHARE), obligors, p=(0.5, 0.35, 0.15))
    region = rng.integers(len(_REGIONS), size=obligors)
    seen_share = np.array(list(_SEEN_SHARE.values()))[channel]
    risk = rng.normal(size=(2, obligors))
    exposure = rng.lognormal(11, 0.8, obligors)
    snapshots: list[pl.DataFrame] = []
    defaults = []
    for month in range(FIRST_SNAPSHOT, LAST_MONTH + 1):
        log_risk = _RISK_SPREAD * (np.sqrt(seen_share) * risk[0] + np.sqrt(1 - seen_share) * risk[1])
        hazard = _MONTHLY_HAZARD * np.exp(log_risk) * (_DOWNTURN_HAZARD if month >= _DOWNTURN else 1)
        draw = rng.random(obligors)
        has_defaulted = draw < -np.expm1(-hazard)
        defaults.append(pl.DataFrame({"number": number[has_defaulted]}).with_columns(defaulted=month))
        is_new = has_defaulted | (draw > 1 - _MONTHLY_EXITS)
        number = np.where(is_new, number.max() + np.cumsum(is_new), number)
        persistence = np.where(is_new, 0, _PERSISTENCE)
        risk = persistence * risk + np.sqrt(1 - persistence**2) * rng.normal(size=risk.shape)
        exposure = np.where(is_new, rng.lognormal(11, 0.8, obligors), 0.996 * exposure)
        if (month - FIRST_SNAPSHOT) % 3 == 0 and len(snapshots) < SNAPSHOTS:
            book = {
                "number": number,
                "seen": risk[0],
                "exposure": exposure,
                "channel": channel,
                "region": region,
            }
            snapshots.append(pl.DataFrame(book).with_columns(month=month))
    rows = pl.concat(snapshots).join(pl.concat(defaults), on="number", how="left", maintain_order="left")
    return _spelled_out(rows, rng)


def _production_pd(seen: pl.Expr) -> pl.Expr:
    """About the chance of default in a year of good times, for a loan that is not brokered."""
    share = _SEEN_SHARE["branch"]
    slope = _RISK_SPREAD * np.sqrt(share) * _PERSISTENCE**6
    unseen = _RISK_SPREAD**2 - slope**2
    months_on_book = (1 - (1 - _MONTHLY_EXITS) ** 12) / _MONTHLY_EXITS
    return 1 - (-months_on_book * _MONTHLY_HAZARD * (slope * seen + unseen / 2).exp()).exp()


def _month_end(month: pl.Expr) -> pl.Expr:
    return pl.date(month // 12, month % 12 + 1, 1).dt.month_end()


def _spelled_out(rows: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    def named(names: tuple[str, ...], place: pl.Series | np.ndarray) -> pl.Series:
        return pl.Series(names, dtype=pl.Enum(names)).gather(place)

    pd = rows.select(_production_pd(pl.col("seen")).round(5).clip(0.0003)).to_series()
    noise = rng.normal(size=(2, len(rows)))
    return rows.select(
        obligor="C" + pl.col("number").cast(pl.String).str.zfill(8),
        snapshot=_month_end(pl.col("month")),
        pd=pd,
        rating=named(GRADES, np.searchsorted(_GRADE_LIMITS, pd.to_numpy())),
        exposure=pl.col("exposure").round(0),
        channel=named(tuple(_SEEN_SHARE), rows["channel"]),
        region=named(_REGIONS, rows["region"]),
        bureau_score=(690 - 50 * pl.col("seen") + 20 * pl.lit(noise[0])).round(0).clip(300, 850),
        utilisation=(0.45 + 0.15 * pl.col("seen") + 0.15 * pl.lit(noise[1])).round(2).clip(0, 1),
        defaulted=pl.col("defaulted").is_not_null().cast(pl.Int8),
        default_date=_month_end(pl.col("defaulted")),
    )
