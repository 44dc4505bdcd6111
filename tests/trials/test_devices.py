"""Runs on a device against runs on the host. "cpu:0" takes the GPU's code through CPU tensors."""

import copy
import re
import warnings
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from rl_sweeps.agents.online.dnn_vi import DnnVI
from rl_sweeps.agents.online.dqn import Dqn
from rl_sweeps.agents.online.neural_vi import NeuralVI
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.cli.main import main
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.places import place_for, to_host
from rl_sweeps.envs.continuous import bump_sums
from rl_sweeps.envs.continuous.barron import Barron
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.envs.continuous.mixture import MixtureProblem
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.gymnasium_table import Gymnasium
from rl_sweeps.envs.interface import ThroughHost
from rl_sweeps.networks import backend
from rl_sweeps.networks.adam import Adam
from rl_sweeps.networks.backend import resolve_device
from rl_sweeps.networks.graph import Graphed
from rl_sweeps.trials import device_check
from rl_sweeps.trials.device_check import q_after_two_updates
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.regret import Game
from support.gpu import DEVICES, GPU, Crossings, Operations, TapedGraph, tape_graphs

AGENTS = list(device_check.AGENTS.values())
ENVS = [
    Besov(),
    Besov(d=3, alpha=2, spots=2),
    Barron(),
    Linear(),
    Garnet(),
    Gymnasium(id="Taxi-v4"),
]
SEEDS, T = [3, 4], 30
DETERMINISM = torch.use_deterministic_algorithms.__doc__


def name(part):
    return type(part).__name__


each_agent = pytest.mark.parametrize("agent", AGENTS, ids=name)
each_kind_of_env = pytest.mark.parametrize("env", [Linear(H=2), Garnet(states=5, H=2)], ids=name)


@pytest.fixture(autouse=True)
def by_episodes(monkeypatch):
    """On counts the networks stay on the host. A user's own finite env is played like this."""
    monkeypatch.setattr(NeuralVI, "on_counts", lambda self: None)


