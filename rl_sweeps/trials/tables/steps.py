"""Plays a table agent's episodes step by step. It scores regret as `regret` does."""

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import compiled, inlined
from rl_sweeps.rng.sampling import load, next_word, outcome, save, uniform_below
from rl_sweeps.trials.tables.world import Hold, Tally, World

_U = np.uint64


@inlined
def _read_policy(q: Floats, gaps: Floats, best: Ints, ties: Ints, costs: Floats) -> None:
    """For one step and state: the greedy actions, and the mean gap of those and of all."""
    top, count, greedy_gap, all_gaps = -np.inf, 0, 0.0, 0.0
    for action in range(len(q)):
        if q[action] > top:
            top, count, greedy_gap = q[action], 0, 0.0
        if q[action] == top:
            best[count] = action
            count += 1
            greedy_gap += gaps[action]
        all_gaps += gaps[action]
    ties[0], costs[0], costs[1] = count, greedy_gap / count, all_gaps / len(q)


@inlined
def _drawn(chances: Floats, word: np.uint64) -> np.uint64:
    left, action = (word >> _U(11)) * 2.0**-53, 0
    while action < len(chances) - 1 and left >= chances[action]:
        left -= chances[action]
        action += 1
    return _U(action)


@compiled
def step_through(world: World, tally: Tally, hold: Hold, ends: Ints, marks: Ints) -> None:
    """Each seed plays until a pair reaches its limit, or to its entry of `ends`."""
    q, is_policy, epsilon = hold.table, hold.is_policy, hold.epsilon
    H, seeds, states, actions = q.shape
    layers, first_starts = len(tally.visits), np.array([0, states], _U)
    best, ties = np.empty((H, states, actions), _U), np.empty((H, states, 1), _U)
    costs, explores_under = np.empty((H, states, 2)), _U(epsilon * 2.0**53)
    for seed in range(seeds):
        episode, words = tally.episodes[seed], load(tally.generators[seed])
        if episode >= ends[seed]:
            continue
        for h in range(H):
            for s in range(states):
                _read_policy(
                    q[h, seed, s], world.gaps[seed, h, s], best[h, s], ties[h, s], costs[h, s]
                )
                if is_policy:
                    ties[h, s, 0], costs[h, s, 0] = 0, 0
                    for a in range(actions):
                        costs[h, s, 0] += q[h, seed, s, a] * world.gaps[seed, h, s, a]
        visits, counts, limits = tally.visits[:, seed], tally.counts[:, seed], hold.limits[:, seed]
        starts, slots, next_states = world.starts[seed], world.slots[seed], world.next_states[seed]
        first_slots, mark = world.first_slots[seed], np.searchsorted(marks, episode, "right")
        greedy, uniform, due = tally.totals[seed, 0], tally.totals[seed, 1], False
        while episode < ends[seed] and not due:
            word, words = next_word(words)
            state = outcome(first_starts, first_slots, 0, word)
            for step in range(H):
                at, layer = _U(step), _U(min(step, layers - 1))
                greedy += costs[at, state, 0]
                uniform += costs[at, state, 1]
                action = best[at, state, 0]
                coin, words = next_word(words)
                if coin >> _U(11) < explores_under:
                    word, words = next_word(words)
                    action = uniform_below(actions, word)
                elif ties[at, state, 0] != 1:
                    word, words = next_word(words)
                    if is_policy:
                        action = _drawn(q[at, seed, state], word)
                    else:
                        action = best[at, state, uniform_below(ties[at, state, 0], word)]
                word, words = next_word(words)
                move = outcome(starts, slots, state * _U(actions) + action, word)
                counts[layer, move] += 1
                visits[layer, state, action] += 1
                due |= visits[layer, state, action] >= limits[layer, state, action]
                state = next_states[move]
            episode += 1
            if episode == marks[mark]:
                tally.noted[seed, mark, 0], tally.noted[seed, mark, 1] = greedy, uniform
                mark += 1
        tally.episodes[seed] = episode
        tally.totals[seed, 0], tally.totals[seed, 1] = greedy, uniform
        if due:
            hold.ends[seed] = episode
        save(words, tally.generators[seed])
