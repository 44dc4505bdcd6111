"""Plays an online agent and measures its true regret.

With gap_h(s, a) = V*_h(s) - Q*_h(s, a), each visited state adds the mean gap under the policy
being played. By the performance difference lemma the sum's expectation is the paper's Regret(T).
Unlike V* minus sampled returns it is never negative and has little noise. It has two parts:

    regret_explore = epsilon       * the mean gap over actions
    regret_greedy  = (1 - epsilon) * the greedy policy's gap
"""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np

from rl_sweeps.agents.online.interface import Episodes, Learner
from rl_sweeps.core.arrays import Floats, Ints, running_sums
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.measures import TD_ERROR, TD_ERROR_LONGER
from rl_sweeps.core.places import HOST, Array, Place, on_host, place_of, to_host
from rl_sweeps.envs.interface import EpisodicProblem, placed
from rl_sweeps.rng.draws import Draws
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.gaps import IMPROPER, draw_actions, episode_regrets
from rl_sweeps.trials.td_error import Visits, td_errors

# Both bound memory. Past TD_EPISODES, the TD error is taken over evenly spaced episodes.
STEPS_AT_ONCE = 16384
TD_EPISODES = 16384
_RULES = (
    IMPROPER,
    "the env's rewards must lie in [0, 1]: scale them and set reward_unit",
)


def scoring_bytes(facts: EpisodicFacts, T: int) -> float:
    """The memory that scoring takes for one seed, beside the agent's own."""
    state = 1 if facts.finite else facts.d
    steps = min(T, TD_EPISODES) * facts.H + 4 * STEPS_AT_ONCE
    nodes = facts.d if facts.finite else 2**16
    return 8.0 * (steps * (state + 2) + (3 * nodes + 6 * STEPS_AT_ONCE) * facts.actions)


def _check(broken: Array) -> None:
    for rule in compress(_RULES, to_host(broken)):
        raise ValueError(rule)


@on_host(_check)
def _check_early(broken: Array) -> None:
    """A device is asked only once, at the end."""


def _by_step(parts: Sequence[Array]) -> Array:
    """They are stacked, in a third of the time that `stack` takes."""
    return place_of(parts[0]).xp.concatenate(parts).reshape(len(parts), *parts[0].shape)


class Game:
    """Plays batches of episodes for several seeds. No draw depends on how they are batched."""

    def __init__(
        self,
        problems: Sequence[EpisodicProblem],
        facts: EpisodicFacts,
        seeds: Sequence[int],
        place: Place = HOST,
    ) -> None:
        first, self._facts, self._place = problems[0], facts, place
        shared = all(problem is first for problem in problems)
        self._problem = first if shared else first.side_by_side(problems)
        self._units = place.put(np.array([p.reward_unit for p in problems], float)[:, None, None])
        self._noise = Draws.seeded_by(streams(seeds, Purpose.TRANSITIONS), place)
        self._coins = Draws.seeded_by(streams(seeds, Purpose.ACTIONS), place)
        self._broken = place.zeros((len(_RULES),), "bool")
        self.state = self._noise.counters, self._coins.counters, self._broken

    def play(self, learner: Learner, n: int) -> tuple[Episodes, Array]:
        """n episodes a seed, and their greedy and exploration regrets [seeds, n, 2]."""
        problem, H, seeds = self._problem, self._facts.H, self._coins.seeds
        noise = self._noise.uniform(n, H + 1, problem.noise_size)
        noise = noise.reshape(seeds * n, H + 1, problem.noise_size)
        coins = self._coins.uniform(n, H).reshape(seeds * n, H)
        epsilon, steps, visited = float(learner.epsilon), [], [problem.start(noise[:, 0])]
        for h in range(H):
            states = visited[h]
            greedy = learner.greedy_policy(h, states.reshape(seeds, n, *states.shape[1:]))
            greedy = greedy.reshape(seeds * n, self._facts.actions)
            actions = draw_actions(greedy, epsilon, coins[:, h])
            q_star, rewards, next_states = problem.scored_step(h, states, actions, noise[:, h + 1])
            if q_star.shape != greedy.shape:
                raise ValueError(f"q_star() gave shape {q_star.shape}, not {greedy.shape}")
            steps.append((actions, rewards, q_star, greedy))
            visited.append(next_states)
        actions, rewards, q_star, greedy = map(_by_step, zip(*steps, strict=True))
        regrets, improper = episode_regrets(q_star, greedy, epsilon)
        states, actions, rewards = (
            part.reshape(-1, seeds, n, *part.shape[2:])
            for part in (_by_step(visited), actions, rewards)
        )
        self._broken[0] |= improper
        self._broken[1] |= (abs(rewards - 0.5) > 0.5 + 1e-6).any()
        _check_early(self._broken)
        episodes = Episodes(states[:-1], actions, rewards, states[1:])
        return episodes, self._units * regrets.reshape(seeds, n, 2)

    def check(self) -> None:
        _check(self._broken)


