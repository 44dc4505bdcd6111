"""Table agents beside a plain compiled loop and rlberry, and the spacing of refits."""

from functools import partial

import numba
import numpy as np

from lock import near_the_worst, show
from plain.lock import greedy_regret
from rl_sweeps.api import make
from rl_sweeps.theory.schedules import refit_growth_at, refit_points
from rl_sweeps.trials.online import OnlineTrial
from timing import best, in_turns, peer_rate, row


@numba.njit
def plain_loop(cumulative, rewards, gaps, T, epsilon, rng):
    """Epsilon-greedy on any dense table, for one seed. It refits when a count has grown by 1.1."""
    H, S, A = gaps.shape
    counts, visits, limits = np.zeros((H, S, A, S)), np.zeros((H, S, A)), np.ones((H, S, A))
    policy, values, regret = np.zeros((H, S), np.int64), np.zeros((H + 1, S)), 0.0
    for _ in range(T):
        s, due = 0, False
        for h in range(H):
            regret += gaps[h, s, policy[h, s]]
            a = int(rng.random() * A) if rng.random() < epsilon else policy[h, s]
            u, after = rng.random(), 0
            while u >= cumulative[s, a, after]:
                after += 1
            counts[h, s, a, after] += 1
            visits[h, s, a] += 1
            due |= visits[h, s, a] >= limits[h, s, a]
            s = after
        for h in range(H - 1 if due else -1, -1, -1):
            for s in range(S):
                q = (rewards[s] * visits[h, s] + counts[h, s] @ values[h + 1]) / np.maximum(
                    visits[h, s], 1
                )
                policy[h, s], values[h, s] = q.argmax(), q.max()
                limits[h, s] = np.maximum(visits[h, s] + 1, 1.1 * visits[h, s])
    return regret


def play():
    env, T, seeds = make("env", "lock", gap=2**-6), 64_000, 512
    mdp, problem = env.mdp(), env.episodic()
    q_star = np.array([problem.q_star(h, problem.nodes) for h in range(env.H)])
    cumulative = mdp.transitions.toarray().reshape(3, 2, 3).cumsum(axis=2) + 1e-12
    arrays = cumulative, mdp.rewards, q_star.max(axis=2, keepdims=True) - q_star
    epsilon, rng = 0.2 * (T / 500) ** (-1 / 3), np.random.default_rng(0)
    names = "eps_greedy", "ucbvi", "psrl"
    trials = [OnlineTrial(make("agent", name), env, T) for name in names]
    works = [lambda: [plain_loop(*arrays, T, epsilon, rng) for _ in range(seeds)]]
    works += [partial(trial.run, range(seeds)) for trial in trials]
    plain, *ours = (
        seeds * T * env.H / t for t in in_turns([partial(best, w, 1) for w in works], 3, min)
    )
    for name, rate in zip(names, ours, strict=True):
        baseline = f"a plain Numba loop, {plain / 1e6:.0f}M"
        row(f"`{name}` on `lock`, T=64,000", f"{rate / 1e6:.0f}M steps/s", baseline, rate / plain)
    for name in names[:2]:
        far = OnlineTrial(make("agent", name), make("env", "lock", gap=2**-15), 10**12)
        took, by_steps = best(partial(far.run, range(seeds))) / seeds, far.T * env.H / plain
        baseline = f"that loop, by extension, {by_steps / 3600:.0f} h"
        row(f"`{name}` on `lock`, T=1e12", f"{1e3 * took:.1f} ms a seed", baseline, by_steps / took)


def rlberry():
    env, seeds = make("env", "lock", gap=2**-6), 64
    peer, short = peer_rate("rlberry"), OnlineTrial(make("agent", "ucbvi"), env, 32_000)
    rate = seeds * 32_000 * env.H / best(partial(short.run, range(seeds)))
    row(
        "`ucbvi`, T=32,000",
        f"{rate / 1e6:.0f}M steps/s",
        f"rlberry, {peer / 1e3:.1f}k",
        rate / peer,
    )


def spacing():
    """On an exact table, so that thousands of seeds can settle it."""
    rng = np.random.default_rng(0)
    for K, budgets, seeds in (
        (1, [500, 2000, 8000, 32000], 2000),
        (2, [8000, 32000, 128000], 1000),
    ):
        for rho in (1.0, 0.9):
            for name, decay in {
                "every episode": None,
                "growth 1.3": 0,
                "the default": K / (K + 2),
            }.items():
                columns = []
                for T in budgets:
                    points = (
                        []
                        if decay is None
                        else refit_points(T, refit_growth_at(1.3, T, 500, decay))
                    )
                    given = (
                        T,
                        0.2 * (T / 500) ** (-1 / (K + 2)),
                        rho,
                        np.array(points, np.int64),
                        rng,
                    )
                    members = (
                        [greedy_regret(K, gap, *given) for _ in range(seeds)]
                        for gap in near_the_worst(K, T)
                    )
                    columns.append(max(members, key=np.mean))
                show(f"K={K}, rho={rho:g}, {name}", budgets, np.array(columns).T)
