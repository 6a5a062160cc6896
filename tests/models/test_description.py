"""What is published of a fit never describes one loan."""

import numpy as np
import polars as pl
import pytest
from helpers import loans
from models.fits import recipe, training

from vintagelab.models.description import describe
from vintagelab.models.fitting import fit_model


def described(spec, how):
    """One loan has a grade of its own and an extreme value, and stands for forty rows."""
    table = loans([2000], 400)
    odd = table[:1].with_columns(grade=pl.lit("Mr Smith"), a=9.0, b=-9.0, bad=pl.lit(1, pl.Int64))
    if how == "rows":
        rows = training(pl.concat([table[1:], *[odd] * 40]))
    else:
        rows = training(pl.concat([table[1:], odd]), np.append(np.ones(399), 40))
    return describe(recipe(spec), *fit_model(recipe(spec), rows, 1))


@pytest.mark.parametrize("how", ["rows", "weight"])
def test_a_level_of_one_loan_has_no_published_coefficient(how):
    terms = [row["term"] for row in described({"kind": "logistic"}, how)["coefficients"]]
    assert len(terms) == 4
    assert "grade = Mr Smith" not in terms


@pytest.mark.parametrize("how", ["rows", "weight"])
def test_a_leaf_of_one_loan_is_not_published(how):
    nodes = described({"kind": "decision_tree", "params": {"pruning": 0.0, "min_samples_leaf": 1}}, how)[
        "tree"
    ]
    assert min(node["loans"] for node in nodes) >= 5
    assert not [node for node in nodes if node["loans"] == 40 and node["rate"] == 1]


def test_a_published_trees_children_add_up_to_their_parent():
    spec = recipe({"kind": "decision_tree", "params": {"pruning": 0.001}})
    nodes = pl.DataFrame(describe(spec, *fit_model(spec, training(loans([2000], 2000)), 1))["tree"])
    sums = nodes.group_by("parent").agg(pl.sum("loans")).join(nodes, left_on="parent", right_on="node")
    assert len(sums) > 5
    assert sums["loans"].equals(sums["loans_right"])
