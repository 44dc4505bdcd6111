from itertools import product

import numpy as np
import pandas as pd
import pytest

from rl_sweeps import api
from rl_sweeps.core.errors import InputError
from rl_sweeps.stats.caveats import SURVIVORS
from support.tables import brief

BUDGETS = [100, 400, 1600]


def runs(regret, seeds=3, **grid):
    """Laid out as runs.csv, with `regret` a function of the table."""
    table = pd.DataFrame(
        product(*grid.values(), BUDGETS, range(seeds)), columns=[*grid, "T", "seed"]
    )
    table = table.assign(
        agent="a", env="e", status="done", seconds=table.index, epsilon=1 / table["T"]
    )
    table = table[["agent", "env", "seed", "status", *grid, "seconds", "T", "epsilon"]]
    table["regret"] = regret(table) * (1 + table.seed / 10)
    return table.rename(columns={key: f"env.{key}" for key in grid})


def slopes(table, x, **options):
    return [found[-2:] for found in brief(api.fit(table, x, "regret", **options))]


def test_any_column_is_x():
    table = runs(lambda t: t.H**2 * t["T"] ** 0.5, H=[2, 4, 8])
    assert brief(api.fit(table, "env.H", "regret")) == [("a", "e", None, T, 2, 3) for T in BUDGETS]
    assert slopes(table, "T") == [(0.5, 3)] * 3
    assert slopes(table, "epsilon") == [(-0.5, 3)] * 3
    assert (
        slopes(table.assign(epsilon=table.epsilon / table["env.H"] ** 0.1), "epsilon")
        == [(-0.5, 3)] * 3
    )
    assert slopes(table.assign(**{"env.states": table["T"] // 10}), "T") == [(0.5, 3)] * 3
    with pytest.raises(InputError, match="no seed has a value at every seconds"):
        slopes(table, "seconds")


@pytest.mark.parametrize(("key", "verdict"), [("H", "inconclusive"), ("gap", "above")])
def test_growth_in_a_setting_is_not_a_failure_to_learn(key, verdict):
    """As in a sweep, a range of H that starts at 2 is too small to show a bound wrong."""
    table = runs(lambda t: t[key] ** 1.0, seeds=5, **{key: [2, 4, 8]})
    assert api.fit(table, f"env.{key}", "regret", theory=0.5)[0].verdict == verdict


def test_instances_as_the_seeds():
    table = runs(lambda t: t["T"] ** (0.4 + t.instance / 20), instance=range(5))
    (found,) = api.fit(table, "T", "regret", seed="env.instance")
    right = [[1.1 * T ** (0.4 + instance / 20) for T in BUDGETS] for instance in range(5)]
    assert found.by_seed == pytest.approx(np.array(right))


def test_a_failed_run_takes_its_seed_out_and_the_verdict_with_it(fit_files):
    table = runs(lambda t: t.H**2.0, seeds=7, H=[2, 4, 8])
    table.loc[0, ["status", "regret"]] = "failed", np.nan
    table.loc[7, ["status", "regret"]] = "pending", np.nan
    found = fit_files({"runs.csv": table.to_csv(index=False)}, x="env.H", y="regret")
    assert [one[-2:] for one in brief(found)] == [(2, 6), (2, 6), (2, 7)]
    assert [SURVIVORS in one.flaws for one in found] == [True, False, False]


def test_the_best_setting_is_the_one_whose_worst_case_is_least():
    exponents = np.array([[0.1, 0.9, 0.1], [0.3, 0.5, 0.4], [0.7, 0.2, 0.2]])
    table = runs(lambda t: t["T"] ** exponents[t.c, t.gap], c=range(3), gap=range(3))
    assert slopes(table, "T", worst="env.gap") == [(0.9, 3), (0.5, 3), (0.7, 3)]
    (found,) = api.fit(table, "T", "regret", worst="env.gap", best="env.c")
    assert (found.slope.value, found.flaws) == (pytest.approx(0.5), ())
    assert "grid's edge" in api.fit(table, "T", "regret", worst="env.gap")[2].flaws[0]
    table.loc[(table["T"] == 400) & (table["env.gap"] == 1), "regret"] = np.nan
    assert list(api.fit(table, "T", "regret", worst="env.gap")[0].points.x) == [100, 1600]
