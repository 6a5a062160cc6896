"""The figures and tables that show calibration period by period."""

import polars as pl

from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Table

_LIGHTS = {"green": "#009E73", "amber": "#E69F00", "red": "#B2182B"}
_TESTS = {
    "light": "Jeffreys",
    "light_hosmer_lemeshow": "Hosmer-Lemeshow",
    "light_auc": "AUC against its initial value",
}
_MOST_ROWS = 100


def existing_score(context: Context, rows: pl.DataFrame) -> str | None:
    """The existing score that the first page is about, if there is one: a PD before an ordering."""
    is_existing = [bool(context.study["models"][model].get("column")) for model in rows["model"]]
    existing = rows.filter(pl.Series(is_existing, dtype=pl.Boolean))
    if not len(existing):
        return None
    return context.lead_model(
        (existing.drop_nulls("predicted") if existing["predicted"].count() else existing)["model"]
    )


def count_columns(context: Context, rows: pl.DataFrame) -> Columns:
    """Obligors and defaulters, and the rows too where an obligor has several."""
    events = f"{context.event.title()}s"
    if rows["obligors"].null_count() or not (context.manifest.get("snapshots") or _recur(rows)):
        return {context.rows_are.title(): (w.count, "loans"), events: (w.count, "events")}
    if not _recur(rows):
        return {"Obligors": (w.count, "obligors"), events: (w.count, "defaulters")}
    return {
        "Obligors": (w.count, "obligors"),
        events: (w.count, "defaulters"),
        "Rows": (w.count, "loans"),
        f"Rows with {context.event}s": (w.count, "events"),
    }


def _recur(rows: pl.DataFrame) -> bool:
    return bool((rows["obligors"] < rows["loans"]).any())


def rates(context: Context, levels: pl.DataFrame) -> list[Block]:
    figures: list[Block] = [_rate_figure(context, levels, "", "")]
    if levels["observed_by_exposure"].count():
        figures.append(_rate_figure(context, levels, "_by_exposure", ", by exposure"))
    return figures


def _rate_figure(context: Context, levels: pl.DataFrame, suffix: str, measured: str) -> Figure:
    periods = levels.unique(["train", "period"], keep="first", maintain_order=True)
    observed = periods.select(x=context.x, y=f"observed{suffix}", series=pl.lit("(observed)"))
    return Figure(
        f"calibration{suffix}",
        "lines",
        pl.concat([observed, levels.select(x=context.x, y=f"predicted{suffix}", series="model")]),
        f"Predicted and observed {context.event} rate{measured}{context.at_gap}",
        "Where the dark line of observed rates runs above a model's, that model under-predicted, however "
        "good its AUC.",
        context.series(
            f"{context.event.title()} rate",
            y_scale="percent",
            colours={"(observed)": "#3a3a3a"} | context.colours,
        ),
    )


def traffic_lights(context: Context, rows: pl.DataFrame) -> list[Block]:
    limits = context.settings("calibration", Calibration)
    when = pl.col("period" if context.is_walk_forward else "train").cast(pl.String)
    lights = pl.concat(
        rows.select(x=when, y="model", series=column, panel=pl.lit(name)) for column, name in _TESTS.items()
    ).drop_nulls("series")
    if not len(lights):
        return []
    figure = Figure(
        "traffic_lights",
        "lights",
        lights,
        f"Traffic lights{context.at_gap}",
        f"Amber (a triangle) is p under {limits.amber:g} and red (a square) under {limits.red:g}. Jeffreys "
        "tests for too low a level, Hosmer-Lemeshow for a misfit in any grade, and the last for a fall from "
        "the initial AUC.",
        {"colours": _LIGHTS},
    )
    return [
        figure,
        "The Jeffreys and AUC tests are ECB-style; Hosmer-Lemeshow and the colours are not in the ECB's "
        "instructions. Each light is one test, uncorrected for the others, so a sound model shows some amber "
        "and red. The verdicts allow for that.",
    ]


def latest_periods(context: Context, rows: pl.DataFrame) -> list[Block]:
    model = existing_score(context, rows)
    if not model or not context.is_walk_forward:
        return []
    latest = rows.filter(model=model).sort("period").tail(2)
    columns: Columns = {
        context.period.title(): (str, "period"),
        **count_columns(context, latest),
        "PD": (w.percent, "predicted"),
        "Observed": (w.percent, "observed"),
        "Jeffreys p": (w.p_value, "p_jeffreys"),
        "AUC": (w.fixed, "auc"),
        "Initial AUC": (w.fixed, "auc_initial"),
        "Exposure": (w.count, "exposure"),
    }
    before = " and the one before" if len(latest) > 1 else ""
    title = f"{context.name(model)}: the latest {context.period} with outcomes{before}"
    return [Table.of("latest_periods", w.sentence(title), latest, columns, may_lead=True)]


def period_table(context: Context, rows: pl.DataFrame) -> Table:
    title = f"Calibration by {context.period}{context.at_gap}"
    if len(rows) > _MOST_ROWS:
        levels = rows.drop_nulls("predicted")
        model = context.lead_model((levels if len(levels) else rows)["model"])
        rows = rows.filter(model=model)
        title += f", for {context.name(model)}"
    columns: Columns = {
        context.period.title(): (str, "period" if context.is_walk_forward else "train"),
        "Model": (context.name, "model"),
        "Predicted": (w.percent, "predicted"),
        "Observed": (w.percent, "observed"),
        "Jeffreys p": (w.p_value, "p_jeffreys"),
        "Brier": (w.significant, "brier"),
        "Log loss": (w.significant, "log_loss"),
        "Gini": (w.fixed, "gini"),
        "KS": (w.fixed, "ks"),
    }
    return Table.of("calibration", title, rows, columns, "tables/calibration.csv has every model and gap.")
