"""The studies of the worst case."""

import matplotlib.pyplot as plt

from rl_sweeps import api
from rl_sweeps.report.figures.own_axes import add_legend
from rl_sweeps.report.figures.series_charts import slope_chart
from study import exponents, judged, level, slope, table, theory, ticks

GREEDY = "regret_greedy"


def envelopes(sweep):
    figure, ax = plt.subplots(figsize=(4.6, 4.1), layout="constrained")
    greedy, ucbvi = sweep.select()
    members = [trace for trace in slope_chart(greedy).traces if trace.style == "faint"]
    for index, trace in enumerate(members):
        label = "" if index else "epsilon-greedy on each problem of the family"
        ax.plot(trace.x, trace.y, color="C0", alpha=0.25, linewidth=0.7, label=label)
    api.draw([greedy, ucbvi], ax, labels=["epsilon-greedy, its greedy part", "UCBVI"])
    return figure


def tightness(study):
    left, right = study.panels(2, 4.0)
    tables = [study.one(GREEDY, myopia=K, refit_growth=1.1) for K in (1, 2, 3)]
    api.draw(tables, left, labels=[f"K={K}" for K in (1, 2, 3)])
    rows = [(K, *judged(f)) for K, f in enumerate(tables, 1)]
    yield table(["K", "Greedy slope", "(K+1)/(K+2)", "Verdict"], rows)
    found, rows = {}, []
    for name, decay, e in (("dnn_vi", "1/3", None), ("snn_vi", "1/6", 0.1666666667)):
        exact = study.one(GREEDY, agent="eps_greedy", refit_growth=1.3, epsilon_decay=e)
        found[name] = own = study.one(GREEDY, agent=name)
        rows.append(
            (f"`{name}`", decay, slope(own), theory(own), slope(exact), *study.versus(own, exact))
        )
    api.draw(found.values(), right, labels=list(found))
    right.set_title("networks, K=1")
    left.set_title("the exact table")
    header = [
        "K=1",
        "Decay",
        "Greedy slope",
        "Its theorem",
        "Tabular agent's",
        "Difference",
        "Ratio of regret",
    ]
    yield table(header, rows)


def tightness_smooth(study):
    left, right = study.panels(2, 4.0)
    cases = [("histogram_vi", 0.5, 1), ("histogram_vi", 1, 1), ("histogram_vi", 1, 2)]
    cases += [("dnn_vi", 0.5, 1), ("dnn_vi", 1, 1), ("dnn_vi", 1, 2)]
    found = [study.one(GREEDY, agent=agent, alpha=alpha, d=d) for agent, alpha, d in cases]
    labels = [f"alpha={alpha}, d={d}" for _, alpha, d in cases]
    for ax, part, title in ((left, slice(3), "bins"), (right, slice(3, None), "networks")):
        api.draw(found[part], ax, labels=labels[part])
        ax.set_title(title)
    rows = [(f"`{a}`", alpha, d, *judged(f)) for (a, alpha, d), f in zip(cases, found, strict=True)]
    yield table(["Agent", "alpha", "d", "Greedy slope", "Theorem 1", "Verdict"], rows)


def decay(study):
    designs = {
        "lock": {"1/6": 0.1666666667, "1/3, the theorem's": 0.3333333333, "1/2": 0.5},
        "bumps": {"1/9": 0.1111111111, "2/9, the theorem's": 0.2222222222}
        | {"1/4, with fewer bins": 0.25, "4/9": 0.4444444444},
    }
    rows = []
    for ax, (env, decays) in zip(study.panels(2), designs.items(), strict=True):
        found = [study.one(GREEDY, env=env, epsilon_decay=e) for e in decays.values()]
        at = list(decays.values())
        exponents(ax, found, at, "greedy part; dashed: the theorem's bound")
        ax.plot(at, [1 - e for e in at], "s:", color="C1", label="forced part")
        ticks(ax, at, "decay of epsilon", log=False)
        ax.set_xticks(at, [name.partition(",")[0] for name in decays])
        ax.set(title=env, ylabel="exponent of T, worst case")
        add_legend(ax)
        totals = [study.one("regret", env=env, epsilon_decay=e) for e in at]
        for (name, e), f, total in zip(decays.items(), found, totals, strict=True):
            less, over = study.versus(f, found[1])[0], study.versus(total, totals[1])[1]
            rows.append((f"`{env}`", name, f"{1 - e:.2f}", slope(f), less, over))
    header = ["Env", "Decay", "Forced part", "Greedy part", "Minus the theorem's"]
    yield table([*header, "Ratio of total regret"], rows)


def minimax(study):
    names = "eps_greedy", "ucbvi", "psrl"
    works = [("needle", x) for x in ("T", "H", "states", "actions")]
    works += [("river_swim", "T"), ("deep_sea", "size")]
    found = {w: [study.one("regret", w[1], env=w[0], agent=name) for name in names] for w in works}
    for ax, work in zip(study.panels(3, 4.0), (works[0], *works[4:]), strict=True):
        api.draw(found[work], ax, labels=names)
        ax.set_title(work[0])
    rows = [(f"`{env}`", x, *map(slope, own)) for (env, x), own in found.items()]
    yield table(["Regret on", "In", *(f"`{name}`" for name in names)], rows)
    rows = []
    for (env, x), (greedy, ucbvi, psrl) in found.items():
        if x in ("T", "size"):
            (less, over_ucbvi), (_, over_psrl) = (study.versus(greedy, f) for f in (ucbvi, psrl))
            at = f"{x}={greedy.points.x[-1]:,.0f}"
            rows.append((f"`{env}`", at, level(greedy), over_ucbvi, over_psrl, less))
    header = ["Env", "At", "Regret of `eps_greedy`", "Ratio to `ucbvi`", "Ratio to `psrl`"]
    yield table([*header, "Its slope minus `ucbvi`'s"], rows)


ALL = tightness, tightness_smooth, decay, minimax
