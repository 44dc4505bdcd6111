"""A key that is set is used or refused, and two swept values are never the same run."""

import re

import pytest

from rl_sweeps.core.errors import InputError
from support import plans


def widths(line):
    return [cell.claims.schedule["width"] for cell in plans.plan(line).cells]


def test_the_width_is_the_users_whether_or_not_a_theorem_covers_the_pair():
    line = "agent=snn_vi env=besov architecture=power T=2000"
    assert widths(f"{line} agent.width0=8,32,128") == [16, 64, 256]
    assert widths(f"{line} env.alpha=1,4") == [32, 32]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("architecture=fixed agent.depth0=2,5", "agent.depth0 does nothing for agent=dnn_vi"),
        ("architecture=budget agent.width0=8", "agent.width0 does nothing"),
        ("agent=snn_vi architecture=fixed architecture.depth=4", "always has two layers"),
        ("agent=ucbvi env=chain env.gamma=0.5", "env.gamma does nothing"),
        ("agent=ucbvi env=chain architecture=fixed", "architecture does nothing"),
        ("agent=seq_tq env=garnet samples=1e4 env.H=3,4", "env.H does nothing"),
        ("env.p=3", "env.spots is 0"),
        (
            "agent=vr_tq env=leaky samples=1e7 agent.inner_iterations=9 agent.inner_power=1",
            "is set",
        ),
        ("architecture=fixed,theory agent.depth0=2,5", "depth0=2 and agent.depth0=5 give the same"),
        ("agent.width0=600,700 T=500,2000", "both come to epsilon=0.2 width=512"),
        ("architecture.max_width=256,512 T=500,2000", "max_width=256 and"),
        ("architecture=fixed agent.nonzeros_per_unit=100,200", "the same runs"),
        ("agent=eps_greedy env=chain T=500 agent.epsilon_decay=0.1,0.2", "the same runs"),
        ("agent=dqn T=500 agent.epsilon_decay=0.1,0.2", "the same runs"),
        ("agent=histogram_vi agent.bins0=4,4.01", "bins=6"),
        ("agent.refit_growth=1 agent.refit_decay=0,0.5", "the same runs"),
    ],
)
def test_what_does_nothing_is_refused(line, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plans.plan(line)


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("agent=eps_greedy env=chain T=500,2000 agent.epsilon_decay=0.1,0.2", 4),
        ("agent=dnn_vi,ucbvi env=chain agent.width0=8,16", 3),
        ("agent=dnn_vi,snn_vi architecture=fixed architecture.depth=4", 2),
        ("agent=dnn_vi env=chain agent.epsilon_decay=0.2 agent.myopia=1,2", 2),
        ("agent=ucbvi env=chain env.gamma=0.9", 1),
    ],
)
def test_what_counts_somewhere_is_kept(line, cells):
    assert len(plans.plan(line).cells) == cells


def test_copies_of_a_users_own_agent_are_not_compared(here):
    here.edit(
        "    def confidence(self, T):\n        return 0\n", "    idle: int = 0\n", "claimants.py"
    )
    here.sweep("agent=claimants.Dithering agent.idle=1,2 env=lock env.gap=0.25 T=100,400,1600")
    for row in here.user.table("comparisons"):
        assert (row["verdict"], "identical" in row["note"]) == ("inconclusive", True)


@pytest.mark.parametrize("text", ["sort(range(1000,50,-300))", "sort(sweep=range(100,1001,300))"])
def test_sorting_a_range_keeps_its_values(text):
    cells = plans.plan(f"agent=ucbvi env=chain T={text}").cells
    assert [cell.position.budget for cell in cells] == [100, 400, 700, 1000]


@pytest.mark.parametrize("text", ["", "# to do\n", "grids: []\n"])
def test_an_empty_experiment_is_refused(here, text):
    file = here.user.home / "conf/experiment/empty.yaml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    assert "sets nothing" in here.sweep("experiment=empty", status=2)
