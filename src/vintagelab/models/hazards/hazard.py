"""One exit's monthly log-odds against staying, from any recipe."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit

from vintagelab.models.encoding import Encoder
from vintagelab.models.fitting import Model, fit_model
from vintagelab.models.hazards.arrears import Arrears, learn_arrears
from vintagelab.models.hazards.errors import Errors, Months, learn_errors, refit
from vintagelab.models.hazards.exits import CAUSES
from vintagelab.models.hazards.motion import AGE
from vintagelab.models.hazards.ramps import Ramps, learn_ramps
from vintagelab.models.hazards.sampling import STAYS, Sample
from vintagelab.models.recipe import Recipe
from vintagelab.models.training import Training

FEWEST_EVENTS = 30
"""With fewer, no feature sways an exit."""
_SUREST = 1e-7
_MISSED_EVENTS = 10
_INTERCEPT_PRECISION = 1e-3


@dataclass(frozen=True)
class Formula:
    """The model's log-odds, plus a linear term in the features and the ramps."""

    ramps: Ramps
    encoder: Encoder
    model: Model | None
    is_additive: bool
    """Whether the model is a linear one that was given the ramps."""
    coefficients: np.ndarray

    def design(self, x: pl.DataFrame) -> sparse.csr_matrix:
        ones = sparse.csr_matrix(np.ones((len(x), 1)))
        return (
            sparse.hstack([self.encoder.sparse(self.ramps.expanded(x)), ones], "csr") if self.model else ones
        )

    def linear(self, x: pl.DataFrame, coefficients: np.ndarray) -> np.ndarray:
        """The design times a vector or a matrix."""
        if not self.model:
            return np.broadcast_to(coefficients[-1], (len(x), *coefficients.shape[1:]))
        return self.encoder.dense(self.ramps.expanded(x)) @ coefficients[:-1] + coefficients[-1]

    def own_log_odds(self, x: pl.DataFrame) -> np.ndarray:
        if not self.model:
            return np.zeros(len(x))
        if self.is_additive:
            return self.model.raw(self.ramps.expanded(x), log_odds=True)
        return logit(self.model.score(self.ramps.clipped(x)).clip(_SUREST, 1 - _SUREST))

    def log_odds(self, x: pl.DataFrame) -> np.ndarray:
        return self.own_log_odds(x) + self.linear(x, self.coefficients)


@dataclass(frozen=True)
class Hazard:
    formula: Formula
    errors: Errors
    arrears: Arrears | None
    youngest: float
    """The exit cannot happen at a lower age, as a default cannot before six payments are missed."""
    events: int


def fit_hazard(recipe: Recipe, sample: Sample, cause: str, seed: int) -> Hazard:
    outline = sample.outline
    is_event = sample.cause == CAUSES.index(cause)
    age = sample.x[AGE].to_numpy()
    youngest = _youngest(age, is_event, sample.weight)
    rows = (is_event | (sample.cause == STAYS)) & (age >= youngest)
    y = is_event[rows].astype(np.int8)
    # A row that stands for ten loans is still one observation.
    weight = sample.weight[rows] / np.average(sample.loan_weight[is_event], weights=sample.weight[is_event])
    training = Training(sample.x.filter(rows), y, sample.loan[rows], weight)
    is_modelled = y.sum() >= FEWEST_EVENTS and cause != "other"
    formula = _fit_formula(recipe if is_modelled else None, training, weight, sample, seed)

    periods_back = (outline.as_of - sample.month[rows]) // outline.step
    periods = int(outline.as_of - sample.month.min()) // outline.step + 1
    design = formula.design(training.x)
    unsampled = (1 - sample.loan_weight[rows] / sample.weight[rows]).clip(0)
    period = periods - 1 - periods_back
    months = Months(design, y, weight, unsampled, period, periods, outline.step, _precision(formula))
    own = formula.own_log_odds(training.x)
    formula = replace(formula, coefficients=_mend(formula, months, own))
    log_odds = own + design @ formula.coefficients
    errors = learn_errors(months, log_odds)

    arrears = None
    if sample.arrears is not None and cause != "other":
        log_odds += design @ errors.bias + errors.shocks.past[months.period]
        arrears = learn_arrears(sample.arrears[rows], log_odds, y, weight)
    return Hazard(formula, errors, arrears, youngest, int(y.sum()))


def _youngest(age: np.ndarray, is_event: np.ndarray, weight: np.ndarray) -> float:
    first = age[is_event].min()
    missed = is_event.sum() * weight[age < first].sum() / weight.sum()
    return float(first) if missed >= _MISSED_EVENTS else -np.inf


def _fit_formula(
    recipe: Recipe | None, training: Training, weight: np.ndarray, sample: Sample, seed: int
) -> Formula:
    if recipe is None:
        return Formula(Ramps({}, {}), Encoder([], {}, {}), None, True, np.zeros(1))
    ramps = learn_ramps(training.x, training.y, weight, sample.outline.motion.fix)
    expanded = ramps.expanded(training.x)
    encoder = Encoder.learn(expanded, drop_reference=True) if expanded.width else None
    if not (encoder and encoder.terms):
        return _fit_formula(None, training, weight, sample, seed)
    is_additive = _is_additive(recipe, sample.outline.motion.fixed)
    x = expanded if is_additive else training.x
    model, _ = fit_model(recipe, replace(training, x=x), seed)
    return Formula(ramps, encoder, model, is_additive, np.zeros(len(encoder.terms) + 1))


def _is_additive(recipe: Recipe, fixed: tuple[str, ...]) -> bool:
    spec = recipe.spec
    reshapes = spec.impute_by or spec.drop_correlated or spec.bins or spec.woe or spec.stepwise
    resamples = spec.resample or spec.keep_segment
    return recipe.kind.is_linear and not (reshapes or resamples) and set(spec.log) <= set(fixed)


def _ramp_columns(formula: Formula) -> np.ndarray:
    rises = formula.ramps.rises
    return np.flatnonzero([term.feature in rises and term.level is None for term in formula.encoder.terms])


def _precision(formula: Formula) -> np.ndarray:
    """A standard normal prior for each coefficient, and for a ramp one on its whole rise."""
    precision = np.append(np.ones(len(formula.encoder.terms)), _INTERCEPT_PRECISION)
    for column in _ramp_columns(formula):
        term = formula.encoder.terms[column]
        precision[column] = 1 / (formula.ramps.rises[term.feature] * term.scale) ** 2
    return precision


def _mend(formula: Formula, months: Months, own: np.ndarray) -> np.ndarray:
    """Coefficients that put the level and the ramps right, whatever the model made of them."""
    nothing = np.zeros(months.design.shape[1])
    if not formula.model:
        return nothing + logit(np.average(months.y, weights=months.weight))
    ramps = _ramp_columns(formula)
    added = refit(months, own, np.append(ramps, len(nothing) - 1), nothing)
    if not formula.is_additive:
        return added
    # Age and the share of the term move together, and only the prior stops their ramps cancelling wildly.
    # The model's own chances stand in for the outcomes here, so that what a penalty left out stays out.
    fitted = zip(formula.model.preparation.encoder.terms, formula.model.estimator.coef_, strict=True)
    coefficients = {term.name: value / term.scale for term, value in fitted}
    present = nothing.copy()
    for column in ramps:
        term = formula.encoder.terms[column]
        present[column] = added[column] + coefficients.get(term.name, 0) * term.scale
    log_odds = own + months.design @ added
    return added + refit(replace(months, y=expit(log_odds)), log_odds, np.arange(len(nothing)), present)
