"""Looks for a run that gets stuck too rarely for any seed to meet it.

The agent plays once in a world where a pair of the best policy always has its worst outcome. If it
gives that pair up after n tries, the same happens in the real world with chance p^n, where p is
that outcome's chance. So p^n times that run's true regret is a part of the mean regret.
"""

import math

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.measures import STUCK_CHANCE, STUCK_LOSS
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.trials.tables.play import Play, tie_of
from rl_sweeps.trials.tables.world import stacked, world_of

_MOST_PAIRS = 3
# A start that adds less than this to the mean regret is given up.
_NEGLIGIBLE = 1e-3
# The seeds themselves meet what is likelier than this.
_RARE = 0.25


def worst_moves(problem: FiniteProblem, H: int) -> list[tuple[int, int]]:
    """The pairs of a best policy that bad luck harms most, each with its worst move."""
    mdp, moves = problem.mdp, problem.mdp.moves
    pair_of, at = moves.pairs, mdp.start
    harm, q = np.zeros(len(pair_of)), problem.q_star(0, problem.nodes)
    for h in range(H):
        played = np.zeros(q.shape)
        played[np.arange(mdp.states), q.argmax(axis=1)] = at
        q = problem.q_star(h + 1, problem.nodes) if h + 1 < H else np.zeros(q.shape)
        values, at = q.max(axis=1), played.ravel() @ mdp.transitions
        later = (mdp.transitions @ values)[pair_of] - values[moves.next_states]
        harm += played.ravel()[pair_of] * (later + (mdp.rewards.ravel()[pair_of] - moves.rewards))
    order = np.argsort(-harm, kind="stable")[: (harm > 1e-9).sum()]
    firsts = np.sort(np.unique(pair_of[order], return_index=True)[1])[:_MOST_PAIRS]
    return [(int(pair_of[move]), int(move)) for move in order[firsts]]


def unluckiest_start(
    agent: TableAgent, task: OnlineTask, problem: FiniteProblem
) -> dict[str, float]:
    """The chance and the regret of the rare start that adds most to the mean, or zeros."""
    T, H, table, worlds = task.T, task.facts.H, problem.mdp.moves, []
    for pair, move in (worst := worst_moves(problem, H)):
        chances = table.chances.copy()
        chances[table.starts[pair] : table.starts[pair + 1]] = 0
        chances[move] = 1
        worlds.append(world_of(problem, H, tie_of(T, H), chances))
    found = [(0.0, 0.0)]
    if worst:
        rows, moves = np.arange(len(worst)), [move for _, move in worst]
        batch = Play(agent.for_a_run(), task, stacked(worlds), [0] * len(rows), np.array([T]))
        least = _NEGLIGIBLE / max(T * H * worlds[0].gaps.max(), math.ulp(1))
        for _ in batch.rounds(Checkpoint()):
            chances = table.chances[moves] ** batch.tally.counts[:, rows, moves].sum(axis=0)
            batch.last = np.where(chances < least, batch.tally.episodes, T)
        losses = batch.regrets[:, 0].sum(axis=1)
        is_kept = (chances * losses > _NEGLIGIBLE) & (chances <= _RARE)
        found += zip(chances[is_kept].tolist(), losses[is_kept].tolist(), strict=True)
    return dict(zip((STUCK_CHANCE.name, STUCK_LOSS.name), max(found, key=math.prod), strict=True))
