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
    mdp, table = problem.mdp, problem.mdp.transitions
    pair_of = np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))
    harm, at, q = np.zeros(table.nnz), mdp.start, problem.q_star(0, problem.nodes)
    for h in range(H - 1):
        played = np.zeros(q.shape)
        played[np.arange(mdp.states), q.argmax(axis=1)] = at
        q, at = problem.q_star(h + 1, problem.nodes), played.ravel() @ table
        values = q.max(axis=1)
        harm += played.ravel()[pair_of] * ((table @ values)[pair_of] - values[table.indices])
    order = np.argsort(-harm, kind="stable")[: (harm > 1e-9).sum()]
    firsts = np.sort(np.unique(pair_of[order], return_index=True)[1])[:_MOST_PAIRS]
    return [(int(pair_of[move]), int(move)) for move in order[firsts]]


def unluckiest_start(
    agent: TableAgent, task: OnlineTask, problem: FiniteProblem
) -> dict[str, float]:
    """The chance and the regret of the rare start that adds most to the mean, or zeros."""
    T, H, table, worlds = task.T, task.facts.H, problem.mdp.transitions, []
    for pair, move in (worst := worst_moves(problem, H)):
        chances = table.data.copy()
        chances[table.indptr[pair] : table.indptr[pair + 1]] = 0
        chances[move] = 1
        worlds.append(world_of(problem, H, tie_of(T, H), chances))
    found = [(0.0, 0.0)]
    if worst:
        rows, moves = np.arange(len(worst)), [move for _, move in worst]
        batch = Play(agent.for_a_run(), task, stacked(worlds), [0] * len(rows), np.array([T]))
        least = _NEGLIGIBLE / max(T * H * worlds[0].gaps.max(), math.ulp(1))
        for _ in batch.rounds(Checkpoint()):
            chances = table.data[moves] ** batch.tally.counts[:, rows, moves].sum(axis=0)
            batch.last = np.where(chances < least, batch.tally.episodes, T)
        losses = batch.regrets[:, 0].sum(axis=1)
        is_kept = (chances * losses > _NEGLIGIBLE) & (chances <= _RARE)
        found += zip(chances[is_kept].tolist(), losses[is_kept].tolist(), strict=True)
    return dict(zip((STUCK_CHANCE.name, STUCK_LOSS.name), max(found, key=math.prod), strict=True))
