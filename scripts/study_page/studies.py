"""Each study's figure, and the tables that it yields."""

import math

import matplotlib.pyplot as plt
import numpy as np

from rl_sweeps import api
from rl_sweeps.report.figures.own_axes import add_legend, plain_ticks
from rl_sweeps.report.figures.series_charts import slope_chart
from study import judged, levels, slope, table, ticks

GREEDY, TD, NEEDED = "regret_greedy", "td_error", "samples_needed"


def envelopes(sweep):
    figure, ax = plt.subplots(figsize=(4.6, 4.1), layout="constrained")
    greedy, ucbvi = sweep.select()
    members = [trace for trace in slope_chart(greedy).traces if trace.style == "faint"]
    for index, trace in enumerate(members):
        label = "" if index else "epsilon-greedy on each problem of the family"
        ax.plot(trace.x, trace.y, color="C0", alpha=0.25, linewidth=0.7, label=label)
    api.draw([greedy, ucbvi], ax, labels=["epsilon-greedy, its greedy part", "UCBVI"])
    return figure


def rates(study):
    rows = []
    for ax, agent in zip(study.panels(3, 4.2), ("eps_greedy", "dnn_vi", "snn_vi"), strict=True):
        found = [study.one(GREEDY, agent=agent, myopia=K) for K in (1, 2, 3)]
        api.draw(found, ax, labels=["K=1", "K=2", "K=3"])
        ax.set_title(agent)
        rows += [(f"`{agent}`", K, *judged(f)) for K, f in enumerate(found, 1)]
    yield table(["Agent", "K", "Greedy slope", "Bound", "Verdict"], rows)


def schedule(study):
    designs = {"The theorem's": (0.2222222222, 1 / 3, 7 / 9), "Our": (0.25, 1 / 4, 3 / 4)}
    found = [study.one(GREEDY, epsilon_decay=decay) for decay, _, _ in designs.values()]
    (ax,), rows = study.panels(1), []
    for (name, (decay, bins, derived)), finding in zip(designs.items(), found, strict=True):
        x, means = finding.points.x, finding.points.estimates()
        ratios = np.array([(m.value, m.low, m.high) for m in means]).T / x**0.75
        ax.fill_between(x, *ratios[1:], alpha=0.2)
        ax.plot(x, ratios[0], "o-", label=f"{name} schedule")
        rows.append(
            (f"{name} schedule", f"{decay:.3f}", f"{bins:.3f}", slope(finding), f"{derived:.3f}")
        )
    ax.set(xscale="log", xlabel="episodes T", ylabel="worst greedy regret / T^(3/4)")
    add_legend(ax)
    yield table(["", "Decay of epsilon", "Growth of bins", "Greedy slope", "Derived"], rows)


def growth(study):
    *axes, last = study.panels(3, 3.8)
    rows = []
    for ax, agent in zip(axes, ("dnn_vi", "snn_vi"), strict=True):
        found = [f for f in study.all(TD, agent=agent) if len(f.points.x) > 1]
        widths = [f.labels["architecture.width"] for f in found]
        for point, T in enumerate(found[0].points.x):
            levels(ax, found, widths, f"T={T:,.0f}", point)
        ax.set(title=agent, ylabel="TD error", yscale="log")
        plain_ticks(ax)
        ticks(ax, widths, "width")
        add_legend(ax, 3)
    for finding in study.results.scalings:
        rows.append((f"`{finding.labels['agent']}`", finding.title, *judged(finding)))
    yield table(["Agent", "Exponent in T of", "Measured", "Theorem's", "Verdict"], rows)
    depths, rows = (2, 3, 5, 8), []
    for alpha in (0.5, 2):
        found = [
            study.point(TD, alpha=alpha, depth=depth, architecture="budget") for depth in depths
        ]
        levels(last, found, depths, f"alpha={alpha}")
        choice = found[0].readings[-1].block.claims.theory_choices["architecture.depth"]
        rows.append((alpha, f"{choice:g}", *(study.ratio(f, found[1]) for f in found)))
    ticks(last, depths, "depth", log=False)
    last.set(title="dnn_vi, 1,024 weights", ylabel="TD error at T=16,000")
    add_legend(last, 2)
    yield table(["alpha", "The paper's depth", *(f"Depth {d}" for d in depths)], rows)


def price(study):
    agents, scales = ("eps_greedy", "ucbvi", "psrl", "q_ucb"), ("T", "H", "states", "actions")

    def longest(agent, x):
        return max(study.all("regret", x, agent=agent), key=lambda f: f.points.x[-1])

    def cell(finding):
        return slope(finding, 2) + (f"; {finding.bound.exponent:.2g}" if finding.bound else "")

    left, right = study.panels(2, 4.6)
    short = [study.one("regret", "T", agent=agent, H=2) for agent in agents]
    api.draw([longest(agent, "T") for agent in agents[:2]], left, labels=agents[:2])
    api.draw(short, right, labels=agents)
    left.set_title("H=4")
    right.set_title("H=2")
    rows = [(f"`{agent}`", *(cell(longest(agent, x)) for x in scales)) for agent in agents]
    yield table(["Slope; bound", *(f"In {x}" for x in scales)], rows)
    far = [longest(agent, "T") for agent in agents[:2]]
    rows = [("H=2, T=1,024,000", *(study.ratio(short[0], other) for other in short[1:]))]
    rows.append(("H=4, T=1e12", study.ratio(*far), "", ""))
    yield table(["`eps_greedy`'s regret over", *(f"`{agent}`" for agent in agents[1:])], rows)


def samples(study):
    axes = study.panels(3, 4.2)
    size = {agent: study.one(NEEDED, "size", agent=agent) for agent in ("sto_tq", "seq_tq")}
    plain = {a: study.one(NEEDED, "horizon", agent=a, env="leaky") for a in ("seq_tq", "vr_tq")}
    loops = {
        f"vr_tq, h^{power:g} inner steps": study.one(NEEDED, env="sieve", inner_power=power)
        for power in (0.5, 1, 2)
    }
    rows = []
    for ax, env, found in zip(axes, ("leaky", "leaky", "sieve"), (size, plain, loops), strict=True):
        drawn = {name: f for name, f in found.items() if not math.isnan(f.slope.value)}
        api.draw(drawn.values(), ax, labels=list(drawn))
        ax.set_title(env)
        rows += [(name, f"`{env}`", f.x, *judged(f)) for name, f in found.items()]
    yield table(["Agent", "Env", "Samples needed in", "Slope", "Bound", "Verdict"], rows)


ALL = rates, schedule, growth, price, samples
