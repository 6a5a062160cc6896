"""Books whose monthly hazards are known, as a lender's table or as a panel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from vintagelab.months import from_text, to_text

FIRST = from_text("2010-01")
AS_OF = from_text("2013-12")
CAUSES = ("default", "prepayment", "transfer")
_SERIES_STARTS = FIRST - 24


def dates(months):
    return pl.Series([to_text(month) for month in np.asarray(months).tolist()])


@dataclass(frozen=True)
class Book:
    """Loans made from 2010 to 2013. Each exit's log-odds against staying are in `chances`."""

    size: int = 3000
    seed: int = 0
    until: int = AS_OF + 24
    shock: float = 0.0
    """The standard deviation of each exit's common shock."""
    persistence: float = 0.9
    economy: float = 0.0
    """What a point of unemployment adds to the log-odds of default."""
    transfers: bool = False

    @cached_property
    def loans(self):
        rng = np.random.default_rng([self.seed, 0])
        return {
            "made": rng.integers(FIRST, AS_OF + 1, self.size),
            "risk": rng.normal(size=self.size).round(3),
            "term": rng.choice([36, 60, 120], self.size),
            "lent": rng.integers(5, 40, self.size) * 1000.0,
            "rate": rng.uniform(3, 12, self.size).round(2),
            "fixed": rng.choice([12, 24], self.size),
        }

    @cached_property
    def shocks(self):
        shocks = np.random.default_rng([self.seed, 1]).normal(0, self.shock, (self.until - FIRST + 1, 3))
        for at in range(1, len(shocks)):
            shocks[at] = self.persistence * shocks[at - 1] + np.sqrt(1 - self.persistence**2) * shocks[at]
        return shocks

    @staticmethod
    def unemployment(month):
        return 6 + 2 * np.sin((month - FIRST) / 6.5)

    def series(self):
        months = np.arange(_SERIES_STARTS, self.until + 1)
        return pl.DataFrame({"date": dates(months), "value": self.unemployment(months).round(6)})

    def chances(self, month, jobless):
        """Of each exit and then of maturity, for a loan that is live as the month begins."""
        loans = self.loans
        age = month - loans["made"]
        log_odds = np.array(
            [
                -5.4 + 0.7 * loans["risk"] + 0.8 * np.minimum(age, 12) / 12 + self.economy * (jobless - 6),
                -4.5 - 0.3 * loans["risk"] + 0.9 * age / loans["term"],
                np.where(age == loans["fixed"], -1, -5.5) if self.transfers else np.full(self.size, -np.inf),
            ]
        )
        odds = np.exp(log_odds + self.shocks[month - FIRST][:, None]) * (age >= 1) * (age < loans["term"])
        return np.vstack([odds / (1 + odds.sum(axis=0)), age >= loans["term"]])

    def owed(self, month, rows=slice(None)):
        loans = {name: values[rows] for name, values in self.loans.items()}
        growth = 1 + loans["rate"] / 1200
        paid = np.clip(month - loans["made"], 0, loans["term"])
        return loans["lent"] * (growth ** loans["term"] - growth**paid) / (growth ** loans["term"] - 1)

    @cached_property
    def endings(self):
        """Each loan's last month, and its place among the exits, which is 4 if it is still open."""
        rng = np.random.default_rng([self.seed, 2])
        last = np.full(self.size, self.until)
        how = np.full(self.size, 4)
        for month in range(FIRST, self.until + 1):
            drawn = (
                rng.random(self.size) >= self.chances(month, self.unemployment(month - 1)).cumsum(axis=0)
            ).sum(axis=0)
            leaves = (how == 4) & (drawn < 4)
            last[leaves] = month
            how[leaves] = drawn[leaves]
        return last, how

    def truth(self, months=24, is_frozen=True):
        """The live book's exact expectation at the last month."""
        alive = (self.endings[0] > AS_OF) * 1.0
        exits = np.zeros(4)
        for month in range(AS_OF + 1, AS_OF + months + 1):
            leaving = alive * self.chances(month, self.unemployment(AS_OF - 1 if is_frozen else month - 1))
            exits += leaving.sum(axis=1)
            alive -= leaving.sum(axis=0)
        counts = {f"{cause}s": count for cause, count in zip(CAUSES, exits, strict=False) if count}
        return {"loans": alive.sum(), "balance": alive @ self.owed(AS_OF + months), **counts}

    def table(self):
        last, how = self.endings
        return pl.DataFrame(self.loans).with_columns(
            id=pl.int_range(self.size).cast(pl.String).str.zfill(7),
            made=dates(self.loans["made"]),
            months_to_fix_end="fixed",
            status=pl.Series(["bad", "paid", "moved", "paid", None]).gather(how),
            ended=dates(last).set(pl.Series(how == 4), None),
        )

    def panel(self):
        last, _ = self.endings
        rows = np.repeat(np.arange(self.size), last - self.loans["made"] + 1)
        months = np.concatenate(
            [np.arange(first, end + 1) for first, end in zip(self.loans["made"], last, strict=True)]
        )
        return self.table()[rows].with_columns(
            month=dates(months),
            first_payment=dates(self.loans["made"] + 1).gather(rows),
            arrears=0,
            owed=self.owed(months, rows),
            months_to_fix_end=pl.Series(self.loans["made"][rows] + self.loans["fixed"][rows] - months),
            status=pl.when(pl.Series(months == last[rows])).then("status"),
        )

    def study(self, form="table", features=(), **sections):
        exits = {"default": "bad", "prepayment": "paid"} | ({"transfer": "moved"} if self.transfers else {})
        columns = {"rate": "rate", "term": "term", "exit": "status"}
        data = {
            "format": form,
            "features": ["risk", *features, *["months_to_fix_end"] * self.transfers],
            "exits": exits,
        }
        if form == "table":
            columns |= {"balance": "lent", "exit_date": "ended"}
            data |= {"id": "id", "date": "made", "observed_until": to_text(self.until)}
        else:
            columns |= {"id": "id", "status": "arrears", "balance": "owed"}
            columns |= {"originated": "made", "first_payment": "first_payment"}
        return {"data": data | {"columns": columns}} | (sections or runoff())


def runoff(**keys):
    return {"runoff": {"as_of": [to_text(AS_OF)], "paths": 20, "sample": 10_000} | keys}


def final(results, column="expected", model="logistic", scenario="frozen", table="runoff"):
    """Each measure in the forecast's last month."""
    rows = results.tables[table].filter(pl.col("month") == pl.max("month"), model=model, scenario=scenario)
    return dict(rows.select("measure", column).iter_rows())
