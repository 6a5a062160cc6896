"""The regression table of a logistic fit."""

import warnings
from typing import Any

import numpy as np

from vintagelab.models.encoding import Term
from vintagelab.models.linear import Logistic
from vintagelab.models.preparation import Prepared

_COLUMNS = ("coefficient", "standard_error", "p_value", "odds_ratio", "odds_ratio_low", "odds_ratio_high")


def regression_table(estimator: Logistic, terms: list[Term], prepared: Prepared) -> list[dict[str, Any]]:
    """statsmodels' figures for the intercept and then each term, in the features' own units."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    centres, scales = np.array([(term.centre, term.scale) for term in terms]).T
    inputs = np.column_stack([np.ones(len(prepared.y)), prepared.inputs.toarray() + centres / scales])
    start = np.append(estimator.intercept_ - estimator.coef_ @ (centres / scales), estimator.coef_)
    units = np.append(1, scales)
    with warnings.catch_warnings(action="ignore"):  # separation is reported from the main fit
        model = GLM(prepared.y, inputs, family=Binomial(), var_weights=prepared.weights)
        fit = model.fit(start_params=start, **_errors(prepared))
        ratios = np.exp(np.column_stack([fit.params, fit.conf_int()]) / units[:, None])
        figures = np.column_stack([fit.params / units, fit.bse / units, fit.pvalues, ratios]).tolist()
    for at in estimator.separated_:  # such a term has no finite estimate
        figures[at + 1] = [None] * len(_COLUMNS)
    names = ["(intercept)", *(term.name for term in terms)]
    return [
        {"term": name, **dict(zip(_COLUMNS, row, strict=True))}
        for name, row in zip(names, figures, strict=True)
    ]


def _errors(prepared: Prepared) -> dict[str, Any]:
    if len(np.unique(prepared.loans)) < len(prepared.y):
        return {"cov_type": "cluster", "cov_kwds": {"groups": prepared.loans}}
    if prepared.weights is not None:
        return {"cov_type": "HC0"}  # a row that stands for ten loans is still one loan's evidence
    return {}
