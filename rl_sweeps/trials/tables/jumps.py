"""Plays a block of episodes at once, with exactly the law of playing them one by one.

Between two plans the policy is fixed, so episodes are independent, and all that matters of them is
how often each edge was taken: to a first state, from a state to an action, from there to a next
state. A block of n episodes is drawn by spreading each node's count over its edges.

If no pair reaches its limit within a block, the block is played. Otherwise it runs past the next
plan. Its first m episodes are then drawn from it, without replacement at each node. They are played
if they reach no limit, and else they become the block. That ends at the one episode that reaches a
limit, and all later ones are dropped, which is valid at a stopping time. The sizes n and m decide
only the cost. It is a few blocks a plan, however long the plan holds.
"""

import math
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import borrowing, compiled, inlined
from rl_sweeps.rng.hypergeometric import hypergeometric
from rl_sweeps.rng.multinomial import binomial
from rl_sweeps.rng.sampling import Words, load, save
from rl_sweeps.trials.tables.tapes import Tapes, next_heads
from rl_sweeps.trials.tables.world import Hold, Tally, World

# It keeps whatever can happen at all from being lost to underflow.
_LEAST_RATE = 1e-200


class _Graph(NamedTuple):
    """One seed's episodes under one plan. A counter is a pair's entry of `Tally.visits`.

    The edges to first states come first, and then each step's edges to actions and to moves.
    """

    chances: Floats  # [edges]
    later: Floats  # [edges]: the chances of its node's later edges
    reach: Floats  # [H + 1, states]: the chance to pass there
    costs: Floats  # [H, states, 2]: the mean gap of greedy play, and of uniform play
    rates: Floats  # [counters]: the mean visits of an episode
    slack: Ints  # [counters]: the visits left to its limit
    counters: Ints  # those that can be reached, and then unused entries


class _Block(NamedTuple):
    """How often some episodes took each edge, passed each state, and raised each counter."""

    edges: Ints
    at: Ints  # [H + 1, states]
    gains: Ints


@inlined
def _sum_backwards(graph: _Graph, first: int, end: int) -> None:
    """From the end of a node's edges, so that a rare last one keeps its digits."""
    total = 0.0
    for edge in range(end - 1, first - 1, -1):
        graph.later[edge] = total
        total += graph.chances[edge]


@borrowing
def _lay_out(graph: _Graph, world: World, visits: Ints, hold: Hold, seed: int) -> int:
    """Fills in `graph` where the policy can get to, and returns how many counters that is."""
    H, _, states, actions = hold.table.shape
    pairs, reach, reached = states * actions, graph.reach, 0
    reach[:], graph.rates[:] = 0, 0
    for s in range(states):
        graph.chances[s] = reach[0, s] = world.first_chances[seed, s]
    _sum_backwards(graph, 0, states)
    for h in range(H):
        layer, step = min(h, len(visits) - 1), states + h * (pairs + world.chances.shape[1])
        for s in range(states):
            if reach[h, s] == 0:
                continue
            values, gaps, top, ties = hold.table[h, seed, s], world.gaps[seed, h, s], -np.inf, 0
            for value in values:
                ties = 1 if value > top else ties + (value == top)
                top = max(top, value)
            graph.costs[h, s, 0] = graph.costs[h, s, 1] = 0
            for a in range(actions):
                greedy = values[a] if hold.is_policy else (values[a] == top) / ties
                graph.costs[h, s, 0] += greedy * gaps[a]
                graph.costs[h, s, 1] += gaps[a] / actions
                pair, chance = s * actions + a, (1 - hold.epsilon) * greedy + hold.epsilon / actions
                graph.chances[step + pair] = chance
                if chance == 0:
                    continue
                rate, counter = max(reach[h, s] * chance, _LEAST_RATE), layer * pairs + pair
                if graph.rates[counter] == 0:
                    graph.counters[reached], reached = counter, reached + 1
                    graph.slack[counter] = (
                        hold.limits[layer, seed, s, a] - visits[layer, seed, s, a]
                    )
                graph.rates[counter] += rate
                first, end = _moves(world, seed, pair)
                for move in range(first, end):
                    graph.chances[step + pairs + move] = world.chances[seed, move]
                    flow = max(rate * world.chances[seed, move], _LEAST_RATE)
                    reach[h + 1, world.next_states[seed, move]] += flow
                _sum_backwards(graph, step + pairs + first, step + pairs + end)
            _sum_backwards(graph, step + s * actions, step + (s + 1) * actions)
    return reached


