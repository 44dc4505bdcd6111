"""What the studies' tables and figures are made of."""

import math
from functools import cached_property

import matplotlib.pyplot as plt

from rl_sweeps.report.results import Results
from rl_sweeps.stats.comparisons import paired


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def span(estimate, digits):
    form = ",.0f" if estimate.value >= 10 else f"z.{digits}f"
    return f"{estimate.value:{form}} [{estimate.low:{form}}, {estimate.high:{form}}]"


def slope(finding, digits=3):
    """Parentheses stand for the verdict `inconclusive`."""
    if math.isnan(finding.slope.value):
        return "none"
    text = span(finding.slope, digits)
    return f"({text})" if finding.verdict == "inconclusive" else text


def judged(finding):
    bound = f"{finding.bound.exponent:.3g}" if finding.bound else ""
    return slope(finding), bound, f"`{finding.verdict}`"


def levels(ax, findings, at, label, point=-1):
    """Means at one budget against a setting."""
    found = [finding.points.estimates()[point] for finding in findings]
    errors = [[s.value - s.low for s in found], [s.high - s.value for s in found]]
    ax.errorbar(at, [s.value for s in found], errors, fmt="o-", label=label)


def ticks(ax, values, name, log=True):
    ax.set(xscale="log" if log else "linear", xlabel=name)
    ax.set_xticks(values, [f"{value:.3g}" for value in values])
    ax.set_xticks([], minor=True)


def _having(findings, y, keys):
    """A key goes by its last name, as `alpha` for env.alpha."""
    for finding in findings:
        labels = {key.rpartition(".")[2]: value for key, value in finding.labels.items()}
        if finding.y == y and all(labels.get(key) == value for key, value in keys.items()):
            yield finding


class Study:
    def __init__(self, sweep):
        self.sweep = sweep

    def panels(self, count, height=3.4):
        self.figure, axes = plt.subplots(
            1, count, figsize=(3.7 * count, height), layout="constrained", squeeze=False
        )
        return axes[0]

    @cached_property
    def results(self):
        return Results.load(self.sweep.folder, last=True)

    def all(self, y, x=None, **keys):
        return [f for f in _having(self.sweep.findings, y, keys) if x in (None, f.x)]

    def one(self, y, x=None, **keys):
        (found,) = self.all(y, x, **keys)
        return found

    def point(self, y, **keys):
        """One that lies on no line."""
        (found,) = _having((f for one in self.results.singles for f in one.findings), y, keys)
        return found

    def ratio(self, first, second):
        """At the largest x, paired by seed."""
        if first is second:
            return "1"
        if len(first.points.x) == 1:
            return span(paired(first.points, second.points, 3)[1], 2)
        key = first.y, first.x, first.labels, second.labels
        (pair,) = (
            pair
            for pair in self.results.comparisons
            if (pair.y, pair.first.x, pair.first.labels, pair.second.labels) == key
        )
        return span(pair.ratio, 2)
