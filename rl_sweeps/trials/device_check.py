"""Tries a GPU against the CPU: the same numbers, resuming, speed and memory."""

import copy
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rl_sweeps.agents.online.architecture import Architecture, Fixed, Theory
from rl_sweeps.agents.online.dnn_vi import DnnVI
from rl_sweeps.agents.online.dqn import Dqn
from rl_sweeps.agents.online.interface import OnlineAgent
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.checkpoint import Checkpoint, Snapshot
from rl_sweeps.core.places import USABLE_GPU_SHARE, to_host
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.interface import EpisodicEnv, placed
from rl_sweeps.networks.backend import one_thread, peak_bytes
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.regret import Game

AGREEMENT = 2e-3
_SEEDS, _CPU_SEEDS = [3, 4], 4
_QUICK = {"batch_size": 8, "min_steps": 12, "steps_per_root": 0, "refit_growth": 3}
AGENTS: dict[str, OnlineAgent] = {
    "dnn_vi": DnnVI.parse(_QUICK | {"nonzeros_per_unit": 5, "T0": 30}),
    "snn_vi": SnnVI.parse(_QUICK | {"path_norm": 0.2}),
    "dqn": Dqn(),
}


class Check(NamedTuple):
    name: str
    text: str
    passed: bool = True


def q_after_two_updates(agent: OnlineAgent, env: EpisodicEnv, device: str) -> Floats:
    """On uniform play. Whole runs drift apart, since Adam blows rounding up on the first fit."""
    task = OnlineTrial(agent, env, 200).task
    learner = agent.start(task, streams(_SEEDS, Purpose.AGENT), device)
    learner.epsilon, problems = 1.0, placed([env.episodic()] * len(_SEEDS), learner.place)
    game = Game(problems, task.facts, _SEEDS, learner.place)
    for _ in range(2):
        episodes, _ = game.play(learner, 50)
        learner.observe(episodes)
        learner.update(Checkpoint())
    return np.asarray(to_host(learner.q_values(0, episodes.states[0])))


def _resumes(trial: OnlineTrial, device: str) -> bool:
    snapshots: list[Snapshot] = []
    noting = Checkpoint(None, lambda point: snapshots.append(copy.deepcopy(point.snapshot())))
    unbroken = trial.run(_SEEDS, device, noting)
    return trial.run(_SEEDS, device, Checkpoint(snapshots[len(snapshots) // 2])) == unbroken


def _numbers(device: str) -> Iterator[Check]:
    envs = Linear(H=2, instance=0), Garnet(states=5, H=2, instance=0)
    for name, agent in AGENTS.items():
        pairs = ([q_after_two_updates(agent, env, d) for d in ("cpu", device)] for env in envs)
        apart = np.max([np.abs(host - other).max() for host, other in pairs])
        text = f"Q is within {apart:.1g} of the CPU's, where {AGREEMENT:g} is allowed"
        yield Check(f"{name}, agreement", text, bool(apart <= AGREEMENT))
        same = all(_resumes(OnlineTrial(agent, env, 30), device) for env in envs)
        text = f"a resumed run {'equals' if same else 'differs from'} an unbroken one"
        yield Check(f"{name}, resuming", text, same)


def _seconds(trial: OnlineTrial, seeds: int, device: str) -> float:
    OnlineTrial(trial.agent, trial.env, 4, trial.architecture).run([0], device)  # It may compile.
    start = time.perf_counter()
    trial.run(range(seeds), device)
    return time.perf_counter() - start


def _costs(name: str, shape: Architecture, device: str, seeds: int, T: int) -> Iterator[Check]:
    trial, few = OnlineTrial(DnnVI(), Besov(instance=0), T, shape), min(seeds, _CPU_SEEDS)
    with one_thread():
        one_core = _seconds(trial, few, "cpu") * seeds / few
    peak_bytes()
    seconds, peak = _seconds(trial, seeds, device), peak_bytes()
    text = f"{seconds:.1f} s for {seeds} seeds at T={T}: {one_core / seconds:.3g}x one core"
    yield Check(f"dnn_vi at {name}, speed", text)
    planned = seeds * trial.outline().bytes_per_seed
    text = f"{peak / 2**30:.2f} GB, where a plan counts on {planned / 2**30:.2f} GB"
    yield Check(f"dnn_vi at {name}, memory", text, peak <= planned / USABLE_GPU_SHARE)


def check_device(device: str, seeds: int = 256, T: int = 500) -> Iterator[Check]:
    yield from _numbers(device)
    yield from _costs("its default size", Theory(), device, seeds, T)
    yield from _costs("width 256", Fixed(width=256), device, seeds, T)
