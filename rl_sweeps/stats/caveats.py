"""What the runs behind a finding say of themselves: flaws, which void a verdict, and remarks."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from rl_sweeps.core.measures import Measure
from rl_sweeps.core.records import grouped
from rl_sweeps.stats.envelope import edge_flaw
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.quantiles import seeds_for
from rl_sweeps.stats.readings import Reading, unseen_share
from rl_sweeps.stats.table import Block, finalists, stale_changes

SURVIVORS = "some runs failed, and those that are left may be the lucky ones"


def _where(blocks: Iterable[Block], x: str) -> str:
    places = dict.fromkeys(f"{block.position.at(x):g}" for block in blocks)
    return f" at {x}={','.join(places)}" if x else ""


def _said(
    line: Line[Block], readings: Sequence[Reading], of: Callable[[Block], Sequence[str]]
) -> Iterator[str]:
    """Each thing once, with the points that it applies to unless that is all of them."""
    is_plain = not (line.across or line.first.over or line.first.is_rung)
    blocks, places = line.items if is_plain else [r.block for r in readings], defaultdict(list)
    for block in blocks:
        for text in of(block):
            places[text].append(block)
    for text, own in places.items():
        yield text if len(own) == len(blocks) else text + _where(own, line.x)


def _forced_part(block: Block, total: Measure) -> Measure | None:
    parts = (part for part in block.claims.measures if part.part_of == total.name)
    return next((part for part in parts if not part.judged), None)


def _lacking(line: Line[Block], measure: Measure) -> int:
    """The finished runs that have no value of it."""
    return sum(len(b.finished) - len(b.seeds_with(measure.stored_as)) for b in line.items)


def _saturated(line: Line[Block], finding: Finding) -> Iterator[str]:
    """If the family's hardest member is always its costliest, the agent has learnt too little."""
    measure, readings = finding.measure, finding.readings
    if finding.accumulates or not (measure.is_regret and readings):
        return
    if _forced_part(readings[0].block, measure):
        return
    for key in line.first.chosen("worst"):
        if all(r.position.labels[key] in line.first.over[key].attained for r in readings):
            yield (
                f"the worst {key} is at its limit at every point, so {measure.linear_in} is too "
                f"small for this range of {line.x} (raise it)"
            )


def flaws(line: Line[Block], finding: Finding, readings: Sequence[Reading]) -> Iterator[str]:
    """`readings` are those of all points. The finding has only those that are not censored."""
    blocks, measure = line.items, finding.measure
    if any(block.has_failures for block in blocks):
        yield SURVIVORS
    if not measure.is_recent and (lacking := _lacking(line, measure)):
        if any(len(block.seeds_with(measure.stored_as)) for block in blocks):
            yield f"{lacking} finished run(s) have no value of it, and the others may be lucky"
        else:
            names = dict.fromkeys(name for block in blocks for name in block.values)
            yield f"no run has a measure {measure.name}: they have {', '.join(names)}"
    yield from _said(line, readings, lambda block: block.claims.flaws)
    yield from dict.fromkeys(flaw for reading in readings for flaw in reading.flaws)
    edges = ((edge, reading.block) for reading in finding.readings for edge in reading.edges)
    for group in grouped(edges, lambda pair: pair[0].key):
        where = _where((block for _, block in group), line.x)
        yield edge_flaw([edge for edge, _ in group], [block.position for block in blocks], where)
    yield from _saturated(line, finding)
    if len({bool(block.standing.stale) for block in blocks}) > 1:
        yield "some of its points are stale, and the others are of today's code"
    if finding.quantile and len(finding.seeds) < (needed := seeds_for(finding.quantile)):
        yield f"this quantile needs {needed} seeds, so that some lie above it"


