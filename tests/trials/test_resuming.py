"""A run that is stopped at any safe point and resumed ends as an unbroken one does."""

import copy
from itertools import count

import pytest

from rl_sweeps.agents.online.dnn_vi import DnnVI
from rl_sweeps.agents.online.dqn import Dqn
from rl_sweeps.agents.online.histogram_vi import HistogramVI
from rl_sweeps.agents.online.lsvi_ucb import LsviUcb
from rl_sweeps.agents.online.q_ucb import QUcb
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.agents.online.tables.eps_greedy import EpsGreedy
from rl_sweeps.agents.online.tables.psrl import Psrl
from rl_sweeps.agents.online.tables.ucbvi import Ucbvi
from rl_sweeps.agents.online.uniform import Uniform
from rl_sweeps.agents.oracle.q_learning import QLearning
from rl_sweeps.agents.oracle.seq_tq import SeqTQ
from rl_sweeps.agents.oracle.sto_tq import StoTQ
from rl_sweeps.agents.oracle.vr_q import VrQ
from rl_sweeps.agents.oracle.vr_tq import VrTQ
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.lock import Lock
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.oracle import OracleTrial

QUICK = {"batch_size": 8, "min_steps": 12, "steps_per_root": 0, "refit_growth": 2}
TRIALS = [
    OnlineTrial(DnnVI(nonzeros_per_unit=5, T0=40, **QUICK), Besov(), 40),
    OnlineTrial(DnnVI(**QUICK), Garnet(H=3), 40),
    OnlineTrial(DnnVI(**QUICK | {"refit_growth": 1.3, "batch_size": 64}), Linear(H=2), 90),
    OnlineTrial(DnnVI(**QUICK), Lock(gap=1e-3), 10**9),
    OnlineTrial(SnnVI(path_norm=0.2, **QUICK), Linear(), 40),
    OnlineTrial(Dqn(target_period=5), Garnet(H=3), 60),
    OnlineTrial(Ucbvi(bonus=0.1), Garnet(), 60),
    OnlineTrial(EpsGreedy(rho=0.8), Garnet(), 60),
    OnlineTrial(Ucbvi(refit_growth=2), Garnet(states=4, H=3), 10**9),
    OnlineTrial(EpsGreedy(refit_growth=2), Lock(gap=1e-3), 10**9),
    OnlineTrial(QUcb(bonus=0.1), Garnet(), 60),
    OnlineTrial(Psrl(), Garnet(states=5), 60),
    OnlineTrial(HistogramVI(), Besov(), 100),
    OnlineTrial(LsviUcb(bonus=0.1), Linear(), 100),
    OnlineTrial(Uniform(), Garnet(H=100), 1000),
    *(
        OracleTrial(agent, Garnet(gamma=0.7), 10**6)
        for agent in (StoTQ(), SeqTQ(), SeqTQ(closed_form=False), QLearning(), VrQ(), VrTQ())
    ),
]


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: type(trial.agent).__name__)
def test_resumes_exactly(trial):
    seeds, snapshots = [0, 1] if trial.seeds_at_once > 1 else [0], []
    noting = Checkpoint(None, lambda point: snapshots.append(copy.deepcopy(point.snapshot())))
    unbroken = trial.run(seeds, checkpoint=noting)
    assert len(snapshots) > 5
    for index in sorted({*range(1, len(snapshots), len(snapshots) // 6), len(snapshots) - 1}):
        passed = count()
        resumed = Checkpoint(snapshots[index], lambda _, passed=passed: next(passed))
        assert trial.run(seeds, checkpoint=resumed) == unbroken
        assert next(passed) == len(snapshots) - index  # Nothing was done twice.
