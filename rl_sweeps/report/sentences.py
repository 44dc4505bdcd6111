"""What a finding says, in words that can be quoted."""

import math
from collections.abc import Iterator

from rl_sweeps.core.records import describe
from rl_sweeps.report.citations import citation
from rl_sweeps.report.wording import amount, exponent, plural
from rl_sweeps.stats.comparisons import Comparison, contender
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.optimum import Profile
from rl_sweeps.stats.series import Series
from rl_sweeps.stats.slopes import MIN_POINTS, Estimate

_CONCLUSIONS = {
    "matches": "This matches {}.",
    "below": "This is below {}, so better than the bound on these instances and this range.",
    "transient": "This is under {} only for now: one of its two parts has that exponent, and is "
    "catching up.",
    "forced": "This is about {}, but only because epsilon forces most of it.",
    "consistent": "This is consistent with {}.",
    "within_logs": "This is over {}, but within what its logarithmic factors allow.",
    "above": "This is above {}, by more than its logarithmic factors allow.",
    "linear": "This cannot be told from linear growth.",
    "no_theory": "No bound covers it.",
}
_FOR_SMALL_X = {
    "below": "As {x} falls, this is better than {}, on these instances and this range.",
    "within_logs": "As {x} falls, this is worse than {}, but within what its logarithms allow.",
    "above": "As {x} falls, this is worse than {}, by more than its logarithms allow.",
}
_ORDERS = {
    "higher": "higher than",
    "lower": "lower than",
    "same": "the same, within the tolerance, as",
}


def _conclusion(finding: Finding) -> str:
    """Empty if it is inconclusive."""
    bound, verdict = finding.bound, finding.verdict
    if bound is None:
        return _CONCLUSIONS.get(verdict, "")
    source = cited.in_a_sentence if (cited := citation(finding)) else bound.source or "the theory"
    theory = f"the exponent {exponent(bound.exponent)} of {source}"
    if verdict == "below" and bound.exponent < 0 and not bound.small_x:
        return f"This is below {theory}: it falls faster than the bound, on this range."
    conclusions = _CONCLUSIONS | _FOR_SMALL_X if bound.small_x else _CONCLUSIONS
    text = conclusions.get(verdict, "").format(theory, x=finding.x)
    if finding.covers:
        text += f" That is shown for {finding.covers:.0%} of runs, and not for rarer ones."
    if verdict == "matches" and finding.accumulates:
        text += (
            f" It is the worst case of {finding.labels.get('env', 'one family')}, so the bound "
            "looks tight there, on this range. Another problem may still break it."
            if finding.is_worst_case
            else " Only a worst case can show that the bound is tight."
        )
    if finding.cannot_tell and verdict == "consistent":  # With `within_logs`, a note says so.
        text += (
            " Its logarithms would cover any learning at all here, so this range cannot tell "
            "whether the bound holds."
        )
    return text


def _slope(slope: Estimate) -> str:
    if math.isnan(slope.low):
        return f"{exponent(slope.value)} (no interval)"
    return f"{exponent(slope.value)} (95% interval {exponent(slope.low)} to {exponent(slope.high)})"


def _other_measures(series: Series) -> Iterator[str]:
    """A total can match for no good reason, so it is never quoted without these."""
    main = series.main
    for other in series.findings:
        is_quoted = not (other is main or other.quantile or other.measure.is_minor)
        if is_quoted and not math.isnan(other.slope.value):
            curved = ", on a curved line" if other.curved else ""
            is_doubtful = other.verdict == "inconclusive"
            verb = "is inconclusive: its fit gives" if is_doubtful else "has exponent"
            yield f"The {other.title} {verb} {_slope(other.slope)}{curved}."
    total = series.findings[0]
    for part in () if series.line.first.over else series.parts_of(total):
        if not part.measure.judged and part.points.y[-1:].any() and len(total.points.y):
            share = part.points.y[-1] / total.points.y[-1]
            yield f"Forced exploration is {share:.0%} of the total at the largest {main.x}."


def series_sentence(series: Series) -> str:
    main, x = series.main, series.main.points.fitted_x
    reason = main.notes[0] if main.notes else ""
    if math.isnan(main.slope.value):
        return f"For {series.name}, {main.title} has no slope: {reason}."
    conclusion, span = _conclusion(main), f"from {amount(x[0])} to {amount(x[-1])}"
    fit = f"{_slope(main.slope)}, over {main.x} {span} and {plural(main.points.seeds, 'seed')}."
    if main.verdict == "inconclusive":
        sentences = [
            f"For {series.name}, {main.title} in {main.x} is inconclusive: {reason}.",
            f"The fit, which is no result, gives {fit}",
        ]
    else:
        sentences = [f"For {series.name}, {main.title} scales in {main.x} with exponent {fit}"]
        sentences += filter(None, [conclusion])
    if main.readings[0].members:
        ends = main.readings[main.points.first], main.readings[-1]
        first, last = (describe(end.position.member_labels()) for end in ends)
        sentences.append(f"The choice is {first} at the first point and {last} at the last.")
    sentences += _other_measures(series)
    if caveats := main.notes[1:] if main.reasons else main.notes:
        sentences.append(f"Note: {'; '.join(caveats)}.")
    if main.next:
        sentences.append(f"To decide it, add {main.next}")
    return " ".join(sentences)


def comparison_sentence(pair: Comparison) -> str:
    first, second, ratio = contender(pair.first), contender(pair.second), pair.ratio
    order = _ORDERS.get(pair.verdict, "not told apart from")
    text = f"In {pair.finding.title}, the exponent of {first} is {order} that of {second}"
    if pair.covers:
        text += f", in {pair.covers:.0%} of runs"
    if len(pair.finding.points.x) < MIN_POINTS:
        text = f"In {pair.finding.title}, {first} and {second} share too few points for a slope"
    if pair.flaws:
        text = (
            f"In {pair.finding.title}, {first} against {second} is inconclusive ({pair.flaws[0]})"
        )
    verb = "the fit gives" if pair.flaws else "the difference is"
    text += "." if math.isnan(pair.difference.value) else f": {verb} {_slope(pair.difference)}."
    if not math.isnan(ratio.low):
        text += (
            f" At {pair.first.x}={amount(pair.at)} the ratio is {amount(ratio.value)} "
            f"({amount(ratio.low)} to {amount(ratio.high)})."
        )
    return text


def profile_sentence(profile: Profile) -> str:
    cut = profile.cuts[-1]
    text = (
        f"At {profile.axis}={amount(cut.budget)}, {profile.measure.title} is lowest at "
        f"{profile.key}={amount(cut.best)}"
    )
    if others := [amount(value) for value in cut.as_good if value != cut.best]:
        text += f", which the seeds cannot tell from {', '.join(others)}"
    if cut.theory_choice is not None:
        text += f". The theory chooses {amount(cut.theory_choice)}"
        if profile.key in ("architecture.width", "architecture.depth"):
            text += ", but only up to a constant factor"
    return f"{text}."


def scaling_sentence(finding: Finding) -> str:
    text = f"The {finding.title} has no exponent in {finding.x}."
    if finding.verdict == "inconclusive" and not math.isnan(finding.slope.value):
        text = f"For the {finding.title}, a fit in {finding.x} gives {_slope(finding.slope)}."
    elif not math.isnan(finding.slope.value):
        text = f"The {finding.title} grows in {finding.x} with exponent {_slope(finding.slope)}."
    conclusion = _conclusion(finding) or "This is inconclusive."
    advice = f" To decide it, add {finding.next}" if finding.next else ""
    return f"{text} {conclusion} Note: {'; '.join(finding.notes)}.{advice}"
