import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rl_sweeps.rng.hypergeometric import subset_counts
from rl_sweeps.rng.sampling import generator_state


def draws(total, marked, taken, rounds):
    state, counts = generator_state(np.random.default_rng(0)), np.array([marked, total - marked])
    return np.array([subset_counts(counts, taken, state)[0] for _ in range(rounds)])


@pytest.mark.parametrize(
    ("total", "marked", "taken"),
    [(10, 3, 4), (60, 30, 30), (200, 150, 170), (5000, 40, 2000), (10**6, 3 * 10**5, 10**5)],
)
def test_a_count_has_scipys_law(total, marked, taken):
    law, found = stats.hypergeom(total, marked, taken), draws(total, marked, taken, 50_000)
    edges = np.unique(np.round(law.mean() + law.std() * np.linspace(-2.5, 1.5, 25)))
    edges = edges[edges >= law.support()[0]]
    expected = np.diff([0, *law.cdf(edges), 1]) * len(found)
    seen = np.bincount(edges.searchsorted(found), minlength=len(expected))
    assert stats.chisquare(seen, expected).pvalue > 1e-3


def test_a_huge_urn_has_the_normal_limit():
    total, marked, taken = 10**17, 3 * 10**16, 4 * 10**16
    spread = np.sqrt(taken * 0.3 * 0.7 * 0.6)
    scores = (draws(total, marked, taken, 20_000) - 12 * 10**15) / spread
    assert stats.kstest(scores, "norm").pvalue > 1e-3


@given(st.lists(st.integers(0, 10**15), min_size=1, max_size=5), st.floats(0, 1))
def test_a_subset_has_its_size_and_no_more_of_a_kind_than_there_is(counts, share):
    taken = min(sum(counts), int(share * sum(counts)))
    found = subset_counts(np.array(counts), taken, generator_state(np.random.default_rng(0)))
    assert found.sum() == taken
    assert ((found >= 0) & (found <= counts)).all()
