import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rl_sweeps.core.claims import Claims
from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.core.position import Position
from rl_sweeps.stats.ladders import Needed, crossing
from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.series import finding_of
from rl_sweeps.stats.slopes import Points
from rl_sweeps.stats.table import Block
from rl_sweeps.theory.bound import Bound

X = np.geomspace(500, 16000, 5)


@given(st.floats(-2, 5), st.floats(1e-6, 1e6))
def test_a_power_law_is_recovered(exponent, scale):
    slope = Points.from_seeds(X, np.outer([1, 2, 3], scale * X**exponent)).slope()
    assert (slope.low, slope.value, slope.high) == pytest.approx([exponent] * 3, abs=1e-9)


def test_interval_is_the_t_interval_of_the_pseudo_values():
    y = X**0.7 * np.random.default_rng(0).lognormal(0, 0.3, (8, 5))

    def fit(rows):
        return np.polyfit(np.log(X), np.log(rows.mean(axis=0)), 1)[0]

    pseudo = [8 * fit(y) - 7 * fit(np.delete(y, i, axis=0)) for i in range(8)]
    low, high = stats.t.interval(0.95, 7, fit(y), stats.sem(pseudo))
    slope = Points.from_seeds(X, y).slope()
    assert (slope.low, slope.value, slope.high) == pytest.approx((low, fit(y), high))


@pytest.mark.parametrize("dependent", [False, True])
def test_intervals_cover_a_known_slope_with_8_seeds(dependent):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        noise = rng.normal(0, 0.3, (8, 5))
        if dependent:  # A random walk along each seed's curve, scaled to keep the mean.
            noise = noise.cumsum(axis=1) - 0.3**2 * np.arange(1, 6) / 2
        slope = Points.from_seeds(X, X**0.7 * np.exp(noise)).slope()
        covered += slope.low <= 0.7 <= slope.high
    assert covered >= 900


def judge(x, y, at, by_seed, bound=None, flaws=()):
    measure = replace(PACKAGED_MEASURES[y], crossing_of="", rounding=1e-13)
    claims, seeds = Claims(bounds=[bound] if bound else [], flaws=flaws), np.arange(len(by_seed))
    positions = (Position(axes={x: x}, coordinates={x: value}) for value in at)
    columns = zip(positions, by_seed.T, strict=True)
    return finding_of(
        Line(x, [[Block(p, claims, seeds, seeds, {y: v})] for p, v in columns]), measure
    )


def finding(slope, spread=0.0, theory=0.7, y="regret", seeds=8, logs=1, flaws=()):
    by_seed = X ** (slope + spread * np.linspace(-1, 1, seeds))[:, None]
    by_seed /= by_seed[:, 2:3]
    bound = theory and Bound("T", y, theory, logs)
    return judge("T", y, X, by_seed, bound, flaws=flaws)


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ({"slope": 0.72}, "matches"),
        ({"slope": 0.6}, "below"),
        ({"slope": 0.8}, "within_logs"),
        ({"slope": 0.85}, "inconclusive"),
        ({"slope": 0.96}, "above"),
        ({"slope": 0.8, "logs": 0}, "inconclusive"),
        ({"slope": 0.85, "logs": 0}, "above"),
        ({"slope": 0.8, "logs": 0, "y": "error"}, "above"),
        ({"slope": 0.7, "spread": 0.13}, "consistent"),
        ({"slope": 0.7, "spread": 0.3}, "inconclusive"),
        ({"slope": 0.7, "seeds": 4}, "inconclusive"),
        ({"slope": 0.7, "flaws": ["epsilon is clipped at 1"]}, "inconclusive"),
        ({"slope": 0.99, "logs": 3}, "linear"),
        ({"slope": 0.99, "theory": None}, "linear"),
        ({"slope": 0.99, "theory": 0.96}, "matches"),
        ({"slope": 0.99, "y": "regret_greedy", "logs": 3}, "within_logs"),
        ({"slope": 0.5, "theory": None}, "no_theory"),
        ({"slope": 0.7, "y": "regret_explore"}, ""),
        ({"slope": 4.2, "theory": 4, "y": "samples_needed"}, "matches"),
    ],
)
def test_verdicts(arguments, verdict):
    assert finding(**arguments).verdict == verdict


def test_logarithms_do_not_hide_that_nothing_is_learned():
    for y, slope, theory in (("regret_greedy", 1.0, 0.78), ("td_error", 0.02, -0.33)):
        assert "no sign of learning" in finding(slope, 0, theory, y, logs=3).notes[0]
        assert "no sign" not in finding(slope - 0.1, 0, theory, y, logs=3).record()["note"]


@pytest.mark.parametrize(
    ("means", "verdict"), [(0 * X, "exact"), (1e-15 / X, "exact"), (X < 1000, "inconclusive")]
)
def test_only_means_that_are_all_zero_are_exact(means, verdict):
    found = judge("T", "policy_gap", X, np.outer(np.ones(8), means), None)
    assert (found.verdict, found.record()["slope"]) == (verdict, None)


def test_regret_that_outgrows_T_is_not_called_linear():
    found = judge("T", "regret", X, np.outer(range(1, 9), X**1.76), None)
    assert found.verdict == "inconclusive"
    assert "passing phase" in found.notes[0]


@pytest.mark.parametrize(
    ("first", "power", "verdict"),
    [(4, 1.5, "inconclusive"), (4, 2.5, "above"), (256, 1.5, "above")],
)
def test_few_copies_raise_no_alarm(first, power, verdict):
    size, y = first * 4.0 ** np.arange(4), "samples_needed"
    by_seed = np.outer(range(1, 9), size**power)
    assert judge("size", y, size, by_seed, Bound("size", y, 1, 1)).verdict == verdict


def test_a_curved_line_gets_no_verdict():
    y = np.outer(np.arange(1, 9), np.minimum(X, np.sqrt(X * X[2])))
    found = judge("T", "regret", X, y, None)
    assert found.verdict == "inconclusive"
    assert found.notes == ("curved: 1.00 on the first half, 0.50 on the second",)
    assert found.notes[0] in judge("T", "regret", X, y[:1], None).notes


def test_crossing_is_the_last_one_and_is_never_extrapolated():
    budgets = np.array([1.0, 10, 100, 10000])
    assert crossing(budgets, np.array([1, 0.01, 1, 0.01]), 0.1) == pytest.approx(1000)
    assert math.isnan(crossing(budgets, np.array([1, 0.5, 0.01, 0.2]), 0.1))
    assert math.isnan(crossing(budgets, np.full(4, 0.01), 0.1))
    unreached = Needed(Points.from_seeds(budgets, np.ones((2, 4))), 0.1)
    assert "ladder.cap=1.6e+05" in unreached.censored


def test_a_cliff_between_far_rungs_is_not_interpolated_in_silence():
    def steep(budgets, errors):
        return Needed(Points.from_seeds(np.array(budgets), np.array([errors] * 2)), 0.1).is_steep

    assert steep([100, 200], [0.5, 0.05])
    assert not steep([100, 200], [0.12, 0.08])
    assert not steep([199, 200], [0.5, 0.05])
