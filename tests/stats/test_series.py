from types import SimpleNamespace

import numpy as np
import pytest

from rl_sweeps.report.paper_tables import to_latex, to_markdown
from rl_sweeps.report.sentences import series_sentence
from rl_sweeps.report.table import Table, slope_row
from support import plans
from support.calibration import INVENTED


def planned(line, measures, lost=(), failed=()):
    """The series of a command whose every run gave `measures(cell)`, but the `lost` of its last."""
    cells, runs = plans.plan(line).cells, {}
    for cell in cells:
        seeds = np.setdiff1d(cell.seeds, lost if cell is cells[-1] else ()).astype(int)
        values = measures(
            SimpleNamespace(budget=cell.position.budget, schedule=cell.claims.schedule)
        )
        runs[cell.id] = seeds, {name: np.full(len(seeds), value) for name, value in values.items()}
    return plans.judged(cells, runs, [(cells[-1].id, failed)])


def test_a_staircase_is_crossed_exactly_at_its_step():
    line = "agent=vr_tq env=leaky env.gamma=0.8,0.9,0.95 accuracy=0.1"
    (series,) = planned(line, lambda cell: {"error": 0.3 ** cell.schedule["epochs"]})
    for ladder, h in zip(series.ladders, (5, 10, 20), strict=True):
        schedule = ladder.rungs[0].claims.schedule
        two_epochs = 2 * schedule["outer_iterations"] * h**2 + h * (4 + 16)
        assert ladder.needed.samples == pytest.approx(
            ladder.position.at("size") * two_epochs, abs=2
        )
    assert series.findings[0].verdict != "inconclusive"


def test_a_failed_seed_makes_a_slope_inconclusive_and_a_pending_one_does_not():
    line = "agent=seq_tq env=garnet samples=1e5,1e6,1e7"
    both = (planned(line, lambda c: {"error": c.budget**-0.5}, [3], failed) for failed in ([], [3]))
    verdicts = [series.findings[0].verdict for (series,) in both]
    assert verdicts == ["matches", "inconclusive"]


def test_what_is_quoted_carries_its_caveats():
    def measures(cell):
        total = np.float64(cell.budget) ** (7 / 9)
        parts = {"regret_greedy": total / 4, "regret_explore": 3 * total / 4}
        return {"regret": total, **parts, "td_error": 1 / total}

    (series,) = planned("architecture=fixed T=500,2000,8000", measures)
    assert "Forced exploration is 75%" in series_sentence(series)
    table = Table(map(slope_row, series.findings))
    for text in (series_sentence(series), to_latex(table), to_markdown(table)):
        assert "the architecture is not the theorem's" in text


def test_a_total_that_its_forced_part_will_overtake_is_transient():
    def measures(cell):
        forced, greedy = cell.schedule["epsilon"] * cell.budget, 20 * cell.budget**0.3
        return {"regret": forced + greedy, "regret_greedy": greedy, "regret_explore": forced}

    line = "agent=eps_greedy env=lock env.gap=0.1 T=500,2000,8000"
    (own,), (faster,) = (
        planned(line, measures),
        planned(f"{line} agent.epsilon_decay=0.5", measures),
    )
    assert [finding.verdict for finding in own.findings] == ["transient", "below", ""]
    assert faster.findings[0].verdict == "below"


def test_logarithms_that_cover_everything_cannot_tell():
    line = "agent=dnn_vi env=besov T=500,2000,8000"
    (series,) = planned(line, lambda cell: {"regret": cell.budget**0.92})
    assert series.main.verdict == "within_logs"
    assert "cannot tell" in series_sentence(series)


def test_the_interval_leaves_room_for_a_stuck_seed_that_none_showed():
    """On the chain the best return is 4 and the worst 0.2, and q = (epsilon / 2)^2."""
    line = "agent=dnn_vi env=chain agent.epsilon_decay=1 T=500,2000,8000 seeds.count=16"
    (series,) = planned(line, lambda cell: {"regret": 100.0})
    T = np.array([500, 2000, 8000])
    q = (0.2 * 500 / T / 2) ** 2
    shifted = 100 + (1 - 0.05 ** (1 / 16)) * 3.8 * (1 - (1 - q) ** T) / q
    assert series.main.slope.high == pytest.approx(np.polyfit(np.log(T), np.log(shifted), 1)[0])
    assert (series.main.slope.value, series.main.verdict) == (pytest.approx(0), "inconclusive")
    assert "may get stuck" in series.main.notes[0]


@pytest.mark.parametrize("name", INVENTED)
def test_intervals_are_calibrated(name):
    """A quick look, with room for the noise of 1,000 repeats. The benchmark has the figures."""
    rates = INVENTED[name]().rates(16, 1000)
    assert rates["covered"] > 0.9
    assert rates["wrong"] < 0.025


def test_so_is_one_that_its_greedy_part_will_overtake():
    def measures(cell):
        forced, greedy = 20 * cell.schedule["epsilon"] * cell.budget, 0.1 * cell.budget**0.76
        return {"regret": forced + greedy, "regret_greedy": greedy, "regret_explore": forced}

    line = "agent=eps_greedy agent.epsilon_decay=0.5 env=lock env.gap=0.1 T=500,2000,8000"
    assert planned(line, measures)[0].findings[0].verdict == "transient"
