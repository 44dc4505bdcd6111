"""Exploration rules and regressors that are not the paper's."""

import numpy as np
import pytest
import torch
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeRegressor
from torch import nn

from rl_sweeps import api
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.facts import OracleFacts
from rl_sweeps.core.places import HOST, place_for, to_host
from rl_sweeps.networks.function_class import Effort
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.networks.modules.training import QModule
from rl_sweeps.planning.components import packaged_files
from rl_sweeps.rng.draws import Draws
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.oracle import OracleTrial
from support.gpu import DEVICES

QUICK = {"min_steps": 6, "steps_per_root": 0, "refit_growth": 4}


class Fork(api.EpisodicFiniteEnv):
    """Action 1 pays 1/2 more at once. It also leads to state 1, where a wrong action costs 1/4."""

    H: int = 2

    def mdp(self):
        P = np.array([[[0, 0, 1], [0, 1, 0]], [[0, 0, 1]] * 2, [[0, 0, 1]] * 2], float)
        R = np.array([[0.25, 0.75], [0.25, 0], [0.25, 0.25]])
        return api.FiniteMDP.from_entries(
            np.arange(6), P.argmax(axis=2).ravel(), np.ones(6), R, np.array([1.0, 0, 0])
        )


@pytest.mark.parametrize(
    ("name", "settings"), [("eps_greedy", {}), ("dnn_vi", {"regressor": DecisionTreeRegressor})]
)
def test_boltzmann_loses_what_its_formula_says(name, settings):
    agent = api.make("agent", name, exploration=api.Boltzmann(temperature0=1, T0=500), **settings)
    runs, temperature = api.run(agent, Fork, T=8000, seeds=2), 16**-0.25
    first, second = (1 / (1 + np.exp(gap / temperature)) for gap in (0.5, 0.25))
    expected = 0.5 * first + (1 - first) * 0.25 * second
    assert runs["regret"].mean() == pytest.approx(8000 * expected, rel=0.005)
    assert "epsilon" not in runs


class Rule(api.Exploration):
    answer: object = None

    def policy(self, q, at):
        assert at.episodes.shape == (len(q), 1, 1)
        assert at.states.shape[:2] == q.shape[:2]
        return self.answer or np.broadcast_to([0.25, 0.75], q.shape)


@pytest.mark.parametrize("device", ["cpu", *DEVICES])
def test_a_users_rule_gets_numpy_on_any_device(device):
    (result,) = OnlineTrial(api.SnnVI(exploration=Rule, **QUICK), Fork(), 4000).run([0], device)
    assert result.measures["regret"] == pytest.approx(4000 * (0.125 + 0.75**2 / 4), rel=0.02)


class Pooling(api.Boltzmann):
    def policy(self, q, at):
        return super().policy(q / (1 + q.std()), at)


class Scaled(Rule):
    def policy(self, q, at):
        return 2 * super().policy(q, at)


@pytest.mark.parametrize("agent", ["eps_greedy", "dnn_vi"])
@pytest.mark.parametrize(
    ("rule", "message"),
    [(Rule(answer=[1, 0]), r"returned shape \(2,\)"), (Scaled, "sum to 1"), (Pooling, "alone")],
)
def test_chances_that_are_none_are_an_error(agent, rule, message):
    with pytest.raises((ValueError, api.InputError), match=message):
        api.run(api.make("agent", agent, exploration=rule), Fork, T=2, seeds=1)


def plain(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 8), nn.Tanh(), nn.Linear(8, outputs))


def normalised(inputs, outputs):
    return nn.Sequential(nn.LazyLinear(8, bias=False), nn.BatchNorm1d(8), nn.Linear(8, outputs))


def noisy(inputs, outputs):
    return nn.Sequential(normalised(inputs, 8), nn.Dropout(0.3), nn.Linear(8, outputs))


class Branching(nn.Linear):
    def forward(self, states):
        return super().forward(states if states.sum() > 0 else -states)


