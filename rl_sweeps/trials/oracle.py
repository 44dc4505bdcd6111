"""An agent with a generative oracle on a finite env, for a budget of samples.

error       = max |Q - Q*|
policy_gap  = max_s V*(s) - V^pi(s), for the policy pi that is greedy in Q
policy_loss = the mean of V*(s) - V^pi(s) over the start distribution
"""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Self

import numpy as np

from rl_sweeps.agents.oracle.interface import (
    ORACLE_MEASURES,
    BudgetTooSmall,
    OracleAgent,
    OracleTask,
)
from rl_sweeps.agents.oracle.oracle import Oracle, Sampler
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import ACCURACY, SAMPLES
from rl_sweeps.core.measures import (
    ERROR,
    POLICY_GAP,
    POLICY_LOSS,
    SAMPLES_NEEDED,
    SAMPLES_USED,
    Measure,
)
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Component
from rl_sweeps.envs.finite.base import FiniteEnv
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.solvers import optimal_q, policy_values
from rl_sweeps.rng.streams import Purpose, stream
from rl_sweeps.trials.base import ROUNDING, BaseTrial, Brief, Mismatch, Parts, check_alike
from rl_sweeps.trials.own_measures import agents_measures
from rl_sweeps.trials.result import Result
from rl_sweeps.trials.values import Values

# A point costs as much as some thousands of samples, so a very short run has fewer.
CURVE_POINTS, FEWEST_CURVE_POINTS, _SAMPLES_PER_POINT = 16, 4, 25_000
_REMEMBERED_POLICY_BYTES, _SOLVED_BYTES = 2**24, 2**26
# A gap under this share of the largest value is rounding in Q*: the actions are tied.
_TIE = 1e-13
_SECONDS_PER_RUN = 1e-3
_SECONDS_PER_TRANSITION = 1e-6
_SOLVING_TO_SCORING = 4
_SMALL_SWEEPS = 500
_LOSSES = ERROR.name, POLICY_GAP.name, POLICY_LOSS.name


