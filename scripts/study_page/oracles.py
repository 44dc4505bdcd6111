"""The studies of agents with an oracle."""

import math

from rl_sweeps import api
from rl_sweeps.report.figures.own_axes import add_legend
from study import exponents, level, levels, slope, table, theory

NEEDED = "samples_needed"


def sample_complexity(study):
    agents = "sto_tq", "seq_tq", "phased_q", "q_learning", "vr_q", "vr_tq"
    columns = {
        "Horizon": ("horizon", {}),
        "Precision": ("precision", {}),
        "Size, 64 to 1,024 copies": ("size", {"accuracy": 0.2}),
        "Size, 1 to 16 copies": ("size", {"accuracy": 0.1}),
    }
    found = [
        [study.one(NEEDED, x, agent=a, **keys) for a in agents] for x, keys in columns.values()
    ]
    for ax, name, own in zip(study.panels(3), columns, found, strict=False):
        exponents(ax, own, range(len(agents)), "")
        ax.lines[-1].set(linestyle="", color="C1", markeredgewidth=2)
        ax.set_xticks(range(len(agents)), agents, rotation=30)
        ax.set(title=name, ylabel="exponent; orange: the bound's")
    rows = [
        (f"`{agent}`", *map(slope, own), ", ".join(f"{f.bound.exponent:g}" for f in own[:3]))
        for agent, *own in zip(agents, *found, strict=True)
    ]
    yield table(["Agent", *columns, "Bounds"], rows)


def target_period(study):
    rows, periods = [], (1, 4, 16, 64, 256, 1024, 4096, 16384)
    for ax, env in zip(study.panels(2), ("garnet", "leaky"), strict=True):
        plain = study.one("error", env=env, agent="q_learning")
        found = {
            period: study.one("error", env=env, agent="seq_tq", inner_iterations=period)
            for period in (None, *periods)
        }
        levels(ax, [found[period] for period in periods], periods, "seq_tq, a fixed period")
        ax.axhline(found[None].points.y[-1], color="C1", label="seq_tq, the theorem's period")
        ax.axhline(plain.points.y[-1], color="C2", label="q_learning")
        ax.set(xscale="log", yscale="log", title=env, xlabel="period", ylabel="last error")
        add_legend(ax)
        shown = {"`q_learning`": plain, "`seq_tq`": found[None], "`seq_tq`, period 64": found[64]}
        for name, f in shown.items():
            rows.append((f"`{env}`", name, slope(f), level(f), *study.versus(f, plain)))
    header = ["Env", "Agent", "Slope", "Last error", "Slope minus Q-learning's", "Ratio of error"]
    yield table(header, rows)


def _inner_share(finding):
    """Of the budget at the largest horizon, on the first rung past the samples needed."""
    rungs = finding.readings[-1].ladder.rungs
    rung = next(one for one in rungs if one.position.budget >= finding.points.y[-1] * (1 - 1e-9))
    at, schedule = rung.position, rung.claims.schedule
    sweeps = math.prod(schedule[key] for key in ("epochs", "outer_iterations", "inner_iterations"))
    return f"{sweeps * at.at('size') / at.budget:.1%}"


def variance_reduction(study):
    cases = [("leaky", "seq_tq", 1, None), ("leaky", "seq_tq", 2, None), ("leaky", "vr_tq", 1, 2)]
    cases += [("leaky", "vr_tq", 2, 2), ("leaky", "vr_tq", 2, 1), ("garnet", "seq_tq", None, None)]
    cases += [("garnet", "vr_tq", None, 2), ("garnet", "vr_tq", None, 1)]
    found = [
        study.one(NEEDED, env=env, agent=agent, ties=ties, inner_power=power)
        for env, agent, ties, power in cases
    ]
    left, right = study.panels(2, 4.2)
    api.draw([found[1], found[3]], left, labels=["seq_tq", "vr_tq"])
    api.draw(found[5:7], right, labels=["seq_tq", "vr_tq"])
    left.set_title("leaky, with two equally good actions")
    right.set_title("garnet")
    rows = []
    for (env, agent, ties, power), f in zip(cases, found, strict=True):
        loops = f"h^{power}" if power else ""
        share = _inner_share(f) if power else ""
        rows.append((f"`{env}`", ties or "", f"`{agent}`", loops, slope(f), theory(f), share))
    header = [
        "Env",
        "Ties",
        "Agent",
        "Inner steps",
        "Horizon exponent",
        "Bound",
        "Inner loops' share",
    ]
    yield table(header, rows)


ALL = sample_complexity, target_period, variance_reduction