class Fourier(nn.Linear):
    def __init__(self, inputs, outputs):
        super().__init__(8, outputs)
        self.directions = 6 * torch.randn(inputs, 8)

    def forward(self, states):
        return super().forward(torch.sin(states @ self.directions))


class Unseeded(Branching):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)
        self.weight.data += np.random.default_rng().random()


class Averaging(Fourier):
    def forward(self, states):
        self.directions = 0.9 * self.directions
        return super().forward(states)


def draws(seeds, place=HOST):
    return Draws.seeded_by(streams(seeds, Purpose.AGENT), place)


def regression(n=60):
    rng = np.random.default_rng(0)
    states, actions = rng.random((2, n, 2), np.float32), rng.integers(3, size=(2, n))
    return SquaredError(states, actions, np.sin(4 * states[..., 0] + actions).astype(np.float32))


def fitted(maker, seeds, loss, device="cpu"):
    place = place_for(device)
    q = QModule(lambda: maker(2, 3), (2, 3), Effort(0.02, 16, 0, 20), False, draws(seeds, place))
    assert not q.predict(place.put(loss.inputs)).any()
    q.fit(SquaredError(*map(place.put, loss)), 1, Checkpoint())
    return q, to_host(q.predict(place.put(loss.inputs)))


@pytest.mark.parametrize("device", ["cpu", *DEVICES])
def test_a_module_trains_as_plain_torch_does(device):
    loss, own = regression(), draws([1])
    _, found = fitted(plain, [0, 1], loss, device)
    torch.manual_seed(own.integers(2**52)[0])
    module = plain(2, 3)
    x, a, y = (torch.tensor(part[1]) for part in loss)
    optimiser, offset = torch.optim.Adam(module.parameters(), betas=(0.9, 0.99)), None
    for step, rows in enumerate(np.arange(20 * 16).reshape(20, 16) % 60):
        residuals = module(x[rows])[np.arange(16), a[rows]] - y[rows]
        offset = -residuals.detach().mean() if offset is None else offset
        optimiser.param_groups[0]["lr"] = 0.02 * min((step + 1) / 2, (1 - step / 20) / 0.9, 1)
        optimiser.zero_grad()
        ((residuals + offset).square().mean() / 2).backward()
        optimiser.step()
    np.testing.assert_allclose(found[1], module(x).detach() + offset, atol=1e-4)


@pytest.mark.parametrize(
    ("maker", "is_batched"),
    [(plain, True), (normalised, True), (Fourier, True), (noisy, False), (Branching, False)],
)
def test_seeds_are_batched_where_they_can_be_and_never_mix(maker, is_batched):
    loss, before = regression(), torch.get_rng_state()
    q, together = fitted(maker, [0, 1], loss)
    _, alone = fitted(maker, [1], SquaredError(*(part[1:] for part in loss)))
    assert q.is_batched == is_batched
    np.testing.assert_allclose(together[1], alone[0], atol=1e-4)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("regressor", [plain, noisy, ExtraTreesRegressor(n_estimators=2)])
def test_a_regressor_repeats_and_resumes_exactly(regressor):
    agent = api.DnnVI(regressor=regressor, epsilon0=0.5, **QUICK)
    assert api.check(agent, api.make("env", "garnet", H=2, actions=2, states=3)) is None


@pytest.mark.parametrize(("regressor", "error"), [(DecisionTreeRegressor, 1e-6), (plain, 0.02)])
def test_a_regressor_learns_the_optimal_values(regressor, error):
    agent = api.DnnVI(regressor=regressor, epsilon0=0.9, refit_growth=3, min_steps=150)
    values = api.learn(agent, Fork, T=500)
    assert values.optimal[0, 0].tolist() == [0.5, 1]
    np.testing.assert_allclose(values.learned[0, 0], [0.5, 1], atol=error)


SHARED = DecisionTreeRegressor()


def shared():
    return SHARED


