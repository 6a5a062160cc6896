"""Times every input format, model and analysis through the Python API, on one worker and an empty cache.

python tests/benchmarks/parts.py LOANS_PER_YEAR
"""

import gzip
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import vintagelab
from vintagelab.models.catalogue import CATALOGUE
from vintagelab.sources.simulator.formats import PANEL

WALK = {"walk_forward": {"train": [2005, 2005], "gaps": [2]}}


def timed(label, action, study, cache, **options):
    started = time.perf_counter()
    action(WALK | {"models": {"logistic": {}}} | study, cache=cache, jobs=1, quiet=True, **options)
    print(f"{label:32}{time.perf_counter() - started:7.2f} s", flush=True)


def main(work, loans):
    sources = {
        "freddie": {"format": "freddie"},
        "fannie": {"format": "fannie"},
        "fannie-pair": {"format": "fannie"},
    }
    sources["panel"] = PANEL.model_dump(exclude_defaults=True) | {"loans": str(work / "panel/loans_*")}
    for form, data in sources.items():
        vintagelab.simulate(
            work / form, layout=form, loans_per_year=loans, years=(2005, 2008), until=2011, seed=11
        )
        data["path"] = str(work / form / ("panel_*" if form == "panel" else ""))
    sources["freddie, zipped"] = {
        "format": "freddie",
        "path": shutil.make_archive(str(work / "all"), "zip", work / "freddie"),
    }
    freddie = {"data": sources["freddie"]}
    vintagelab.run(
        freddie | WALK | {"models": {"lasso_logistic": {}, "boosted_trees": {}}},
        cache=work / "warm-up",
        jobs=1,
    )
    for name, data in sources.items():
        timed(f"read {name}", vintagelab.plan, {"data": data}, work / f"cache {name}")

    table = pl.read_csv(work / "panel/loans_*").with_columns(bad=(pl.col("credit_score") < 600).cast(int))
    table.write_csv(work / "table.csv")
    table.write_parquet(work / "table.parquet")
    table.write_excel(work / "table.xlsx")
    (work / "table.csv.gz").write_bytes(gzip.compress((work / "table.csv").read_bytes()))
    for path in sorted(work.glob("table.*")):
        data = {"format": "table", "path": str(path), "date": "originated", "features": PANEL.features}
        timed(
            f"read {path.name}",
            vintagelab.plan,
            {"data": data, "outcome": {"column": "bad", "horizon_months": 24}},
            work / "tables",
        )

    cache = work / "cache freddie"
    for kind in CATALOGUE:
        timed(kind, vintagelab.run, freddie | {"models": {kind: {}}}, cache)
    for step, value in {"stepwise": True, "resample": "smote", "bins": 8, "woe": True}.items():
        timed(
            f"logistic with {step}", vintagelab.run, freddie | {"models": {"logistic": {step: value}}}, cache
        )
    for section in ("calibration", "costs", "classification", "drift", "refitting", "learning_curve"):
        timed(f"[{section}]", vintagelab.run, freddie | {section: {}}, cache)
    timed("[segments]", vintagelab.run, freddie | {"segments": {"by": ["state"]}}, cache)
    for outcome in (
        {"event": "cure", "horizon_months": 12},
        {"observe_every_months": 3, "horizon_months": 3},
    ):
        study = freddie | {"outcome": outcome, "walk_forward": {}}
        timed(f"label {outcome.get('event', 'behaviour')}", vintagelab.plan, study, cache)
    timed("report", vintagelab.run, freddie, cache, out=work / "out")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]))