@inlined
def _moves(world: World, seed: int, pair: int) -> tuple[int, int]:
    return np.int64(world.starts[seed, pair]), np.int64(world.starts[seed, pair + 1])  # type: ignore[return-value]


@inlined
def _next_size(graph: _Graph, reached: int, whole: _Block, pending: int, most: int) -> int:
    """A new block aims a little short of the first limit, and a part of one right at it."""
    size = float(pending - 1 if pending else most)
    for index in range(reached):
        counter = graph.counters[index]
        left = float(graph.slack[counter])
        if not pending:
            size = min(size, max(left - 1.5 * math.sqrt(left), 0.7 * left) / graph.rates[counter])
        elif whole.gains[counter] >= graph.slack[counter]:
            size = min(size, pending * (left - 0.5) / whole.gains[counter])
    return max(1, int(size + 0.5))


@inlined
def _spread(
    count: int,
    ends: tuple[int, int],
    graph: _Graph,
    drawn: Ints,
    whole: Ints,
    of: int,
    words: Words,
) -> Words:
    """Over a node's edges: by their chances, or as a part of the `of` that `whole` has there."""
    for edge in range(ends[0], ends[1] - 1):
        if count == 0 or graph.chances[edge] == 0:
            drawn[edge] = 0
        elif graph.later[edge] == 0:
            drawn[edge] = count
        elif of:
            drawn[edge], words = hypergeometric(of, whole[edge], count, words)
            of -= whole[edge]
        else:
            drawn[edge], words = binomial(count, graph.chances[edge], graph.later[edge], words)
        count -= drawn[edge]
    drawn[ends[1] - 1] = count
    return words


@borrowing
def _draw(
    block: _Block,
    count: int,
    whole: _Block,
    pending: int,
    graph: _Graph,
    world: World,
    tapes: Tapes,
    seed: int,
    words: Words,
) -> Words:
    """The next `count` episodes. They are the first of the `pending` in `whole`, if it has any."""
    _, H, states, actions = world.gaps.shape
    pairs, (drawn, at, gains) = states * actions, block
    at[:], gains[:] = 0, 0
    words = _spread(count, (0, states), graph, drawn, whole.edges, pending, words)
    for s in range(states):
        at[0, s] = drawn[s]
    for h in range(H):
        counters = h * pairs if len(gains) > pairs else 0
        step = states + h * (pairs + world.chances.shape[1])
        for s in range(states):
            if at[h, s] == 0:
                continue
            ends, of = (
                (step + s * actions, step + (s + 1) * actions),
                whole.at[h, s] * (pending > 0),
            )
            words = _spread(at[h, s], ends, graph, drawn, whole.edges, of, words)
            for pair in range(s * actions, (s + 1) * actions):
                taken, of = drawn[step + pair], whole.edges[step + pair] * (pending > 0)
                if taken == 0:
                    continue
                gains[counters + pair] += taken
                moves, coin = _moves(world, seed, pair), tapes.numbers[seed, pair]
                first, end = step + pairs + moves[0], step + pairs + moves[1]
                if coin >= 0:
                    read = tapes.read[seed, h, coin, 0], tapes.read[seed, h, coin, 1]
                    ahead, tape = (read[0] + of, read[1] + whole.edges[first]), tapes.heads[seed, h]
                    heads, words = next_heads(taken, read, ahead, tapes.knots, tape[coin], words)
                    drawn[first], drawn[first + 1] = heads, taken - heads
                else:
                    words = _spread(taken, (first, end), graph, drawn, whole.edges, of, words)
                for move in range(*moves):
                    at[h + 1, world.next_states[seed, move]] += drawn[step + pairs + move]
    return words


