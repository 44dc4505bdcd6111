import math
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rl_sweeps.theory import regret, sample_complexity, schedules


@pytest.mark.parametrize(
    ("alpha", "d", "K", "expected"),
    [
        (1, 1, 1, (F(7, 9), F(2, 9), F(1, 3), F(-1, 3))),
        (2, 1, 1, (F(11, 15), F(4, 15), F(1, 5), F(-2, 5))),
        (2, 4, 2, (F(7, 8), F(1, 8), F(1, 2), F(-1, 4))),
        (2, 2, 3, (F(13, 15), F(2, 15), F(1, 3), F(-1, 3))),
        (math.inf, 7, 1, (F(2, 3), F(1, 3), 0, F(-1, 2))),
    ],
)
def test_theorem_1(alpha, d, K, expected):
    b0 = regret.besov_b0(alpha, d)
    found = (
        regret.regret_exponent(b0, K),
        regret.epsilon_exponent(b0, K),
        regret.besov_width_exponent(alpha, d),
        regret.td_error_exponent(b0),
    )
    assert found == pytest.approx([float(value) for value in expected])


@pytest.mark.parametrize(("K", "b", "e"), [(1, 5 / 6, 1 / 6), (3, 9 / 10, 1 / 10)])
def test_theorem_2(K, b, e):
    assert regret.regret_exponent(regret.BARRON_B0, K) == pytest.approx(b)
    assert regret.epsilon_exponent(regret.BARRON_B0, K) == pytest.approx(e)
    assert regret.td_error_exponent(regret.BARRON_B0) == -1 / 4


@given(st.floats(0.5, 0.99), st.integers(1, 20))
def test_epsilon_balances_the_two_terms_of_the_bound(b0, K):
    e = regret.epsilon_exponent(b0, K)
    assert b0 + e * K / 2 == pytest.approx(1 - e)


def test_budget_split_spends_the_parameters():
    width, depth = schedules.budget_width(4096, 64, 0.5), schedules.budget_depth(4096, 64, 0.5)
    assert (width, depth) == pytest.approx((32, 4))


@given(st.integers(1, 3000), st.sampled_from([1, 1.01, 1.3, 4]))
def test_refits_walk_to_T_and_never_lag_by_more_than_the_growth(T, growth):
    refits, played, fits = schedules.Refits(T, growth), 0, 0
    while played < T:
        gap = refits.episodes_until_next(played)
        assert 1 <= gap <= max(1, (growth - 1) * played + 1e-9)
        played, fits = played + gap, fits + 1
    assert played == T
    assert fits == pytest.approx(schedules.refit_count(T, growth), rel=0.5, abs=2)


def test_replay_size():
    assert [schedules.replay_size(t, 0.5) for t in (1, 2, 3, 10, 11)] == [0, 1, 2, 5, 6]
    assert schedules.replay_size(100, 0.07) == 7  # 0.07 * 100 rounds to just over 7.


def test_outer_iterations_leave_little_bias():
    assert sample_complexity.outer_iterations(10, 1, 0.1) == 60
    assert 0.9**60 * 10 < 0.1 / 4


def test_table_1():
    def exponents(complexity):
        return complexity.size, complexity.horizon, complexity.precision

    assert exponents(sample_complexity.STO_TQ) == (2, 5, 2)
    assert exponents(sample_complexity.seq_tq_complexity(0.5)) == (1, 5, 2)
    assert exponents(sample_complexity.seq_tq_complexity(0.9)) == (1, 4, 2)
    assert exponents(sample_complexity.q_learning_complexity(0.9)) == (1, 4, 2)
    assert exponents(sample_complexity.VR_Q) == exponents(sample_complexity.LOWER_BOUND)