def assert_close(results, expected):
    for found, wanted in zip(results, expected, strict=True):
        assert found.measures == pytest.approx(wanted.measures, rel=1e-3)
        assert found.curve["regret"] == pytest.approx(wanted.curve["regret"], rel=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("env", ENVS, ids=name)
def test_envs_agree_with_the_host(env, device, monkeypatch):
    monkeypatch.setattr(bump_sums, "_ENTRIES_AT_ONCE", 10**5)
    place, problem, rng = place_for(device), env.episodic(), np.random.default_rng(0)
    moved, noise = problem.moved_to(place), rng.random((2, 500, problem.noise_size))
    states, values = problem.start(noise[0]), rng.random(len(problem.nodes))
    actions = rng.integers(env.episodic_facts().actions, size=500)

    def answers(own, put):
        yield own.start(put(noise[0]))
        yield from own.step(put(states), put(actions), put(noise[1]))
        yield own.backup(put(states), put(values))
        yield from (own.q_star(h, put(states)) for h in range(env.H))

    for found, wanted in zip(answers(moved, place.put), answers(problem, np.array), strict=True):
        assert found.device == place.device
        np.testing.assert_allclose(to_host(found), wanted, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("device", DEVICES)
@each_agent
@each_kind_of_env
def test_an_update_agrees_with_the_host(agent, env, device):
    q_values = [q_after_two_updates(agent, env, where) for where in ("cpu", device)]
    assert q_values[0].std() > 0.02
    np.testing.assert_allclose(*q_values, atol=2e-3)


@pytest.mark.parametrize("device", DEVICES)
@each_kind_of_env
def test_a_whole_run_agrees_with_the_host(env, device):
    """Of DQN. Value iteration first fits one episode, where Adam blows rounding up into a step."""
    trial = OnlineTrial(Dqn(target_period=5), env, 60)
    assert_close(trial.run(SEEDS, device), trial.run(SEEDS))


@pytest.mark.parametrize("device", [GPU])
@pytest.mark.parametrize(("agent", "env"), [(DnnVI(), Besov()), (SnnVI(), Barron())], ids=name)
def test_mean_regret_agrees_with_the_host(agent, env, device):
    trial = OnlineTrial(agent, env, 1000)
    host, gpu = (
        np.array([list(result.measures.values()) for result in trial.run(range(32), where)])
        for where in ("cpu", device)
    )
    assert (abs((gpu - host).mean(axis=0)) < 4 * host.std(axis=0) / np.sqrt(32)).all()


@pytest.mark.parametrize("device", DEVICES)
def test_an_env_that_knows_only_numpy_runs_through_the_host(device, monkeypatch):
    trial = OnlineTrial(Dqn(), Linear(H=2), T)
    monkeypatch.setattr(MixtureProblem, "moved_to", lambda self, place: ThroughHost(self, place))
    assert_close(trial.run(SEEDS, device), trial.run(SEEDS))


@pytest.mark.parametrize("device", DEVICES)
def test_rewards_out_of_range_are_an_error_on_a_device_too(device, monkeypatch):
    monkeypatch.setattr("rl_sweeps.envs.continuous.mixture.STATE_REWARD", 5.0)
    with pytest.raises(ValueError, match="rewards must lie in"):
        OnlineTrial(Dqn(), Linear(H=2), 5).run(SEEDS, device)


@pytest.mark.parametrize("device", DEVICES)
@each_agent
@each_kind_of_env
def test_graphs_and_resuming_change_no_bit(agent, env, device, monkeypatch):
    trial, snapshots = OnlineTrial(agent, env, T), []
    with monkeypatch.context() as patch:
        patch.setattr(backend, "uses_graphs", lambda place: False)
        plain = trial.run(SEEDS, device)
    if device != "cuda":
        tape_graphs(monkeypatch)
    noting = Checkpoint(None, lambda point: snapshots.append(copy.deepcopy(point.snapshot())))
    assert trial.run(SEEDS, device, noting) == plain
    assert device == "cuda" or TapedGraph.replays > 10
    assert trial.run(SEEDS, device, Checkpoint(snapshots[-8])) == plain


def test_the_stand_in_graph_freezes_python_numbers_as_cuda_does(monkeypatch):
    tape_graphs(monkeypatch)
    total, numbers = torch.zeros(2), iter([1, 10, 100, 1000])
    step = Graphed(lambda argument: total.add_(argument * next(numbers)))
    for k in range(4):
        step(torch.tensor([1.0, k]))
    assert total.tolist() == [1 + 10 * 3, 10 * (1 + 2 + 3)]


def test_two_steps_that_take_turns_each_stay_right(monkeypatch):
    tape_graphs(monkeypatch)
    totals = torch.zeros(2, 1)
    steps = [Graphed(total.add_) for total in totals]
    for k, turn in enumerate([0, 0, 0, 1, 1, 1, 0, 0, 1]):
        steps[turn](torch.tensor([10.0 ** (k // 3)]))
    assert totals.flatten().tolist() == [203, 130]


class Finished(Exception):
    pass


@contextmanager
def until_scoring(monkeypatch, after_first_episode):
    """The first episode sends the env's constants over. The scoring at the end reads results."""
    started, real_play = [], Game.play

    def play(self, *arguments):
        played = real_play(self, *arguments)
        if not started:
            started.append(after_first_episode())
        return played

    def check(self):
        raise Finished

    monkeypatch.setattr(Game, "play", play)
    monkeypatch.setattr(Game, "check", check)
    with pytest.raises(Finished):
        yield


SHORT = [Besov(H=2, spots=1), Barron(H=2), Linear(H=2), Garnet(H=2)]


def each_env_with_each_agent(test):
    return each_agent(pytest.mark.parametrize("env", SHORT, ids=name)(test))


@pytest.mark.parametrize(
    ("agent", "env"),
    [*zip(AGENTS, SHORT[:3], strict=True), *((agent, SHORT[3]) for agent in AGENTS)],
    ids=name,
)
def test_a_run_stays_on_its_device_and_reads_nothing_back(agent, env, monkeypatch):
    """Fake tensors hold no data, so they raise on a read as on a mix of devices."""
    trial = OnlineTrial(agent, type(env)(**env.model_dump()), 12)
    with FakeTensorMode(), Crossings() as crossings:
        with until_scoring(monkeypatch, crossings.found.clear):
            trial.run(SEEDS, "meta")
        assert crossings.found == []
        place_for("meta").put(np.zeros(3))
        assert crossings.found  # It does notice an upload.


@pytest.mark.parametrize("device", [GPU])
@each_env_with_each_agent
def test_the_host_never_waits_for_the_gpu(agent, env, device, monkeypatch):
    try:
        with until_scoring(monkeypatch, lambda: torch.cuda.set_sync_debug_mode("error")):
            OnlineTrial(agent, env, 300).run(SEEDS, device)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("env", [Besov(H=2, spots=1), Garnet(H=2)], ids=name)
@each_agent
def test_no_operation_is_on_torchs_list_of_those_that_cuda_does_not_repeat(agent, env):
    """Its docs list them. `scatter_add` gets multiples of 2^-24, whose sums are exact."""
    listed = set(re.findall(r":(?:func|meth):`torch\.(?:Tensor\.)?(\w+?)_?`", DETERMINISM))
    assert {"cumsum", "scatter_add", "index_put", "bincount"} <= listed
    with Operations() as seen:
        OnlineTrial(agent, env, 6).run(SEEDS, "cpu:0")
    # These are listed for their gradients, for a tensor as the source, or for their fill.
    harmless = {"gather", "scatter", "scatter_add", "empty"}
    assert "bmm" in seen.names
    assert seen.names & listed <= harmless | {"bmm"}
    assert not seen.ambiguous_writes


def test_the_check_for_a_users_gpu_passes_on_its_code_and_sees_a_fault(monkeypatch):
    monkeypatch.setattr(device_check, "AGENTS", {"dqn": Dqn()})
    outcomes = list(device_check.check_device("cpu:0", seeds=1, T=2))
    assert [passed for *_, passed in outcomes] == [True] * 6
    step = Adam.step
    monkeypatch.setattr(Adam, "step", lambda self, g, f: step(self, g + torch.rand_like(g), f))
    faults = islice(device_check.check_device("cpu:0"), 2)
    assert [passed for *_, passed in faults] == [False, False]


def test_the_check_command_runs_on_a_gpu_or_says_that_there_is_none(capsys):
    has_gpu = torch.cuda.is_available()
    assert main(["check", "device=cuda"]) == (0 if has_gpu else 2)
    assert has_gpu or "finds none" in capsys.readouterr().err


def test_a_capture_that_lacks_memory_empties_the_cache_and_tries_again(monkeypatch):
    tape_graphs(monkeypatch)
    total, emptied, calls = torch.zeros(1), [], []
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: emptied.append(True))

    def add(argument):
        calls.append(total.add_(argument))
        if len(calls) > 1 and not emptied:
            raise torch.OutOfMemoryError

    step = Graphed(add)
    for value in (1.0, 10.0, 100.0):
        step(torch.tensor([value]))
    assert (total.item(), emptied) == (111, [True])


def test_a_gpu_that_runs_no_kernel_is_refused_in_torchs_words(monkeypatch):
    def fail(*_, **__):
        warnings.warn("Tesla V100 is not compatible", stacklevel=1)
        raise RuntimeError("CUDA error: no kernel image\nCompile with more flags")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match="no kernel image Tesla V100 is not compatible"):
        resolve_device("cuda")
