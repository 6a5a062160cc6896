"""Constraints that a study gives by feature, and that a library wants by column of its matrix."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from vintagelab.errors import suggest
from vintagelab.models.boosters import library_of
from vintagelab.study.model import ModelSpec

if TYPE_CHECKING:  # planning checks constraints, and must not load scipy
    from vintagelab.models.encoding import Term

MONOTONE = ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc")
INTERACTION = ("interaction_constraints", "interaction_cst")


def by_column(estimator: Any, features: list[str], terms: list["Term"]) -> dict[str, Any]:
    """The estimator's constraints, for a matrix of these terms. A dropped feature is passed over."""
    found: dict[str, Any] = {}
    for name, value in estimator.get_params(deep=False).items():
        if name in MONOTONE and isinstance(value, Mapping | list | tuple):
            found[name] = _directions(name, _by_feature(value, features), terms)
        if name in INTERACTION and isinstance(value, list | tuple):
            groups = [_columns(group, terms) for group in value]
            groups = [group for group in groups if group]
            found[name] = str(groups) if library_of(estimator) == "xgboost" else groups
    return found


def constraint_faults(spec: ModelSpec, features: Sequence[str], numeric: Sequence[str]) -> Iterator[str]:
    """What is wrong with a model's constraints, given the study's features and which of them are numbers."""
    for name, value in spec.settings():
        if name in MONOTONE and isinstance(value, Mapping | list | tuple):
            directions = _by_feature(value, features)
            yield from (
                f"{name}: {fault}" for fault in _direction_faults(directions, spec, features, numeric)
            )
        if name in INTERACTION and isinstance(value, list | tuple):
            if not all(isinstance(group, list | tuple) for group in value):
                yield f'{name}: give groups of features, as in [["ltv", "dti"], ["state"]].'
                continue
            named = [member for group in value for member in group if isinstance(member, str)]
            yield from (f"{name}: {_unknown(each, features)}" for each in named if each not in features)


def _direction_faults(
    directions: Any, spec: ModelSpec, features: Sequence[str], numeric: Sequence[str]
) -> Iterator[str]:
    is_named = isinstance(directions, Mapping)
    if any(direction not in (-1, 0, 1) for direction in (directions.values() if is_named else directions)):
        yield "a direction is 1 if risk rises with the feature, -1 if it falls, or 0."
    if not is_named:
        if len(directions) < len(features):
            yield f"there are {len(features)} features. Name each, as in {{ {features[0]} = 1 }}."
        return
    for feature, direction in directions.items():
        if feature not in features:
            yield _unknown(feature, features)
        elif direction and feature not in numeric and not spec.woe:
            yield f"'{feature}' is a category, which has no order. Remove it."
        elif direction and feature in numeric and spec.bins:
            yield f"`bins` makes '{feature}' a category, which has no order. Remove one of the two."


def _unknown(feature: str, features: Sequence[str]) -> str:
    return f"'{feature}' is not a feature. {suggest(feature, features)}"


def _by_feature(directions: Any, features: Sequence[str]) -> Any:
    """A list as long as the features follows their order. Any other is for the matrix's own columns."""
    if isinstance(directions, Mapping) or len(directions) != len(features):
        return directions
    return dict(zip(features, directions, strict=True))


def _directions(name: str, directions: Any, terms: list["Term"]) -> tuple[int, ...]:
    if isinstance(directions, Mapping):
        return tuple(int(directions.get(term.feature, 0)) if term.level is None else 0 for term in terms)
    if len(directions) != len(terms):
        raise ValueError(
            f"{name} lists {len(directions)} directions for {len(terms)} columns; give them by feature name"
        )
    return tuple(directions)


def _columns(group: Sequence[Any], terms: list["Term"]) -> list[int]:
    return [column for column, term in enumerate(terms) if term.feature in group or column in group]
