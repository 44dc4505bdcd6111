"""The studies of online agents on average envs."""

from rl_sweeps import api
from rl_sweeps.report.figures.own_axes import add_legend, plain_ticks
from study import exponents, judged, level, levels, slope, table, theory, ticks

GREEDY, TD = "regret_greedy", "td_error"
THEOREMS_DECAY = 0.2222222222


def smoothness(study):
    left, right = study.panels(2, 3.6)
    alphas = 0.5, 1, 2, 4
    greedy, td = ([study.one(y, alpha=a, spots=0) for a in alphas] for y in (GREEDY, TD))
    exponents(left, td, alphas, "measured; dashed: Theorem 1")
    ticks(left, alphas, "alpha")
    left.set_ylabel("exponent of the TD error")
    add_legend(left)
    rows = [
        (a, slope(g), theory(g), slope(t), theory(t), level(t))
        for a, g, t in zip(alphas, greedy, td, strict=True)
    ]
    yield table(["alpha", "Greedy regret", "Theory", "TD error", "Theory", "At T=8,000"], rows)
    shallow, deep = (study.one(TD, spots=2, depth=depth) for depth in (2, 4))
    api.draw([shallow, deep], right, labels=["depth 2", "depth 4"])
    right.set_title("rough in two spots")
    rows = [(2, slope(shallow), "", "1"), (4, slope(deep), *study.versus(deep, shallow))]
    yield table(["Depth", "TD slope", "Minus depth 2's", "Ratio of TD error"], rows)


def dimension(study):
    rows, designs = [], {("dnn_vi", "besov"): (1, 2, 4), ("snn_vi", "barron"): (2, 10, 30, 100)}
    for ax, ((agent, env), ds) in zip(study.panels(2), designs.items(), strict=True):
        greedy, td = ([study.one(y, "T", env=env, d=d) for d in ds] for y in (GREEDY, TD))
        exponents(ax, td, ds, "measured; dashed: the theorem")
        ticks(ax, ds, "d")
        ax.set(title=f"{agent} on {env}", ylabel="exponent of the TD error")
        add_legend(ax)
        for d, g, t in zip(ds, greedy, td, strict=True):
            rows.append((f"`{agent}` on `{env}`", d, slope(g), theory(g), slope(t), theory(t)))
    yield table(["", "d", "Greedy regret", "Theory", "TD error", "Theory"], rows)


def myopia(study):
    (ax,), Ks, agents = study.panels(1), (1, 2, 3, 4, 5), ("dnn_vi", "eps_greedy")
    found = [[study.one("regret", agent=agent, myopia=K) for K in Ks] for agent in agents]
    exponents(ax, found[0], [K - 0.05 for K in Ks], "network, T to 8,000")
    exponents(ax, found[1], [K + 0.05 for K in Ks], "table, T to 2,048,000", "C1")
    ticks(ax, Ks, "myopia K", log=False)
    ax.set_ylabel("exponent of regret; dashed: theory")
    add_legend(ax)
    rows = [(K, slope(a), slope(b), theory(b)) for K, a, b in zip(Ks, *found, strict=True)]
    yield table(["K", "`dnn_vi`", "`eps_greedy`", "Theory"], rows)


def width(study):
    rows, designs = [], {"dnn_vi": (4, 8, 16, 32, 64), "snn_vi": (4, 16, 64, 256)}
    for ax, (agent, widths) in zip(study.panels(2), designs.items(), strict=True):
        found = [study.one(TD, agent=agent, width=w) for w in widths]
        for point, T in enumerate(found[0].points.x):
            levels(ax, found, widths, f"T={T:,.0f}", point)
        ax.set(title=agent, ylabel="TD error", yscale="log")
        plain_ticks(ax)
        ticks(ax, widths, "width")
        add_legend(ax, 3)
        for w, f in zip(widths, found, strict=True):
            rows.append((f"`{agent}`", w, slope(f), theory(f), study.versus(f, found[-1])[1]))
    yield table(["Agent", "Width", "TD slope", "Theory", "Ratio to the widest"], rows)


def depth(study):
    rows, depths = [], (2, 3, 5, 8)
    for ax, alpha in zip(study.panels(2), (0.5, 2), strict=True):
        for rate in (0.01, 0.002):
            found = [study.one(TD, alpha=alpha, learning_rate=rate, depth=d) for d in depths]
            levels(ax, found, depths, f"learning rate {rate}")
            choice = found[0].readings[-1].block.claims.theory_choices["architecture.depth"]
            rows.append(
                (
                    alpha,
                    rate,
                    f"{choice:g}",
                    *(study.versus(f, found[1])[1] for f in found),
                    slope(found[1]),
                )
            )
        ticks(ax, depths, "depth", log=False)
        ax.set(title=f"alpha={alpha}", ylabel="TD error at T=4,000")
        add_legend(ax)
    yield table(
        [
            "alpha",
            "Learning rate",
            "The paper's depth",
            *(f"Depth {d}" for d in depths),
            "TD slope at depth 3",
        ],
        rows,
    )


def exploration(study):
    base = study.one("regret", epsilon_decay=THEOREMS_DECAY, rho=0.9)
    decays = {
        f"decay {e:.2g}": {"epsilon_decay": e, "rho": 0.9} for e in (0, THEOREMS_DECAY, 0.5, 1)
    }
    rhos = {f"rho {rho}": {"epsilon_decay": THEOREMS_DECAY, "rho": rho} for rho in (0.3, 0.1)}
    found = {name: study.one("regret", **keys) for name, keys in (decays | rhos).items()}
    left, right = study.panels(2)
    for point, T in enumerate(base.points.x):
        levels(left, list(found.values())[:4], [0, THEOREMS_DECAY, 0.5, 1], f"T={T:,.0f}", point)
        levels(right, [found["rho 0.1"], found["rho 0.3"], base], [0.1, 0.3, 0.9], "", point)
    left.set(xlabel="decay of epsilon", ylabel="regret", yscale="log")
    right.set(xlabel="replay ratio rho", ylabel="regret", yscale="log")
    plain_ticks(left)
    plain_ticks(right)
    add_legend(left, 3)
    rows = [(name, slope(f), level(f), study.versus(f, base)[1]) for name, f in found.items()]
    yield table(["Setting", "Slope", "Regret at T=8,000", "Ratio to the default"], rows)


def optimism(study):
    rows, finite = [], ("dnn_vi", "dqn", "eps_greedy", "ucbvi")
    designs = {"chain": finite, "garnet": finite, "linear": ("dnn_vi", "dqn", "lsvi_ucb")}
    for ax, (env, agents) in zip(study.panels(3, 4.2), designs.items(), strict=True):
        found = [study.one("regret", env=env, agent=agent) for agent in agents]
        api.draw(found, ax, labels=agents)
        ax.set_title(env)
        for agent, f in zip(agents, found, strict=True):
            ratio = study.versus(f, found[-1])[1]
            rows.append((f"`{env}`", f"`{agent}`", *judged(f)[:2], level(f), ratio))
    yield table(
        ["Env", "Agent", "Slope", "Theory", "Regret at T=8,000", "Ratio to the optimist"], rows
    )


ALL = smoothness, dimension, myopia, width, depth, exploration, optimism
