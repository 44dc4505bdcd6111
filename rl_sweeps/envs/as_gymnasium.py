"""Our envs behind Gymnasium's interface, for agents of other libraries."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete

from rl_sweeps.core.arrays import Floats
from rl_sweeps.envs.finite.base import FiniteEnv
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.envs.interface import Env, EpisodicEnv


class GymnasiumView(gymnasium.Env[Any, Any]):
    """An episode terminates after H steps, or after 1/(1-gamma) on an env that has no H.

    The best action depends on the step h, so the observation has it. On a finite env it is the
    number h * states + state. On a continuous one it is the state, followed by h / H.

    info["regret"] is V*_h(s) - Q*_h(s, a) of the step just taken. Its sum over an episode has the
    policy's true regret as its mean. It and the rewards are in the env's own units.
    """

    total_regret: float
    """The sum of info["regret"] over all steps so far, for loops that hide `info`."""

    def __init__(self, env: Env) -> None:
        if isinstance(env, EpisodicEnv):
            facts, self.problem, self.H = env.episodic_facts(), env.episodic(), env.H
            finite, d, actions = facts.finite, facts.d, facts.actions
        elif isinstance(env, FiniteEnv):
            self.H = round(env.oracle_facts().horizon)
            self.problem = FiniteProblem(env.mdp(), self.H)
            finite, (d, actions, _) = True, env.shape()
        else:
            raise TypeError(f"{type(env).__name__} is neither episodic nor finite")
        self.observation_space = (
            Discrete((self.H + 1) * d) if finite else Box(0, 1, (d + 1,), np.float32)
        )
        self.action_space = Discrete(actions)
        maker = f"{__name__}:{type(self).__name__}"
        self.spec = EnvSpec(f"rl_sweeps/{type(env).__name__}-v0", maker, kwargs={"env": env})
        self._finite, self._d, self._h, self.total_regret = finite, d, self.H, 0.0
        self._tables: dict[int, Floats] = {}

    def _noise(self) -> Floats:
        return self.np_random.random((1, self.problem.noise_size))

    def _observation(self) -> Any:
        if self._finite:
            return self._h * self._d + int(self._states[0])
        return np.append(self._states[0], self._h / self.H).astype(np.float32)

    def _info(self) -> dict[str, Any]:
        state = self._states[0]
        return {"h": self._h, "state": int(state) if self._finite else state.copy()}

    def _q_star(self) -> Floats:
        """At the present step and state. A table is worked out whole, and so only once."""
        if not self._finite:
            return np.asarray(self.problem.q_star(self._h, self._states)[0])
        if self._h not in self._tables:
            self._tables[self._h] = self.problem.q_star(self._h, self.problem.nodes)
        return np.asarray(self._tables[self._h][self._states[0]])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._states, self._h = self.problem.start(self._noise()), 0
        return self._observation(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._h == self.H:
            raise gymnasium.error.ResetNeeded("call reset() to start an episode")
        if action not in self.action_space:
            raise gymnasium.error.InvalidAction(f"{action!r} is not in {self.action_space}")
        problem, q_star = self.problem, self._q_star()
        regret = float(problem.reward_unit * (q_star.max() - q_star[action]))
        self.total_regret += regret
        rewards, self._states = problem.step(self._states, np.array([action]), self._noise())
        self._h += 1
        reward = float(problem.reward_offset + problem.reward_unit * rewards[0])
        info = self._info() | {"regret": regret}
        return self._observation(), reward, self._h == self.H, False, info
