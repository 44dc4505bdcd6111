"""The exponent of the width that is needed, on laws for which it is known."""

import numpy as np
import pytest

from rl_sweeps.core.runs import Runs
from rl_sweeps.project.table import Table
from rl_sweeps.report.figures.drawing import draw
from rl_sweeps.report.figures.series_charts import slope_chart
from rl_sweeps.stats.optimum import profiles
from rl_sweeps.stats.scaling import needed, scaling_of
from support import plans

LINE = "agent=snn_vi env=barron architecture=fixed T=1000,4000,16000 seeds.count=16"


def scaling(cells, law, rng):
    shared, runs = rng.lognormal(0, 0.2, 16), {}
    for cell in cells:
        mean = law(cell.position.labels["architecture.width"], cell.position.budget)
        values = {"td_error": mean * shared * rng.lognormal(0, 0.03, 16)}
        runs[cell.id] = Runs(np.arange(16), np.zeros(16), values)
    (profile,) = profiles(list(map(Table(runs).block, cells)))
    return scaling_of(profile)


def widths(values):
    return plans.plan(f"{LINE} architecture.width={values}").cells


def bias_and_variance(power):
    return lambda width, T: T ** (power / 2) / width**0.5 + width**0.5 / T ** (power / 2)


def test_the_size_needed_is_interpolated_on_log_scales():
    sizes = np.array([2.0, 8, 32, 128])
    assert needed(sizes, np.array([9, 1.21, 1, 1.5])) == pytest.approx(16)
    assert np.isnan(needed(sizes, np.array([1.05, 1.02, 1, 1.5])))


@pytest.mark.parametrize(("power", "verdict"), [(0.5, "matches"), (0.3, "below"), (0.75, "above")])
def test_the_interval_holds_the_exponent_at_which_bias_meets_variance(power, verdict):
    cells, rng = widths(",".join(str(2**k) for k in range(1, 13))), np.random.default_rng(0)
    found = [scaling(cells, bias_and_variance(power), rng) for _ in range(60)]
    assert np.mean([one.slope.low < power < one.slope.high for one in found]) > 0.85
    assert np.mean([one.verdict == verdict for one in found]) > 0.85
    assert found[0].bound.exponent == 0.5
    assert draw(slope_chart(found[0])).axes[0].get_ylabel() == "width needed for TD error"


@pytest.mark.parametrize(
    ("grid", "note", "wider"),
    [
        ("4,8,16,32", "the largest still gains", "4,8,16,32,64"),
        ("32,64,128,256", "the smallest size will do at T=1000", "16,32,64,128,256"),
    ],
)
def test_a_grid_that_misses_the_size_needed_gives_no_verdict(grid, note, wider):
    found = scaling(widths(grid), bias_and_variance(0.5), np.random.default_rng(0))
    assert (found.verdict, note in found.notes[0]) == ("inconclusive", True)
    assert found.next == f"architecture.width={wider}"


def test_one_command_gives_the_table_and_the_sentence(here):
    line = "agent=snn_vi env=linear env.H=2 architecture=fixed architecture.width=2,4,32"
    assert "width needed for TD error in T" in here.sweep(f"{line} T=40,80,160 seeds.count=5")
    (row,) = (row for row in here.user.table("scaling") if row["y"] == "width_for_td_error")
    assert (row["x"], row["theory"]) == ("T", "0.5")
    assert "width needed for TD error" in (here.user.home / "out/report.html").read_text()
