"""Payment holidays: a loan's arrears grow under a plan, and then are mostly deferred."""

import numpy as np

from vintagelab.sources.spells import Relief

_OUTLASTS_PLAN = 0.1
_NEVER = -1


def draw_plans(first_payment: np.ndarray, share: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A plan is offered 3 to 20 months after the first payment, and lasts 3 to 12 months."""
    count = len(first_payment)
    offered = first_payment + rng.integers(3, 21, count)
    return {
        "plan_starts": np.where(rng.random(count) < share, offered, _NEVER),
        "plan_ends": offered + rng.integers(3, 13, count),
        "is_deferred": rng.random(count) >= _OUTLASTS_PLAN,
        "on_plan": np.zeros(count, bool),
    }


def apply_plans(loan: dict[str, np.ndarray], month: int, status: np.ndarray, code: np.ndarray) -> np.ndarray:
    """Overrule the month's `status` and exit `code` of the loans on a plan, and give each loan's `Relief`."""
    ends = month == loan["plan_ends"]
    deferred = loan["on_plan"] & ends & loan["is_deferred"]
    loan["on_plan"] |= (month == loan["plan_starts"]) & (loan["status"] == 0) & (code == 0)
    loan["on_plan"] &= ~ends
    on_plan = loan["on_plan"]
    status[on_plan] = loan["status"][on_plan] + 1
    status[deferred] = 0
    code[on_plan | deferred] = 0
    return np.select([on_plan, deferred], [Relief.PLAN, Relief.WORKOUT], Relief.NONE)
