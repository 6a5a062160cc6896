"""What the models learned: coefficients, importances, a scorecard's table and a tree's rules."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from vintagelab.analyses.learned.curves import curve_figures
from vintagelab.analyses.learned.fits import by_model, one_fit
from vintagelab.analyses.learned.rules import tree_figures
from vintagelab.metrics import METRICS
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Section, Table

_MOST_TERMS = 20


def section(context: Context) -> Section | None:
    answer: list[str] = []
    blocks: list[Block] = [*context.notes("convergence")]
    for part in (_scorecards, tree_figures, _curves, _coefficients, _importances, _blends, _tuning):
        for sentence, block in part(context):
            answer += [sentence] if sentence else []
            blocks.append(block)
    return Section("models", "What did the models learn?", answer, blocks) if blocks else None


def _leans_on(context: Context, model: str, strongest_first: pl.DataFrame) -> str:
    features = strongest_first["feature"].unique(maintain_order=True).head(3)
    return w.sentence(f"{context.name(model)} leans most on {w.listing(features)}.")


def _largest(rows: pl.DataFrame, key: str, value: str) -> pl.DataFrame:
    """The rows of the terms that weigh most across fits, heaviest first."""
    weights = (
        rows.group_by(key, maintain_order=True)
        .agg(weight=pl.col(value).abs().sum())
        .filter(pl.col("weight") > 0)
    )
    top = weights.sort("weight", descending=True, maintain_order=True).head(_MOST_TERMS)
    return top.select(key).join(rows, on=key, maintain_order="left_right")


def _map(
    context: Context,
    name: str,
    rows: pl.DataFrame,
    key: str,
    value: str,
    title: str,
    caption: str,
    **options: Any,
) -> Figure:
    labels = pl.Series([w.two(each) if each else "" for each in rows[value]], dtype=pl.String)
    data = rows.select(x=pl.col("train").cast(pl.String), y=key, value=value, label=labels)
    return Figure(
        name,
        "heat_map",
        data,
        title,
        caption,
        {"x_label": "Vintage" if context.is_walk_forward else "Repeat"} | options,
    )


def _coefficients(context: Context) -> Iterator[tuple[str, Block]]:
    kinds = dict(context.tables["models"].select("model", "kind").rows())
    has_penalised = bool({"lasso_logistic", "elastic_net"} & set(kinds.values()))
    for number, model, rows in by_model(context, "coefficients"):
        if kinds[model] == "logistic" and (has_penalised or context.has("scorecard")):
            continue
        shown = _largest(rows, "term", "standardised")
        if not len(shown):
            name = context.name(model)
            yield "", f"{name} set every coefficient to zero, so it gives all loans the same score."
            continue
        reach = max(shown["standardised"].abs())
        caption = (
            "The change in log-odds for one standard deviation of each of the heaviest terms. Orange "
            f"raises the chance of the {context.event} and blue lowers it; look for terms that keep their "
            "sign."
        )
        figure = _map(
            context,
            f"coefficients_{number}",
            shown,
            "term",
            "standardised",
            f"Coefficients of {context.name(model)}",
            caption,
            ramp="signed",
            legend="Per SD",
            limits=(-reach, reach),
        )
        yield (
            _leans_on(context, model, shown),
            figure,
        )
        fit, where = one_fit(context, rows)
        kept = fit.filter(pl.col("coefficient") != 0).sort(
            pl.col("standardised").abs(), descending=True, maintain_order=True
        )
        columns: Columns = {
            "Term": (str, "term"),
            "Per unit": (w.significant, "coefficient"),
            "Per standard deviation": (w.fixed, "standardised"),
        }
        yield (
            "",
            Table.of(
                f"coefficients_{number}",
                f"Coefficients of {context.name(model)} that are not zero, on {where}",
                kept,
                columns,
                "A category's levels are set against its commonest.",
            ),
        )


def _curves(context: Context) -> Iterator[tuple[str, Block]]:
    for number, model, rows in by_model(context, "feature_curves"):
        yield from curve_figures(context, number, model, rows)


def _blends(context: Context) -> Iterator[tuple[str, Block]]:
    for number, model, rows in by_model(context, "blend_shares"):
        caption = (
            "Each member's share of the score, learned on held-out training rows and shrunk towards the "
            "usual shares. Large shares for the sharp kernel or the boosted trees point to effects that a "
            "sum of curves cannot hold."
        )
        title = f"The members of {context.name(model)}"
        name = f"blend_shares_{number}"
        yield "", _map(context, name, rows, "member", "share", title, caption, ramp="blues", legend="Share")


def _importances(context: Context) -> Iterator[tuple[str, Block]]:
    every = list(by_model(context, "importances"))
    forests = set(context.tables["models"].filter(pl.col("kind").str.ends_with("_forest"))["model"])
    for number, model, rows in [entry for entry in every if entry[1] in forests] or every[:1]:
        if len(shown := _largest(rows, "feature", "importance")):
            caption = (
                "Each feature's share of the trees' gain in purity. This measure favours features with "
                "many values, and does not show direction."
            )
            figure = _map(
                context,
                f"importances_{number}",
                shown,
                "feature",
                "importance",
                f"Importances in {context.name(model)}",
                caption,
                ramp="blues",
                legend="Share",
            )
            yield (
                _leans_on(context, model, shown),
                figure,
            )


def _scorecards(context: Context) -> Iterator[tuple[str, Block]]:
    for number, model, rows in by_model(context, "scorecard"):
        fit, where = one_fit(context, rows)
        kept = (
            context.tables["coefficients"]
            .filter(model=model, train=fit["train"][0])["feature"]
            .unique(maintain_order=True)
        )
        columns: Columns = {
            "Term": (str, "term"),
            "Coefficient": (w.significant, "coefficient"),
            "Standard error": (w.significant, "standard_error"),
            "p": (w.p_value, "p_value"),
        }
        columns |= {
            "Odds ratio": (w.significant, "odds_ratio"),
            "95% interval": (
                lambda low, high: f"{w.significant(low)} to {w.significant(high)}",
                "odds_ratio_low",
                "odds_ratio_high",
            ),
        }
        caption = (
            "From statsmodels, for one unit of each term. The same rows chose the features, so the "
            "p-values and intervals are too hopeful."
        )
        yield (
            f"On {where}, {context.name(model)} keeps {w.listing(kept)}.",
            Table.of(
                f"scorecard_{number}",
                f"The regression table of {context.name(model)}, on {where}",
                fit,
                columns,
                caption,
            ),
        )


def _tuning(context: Context) -> Iterator[tuple[str, Block]]:
    if context.has("tuning"):
        chosen = (
            context.tables["tuning"]
            .filter("chosen")
            .unique(["train", "model"], keep="first", maintain_order=True)
        )
        columns: Columns = {
            "Train": (str, "train"),
            "Model": (str, "model"),
            "Chosen": (str, "params"),
            "Cross-validated AUC": (w.fixed, "cv_auc"),
        }
        if "metric" in chosen.columns and (chosen["metric"] != "auc").any():
            columns["Chosen by"] = (
                lambda name, value: f"{METRICS[name].label} {w.fixed(value)}",
                "metric",
                "cv_value",
            )
        yield (
            "",
            Table.of(
                "tuning",
                "What each search chose",
                chosen,
                columns,
                "The best of several tries, so this AUC is a little flattered.",
            ),
        )
