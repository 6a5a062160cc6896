"""What a history says of the common shock."""

import numpy as np
import pytest

from vintagelab.models.hazards.shocks import Shape, Shocks, beside_others, infer_shocks

PAST, AHEAD, EVENTS = 60, 6, 200.0


def seen(shock):
    noise = np.random.default_rng(0).normal(0, EVENTS**-0.5, PAST)
    return EVENTS * (shock + noise), EVENTS * np.eye(PAST)


def test_luck_alone_is_no_shock():
    assert infer_shocks(*seen(0), step=1).size < 0.02


def test_a_cycle_is_found_and_lasts():
    cycle = 0.4 * np.sin(np.arange(PAST) / 8)
    shocks = infer_shocks(*seen(cycle), step=1)
    assert shocks.past == pytest.approx(cycle, abs=0.15)
    assert shocks.chances @ [shape.persistence for shape in shocks.shapes] > 0.9


def test_draws_follow_the_textbook_normal_posterior():
    shape = Shape(0.3, 0.9, 0.1)
    score, information = seen(0.3)
    rng = np.random.default_rng(1)
    shocks = Shocks(score, information, [shape], np.ones(1), np.zeros(PAST))
    drawn = shocks.draw(rng.standard_normal((2, PAST + AHEAD, 20_000)), rng)
    periods = np.arange(PAST + AHEAD)
    covariance = np.linalg.inv(
        np.linalg.inv(shape.covariance(periods, periods)) + np.pad(information, (0, AHEAD))
    )
    assert drawn.mean(axis=1) == pytest.approx(covariance @ np.pad(score, (0, AHEAD)), abs=0.006)
    assert np.cov(drawn) == pytest.approx(covariance, abs=0.002)


def test_an_exit_too_rare_to_show_shocks_follows_one_that_shows_them():
    rare = infer_shocks(np.zeros(PAST), np.zeros((PAST, PAST)), step=1)

    def chance_of_lasting(*others):
        shocks = beside_others(rare, [infer_shocks(*seen(other), step=1) for other in others])
        return shocks.chances @ shocks.is_lasting

    assert chance_of_lasting() == pytest.approx(0.5)
    assert chance_of_lasting(np.sin(np.arange(PAST) / 8)) == pytest.approx(0.9**2 + 0.1**2, abs=0.001)
    assert chance_of_lasting(0) < 0.25
