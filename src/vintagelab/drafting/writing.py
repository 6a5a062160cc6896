"""Writes a draft as commented TOML."""

from typing import Any

import tomlkit
from tomlkit.items import Array, Item

Sections = dict[str, dict[str, Any]]
"""A draft, by section. `data.features` maps each column to the reason for leaving it out, or to None."""

MODELS = (
    "logistic",
    "lasso_logistic",
    "balanced_forest",
    "boosted_trees",
    "undersampled_boosted_trees",
    "blend",
)

_COMMENTS = {
    "origin": "a guess: set it to the month of period 0, and `period` to the length of one",
    "observed_until": "the latest date in the file: set it to the date of the extract",
    "rows": 'a snapshot\'s window starts the month after it; the choices are "loans" and "snapshots"',
    "horizon_months": "events after this many months do not count",
    "reporting_lag_months": "a payment is known to be the last only some months later",
    "undated": "for events with no date: refuse, exclude or at_start",
    "train": "the longest run of vintages with ten events or more",
    "gaps": "whole years skipped between training and test",
    "existing": "add `lasso_logistic = {}` below for a challenger",
    "column": "check this line",
}


def given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def as_toml(title: str, sections: Sections, optional: list[str]) -> str:
    """`optional` are the sections to offer in a closing comment."""
    document = tomlkit.document()
    opening = (
        "Drafted by `vintagelab init`. Check the outcome, and that every feature was known at origination."
    )
    document.add(tomlkit.comment(opening))
    document["title"] = title
    for section, keys in sections.items():
        table = tomlkit.table()
        for key, value in keys.items():
            table[key] = _features(value) if key == "features" else _item(key, value)
        outer, _, name = section.rpartition(".")
        (document[outer] if outer else document)[name] = table
    document.add(tomlkit.nl())
    document.add(tomlkit.comment("Each of these adds a section to the report."))
    for name in optional:
        if name not in sections:
            document.add(tomlkit.comment(f"[{name}]"))
    return tomlkit.dumps(document)


def _item(key: str, value: Any) -> Item:
    item: Item = tomlkit.item(value)
    if isinstance(value, dict):
        item = tomlkit.inline_table()
        item.update(value)
    if key in _COMMENTS:
        item.comment(_COMMENTS[key])
        item.trivia.comment_ws = "  "
    return item


def _features(features: dict[str, str | None]) -> Array:
    listed = tomlkit.array()
    for name, reason in features.items():
        if reason:
            listed.add_line(comment=f"{tomlkit.string(name).as_string()},  # {' '.join(reason.split())}")
        else:
            listed.add_line(name)
    listed.add_line(indent="")
    return listed
