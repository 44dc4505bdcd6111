"""What a sweep found, and what to run next. The page and the terminal both open with it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from rl_sweeps.core.commands import Grid, command, grid_of, joined, typed
from rl_sweeps.report.citations import short_source
from rl_sweeps.report.results import Results
from rl_sweeps.report.wording import exponent, interval, listing
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.series import Series


class Outcome(Enum):
    """In the order in which a reader should meet them. Each has its words for one and for more."""

    BROKEN = "breaks its claim", "break their claims"
    UNDECIDED = "is undecided", "are undecided"
    TIGHT = "keeps its claim, which is tight", "keep their claims, which are tight"
    HOLDS = "keeps its claim", "keep their claims"
    NO_CLAIM = "has no claim", "have no claim"

    @property
    def rank(self) -> int:
        return list(Outcome).index(self)


def outcome_of(finding: Finding) -> Outcome:
    if not finding.is_decided:
        return Outcome.UNDECIDED
    if not (finding.bound and finding.verdict):
        return Outcome.NO_CLAIM
    if finding.verdict in ("above", "linear"):
        return Outcome.BROKEN
    can_be_tight = finding.is_worst_case or not finding.accumulates
    return Outcome.TIGHT if finding.verdict == "matches" and can_be_tight else Outcome.HOLDS


def lead(series: Series) -> Finding:
    """Its main finding, unless another one breaks a claim."""
    findings = series.main, *series.findings
    return next((one for one in findings if outcome_of(one) is Outcome.BROKEN), series.main)


def in_brief(finding: Finding) -> str:
    """Such as 'total regret in T: slope 0.500 [0.490, 0.510], claimed 0.500'."""
    text, slope = f"{finding.title} in {finding.x}: ", finding.slope
    if math.isnan(slope.value):
        text += "no slope"
    elif finding.verdict == "inconclusive":
        text += f"no result (the fit gives {slope.value:.2f})"
    else:
        text += f"slope {exponent(slope.value)} {interval(slope)}"
    if finding.bound:
        text += f", claimed {exponent(finding.bound.exponent)}"
        text += f" ({source})" if (source := short_source(finding)) else ""
    return text


@dataclass(frozen=True)
class Answer:
    number: int
    """Its place among the sweep's series, from 1."""
    series: Series
    finding: Finding

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.finding)

    @property
    def caveat(self) -> str:
        """Why it has no verdict. Or, if it breaks a claim, what may put it outside that claim."""
        if self.outcome is Outcome.BROKEN:
            return "; ".join(self.finding.remarks)
        return self.finding.reasons[0] if self.finding.verdict == "inconclusive" else ""


def answers_of(results: Results) -> list[Answer]:
    found = (Answer(number, one, lead(one)) for number, one in enumerate(results.series, 1))
    return sorted(found, key=lambda answer: answer.outcome.rank)


def headline(answers: Sequence[Answer]) -> str:
    counts = Counter(answer.outcome for answer in answers)
    if len(answers) == 1:
        return f"The one series {answers[0].outcome.value[0]}."
    if counts[Outcome.HOLDS] and (tight := counts.pop(Outcome.TIGHT, 0)):
        counts[Outcome.HOLDS] += tight
        ending = f" Of the claims that are kept, {tight} {'is' if tight == 1 else 'are'} tight."
    else:
        ending = ""
    parts = [f"{n} {one.value[n > 1]}" for one in Outcome if (n := counts[one])]
    return f"Of {len(answers)} series, {listing(parts)}.{ending}"


def _grids(results: Results, series: Sequence[Series]) -> list[Grid]:
    """Empty for one that an earlier release planned."""
    cells = {
        (c.id, *c.position.key): c for plan in results.project.plans.values() for c in plan.cells
    }
    own = ([cells[block.id, *block.position.key] for block in one.line.items] for one in series)
    return [grid_of(c.keys for c in alike) if all(c.keys for c in alike) else {} for alike in own]


def _out(results: Results) -> Grid:
    """From where the sweep ran, so that the page gives away no path."""
    folder, home = results.folder.resolve(), Path(results.project.last_plan.import_paths[0])
    return {"out": [typed(str(folder.relative_to(home)))]} if folder.is_relative_to(home) else {}


def next_commands(results: Results, answers: Sequence[Answer]) -> list[tuple[str, list[int]]]:
    """Each with the numbers of the series that it is likely to decide."""
    undecided = [one for one in answers if one.outcome is Outcome.UNDECIDED]
    advised = [one for one in undecided if one.finding.next]
    grids, found = [], dict[str, list[int]]()
    for answer, grid in zip(advised, _grids(results, [one.series for one in advised]), strict=True):
        pairs = (word.partition("=") for word in answer.finding.next.split())
        if grid:
            grids.append(
                (grid | {key: [values] for key, _, values in pairs} | _out(results), answer)
            )
        else:
            found.setdefault(f"(its command) {answer.finding.next}", []).append(answer.number)
    for grid, places in joined([grid for grid, _ in grids]):
        found[command(grid)] = [grids[place][1].number for place in places]
    for answer in undecided:
        if any(len(block.finished) < len(block.seeds) for block in answer.series.line.items):
            resume = f"rl-sweeps resume {_out(results).get('out', ['FOLDER'])[0]}"
            found.setdefault(resume, []).append(answer.number)
    return sorted(found.items(), key=lambda pair: -len(pair[1]))


def plain_commands(results: Results, plan_name: str) -> list[str]:
    """They repeat that command's series without any config file."""
    grids = _grids(results, results.by_plan[plan_name])
    return [command(grid) for grid, _ in joined(grids)] if all(grids) else []
