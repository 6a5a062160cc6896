"""Scores that are made of other models' scores."""

from collections.abc import Mapping

import numpy as np

from vintagelab.study.model import ModelSpec


def combine(
    spec: ModelSpec, scores: Mapping[str, np.ndarray], thresholds: Mapping[str, float]
) -> np.ndarray | None:
    """The members' mean, or the share of them at or above their thresholds. None if a member has failed."""
    if any(member not in scores or (spec.is_vote and member not in thresholds) for member in spec.members):
        return None
    parts = [
        scores[member] >= thresholds[member] if spec.is_vote else scores[member] for member in spec.members
    ]
    return np.sum(parts, axis=0) / len(parts)


def vote_threshold(spec: ModelSpec) -> float:
    """The share of members that carries the vote. A majority is more than half."""
    count = len(spec.members)
    return {"majority": count // 2 + 1, "any": 1, "all": count}[spec.rule] / count