@borrowing
def _play(
    block: _Block, whole: _Block, graph: _Graph, world: World, tally: Tally, tapes: Tapes, seed: int
) -> None:
    """Counts its episodes, and takes them out of `whole`."""
    _, H, states, actions = world.gaps.shape
    pairs, drawn, at = states * actions, block.edges, block.at
    for s in range(states):
        whole.edges[s] -= drawn[s]
    for h in range(H):
        layer, step = min(h, len(tally.visits) - 1), states + h * (pairs + world.chances.shape[1])
        for s in range(states):
            if at[h, s] == 0:
                continue
            whole.at[h, s] -= at[h, s]
            tally.totals[seed, 0] += at[h, s] * graph.costs[h, s, 0]
            tally.totals[seed, 1] += at[h, s] * graph.costs[h, s, 1]
            for a in range(actions):
                pair = s * actions + a
                taken, coin = drawn[step + pair], tapes.numbers[seed, pair]
                if taken == 0:
                    continue
                whole.edges[step + pair] -= taken
                whole.gains[layer * pairs + pair] -= taken
                graph.slack[layer * pairs + pair] -= taken
                tally.visits[layer, seed, s, a] += taken
                first, end = _moves(world, seed, pair)
                for move in range(first, end):
                    whole.edges[step + pairs + move] -= drawn[step + pairs + move]
                    tally.counts[layer, seed, move] += drawn[step + pairs + move]
                if coin >= 0:
                    tapes.read[seed, h, coin, 0] += taken
                    tapes.read[seed, h, coin, 1] += drawn[step + pairs + first]


@inlined
def _empty_block(edges: int, H: int, states: int, counters: int) -> _Block:
    at = np.zeros((H + 1, states), np.int64)
    return _Block(np.zeros(edges, np.int64), at, np.zeros(counters, np.int64))


@compiled
def jump(world: World, tally: Tally, hold: Hold, tapes: Tapes, marks: Ints) -> None:
    """Each seed plays until a pair reaches its limit, or to its entry of `hold.ends`."""
    H, _, states, actions = hold.table.shape
    edges = states + H * (states * actions + world.chances.shape[1])
    counters = len(tally.visits) * states * actions
    graph = _Graph(
        np.zeros(edges),
        np.zeros(edges),
        np.zeros((H + 1, states)),
        np.zeros((H, states, 2)),
        np.zeros(counters),
        np.zeros(counters, np.int64),
        np.zeros(counters, np.int64),
    )
    blocks = _empty_block(edges, H, states, counters), _empty_block(edges, H, states, counters)
    _jump(graph, blocks, world, tally, hold, tapes, marks)


@borrowing
def _jump(
    graph: _Graph,
    blocks: tuple[_Block, _Block],
    world: World,
    tally: Tally,
    hold: Hold,
    tapes: Tapes,
    marks: Ints,
) -> None:
    block, whole = blocks
    for seed in range(len(hold.ends)):
        episode, words = tally.episodes[seed], load(tally.generators[seed])
        if episode >= hold.ends[seed]:
            continue
        reached, pending = _lay_out(graph, world, tally.visits, hold, seed), 0
        mark = np.searchsorted(marks, episode, "right")
        while episode < hold.ends[seed]:
            most = min(hold.ends[seed], marks[mark]) - episode
            count, is_due = _next_size(graph, reached, whole, pending, most), False
            words = _draw(block, count, whole, pending, graph, world, tapes, seed, words)
            for counter in graph.counters[:reached]:
                is_due |= block.gains[counter] >= graph.slack[counter]
            if is_due and count > 1:
                pending, block, whole = count, whole, block
                continue
            _play(block, whole, graph, world, tally, tapes, seed)
            episode, pending = episode + count, max(0, pending - count)
            if episode == marks[mark]:
                tally.noted[seed, mark, 0] = tally.totals[seed, 0]
                tally.noted[seed, mark, 1] = tally.totals[seed, 1]
                mark += 1
            if is_due:
                hold.ends[seed] = episode
        tally.episodes[seed] = episode
        save(words, tally.generators[seed])
