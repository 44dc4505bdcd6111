from pathlib import Path
from types import SimpleNamespace

import pytest

from rl_sweeps import conf
from rl_sweeps.report.citations import citation
from rl_sweeps.theory.bound import Bound
from support import plans

# By the agent's name. For two of them a gamma of 0.4 brings another result, which comes first.
CITED = {
    "env=linear T=100": {
        "dnn_vi": ["Liu et al., Theorem 1"],
        "snn_vi": ["Liu et al., Theorem 2"],
        "histogram_vi": ["Liu et al., Theorem 1"],
        "lsvi_ucb": ["Jin et al., Theorem 3.1"],
        "dqn": [],
        "uniform": [],
    },
    "env=chain T=100": {
        "eps_greedy": ["Liu et al., Theorem 1"],
        "ucbvi": ["Azar et al., Theorem 1"],
        "psrl": ["Osband et al., Theorem 1"],
    },
    "env=bandit env.gap=0.1 T=1e6": {
        "q_ucb": ["Jin et al., Theorem 1"],
        "ucbvi": ["Azar et al., Theorem 1", "Auer et al., Theorem 1"],
    },
    "env=garnet env.gamma=0.4,0.9 samples=1e6": {
        "sto_tq": ["Li, Xu and Yu, Theorem 1"],
        "seq_tq": ["Li, Xu and Yu, Theorem 2", "Li, Xu and Yu, Theorem 3"],
        "vr_tq": ["Li, Xu and Yu, Remark 2"],
        "phased_q": ["Kearns and Singh, 1999"],
        "q_learning": ["Wainwright, 2019", "Li et al., 2021"],
        "vr_q": ["Wainwright, 2019"],
    },
}


def cited(bound, cell):
    return citation(SimpleNamespace(bound=bound, author=cell.claims.author))


@pytest.mark.parametrize("work", CITED)
def test_each_packaged_claim_names_its_paper(work):
    found = {agent: {} for agent in CITED[work]}
    for cell in plans.plan(f"agent={','.join(found)} {work}").cells:
        found[cell.position.labels["agent"]] |= {
            cited(b, cell).short: None for b in cell.claims.bounds
        }
    assert {agent: list(sources) for agent, sources in found.items()} == CITED[work]


def test_no_packaged_agent_is_left_out_above():
    packaged = {path.stem for path in Path(conf.__file__).parent.glob("agent/*.yaml")}
    assert packaged == {agent for agents in CITED.values() for agent in agents}


def test_only_the_packaged_class_gets_the_paper(here):
    source = "from rl_sweeps.agents.online.tables import ucbvi\nclass Ucbvi(ucbvi.Ucbvi): ..."
    here.write("mine.py", source)
    bound = Bound("size", "regret", 2, source="Azar et al. in H and states")
    packaged, own = (cited(bound, c) for c in plans.plan("agent=ucbvi,mine.Ucbvi env=chain").cells)
    assert (packaged.year, own) == (2017, None)
    assert "in H and states are added up" in packaged.remark