class Scorecard:
    """Cumulative regret at the episodes `marks`, and the visited pairs for the TD error."""

    def __init__(self, facts: EpisodicFacts, marks: Ints, seeds: int, place: Place) -> None:
        self._marks, T = marks, int(marks[-1])
        self._place, self._placed_marks = place, place.put(self._marks)
        self._stride = -(-T // TD_EPISODES)
        shape = (facts.H, seeds, -(-T // self._stride))
        self.states = (
            place.zeros(shape, "int64") if facts.finite else place.zeros((*shape, facts.d))
        )
        self.actions = place.zeros(shape, "int64")
        self.visits = Visits(
            self.states,
            self.actions,
            place.xp.broadcast_to(place.zeros((1,)) + 1 / shape[2], shape),
        )
        self._totals = place.zeros((seeds, 1, 2))
        self.regrets = place.zeros((seeds, len(self._marks), 2))
        self.state = self.states, self.actions, self._totals, self.regrets

    def add(self, played: int, episodes: Episodes, regrets: Array) -> None:
        """Note the episodes that follow the first `played`."""
        end = played + regrets.shape[1]
        running = running_sums(self._place.xp.concatenate([self._totals, regrets], axis=1))
        self._totals[:] = running[:, -1:]
        reached = slice(*self._marks.searchsorted([played, end], side="right").tolist())
        self.regrets[:, reached] = running[:, self._placed_marks[reached] - played]
        kept = slice(-played % self._stride, None, self._stride)
        slots = slice(-(-played // self._stride), -(-end // self._stride))
        self.states[:, :, slots] = episodes.states[:, :, kept]
        self.actions[:, :, slots] = episodes.actions[:, :, kept]


def measure_regret(
    learner: Learner,
    problems: Sequence[EpisodicProblem],
    facts: EpisodicFacts,
    seeds: Sequence[int],
    marks: Ints,
    checkpoint: Checkpoint,
) -> tuple[Floats, dict[str, Floats]]:
    """Play to the last of `marks`, all seeds as one batch, each on its own problem.

    Returns greedy and forced regret [seeds, marks, 2] and any TD errors [seeds], by name.
    All are in the env's own units.
    """
    place, T = learner.place, int(marks[-1])
    problems = placed(problems, place)
    game = Game(problems, facts, seeds, place)
    scorecard = Scorecard(facts, marks, len(seeds), place)
    played, next_update = np.array(0), np.array(0)
    own_state = learner.state()
    checkpoint.complete &= own_state is not None
    state = played, next_update, *game.state, *scorecard.state, *(own_state or ())
    found = {}
    td_error = partial(td_errors, problems, learner.q_values, scorecard.visits)
    checkpoint.share = lambda: int(played) / T
    for _ in checkpoint.loop(T + 1, *state):
        if played == T:
            game.check()
            if learner.effort_check:
                with learner.fitted_longer(checkpoint):
                    found[TD_ERROR_LONGER.name] = td_error()
            break
        if played == next_update:
            fixed_for = learner.update(checkpoint)
            if fixed_for < 1:
                raise ValueError(f"update() returned {fixed_for}: it must return at least 1")
            next_update[...] = min(T, int(played) + fixed_for)
        n = min(int(next_update - played), STEPS_AT_ONCE // facts.H)
        episodes, regrets = game.play(learner, n)
        learner.observe(episodes)
        scorecard.add(int(played), episodes, regrets)
        played += n
    found = {TD_ERROR.name: td_error()} | found
    return to_host(scorecard.regrets), {k: v for k, v in found.items() if v is not None}