class Solved:
    """An env with its Q*, shared by the runs on it."""

    def __init__(self, env: FiniteEnv) -> None:
        self.mdp, self._gamma = env.checked_mdp(), env.gamma
        self.bytes = env.memory() + 2**16
        self.sampler = Sampler(self.mdp.transitions)
        self.q_star = optimal_q(self.mdp, env.gamma)
        self._gaps = self.q_star.max(axis=1, keepdims=True) - self.q_star
        self._gaps[self._gaps <= _TIE * np.abs(self.q_star).max()] = 0
        # Seeds mostly end on the same few policies.
        self._losses = lru_cache(_REMEMBERED_POLICY_BYTES // (8 * self.mdp.states))(self._solve)

    def error(self, q: Floats) -> float:
        return float(np.abs(q - self.q_star).max())

    def policy_losses(self, q: Floats) -> tuple[float, float]:
        """What acting on `q` loses: from the worst state, and from the start distribution."""
        return self._losses(q.argmax(axis=1).tobytes())

    def _solve(self, actions: bytes) -> tuple[float, float]:
        """V* - V^pi is the value of pi when each action pays its gap, so nothing cancels."""
        policy = np.frombuffer(actions, np.intp)
        if not self._gaps[np.arange(len(policy)), policy].any():
            return 0.0, 0.0
        paying_gaps = replace(self.mdp, rewards=self._gaps)
        losses = policy_values(paying_gaps, policy, self._gamma)
        return float(losses.max()), max(0.0, float(self.mdp.start @ losses))


_solved: OrderedDict[tuple[object, ...], Solved] = OrderedDict()
"""The latest instances, since the cells of a series play the same ones."""


@dataclass(frozen=True)
class OracleTrial(BaseTrial):
    numbers_version = 1
    subject = OracleAgent
    budget_key = SAMPLES
    usual_measures = ORACLE_MEASURES
    ignored_env_keys = frozenset({"H"})
    stored_bytes = 100

    agent: OracleAgent
    env: FiniteEnv
    samples: int
    accuracy: float | None = None

    @classmethod
    def planned(cls, parts: Parts, brief: Brief) -> list[Self]:
        agent, env = parts["agent"], parts["env"]
        if not isinstance(env, FiniteEnv):
            raise Mismatch("the agent needs an oracle, which only a finite env has")
        brief.check_env_memory(env.for_seed(0).memory())
        if brief.accuracy is None:
            if brief.samples is None:
                raise InputError(
                    "an oracle agent needs a budget: set samples=1e6,1e7,1e8 or accuracy=0.1"
                )
            return [cls(agent, env, brief.samples)]
        goal, rungs = (agent, env.for_seed(0).oracle_facts(), brief.accuracy), {}
        for budget in brief.ladder.budgets(*goal):
            with suppress(BudgetTooSmall):
                (rung := cls(agent, env, budget, brief.accuracy)).outline()
                rungs[rung.task.samples] = rung
        if len(rungs) < 2:
            first, cap = brief.ladder.ends(*goal)
            raise InputError(
                f"ladder.first={first} and ladder.cap={cap} leave fewer than two budgets that this "
                "agent can run: raise ladder.cap"
            )
        return list(rungs.values())

    @classmethod
    def stored(cls, parts: Parts, spec: Mapping[str, Any]) -> Self:
        return cls(parts["agent"], parts["env"], spec[SAMPLES], spec.get(ACCURACY))

    @classmethod
    def small(cls, subject: Any, env: Any) -> dict[str, Callable[[], Self]]:
        name = type(env).__name__ if env else "a finite env"
        env = env or Garnet(states=5, actions=3, gamma=0.8)
        return {name: partial(cls._smallest, subject, env)}

    @classmethod
    def _smallest(cls, agent: OracleAgent, env: Any) -> Self:
        (trial,) = cls.planned({"agent": agent, "env": env}, Brief(samples=1))
        samples = _SMALL_SWEEPS * env.for_seed(0).oracle_facts().size
        while True:
            with suppress(BudgetTooSmall):
                (trial := replace(trial, samples=samples)).outline()
                return trial
            samples *= 4

    @cached_property
    def task(self) -> OracleTask:
        task = OracleTask(self.env.for_seed(0).oracle_facts(), self.samples, self.accuracy)
        if not task.sweeps:
            raise BudgetTooSmall(self.samples, task.facts.size, "one sweep of the pairs (s, a)")
        return replace(task, samples=self.agent.usable_samples(task))

    def parts(self) -> dict[str, Component]:
        return {"agent": self.agent, "env": self.env}

    def budget(self) -> dict[str, float]:
        target = {} if self.accuracy is None else {ACCURACY: self.accuracy}
        return {SAMPLES: self.task.samples, **target}

    def coordinates(self) -> dict[str, float]:
        task = self.task
        precision = {} if self.accuracy is None else {"precision": 1 / self.accuracy}
        scales = {"horizon": task.facts.horizon, "size": task.facts.size}
        return {SAMPLES: task.samples, **scales, **precision}

    def axes(self) -> dict[str, str]:
        if self.accuracy is None:
            return {SAMPLES: SAMPLES}
        sizes = {f"env.{key}": "size" for key in self.env.size_keys}
        return {"env.gamma": "horizon", **sizes, ACCURACY: "precision"}

    def claimable(self, measures: Sequence[Measure]) -> dict[str, Sequence[str]]:
        of_runs = [*(measure.name for measure in measures), *_LOSSES]
        searched: dict[str, Sequence[str]] = {SAMPLES_NEEDED.name: ["horizon", "size", "precision"]}
        return {**{name: [SAMPLES] for name in of_runs}, **searched}

    def outline(self) -> Outline:
        own, facts = self.agent.outline(self.task), self.task.facts
        scoring_seconds = _SECONDS_PER_RUN + _SECONDS_PER_TRANSITION * facts.transitions
        scoring_seconds *= _SOLVING_TO_SCORING if self.env.is_random else 1
        return replace(
            own,
            measures=self.measures_in(own),
            bounds=(*self.agent.claims(facts), *own.bounds),
            shared_bytes=self.env.for_seed(0).memory(),
            seconds_per_seed=own.seconds_per_seed + scoring_seconds,
        )

    def for_the_judge(self, outline: Outline) -> dict[str, Any]:
        facts = self.task.facts
        assumed = {"gamma": facts.gamma, "states": facts.states, "actions": facts.actions}
        known: dict[str, Any] = {
            "facts": assumed | {"reward range": facts.reward_range},
            "rounding": dict.fromkeys(_LOSSES, ROUNDING * facts.reward_range * facts.horizon**2),
        }
        return known if self.accuracy is None else known | {"measures": [SAMPLES_NEEDED]}

    @cached_property
    def _problem_key(self) -> tuple[object, ...]:
        return type(self.env), self.env.model_dump_json(), self.env.for_seed(0).input_digest()

    def solved(self, seed: int) -> Solved:
        key = *self._problem_key, seed if self.env.is_random else None
        if key not in _solved:
            needed = self.env.for_seed(0).memory()
            while _solved and needed + sum(s.bytes for s in _solved.values()) > _SOLVED_BYTES:
                _solved.popitem(last=False)
            _solved[key] = Solved(self.env.for_seed(seed))
            check_alike(
                _solved[key].q_star.shape, (self.task.facts.states, self.task.facts.actions)
            )
        return _solved[key]

    def run(
        self, seeds: Sequence[int], device: str = "cpu", checkpoint: Checkpoint | None = None
    ) -> list[Result]:
        return [self.run_seed(self.solved(s), s, checkpoint or Checkpoint())[0] for s in seeds]

    def learned(self, seed: int, device: str) -> Values:
        solved = self.solved(seed)
        _, q = self.run_seed(solved, seed, Checkpoint())
        return Values(np.arange(len(q)), q[None], solved.q_star[None].copy())

    def run_seed(self, solved: Solved, seed: int, checkpoint: Checkpoint) -> tuple[Result, Floats]:
        """Its result, and the Q that it ends on."""
        task, agent = self.task, self.agent.for_a_run()
        checkpoint.complete &= not agent.keeps_state
        # On a ladder the rungs are the curve.
        points = min(CURVE_POINTS, max(FEWEST_CURVE_POINTS, task.samples // _SAMPLES_PER_POINT))
        points = points if self.accuracy is None else 1
        spacing = -(-task.samples // points)
        q, samples, errors = np.zeros_like(solved.q_star), np.zeros(points, int), np.zeros(points)

        def watch() -> None:
            point = min(points, -(-oracle.used // spacing)) - 1
            samples[point], errors[point] = oracle.used, solved.error(q)

        draws, rng = stream(seed, Purpose.TRANSITIONS), stream(seed, Purpose.AGENT)
        oracle = Oracle(solved.sampler, solved.mdp.rewards, draws, checkpoint, watch, spacing)
        checkpoint.share = lambda: oracle.used / task.samples
        for _ in checkpoint.loop(1, q, samples, errors, rng, *oracle.state):
            if (returned := agent.learn(task, oracle, q, rng)) is not None:
                if np.shape(returned) != q.shape:
                    raise ValueError(f"learn() returned shape {np.shape(returned)}, not {q.shape}")
                q[...] = returned
        if oracle.used > task.samples:
            raise ValueError(
                f"the agent drew {oracle.used:,} samples on a budget of {task.samples:,}"
            )
        watch()
        measures = dict(zip(_LOSSES, (solved.error(q), *solved.policy_losses(q)), strict=True))
        measures[SAMPLES_USED.name] = oracle.used
        measures |= agents_measures(self.agent, agent, task, 1, q=q)[0]
        seen = samples > 0
        curve = {"samples": samples[seen].tolist(), ERROR.name: errors[seen].tolist()}
        return Result(measures, curve), q
