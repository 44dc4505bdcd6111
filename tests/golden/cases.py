"""Small runs of everything that declares a version. Run this file to record their numbers.

It refuses to record other numbers, or another id, for a case whose versions are as they were.
"""

import json
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from rl_sweeps.planning.planner import Order, make_plan
from rl_sweeps.planning.review import reviewing

RECORD = Path(__file__).with_name("numbers.json")
EXAMPLES = Path(__file__).parents[2] / "examples"
_NETWORK = "T=24 agent.T0=24 agent.refit_decay=0 agent.min_steps=10 agent.steps_per_root=2"
CASES = [
    *(
        f"agent={agent} env=garnet env.instance=0 env.gamma=0.7 samples=4e4"
        for agent in ("sto_tq", "seq_tq", "phased_q", "q_learning", "vr_q", "vr_tq")
    ),
    "agent=seq_tq env=leaky env.ties=2 env.copies=2 samples=1e10",
    "agent=vr_tq env=sieve samples=1e6",
    "agent=sto_tq agent.skew=3 env=gymnasium samples=1e4",
    "agent=seq_tq env=file env.path=../tests/golden/two_states.npz samples=1e3",
    "agent=uniform env=besov env.instance=0 env.d=2 T=50",
    "agent=uniform env=besov env.instance=0 env.spots=2 T=50",
    "agent=uniform env=barron env.instance=0 T=50",
    "agent=uniform env=chain T=50",
    "agent=ucbvi env=garnet env.instance=0 agent.bonus=0.1 T=200",
    "agent=lsvi_ucb env=linear env.instance=0 agent.bonus=0.1 T=200",
    "agent=dqn env=linear env.instance=0 T=24",
    f"agent=dnn_vi env=besov env.instance=0 {_NETWORK}",
    # With more states, rounding would decide the play at those that it has not yet seen.
    f"agent=dnn_vi env=bandit env.gap=0.2 architecture=fixed {_NETWORK}",
    f"agent=dnn_vi env=linear env.instance=0 architecture=budget {_NETWORK}",
    f"agent=snn_vi env=barron env.instance=0 architecture=power {_NETWORK}",
    "agent=snn_vi env=lock env.gap=0.001 T=1e10",
    "agent=eps_greedy agent.rho=0.8 env=lock env.myopia=2 env.gap=0.1 T=300",
    "agent=eps_greedy env=needle env.gap=0.1 T=300",
    "agent=eps_greedy env=lock env.myopia=2 env.gap=0.001 T=1e10",
    "agent=ucbvi env=garnet env.instance=0 env.states=4 env.H=3 T=1e9",
    "agent=q_ucb env=needle env.gap=0.25 agent.bonus=0.1 T=300",
    "agent=psrl env=bandit env.gap=0.1 T=50",
    "agent=ucbvi env=bandit env.arms=3 env.gap=0.1 T=1e9",
    "agent=psrl env=river_swim T=50",
    "agent=ucbvi env=deep_sea env.size=4 T=300",
    "agent=histogram_vi env=bumps env.cells=4 T=600",
    "agent=uniform env=garnet T=50",
    "agent=seq_tq env=garnet samples=1e4",
    "agent=model_based env=river samples=1e6",
    "agent=optimistic_q env=river T=50",
    "agent=uniform env=target T=50",
]


def measured(case):
    with chdir(EXAMPLES):
        plan = make_plan(Order.compose(case.split(), Path("conf")))
    cell = plan.cells[0]
    with reviewing(plan.import_paths) as reviewer:
        results = reviewer.checked_trial(cell).run([1, 2])
    numbers = {name: [r.measures[name] for r in results] for name in results[0].measures}
    network = cell.packing.rounds_by_batch
    return {"origin": cell.recipe.origin, "id": cell.id, "network": network, "numbers": numbers}


def agrees(now, recorded):
    """Processors round a network's single precision in ways of their own."""
    tolerance = 1e-3 if now["network"] else 1e-9
    wanted = {name: pytest.approx(v, rel=tolerance) for name, v in recorded["numbers"].items()}
    return now["numbers"] == wanted


if __name__ == "__main__":
    recorded, found = json.loads(RECORD.read_text()), {}
    for case in CASES:
        now, then = measured(case), recorded.get(case)
        found[case] = now
        if (
            then and then["origin"] == now["origin"]
        ):  # A new measure leaves stored runs as they are.
            found[case] = then | {"numbers": now["numbers"] | then["numbers"]}
        if now["id"] != found[case]["id"] or not agrees(now, found[case]):
            sys.exit(f"{case} has changed, and no numbers_version has")
    lines = (f"{json.dumps(case)}: {json.dumps(entry)}" for case, entry in found.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
