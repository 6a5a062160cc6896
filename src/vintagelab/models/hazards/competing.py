"""Every exit together. With odds o against staying, an exit's chance is o / (1 + the sum of all odds)."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.models.hazards.additive import Shortcut, learn_shortcut
from vintagelab.models.hazards.errors import Errors
from vintagelab.models.hazards.exits import CAUSES
from vintagelab.models.hazards.hazard import Hazard
from vintagelab.models.hazards.motion import AGE, Motion
from vintagelab.models.hazards.sampling import Outline
from vintagelab.models.hazards.shocks import beside_others
from vintagelab.sources.macro.economy import Economy

_HIGHEST_LOG_ODDS = 30
_TRUST_IN_CORRELATION = 0.8


class Draws(NamedTuple):
    """One exit's errors, with a column for each path."""

    coefficients: np.ndarray
    shocks: np.ndarray


@dataclass(frozen=True)
class Hazards:
    as_of: int
    step: int
    motion: Motion
    by_cause: dict[str, Hazard]
    shortcuts: dict[str, Shortcut]
    overdue: np.ndarray
    keeps_transfers: bool

    @classmethod
    def of(cls, outline: Outline, by_cause: dict[str, Hazard]) -> "Hazards":
        moving = [name for name in outline.example.columns if name not in outline.motion.fixed]
        shortcuts = {
            cause: learn_shortcut(hazard.formula, outline.example, moving)
            for cause, hazard in by_cause.items()
            if hazard.formula.is_additive
        }
        return cls(
            outline.as_of,
            outline.step,
            outline.motion,
            by_cause,
            shortcuts,
            outline.overdue,
            outline.keeps_transfers,
        )

    def primed(self, loans: pl.DataFrame) -> pl.DataFrame:
        """The loans with what is worked out once for all months."""
        loans = self.motion.started(loans)
        for cause, shortcut in self.shortcuts.items():
            still = {name: np.full(len(loans), value) for name, value in shortcut.reference.items()}
            fixed_part = self.by_cause[cause].formula.log_odds(self.motion.frame(loans, still))
            loans = loans.with_columns(pl.Series(f"fixed {cause}", fixed_part))
        return loans

    def chances(
        self, loans: pl.DataFrame, economy: Economy, draws: dict[str, Draws] | None = None
    ) -> np.ndarray:
        """Each primed loan's chance of each exit in its `month`, of shape (`CAUSES`, loans, paths).

        Without `draws` there is one path, the mean.
        """
        moving = self.motion.moving(loans, economy)
        x = (
            self.motion.frame(loans, moving)
            if draws or self.shortcuts.keys() != self.by_cause.keys()
            else None
        )
        months_ahead = loans["month"][0] - self.as_of
        paths = next(iter(draws.values())).shocks.shape[1] if draws else 1
        odds = np.zeros((len(CAUSES), len(loans), paths), np.float32 if draws else float)
        for cause, hazard in self.by_cause.items():
            if cause in self.shortcuts:
                mean = loans[f"fixed {cause}"].to_numpy() + self.shortcuts[cause].moving_part(moving)
            else:
                assert x is not None
                mean = hazard.formula.log_odds(x)
            log_odds = mean[:, None].astype(odds.dtype)
            if draws:
                assert x is not None
                log_odds = log_odds + _errors(hazard, x, draws[cause], (months_ahead - 1) // self.step)
            if hazard.arrears and "arrears" in loans.columns:
                shift, slope = hazard.arrears.line(loans["arrears"].to_numpy(), months_ahead)
                log_odds *= slope[:, None]
                log_odds += shift[:, None]
            log_odds[moving[AGE] < hazard.youngest] = -np.inf
            np.exp(np.minimum(log_odds, _HIGHEST_LOG_ODDS), out=odds[CAUSES.index(cause)])
        odds /= 1 + odds.sum(axis=0)
        overdue = (loans["month"] - loans["matures"]).fill_null(-1).to_numpy()
        odds[:, overdue >= 0] = self.overdue.take(overdue[overdue >= 0], axis=1, mode="clip")[..., None]
        return odds

    def draw(self, horizon: int, paths: int, rng: np.random.Generator) -> dict[str, Draws]:
        """Different exits' shocks move together as they did in the past."""
        if not self.by_cause:
            return {"": Draws(np.zeros((1, paths)), np.zeros((horizon, paths)))}
        past = np.array([hazard.errors.shocks.past for hazard in self.by_cause.values()])
        past -= past.mean(axis=1, keepdims=True)
        past /= np.maximum(np.linalg.norm(past, axis=1, keepdims=True), 1e-12)
        correlation = _TRUST_IN_CORRELATION * past @ past.T
        np.fill_diagonal(correlation, 1)
        shape = (len(past), 2, past.shape[1] + math.ceil(horizon / self.step), paths)
        normals = np.tensordot(np.linalg.cholesky(correlation), rng.standard_normal(shape), 1)
        return {
            cause: Draws(*(part.astype(np.float32) for part in self._errors_of(cause).draw(own, rng)))
            for cause, own in zip(self.by_cause, normals, strict=True)
        }

    def _errors_of(self, cause: str) -> Errors:
        own = self.by_cause[cause].errors
        others = [hazard.errors.shocks for other, hazard in self.by_cause.items() if other != cause]
        return replace(own, shocks=beside_others(own.shocks, others))


def _errors(hazard: Hazard, x: pl.DataFrame, draws: Draws, period: int) -> np.ndarray:
    """Errors in the log-odds, which leave each loan's mean odds as they are.

    The history may suggest which way the forecast will err. Every other path takes the opposite way, so that
    the band surrounds the model's own forecast, and is wider by what it leaves out.
    """
    errors = hazard.formula.linear(x, draws.coefficients) + draws.shocks[period]
    errors += errors.var(axis=1, keepdims=True) / 2
    errors[:, ::2] *= -1
    errors -= np.einsum("lp,lp->l", errors, errors)[:, None] / (2 * errors.shape[1])
    return errors
