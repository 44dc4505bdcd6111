"""How often an interval holds the true slope, and what `settle` decides, for docs/method.md."""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import loky
import numpy as np

from support.calibration import (
    INVENTED,
    LITTLE_EPSILON,
    WITHOUT_EPSILON,
    invented,
    light_tails,
    noisy,
    one_in_100_stuck,
    played,
    spread_slopes,
)

REPEATS = 2000
_GAPS = "env=lock worst=env.gap env.gap=0.5,0.25,0.125,0.0625,0.03125,0.015625"
_LONG = f"{WITHOUT_EPSILON} T=1e6,1e8,1e10,1e12,1e14"
_RASH = "agent=ucbvi env=lock env.gap=0.25 T=2000,8000,32000"
_GARNET = "env=garnet env.states=4 env.actions=2 env.H=3"
CASES = INVENTED | {
    "stuck seeds: `eps_greedy` on `chain`, decay 1": lambda: played(
        LITTLE_EPSILON, "regret", 10_000
    ),
    "instances: `eps_greedy` on `garnet`": lambda: played(
        f"agent=eps_greedy {_GARNET}", "regret", 4000
    ),
    "instances: `ucbvi` on `garnet`": lambda: played(f"agent=ucbvi {_GARNET}", "regret", 4000),
    "envelope: greedy regret on `lock`": lambda: played(
        f"agent=eps_greedy {_GAPS}", "regret_greedy", 4000
    ),
    "envelope: `ucbvi` on `lock`": lambda: played("agent=ucbvi env=lock", "regret", 2000),
    "paired: those two agents on `garnet`": lambda: played(
        f"agent=eps_greedy,ucbvi {_GARNET}", "regret", 4000
    ),
    "paired: their envelopes on `lock`": lambda: played(
        "agent=eps_greedy,ucbvi env=lock", "regret", 2000
    ),
    "1 seed in 100 stuck, and none looked for": lambda: invented(WITHOUT_EPSILON, one_in_100_stuck),
    "rare stuck runs: `ucbvi`, bonus 0.15": lambda: played(
        f"{_RASH} agent.bonus=0.15", "regret", 8000
    ),
    "rarer ones: bonus 0.25": lambda: played(f"{_RASH} agent.bonus=0.25", "regret", 16_000),
    "`best` among five such bonuses": lambda: played(
        f"{_RASH} agent.bonus=0.15,0.2,0.25,0.3,0.4 best=agent.bonus", "regret", 4000
    ),
    "burn-in: `ucbvi` on one `lock`": lambda: played(
        "agent=ucbvi env=lock env.gap=-0.02", "regret", 2000, holds=True
    ),
    "sqrt(T) (ln T - 5), T from 500": lambda: invented(
        WITHOUT_EPSILON, noisy(lambda T: T**0.5 * (np.log(T) - 5)), holds=True
    ),
    "the same, T from 1e6 to 1e14": lambda: invented(
        _LONG, noisy(lambda T: T**0.5 * (np.log(T) - 5)), holds=True
    ),
    "T^0.6 on that range, against sqrt(T) ln T": lambda: invented(
        _LONG, noisy(lambda T: T**0.6), holds=False
    ),
    "a crossover: sqrt(T) + 0.003 T^0.75": lambda: invented(
        _LONG, noisy(lambda T: T**0.5 + 0.003 * T**0.75), holds=False
    ),
}
# These have a single column. The last is where `settle` takes the README's first sweep.
ADDING = {
    "the 90% quantile, light tails": (
        64,
        lambda: invented(f"{WITHOUT_EPSILON} quantile=0.9", light_tails),
    ),
    "spread slopes, added to 0.05": (
        32,
        lambda: invented(f"{WITHOUT_EPSILON} seeds.half_width=0.05", spread_slopes),
    ),
    "settled: greedy regret on `lock`, T from 1e8": (
        32,
        lambda: played(
            "agent=eps_greedy env=lock T=1e8,1e10,1e12 seeds.half_width=0.02",
            "regret_greedy",
            1000,
            holds=True,
            kept=lambda c: 1 / 8 < c.position.labels["env.gap"] * c.position.budget ** (1 / 3) < 40,
        ),
    ),
}
_ARMS = "env=needle env.states=1 env.actions=2 env.H=2 env.gap=0.25 T=1e4,1e5,1e6"
# Each with its measure, and whether its claim is true.
TO_SETTLE = [
    ("agent=eps_greedy env=lock T=500,2000,8000", "regret_greedy", True),
    ("agent=eps_greedy env=lock env.myopia=2 T=500,2000,8000", "regret_greedy", True),
    ("agent=eps_greedy env=lock env.myopia=3 T=500,2000,8000", "regret_greedy", True),
    (
        "agent=eps_greedy env=lock env.myopia=2 agent.myopia=1 T=500,2000,8000",
        "regret_greedy",
        False,
    ),
    ("agent=ucbvi env=lock T=500,2000,8000", "regret", True),
    ("agent=ucbvi env=lock env.gap=-0.01 T=500,2000,8000", "regret", True),
    ("agent=ucbvi env=deep_sea T=1000,4000,16000", "regret", True),
    ("agent=ucbvi env=needle env.H=4,8,16 T=4000", "regret", True),
    ("agent=ucbvi env=needle env.states=4,8,16 T=4000", "regret", True),
    (f"agent=claimants.Logarithmic {_ARMS}", "regret", True),
    (f"agent=claimants.Polynomial {_ARMS}", "regret", False),
    ("agent=claimants.TooGood env=lock T=4000,16000,64000", "regret", False),
]


def _cell(rates):
    return " / ".join(f"{100 * rates[name]:.1f}" for name in ("covered", "inconclusive", "wrong"))


def _row(name):
    if name in ADDING:
        seeds, make = ADDING[name]
        return f"| {name} | | | {_cell(make().rates(seeds, REPEATS))} |"
    case = CASES[name]()
    return f"| {name} | {' | '.join(_cell(case.rates(n, REPEATS)) for n in (8, 16, 64))} |"


def calibration():
    print("\n| Case | 8 seeds | 16 seeds | 64 seeds |\n|---|---|---|---|")
    for row in loky.get_reusable_executor().map(_row, [*CASES, *ADDING]):
        print(row, flush=True)


def settling():
    lab = Path(__file__).parents[2] / "tests/support/lab"
    print(
        "\n| Command, with `settle=2` | The claim is | Slope | Verdict | Seconds |\n|" + "---|" * 5
    )
    for line, y, holds in TO_SETTLE:
        with tempfile.TemporaryDirectory() as out:
            start, more = time.perf_counter(), ["settle=2", "wandb=disabled", f"out={out}"]
            command = [Path(sys.executable).with_name("rl-sweeps"), *line.split(), *more]
            subprocess.run(command, cwd=lab, check=True, capture_output=True)
            rows = csv.DictReader(Path(out, "slopes.csv").read_text().splitlines())
            row = [row for row in rows if row["y"] == y][-1]  # Earlier ranges stay in the folder.
        slope = "{:.3f} [{:.3f}, {:.3f}]".format(
            *(float(row[k] or "nan") for k in ("slope", "low", "high"))
        )
        verdict = row["verdict"] + (", undecided" if row["next"] else "")
        seconds = time.perf_counter() - start
        print(
            f"| `{line}` | {str(holds).lower()} | {slope} | {verdict} | {seconds:.0f} |", flush=True
        )
