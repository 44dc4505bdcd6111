"""What the studies' tables and figures are made of."""

import math
from functools import cached_property

import matplotlib.pyplot as plt

from rl_sweeps.report.results import Results


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def span(value, low, high):
    form = ",.0f" if value >= 10 else "z.2f"
    return f"{value:{form}} [{low:{form}}, {high:{form}}]"


def slope(finding):
    """A question mark stands for the verdict `inconclusive`."""
    found = finding.slope
    text = "none" if math.isnan(found.value) else span(found.value, found.low, found.high)
    return text + " ?" * (finding.verdict == "inconclusive")


def theory(finding):
    return f"{finding.bound.exponent:.2f}" if finding.bound else ""


def judged(finding):
    return slope(finding), theory(finding), f"`{finding.verdict}`"


def level(finding):
    """The mean at the largest x."""
    last = finding.points.y[-1]
    return f"{last:,.0f}" if last >= 100 else f"{last:.3g}"


def exponents(ax, findings, at, label, colour="C0"):
    """Slopes against a setting, each beside its bound's."""
    found = [finding.slope for finding in findings]
    errors = [[s.value - s.low for s in found], [s.high - s.value for s in found]]
    ax.errorbar(at, [s.value for s in found], errors, fmt="o", color=colour, label=label)
    bounds = [f.bound.exponent if f.bound else math.nan for f in findings]
    ax.plot(at, bounds, "--", marker="_", markersize=9, color=colour)


def levels(ax, findings, at, label, point=-1):
    """Means at one budget against a setting."""
    found = [finding.points.estimates()[point] for finding in findings]
    errors = [[s.value - s.low for s in found], [s.high - s.value for s in found]]
    ax.errorbar(at, [s.value for s in found], errors, fmt="o-", label=label)


def ticks(ax, values, name, log=True):
    ax.set(xscale="log" if log else "linear", xlabel=name)
    ax.set_xticks(values, [f"{value:.3g}" for value in values])
    ax.set_xticks([], minor=True)


class Study:
    def __init__(self, sweep):
        self.sweep = sweep

    def panels(self, count, height=3.4):
        self.figure, axes = plt.subplots(
            1, count, figsize=(3.7 * count, height), layout="constrained", squeeze=False
        )
        return axes[0]

    def one(self, y, x=None, **keys):
        """A key goes by its last name, as `alpha` for env.alpha."""

        def fits(finding):
            labels = {key.rpartition(".")[2]: value for key, value in finding.labels.items()}
            own = finding.y == y and x in (None, finding.x)
            return own and all(labels.get(key) == value for key, value in keys.items())

        (found,) = filter(fits, self.sweep.findings)
        return found

    @cached_property
    def results(self):
        return Results.load(self.sweep.folder, last=True)

    def versus(self, first, second):
        """The paired difference of slopes, and the ratio at the largest x."""
        if first is second:
            return "", "1"
        for pair in self.results.comparisons:
            labels = [pair.first.labels, pair.second.labels]
            if (pair.y, pair.first.x) == (first.y, first.x) and all(
                finding.labels in labels for finding in (first, second)
            ):
                d, r, doubt = pair.difference, pair.ratio, " ?" if pair.flaws else ""
                if labels[0] == first.labels:
                    return span(d.value, d.low, d.high) + doubt, span(r.value, r.low, r.high)
                flipped = span(1 / r.value, 1 / r.high, 1 / r.low)
                return span(-d.value, -d.high, -d.low) + doubt, flipped
        raise LookupError(f"{first.labels} was not compared with {second.labels}")