def _standing(line: Line[Block], measure: Measure) -> Iterator[str]:
    blocks = line.items
    for change in stale_changes(blocks):
        yield f"stale: since these runs were computed, {change}"
    for reason in dict.fromkeys(block.standing.unchecked for block in blocks):
        if reason:
            yield f"not checked against today's code: {reason}"
    if any(block.standing.accepted for block in blocks):
        yield "accepted: some runs are of earlier code, which reruns of a few seeds agreed with"
    if missing := sum(len(block.seeds) - len(block.finished) for block in blocks):
        yield f"{missing} run(s) failed or pending: only seeds that finished at every point count"
    if measure.is_recent and (lacking := _lacking(line, measure)):
        yield f"{lacking} run(s) of an earlier release do not have it, and are left out"
    blocks = [block for point in line.points for block in finalists(point)]
    if (sets := len({block.seeds.tobytes() for block in blocks})) > 1:
        yield (
            f"its points have {sets} different sets of seeds, of up to "
            f"{max(len(block.seeds) for block in blocks)}, and only those in all count: give its "
            "command with all the seeds to use the rest"
        )


def forced_share(finding: Finding) -> float:
    if finding.quantile or not (finding.readings and len(finding.seeds)):
        return 0.0
    last = finding.readings[-1]
    if not (last.value > 0 and (part := _forced_part(last.block, finding.measure))):
        return 0.0
    return float(last.block.of_seeds(part.name, finding.seeds).mean() / last.value)


def _share_that_would_matter(finding: Finding) -> float:
    """Of stuck seeds, where nothing bounds or has looked for them."""
    measure, points = finding.measure, finding.points
    is_total = finding.accumulates and measure.is_regret and not measure.part_of
    if not is_total or finding.quantile or points.unseen or not finding.slope.high < 0.95:
        return math.inf
    if all(reading.stuck for reading in finding.readings):
        return math.inf
    # A stuck seed is taken to lose a tenth of the largest return, episode after episode.
    loss = 0.1 * finding.readings[0].block.claims.largest_return * points.x
    sway = (loss / points.y) @ points.slope_weights()
    return float(measure.tolerance / sway) if sway > 0 else math.inf


def share_covered(finding: Finding) -> float | None:
    if finding.flaws or not finding.points.seeds:
        return None
    unseen = unseen_share(finding.points.seeds)
    return (
        math.floor(100 * (1 - unseen)) / 100 if _share_that_would_matter(finding) < unseen else None
    )


def _choosing(line: Line[Block], finding: Finding) -> Iterator[str]:
    claims, tuned = line.items[0].claims, line.first.chosen("best")
    if tuned and not (claims.has_packaged_measures or finding.measure == claims.measures[0]):
        yield f"the best {' and '.join(tuned)} is that of the least {claims.measures[0].title}"
    if tuned and not all(block.position.tuned_on for block in line.items):
        yield "the best setting is measured on the seeds that chose it, which flatters it"


def remarks(line: Line[Block], finding: Finding, readings: Sequence[Reading]) -> Iterator[str]:
    """`finding` has its flaws already."""
    yield from _standing(line, finding.measure)
    yield from _said(line, readings, lambda block: block.claims.notes)
    if finding.points.first:
        start = f"{finding.x}={finding.points.fitted_x[0]:g}"
        yield f"fitted from {start} on, since the slope is still changing before that"
    if finding.forced > 1 / 2:
        yield (
            f"{finding.forced:.0%} of this is forced by epsilon, whatever is learnt: the greedy "
            "part is the test of the theorem"
        )
    yield from _choosing(line, finding)
    if finding.covers:
        rarity = float(f"{1 / _share_that_would_matter(finding):.1g}")
        yield (
            f"the interval cannot see a failure that no seed met: 1 seed in {rarity:,.0f} that "
            "always lost a tenth of H would raise the slope by about 0.05"
        )
    goal = line.first.seed_goal
    is_too_wide = goal and finding.slope.half_width > goal.half_width
    if goal and is_too_wide and len(finding.seeds) >= goal.most_seeds:
        yield f"seeds.max={goal.most_seeds} came before a half-width of {goal.half_width:g}"
