"""What has changed since the run that this one was set against."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Finding, Section, Table

_QUESTION = "What has changed since the earlier run?"
_RESTATING = ("restated", "lost period")


def section(context: Context) -> Section | None:
    if "changes" not in context.tables:
        return None
    changes = context.tables["changes"]
    earlier = context.manifest["against"]
    counts = _counts(changes)
    summary = w.listing(counts) if counts else "no period, verdict, result or setting differs"
    text = f"Against the run of {earlier['created'][:10]}: {summary}."
    restated = changes.filter(pl.col("kind").is_in(_RESTATING))["period"]
    finding = Finding(
        _QUESTION,
        "problem" if len(restated) else "fact",
        "History was restated" if len(restated) else _answer(changes),
        w.sentence(summary),
        text,
    )
    return Section("changes", _QUESTION, [text, *_caveats(context)], _tables(changes), [finding])


def _answer(changes: pl.DataFrame) -> str:
    answers = {
        "verdict": "Verdicts have changed",
        "result": "Earlier results have moved",
        "new period": "There are new periods",
        "matured": "Recent periods have filled in",
        "setting": "Only settings",
    }
    return next((answer for kind, answer in answers.items() if kind in changes["kind"]), "Nothing")


def _counts(changes: pl.DataFrame) -> list[str]:
    def of(*kinds: str) -> pl.DataFrame:
        return changes.filter(pl.col("kind").is_in(kinds))

    numbers = {
        "restated period": of(*_RESTATING)["period"].n_unique(),
        "changed verdict": len(of("verdict")),
        "new period": of("new period")["period"].n_unique(),
        "matured period": len(of("matured")),
        "changed result": len(of("result")),
        "changed setting": len(of("setting")),
    }
    return [w.plural(number, noun) for noun, number in numbers.items() if number]


def _caveats(context: Context) -> list[str]:
    earlier = context.manifest["against"]
    said = []
    if earlier["format_version"] == 1:
        said.append("That run has no verdicts to compare.")
    if earlier["format_version"] == 1 or earlier["version"] != context.manifest["versions"].get("vintagelab"):
        said.append("Another release made it, so a difference may come from the methods and not the data.")
    if "setting" in context.tables["changes"]["kind"]:
        said.append("The settings differ, which may explain the rest.")
    return said


def _tables(changes: pl.DataFrame) -> list[Block]:
    def table(name: str, title: str, kinds: tuple[str, ...], columns: Columns, caption: str = "") -> Table:
        rows = changes.filter(pl.col("kind").is_in(kinds))
        return Table.of(f"changes_{name}", title, rows, {**columns, "Change": (str, "text")}, caption)

    answers: Columns = {"Was": (str, "before"), "Is": (str, "after")}
    return [
        table(
            "restated",
            "Restated history",
            _RESTATING,
            {},
            "Counts that differ in a way that the passing of time does not explain.",
        ),
        table("verdicts", "Changed verdicts", ("verdict",), answers, "A dash means not tested."),
        table("periods", "New and matured periods", ("new period", "matured"), {}),
        table(
            "results",
            "Changed results for earlier periods",
            ("result",),
            {},
            "Where the counts and settings are the same, the scores or the features were restated.",
        ),
        table("settings", "Changed settings", ("setting",), {}),
    ]