def test_an_estimator_that_a_function_hands_out_again_is_copied():
    own, fresh = (api.DnnVI(regressor=one, **QUICK) for one in (shared, DecisionTreeRegressor))
    found, wanted = (api.learn(agent, Fork, T=200).learned for agent in (own, fresh))
    np.testing.assert_array_equal(found, wanted)


def sized(inputs, outputs, width=1, bias=True):
    return nn.Sequential(nn.Linear(inputs, width, bias), nn.Linear(width, outputs))


def test_the_architecture_sets_a_modules_width_unless_the_user_does():
    def schedule(agent):
        return OnlineTrial(agent, api.make("env", "besov"), 8000).outline().schedule

    assert schedule(api.DnnVI(regressor=sized))["width"] == schedule(api.DnnVI())["width"]
    assert "width" not in schedule(api.DnnVI(regressor={"_target_": sized, "width": 3}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exploration": "boltzman"}, "Did you mean 'boltzmann'"),
        ({"exploration": "math.pi"}, "a subclass of Exploration"),
        ({"exploration": api.Exploration}, "must define policy"),
        ({"exploration": "boltzmann", "exploration.decay": -1}, "agent.exploration.decay=-1"),
        ({"regressor": "forest"}, "give a path"),
        ({"regressor": "sklearn.tree.Shrub"}, "cannot load agent.regressor="),
        ({"regressor": sized, "regressor.bais": 1}, "Did you mean 'agent.regressor.bias'"),
        ({"regressor.width": 1}, "agent.regressor is not"),
        ({"regressor": nn.Linear(1, 1)}, "already made"),
        ({"regressor": Unseeded}, "would not follow the seed"),
        ({"regressor": Averaging}, "assigns to directions"),
        ({"regressor": nn.Flatten}, "Flatten must map states"),
        ({"regressor": nn.Tanh}, "It gets its numbers of inputs and outputs"),
        ({"regressor": Exception}, "agent.regressor=builtins.Exception"),
    ],
)
def test_a_bad_part_is_explained_before_any_run(settings, message):
    with pytest.raises(api.InputError, match=message):
        OnlineTrial(api.make("agent", "dnn_vi", **settings), Fork(), 10).outline()


@pytest.mark.parametrize("part", [{"exploration": "boltzmann"}, {"regressor": plain}])
def test_a_changed_part_drops_the_theorem(part):
    kept, changed = (OnlineTrial(api.SnnVI(**own), Fork(), 10).outline() for own in ({}, part))
    assert kept.bounds
    assert kept.theory_choices
    assert (changed.bounds, changed.theory_choices) == ((), {})


@pytest.mark.parametrize("name", packaged_files("agent"))
def test_a_subclass_has_its_own_claims_and_none_of_its_parents(name):
    class Mine(type(api.make("agent", name))):
        def claims(self, facts):
            return [api.Bound(*axes, 0.123)]

    if issubclass(Mine, api.OracleAgent):
        axes, trial = ("samples", "error"), OracleTrial(Mine(), Fork(), 10**7)
        assert api.make("agent", name).claims(OracleFacts(3, 2, 0.9, 1, 6))
    else:
        env = api.make("env", "linear") if name in ("histogram_vi", "lsvi_ucb") else Fork()
        axes, trial = ("T", "regret"), OnlineTrial(Mine(), env, 10)
    own, *of_its_parts = trial.outline().bounds
    assert own == api.Bound(*axes, 0.123)
    assert of_its_parts in ([], [api.Bound("T", "regret_greedy", 0.123)])


def test_observe_can_have_the_state_after_the_last_step():
    paths = set()

    class Mapper(api.SimpleAgent):
        def reset(self, task, rng):
            pass

        def act(self, h, state):
            return [0.5, 0.5]

        def observe(self, states, actions, rewards, next_states):
            paths.add((tuple(states), actions[0], tuple(next_states)))

    api.run(Mapper, Fork, T=20, seeds=2)
    assert paths == {((0, 2), 0, (2, 2)), ((0, 1), 1, (1, 2))}
