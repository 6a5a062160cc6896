"""Describes the study's models."""

from collections.abc import Iterator

import polars as pl

from vintagelab.models.catalogue import DERIVED_KINDS, kind_of, with_default_steps
from vintagelab.notes import Note
from vintagelab.study.schema import Study
from vintagelab.tables import texts


def describe_models(study: Study) -> pl.DataFrame:
    rows = []
    for name, spec in study.models.items():
        kind = kind_of(spec)
        steps = with_default_steps(spec).model_dump(exclude_defaults=True, exclude={"kind", "params"})
        settings = {**kind.params, **spec.params, **steps}
        rows.append(
            {
                "model": name,
                "kind": spec.kind,
                "scale": "probability" if spec.is_probability else "ordering",
                "summary": DERIVED_KINDS.get(str(spec.kind), kind.summary),
                "settings": ", ".join(f"{key} = {value}" for key, value in settings.items()),
            }
        )
    return pl.DataFrame(rows, schema=texts("model kind scale summary settings"))


def ordering_notes(study: Study) -> Iterator[Note]:
    if orderings := [name for name, spec in study.models.items() if not spec.is_probability]:
        yield Note(
            "orderings",
            f"Orderings only, not probabilities: {', '.join(orderings)}. Analyses that need a probability "
            "skip them.",
        )
