"""An online agent on an episodic env, for T episodes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from rl_sweeps.agents.online.architecture import Architecture, Theory
from rl_sweeps.agents.online.interface import EpisodicAgent, OnlineTask
from rl_sweeps.agents.online.neural_vi import NeuralVI
from rl_sweeps.agents.online.step import StepAgent
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Ints
from rl_sweeps.core.cell import Cost
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.keys import EPISODES, JUMPS, RANDOM_REWARDS
from rl_sweeps.core.measures import (
    EPISODES_TO_SOLVE,
    GREEDY_REGRET,
    REGRET,
    REGRET_AND_PARTS,
    TD_ERROR,
    Measure,
)
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Component
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.envs.continuous.mixture import MixtureEnv
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.interface import EpisodicEnv
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.regret import episodes_stuck
from rl_sweeps.trials.base import ROUNDING, BaseTrial, Brief, Mismatch, Parts, check_alike
from rl_sweeps.trials.curves import marks_for, results_at
from rl_sweeps.trials.own_measures import NotBySeed
from rl_sweeps.trials.playing import Played, play
from rl_sweeps.trials.playing_costs import NETWORK_KERNELS, seed_costs, with_engine
from rl_sweeps.trials.result import Result
from rl_sweeps.trials.tables import play as tables
from rl_sweeps.trials.tables.unlucky import unluckiest_start
from rl_sweeps.trials.values import Values, states_to_show

SMALL_T = 40
_MOST_PLAIN_EPISODES = 10**9
_CHEAP_SECONDS = 1.0
_SCALES = (EPISODES, "H", "states", "actions", "d")


@dataclass(frozen=True)
class _WatchedTask(OnlineTask):
    """It notes whether the agent ever looks at T, even by copying the task."""

    read_T: Any = None

    def __getattribute__(self, name: str) -> Any:
        if name in (EPISODES, "__dict__", "__reduce_ex__"):
            super().__getattribute__("read_T")[...] = True
        return super().__getattribute__(name)


@dataclass(frozen=True)
class OnlineTrial(BaseTrial):
    numbers_version = 1
    subject = EpisodicAgent
    budget_key = EPISODES
    usual_measures = (REGRET.name,)
    ignored_env_keys = frozenset({"gamma"})
    stored_bytes = 800

    agent: EpisodicAgent
    env: EpisodicEnv
    T: int
    architecture: Architecture = field(default_factory=Theory)
    family: Sequence[str] = ()

    @classmethod
    def planned(cls, parts: Parts, brief: Brief) -> list[Self]:
        agent, env, shape = parts["agent"], parts["env"], parts.get("architecture") or Theory()
        if not isinstance(env, EpisodicEnv):
            raise Mismatch("the agent plays episodes, and the env is for oracles only")
        if brief.T is None:
            raise InputError("an online agent needs a number of episodes, T")
        trials = [cls(agent, env, brief.T, shape)]
        if brief.T > _MOST_PLAIN_EPISODES and not trials[0].table_agent:
            raise InputError(
                f"T={brief.T} is not valid: only a table agent, or a packaged network on a finite "
                f"env, can play more than {_MOST_PLAIN_EPISODES:,} episodes"
            )
        if brief.member and (grid := env.hard_grid(brief.T)):
            keys = list(dict.fromkeys(f"env.{key}" for member in grid for key in member))
            trials = [cls(agent, brief.member(one), brief.T, shape, keys) for one in grid]
        for trial in trials:
            brief.check_env_memory(trial.instance.episodic_memory())
            if reason := agent.cannot_play(trial.task.facts):
                raise Mismatch(reason)
        return trials

    @classmethod
    def stored(cls, parts: Parts, spec: Mapping[str, Any]) -> Self:
        shape = parts.get("architecture") or Theory()
        return cls(parts["agent"], parts["env"], spec[EPISODES], shape)

    @classmethod
    def small(cls, subject: Any, env: Any) -> dict[str, Callable[[], Self]]:
        usual = {
            "a finite env": Garnet(states=5, actions=3, H=3),
            "a continuous env (cannot_play can decline it)": Linear(d=2),
        }
        return {
            name: partial(cls._one, subject, one)
            for name, one in ({type(env).__name__: env} if env else usual).items()
        }

    @classmethod
    def _one(cls, agent: EpisodicAgent, env: Any) -> Self:
        return cls.planned({"agent": agent, "env": env}, Brief(T=SMALL_T))[0]

    def family_keys(self) -> Sequence[str]:
        return self.family

    @property
    def instance(self) -> EpisodicEnv:
        """The one that stands for all, before any seed is known."""
        return self.env.for_seed(0)

    @cached_property
    def task(self) -> OnlineTask:
        return OnlineTask(self.instance.episodic_facts(), self.T, self.architecture)

    @cached_property
    def table_agent(self) -> TableAgent | None:
        """The agent as it plays on counts, if it does."""
        has_table = isinstance(self.env, EpisodicFiniteEnv) or isinstance(self.agent, TableAgent)
        return self.agent.on_counts() if has_table else None

    @property
    def player(self) -> EpisodicAgent:
        return self.table_agent or self.agent

    @property
    def uses_network(self) -> bool:
        return self.agent.uses_network

    @property
    def can_use_gpu(self) -> bool:
        return self.uses_network and not self.table_agent

    @property
    def may_cover_shorter(self) -> bool:
        return self.agent.may_ignore_T and not (
            self.uses_network or self.has_own_measures or self.jumps
        )

    @property
    def jumps(self) -> bool:
        return bool(self.table_agent) and tables.is_long(self.T, self.env.H)

    @property
    def seeds_at_once(self) -> int:
        """With jumps, most of a small batch's time would go to calling NumPy."""
        if isinstance(self.agent, StepAgent):
            return 1
        return 512 if self.jumps and not self.uses_network else 64

    def engine_versions(self) -> Mapping[str, int | str]:
        own: dict[str, int | str] = {**self.agent.versions_on(self.task)}
        if isinstance(self.instance, EpisodicFiniteEnv) and self.task.facts.random_rewards:
            own[RANDOM_REWARDS] = self.instance.random_rewards()
        return own | {JUMPS: tables.JUMPS_VERSION} if self.jumps else own

    def parts(self) -> dict[str, Component]:
        network = {"architecture": self.architecture} if self.agent.uses_architecture else {}
        return {"agent": self.agent, "env": self.env, **network}

    def budget(self) -> dict[str, float]:
        return {EPISODES: self.T}

    def coordinates(self) -> dict[str, float]:
        """A setting with a scale's name has the last word: a sink that the env adds is no state."""
        facts = self.task.facts
        found = {"H": facts.H, "actions": facts.actions, "states" if facts.finite else "d": facts.d}
        named = {x: getattr(self.env, key) for key, x in self.env.scale_keys().items() if key == x}
        return self.budget() | found | {x: v for x, v in named.items() if type(v) is int and v > 0}

    def axes(self) -> dict[str, str]:
        known, keys = self.coordinates(), self.env.scale_keys().items()
        return {EPISODES: EPISODES} | {f"env.{key}": x for key, x in keys if x in known}

    def claimable(self, measures: Sequence[Measure]) -> dict[str, Sequence[str]]:
        return {m.name: _SCALES for m in measures} | {EPISODES_TO_SOLVE.name: (*_SCALES, "size")}

    def _bounds(self, own: Outline) -> tuple[Bound, ...]:
        """The greedy part is at most the total, so a claim on that holds for it too."""
        bounds = *self.agent.claims(self.task.facts), *own.bounds
        valid, greedy = [b for b in bounds if isinstance(b, Bound)], GREEDY_REGRET.name
        if greedy not in own.measures or any(bound.y == greedy for bound in valid):
            return bounds
        return *bounds, *(replace(bound, y=greedy) for bound in valid if bound.y == REGRET.name)

    def outline(self) -> Outline:
        own = self.agent.outline(self.task)
        memory, seconds = seed_costs(self.player, self.task, self.instance)
        env_bytes = self.instance.episodic_memory()
        # The packaged continuous envs share their nodes, and are solved one after the other.
        own_tables = self.env.is_random and not isinstance(self.env, MixtureEnv)
        solving = [] if self.env.solved_under() is None else [EPISODES_TO_SOLVE]
        return replace(
            own,
            # One that follows the instance is no property of the cell.
            schedule={
                k: v for k, v in own.schedule.items() if k != "path_norm" or not self.env.is_random
            },
            measures=(*self.measures_in(own), *solving),
            bounds=self._bounds(own),
            bytes_per_seed=own.bytes_per_seed + memory + (env_bytes if own_tables else 0),
            shared_bytes=0 if own_tables else env_bytes,
            seconds_per_seed=own.seconds_per_seed + seconds,
        )

    def cost(self, outline: Outline) -> Cost:
        cost = super().cost(outline).but(kernels=NETWORK_KERNELS if self.uses_network else {})
        return with_engine(cost, self.player, self.task)

    def for_the_judge(self, outline: Outline) -> dict[str, Any]:
        facts, env, epsilon = self.task.facts, self.instance, outline.schedule.get("epsilon")
        unit = env.reward_range() if isinstance(env, EpisodicFiniteEnv) else 1.0
        unit = env.episodic().reward_unit if facts.random_rewards else unit
        per_episode = ROUNDING * unit * facts.H**2
        summed = 1 if self.jumps else self.T  # Jumps take a gap that is only rounding as 0.
        assumed = {
            "alpha": "inf" if facts.alpha == math.inf else facts.alpha,
            "d": facts.d,
            "K": getattr(self.agent, "myopia", None) or facts.myopia,
            "H": facts.H,
            "Barron norm": facts.norm,
            "actions": facts.actions,
        }
        known = {
            "facts": {name: value for name, value in assumed.items() if value is not None},
            "rounding": dict.fromkeys(REGRET_AND_PARTS, per_episode * summed)
            | {TD_ERROR.name: per_episode},
            "largest_return": unit * facts.H,
        }
        if isinstance(self.agent, NeuralVI):
            known["effort"] = self.agent.effort
        if epsilon != 1:
            known["noise_scale"] = unit * facts.H * math.sqrt(facts.d * facts.actions)
        if agent := self.table_agent:
            far = replace(self.task, T=10**10)
            known["goes_far"] = not tables.plans_too_often(agent, far)
        if epsilon is not None and GREEDY_REGRET.name in outline.measures:
            known["forced_share"] = epsilon
            if facts.myopia_known:
                escape = (epsilon / facts.actions) ** facts.myopia
                known["stuck_regret"] = env.largest_regret * episodes_stuck(escape, self.T)
        return known

    def problems(self, seeds: Sequence[int]) -> tuple[list[Any], tuple[EpisodicFacts, ...]]:
        """Each seed's problem, and the facts that its instance declares."""
        if not self.env.is_random:
            return [self.env.episodic()] * len(seeds), (self.task.facts,) * len(seeds)
        envs = [self.env.for_seed(seed) for seed in seeds]
        facts = tuple(env.episodic_facts() for env in envs)
        for own in facts:
            check_alike(replace(own, norm=self.task.facts.norm), self.task.facts)
        return [env.episodic() for env in envs], facts

    def _play(
        self, seeds: Sequence[int], marks: Ints, device: str, checkpoint: Checkpoint, read_T: Any
    ) -> Played:
        problems, own_facts = self.problems(seeds)
        task = _WatchedTask(self.task.facts, self.T, self.architecture, own_facts, read_T)
        return play(self.player, task, problems, seeds, marks, device, checkpoint)

    @cached_property
    def _unluckiest_start(self) -> dict[str, float]:
        """Where runs are cheap, and no epsilon bounds how long one stays stuck."""
        if not (agent := self.table_agent):
            return {}
        is_bounded = self.task.facts.myopia_known and self.agent.outline(self.task).schedule.get(
            "epsilon"
        )
        if is_bounded or self.outline().seconds_per_seed > _CHEAP_SECONDS:
            return {}
        assert isinstance(self.instance, EpisodicFiniteEnv)
        return unluckiest_start(agent, self.task, self.instance.episodic())

    def run_with_shorter(
        self, seeds: Sequence[int], shorter: Sequence[int], device: str, checkpoint: Checkpoint
    ) -> list[list[Result]]:
        marks, read_T = marks_for([self.T, *shorter]), np.array(False)
        checkpoint.also_keep(read_T)
        try:
            regrets, others, _ = self._play(seeds, marks, device, checkpoint, read_T)
        except NotBySeed:
            return [[self.run([seed], device, checkpoint.unsaved())[0] for seed in seeds]]
        budgets = [self.T] if read_T or any(others) else [self.T, *shorter]
        results = [results_at(T, marks, regrets, self.env.solved_under()) for T in budgets]
        for result, own in zip(results[0], others, strict=True):
            result.measures.update(own)
        for T, at_budget in zip(budgets, results, strict=True):
            stuck = (self if T == self.T else replace(self, T=T))._unluckiest_start
            for result in at_budget:
                result.measures.update(stuck)
        return results

    def run(
        self, seeds: Sequence[int], device: str = "cpu", checkpoint: Checkpoint | None = None
    ) -> list[Result]:
        return self.run_with_shorter(seeds, (), device, checkpoint or Checkpoint())[0]

    def learned(self, seed: int, device: str) -> Values:
        states, H = states_to_show(self.task.facts), self.task.facts.H
        played = self._play([seed], marks_for([self.T]), device, Checkpoint(), np.array(False))
        if (found := [played.q_values(h, states) for h in range(H)])[0] is None:
            name = type(self.agent).__name__
            raise InputError(
                f"{name} gives no Q: it has no table `q`, or its Learner no q_values()"
            )
        problem = self.env.for_seed(seed).episodic()
        optimal = np.stack([problem.q_star(h, states) for h in range(H)])
        offsets = problem.reward_offset * np.arange(H, 0, -1)[:, None, None]
        own_units = (problem.reward_unit * q + offsets for q in (np.array(found), optimal))
        return Values(states, *own_units)
