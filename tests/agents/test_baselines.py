import math

import numpy as np
import pytest

from rl_sweeps.agents.online.dqn import Dqn
from rl_sweeps.agents.online.lsvi_ucb import LsviUcb
from rl_sweeps.agents.online.tables.ucbvi import Ucbvi
from rl_sweeps.agents.online.uniform import Uniform
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.envs.finite.chain import Chain
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.networks.plain_network import PlainNetwork, Trainer
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.regret import Game

T = 400


def after_uniform_play(agent, env):
    """A learner that has seen 300 episodes, and those of its second seed."""
    task, rngs = OnlineTrial(agent, env, T).task, streams(range(2), Purpose.AGENT)
    game, learner = Game([env.episodic()] * 2, task.facts, range(2)), agent.start(task, rngs, "cpu")
    episodes, _ = game.play(Uniform().start(task, rngs, "cpu"), 300)
    learner.observe(episodes)
    learner.update(Checkpoint())
    return learner, episodes.states[:, 1], episodes.actions[:, 1], episodes.rewards[:, 1]


def test_lsvi_ucb_agrees_with_ridge_regression_on_joint_features():
    learner, states, actions, rewards = after_uniform_play(
        LsviUcb(bonus=0.3), Linear(d=2, instance=0)
    )

    def phi(s, a):
        return np.kron(np.eye(3)[a], [1, *(2 * s - 1)])

    def q(h, s, w, inverse):
        beta = 0.3 * (3 - h) * math.sqrt(math.log(T) / 2)
        features = [phi(s, a) for a in range(3)]
        return [min(3, w @ f + beta * math.sqrt(f @ inverse @ f)) for f in features]

    later = 0
    for h in (2, 1, 0):
        x = np.array(list(map(phi, states[h], actions[h])))
        inverse = np.linalg.inv(np.eye(9) + x.T @ x)
        w = inverse @ x.T @ (rewards[h] + later)
        expected = np.array([q(h, s, w, inverse) for s in states[h]])
        policy = learner.greedy_policy(h, np.stack([states[h]] * 2))[1]
        np.testing.assert_array_equal(policy > 0, expected == expected.max(axis=1, keepdims=True))
        later = expected.max(axis=1)


def test_dqn_steps_and_target_updates_come_at_their_periods(monkeypatch):
    events = []
    monkeypatch.setattr(Trainer, "run", lambda _, steps, loss: events.append("s" * len(steps)))
    monkeypatch.setattr(PlainNetwork, "copy_from", lambda *_: events.append("T"))
    OnlineTrial(Dqn(train_every=2, target_period=4), Linear(H=3), 7).run([0])
    assert "".join(events) == "TssssTssssTs"  # 6 episodes of 3 steps come before the last.


@pytest.mark.parametrize(
    ("agent", "env", "episodes", "share"),
    [
        (Dqn(), Besov(instance=0), 2000, 0.35),
        (Dqn(), Chain(myopia=1), 1000, 0.35),
        (Ucbvi(bonus=0.1), Garnet(instance=0), 2000, 0.15),
        (LsviUcb(), Linear(instance=0), 16000, 0.4),
    ],
)
def test_beats_uniform_play(agent, env, episodes, share):
    (uniform,) = OnlineTrial(Uniform(), env, episodes).run([0])
    for result in OnlineTrial(agent, env, episodes).run(range(2)):
        assert result.measures["regret"] < share * uniform.measures["regret"]
