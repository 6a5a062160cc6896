"""The appendix: the data, the windows, the methods, their limits, and how to run the study again."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context, time_axis
from vintagelab.report.parts import Block, Columns, Figure, Section, Table

_SOURCES = {
    "freddie": "Freddie Mac loans",
    "fannie": "Fannie Mae loans",
    "simulated": "Simulated loans",
    "table": "A table of loans",
    "panel": "A panel of loans",
}
_WINDOW_COLOURS = {
    "training loans": "#0b5c8f",
    "waiting for their labels": "#b9c3cc",
    "test loans": "#d99100",
}
_MOST_CORRELATED = 30


def describe_study(context: Context) -> str:
    accounting, outcome = context.tables["accounting"], context.study["outcome"]
    used = accounting.filter(fate="used").row(0, named=True)
    within = f" within {w.plural(outcome['horizon_months'], 'month')}" if "horizon_months" in outcome else ""
    source = _SOURCES["simulated" if context.manifest["simulated"] else context.study["data"]["format"]]
    design = (
        (context.manifest["design"] or "study")
        .replace("walk_forward", "walk-forward study")
        .replace("_", " ")
    )
    return (
        f"{source}: {used['loans']:,} {context.rows_are} used, with "
        f"{w.plural(used['events'], context.event)}{within}. "
        f"A {design} of {w.plural(len(context.tables['models']), 'model')}."
    )


def sections(context: Context, body: list[Section]) -> list[Section]:
    said = {block for section in body for block in section.blocks if isinstance(block, str)}
    notes = [text for text in context.tables["notes"].filter(level="note")["text"] if text not in said]
    windows = [_windows(context)] if context.manifest["design"] else []
    return [_data(context, notes), *windows, _methods(context), _rerun(context)]


def _data(context: Context, notes: list[str]) -> Section:
    accounting, unit = context.tables["accounting"], context.rows_are
    answer = [f"Of {accounting['loans'].sum():,} {unit} read, {accounting['loans'][0]:,} are used."]
    columns: Columns = {
        "What became of them": (str, "fate"),
        unit.title(): (w.count, "loans"),
        f"{context.event.title()}s": (w.count, "events"),
    }
    blocks: list[Block] = [
        Table.of("accounting", f"From {unit} read to {unit} used", accounting, columns),
        *notes,
    ]
    if context.has("periods"):
        periods = context.tables["periods"].filter(pl.col("loans") > 0)
        panels = {
            f"Labelled {unit}": pl.col("loans").cast(pl.Float64),
            f"{context.event.title()} rate, %": 100 * pl.col("rate"),
        }
        data = pl.concat(
            periods.select(x=time_axis(), y=value, series=pl.lit("all"), panel=pl.lit(name))
            for name, value in panels.items()
        )
        caption = (
            "The lower panel shows the cycle that the models must forecast through. Thin periods give "
            "noisy results."
        )
        options = context.series(
            "", x_label="", colours={"all": "#0b5c8f"}, scales="free_y", rule=0, height=2.2
        )
        blocks.append(
            Figure(
                "periods",
                "lines",
                data,
                f"{unit.title()} and {context.event} rate by period",
                caption,
                options,
            )
        )
        columns = {
            "Period": (str, "period"),
            unit.title(): (w.count, "loans"),
            f"{context.event.title()}s": (w.count, "events"),
            "Rate": (w.percent, "rate"),
        }
        blocks.append(Table.of("periods", f"Labelled {unit} by period", periods, columns))
    if context.has("features"):
        columns = {
            "Feature": (str, "feature"),
            "Read as": (str, "kind"),
            "Missing": (w.percent, "missing_share"),
            "Distinct values": (w.count, "distinct_values"),
        }
        blocks.append(
            Table.of(
                "features",
                "The features",
                context.tables["features"],
                columns,
                "From an even sample of up to 100,000 of the rows used.",
            )
        )
    if context.has("correlations"):
        correlations = context.tables["correlations"]
        names = correlations["feature_a"].unique(maintain_order=True).head(_MOST_CORRELATED).implode()
        shown = correlations.filter(pl.col("feature_a").is_in(names), pl.col("feature_b").is_in(names))
        data = shown.select(
            x="feature_a",
            y="feature_b",
            value="correlation",
            label=pl.Series(map(w.two, shown["correlation"])),
        )
        caption = (
            "Spearman's correlation. A dark cell off the diagonal marks two features that say much the same."
        )
        options = {"ramp": "signed", "legend": "Rho", "limits": (-1, 1), "every_x": True}
        blocks.append(
            Figure(
                "correlations", "heat_map", data, "Correlation between the number features", caption, options
            )
        )
    return Section("data", "Appendix A. The data", answer, blocks)


def _windows(context: Context) -> Section:
    windows = context.tables["windows"].filter(design=context.manifest["design"])
    blocks: list[Block] = []
    if context.only_backtests:
        text = (
            "Nothing is fitted, so every year is tested. Grades, PSI and the initial AUC are set against "
            f"{context.baseline}."
        )
        return Section("windows", "Appendix B. The reference", [text], [])
    if context.is_walk_forward:
        spans = []
        for row in windows.iter_rows(named=True):
            known = int(row["as_of"][:4]) + 1 if row["as_of"] else row["last_year"] + 1
            bounds = [
                (row["first_year"], row["last_year"] + 1, 0),
                (row["last_year"] + 1, known, 1),
                *((int(year), int(year) + 1, 2) for year in row["tests"].split()),
            ]
            spans += [
                (str(row["train"]), low + 0.03, high - 0.03, list(_WINDOW_COLOURS)[kind])
                for low, high, kind in bounds
                if high > low
            ]
        data = pl.DataFrame(spans, schema=["y", "low", "high", "series"], orient="row")
        caption = (
            "Each model is fitted where its grey bar ends, on labels known by then, and only later loans "
            "test it."
        )
        blocks.append(
            Figure(
                "windows",
                "timeline",
                data,
                "Training, label and test windows",
                caption,
                {"colours": _WINDOW_COLOURS},
            )
        )
    else:
        windows = windows.filter(train=1).drop("train")
    columns: Columns = {
        "Vintage": (str, "train"),
        "Fitted as of": (str, "as_of"),
        f"Training {context.rows_are}": (w.count, "loans"),
        "Events": (w.count, "events"),
    }
    columns |= {
        "Left out": (w.count, "left_out"),
        "Tested on": (str, "tests"),
        f"Test {context.rows_are}": (w.count, "test_loans"),
        "Test events": (w.count, "test_events"),
    }
    caption = (
        "A loan is left out of a fit if its window was still open then."
        if windows["as_of"].count()
        else ""
        if context.is_walk_forward
        else "The counts expected in each repeat."
    )
    return Section(
        "windows",
        "Appendix B. Training and test sets",
        [],
        [*blocks, Table.of("windows", "Training sets", windows, columns, caption)],
    )


def _outcome(context: Context) -> str:
    outcome = context.study["outcome"]
    if "column" in outcome:
        values = (
            f" is {w.listing(map(repr, outcome['positive']), 'or')}" if "positive" in outcome else " is true"
        )
        dated = (
            f", and '{outcome['date']}' falls in the loan's first {outcome['horizon_months']} calendar months"
            if "date" in outcome
            else ""
        )
        return f"A loan counts as an event if '{outcome['column']}'{values}{dated}."
    default = (
        f"is {outcome['days_past_due']} days past due, is repossessed, or ends in a third-party sale, short "
        "sale or charge-off"
    )
    event = {
        "default": default,
        "prepayment": "is repaid early",
        "transfer": "moves to another product",
        "cure": f"is current again or repaid. A loan defaults when it {default}",
    }
    start = (
        "after it is observed"
        if "observe_every_months" in outcome
        else "after it defaults"
        if outcome["event"] == "cure"
        else "from its first payment"
    )
    return (
        f"A {outcome['event']} is a loan that, in the "
        f"{w.plural(outcome['horizon_months'], 'calendar month')} {start}, {event[outcome['event']]}."
    )


def _methods(context: Context) -> Section:
    columns: Columns = {
        "Model": (str, "model"),
        "What it is": (str, "summary"),
        "Score": (str, "scale"),
        "Settings": (str, "settings"),
    }
    blocks: list[Block] = [
        f"{_outcome(context)} A loan whose window runs past the end of the data has no label, even if its "
        "event has already happened.",
        "Imputation, scaling, category levels, selection, resampling, tuning and thresholds learn from "
        "training rows only. "
        "The scores of a resampled model are mapped back to the population's scale, in the same order.",
        Table.of("models", "The models", context.tables["models"], columns),
        "AUC is the chance that an event outscores a non-event, a tie counting half. Its interval comes "
        "from a bootstrap of the test loans, "
        "stratified by outcome, with the same draws for every model. Under ten events there is no "
        "interval, because it would cover too seldom.",
        "Limits. The results hold for these loans, years, features and settings; a model that was not "
        "tuned might do better if it were. "
        "Only loans that were granted are seen. A bootstrap interval holds the fit fixed. A difference "
        "that is not significant may still be real.",
    ]
    if context.is_walk_forward:
        blocks[-1] = (
            f"{blocks[-1]} Where differences persist for many years, even the cosine test rejects somewhat "
            "too often."
        )
    return Section("methods", "Appendix C. Methods and limits", [], blocks)


def _rerun(context: Context) -> Section:
    manifest = context.manifest
    inputs = pl.DataFrame(list(manifest["input_hashes"].items()), schema=["file", "hash"], orient="row")
    blocks: list[Block] = [
        f"Run the same study file, with seed {context.study['seed']}, on the files below. manifest.json "
        "holds the settings, hashes and timings.",
        "Versions: " + ", ".join(f"{name} {version}" for name, version in manifest["versions"].items()) + ".",
        Table.of(
            "inputs", "Input files", inputs, {"File": (str, "file"), manifest["hash_function"]: (str, "hash")}
        ),
    ]
    return Section("rerun", "Appendix D. To run it again", [], blocks)
