"""What the runs behind a finding say of themselves: flaws, which void a verdict, and remarks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from rl_sweeps.core.measures import Measure
from rl_sweeps.core.records import grouped
from rl_sweeps.stats.envelope import edge_flaw
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.quantiles import seeds_for
from rl_sweeps.stats.readings import Reading
from rl_sweeps.stats.table import Block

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
    for change in dict.fromkeys(block.standing.stale for block in blocks):
        if change:
            yield f"stale: since these runs were computed, {change}"
    for reason in dict.fromkeys(block.standing.unchecked for block in blocks):
        if reason:
            yield f"not checked against today's code: {reason}"
    if missing := sum(len(block.seeds) - len(block.finished) for block in blocks):
        yield f"{missing} run(s) failed or pending: only seeds that finished at every point count"
    if measure.is_recent and (lacking := _lacking(line, measure)):
        yield f"{lacking} run(s) of an earlier release do not have it, and are left out"
    if (sets := len({block.seeds.tobytes() for block in blocks})) > 1:
        yield (
            f"its points have {sets} different sets of seeds, of up to "
            f"{max(len(block.seeds) for block in blocks)}, and only those in all count: give its "
            "command with all the seeds to use the rest"
        )


def _mostly_forced(finding: Finding) -> Iterator[str]:
    """For a worst case, whose parts each have a member of their own and do not add up."""
    if finding.quantile or not (finding.readings and len(finding.seeds)):
        return
    last = finding.readings[-1]
    if last.position.over and (part := _forced_part(last.block, finding.measure)):
        forced = last.block.of_seeds(part.name, finding.seeds).mean()
        if 2 * forced > last.value > 0:
            yield (
                f"{forced / last.value:.0%} of this is forced by epsilon, whatever is learnt: the "
                "greedy part is the test of the theorem"
            )


def _blind_spot(line: Line[Block], finding: Finding) -> Iterator[str]:
    """Where no epsilon bounds how long a seed stays stuck: how few such seeds would matter."""
    measure, points = finding.measure, finding.points
    is_total = finding.accumulates and measure.is_regret and not measure.part_of
    if not is_total or finding.quantile or points.unseen or not finding.slope.high < 0.95:
        return
    # A stuck seed is taken to lose a tenth of the largest return, episode after episode.
    loss = 0.1 * line.items[0].claims.largest_return * points.x
    sway = (loss / points.y) @ points.slope_weights()
    if sway > 0 and (share := measure.tolerance / sway) < 3 / points.seeds:
        rarity = float(f"{1 / share:.1g}")
        yield (
            f"the interval cannot see a failure that no seed met: 1 seed in {rarity:,.0f} that "
            "always lost a tenth of H would raise the slope by about 0.05"
        )


def remarks(line: Line[Block], finding: Finding, readings: Sequence[Reading]) -> Iterator[str]:
    """`finding` has its flaws already."""
    yield from _standing(line, finding.measure)
    yield from _said(line, readings, lambda block: block.claims.notes)
    yield from _mostly_forced(finding)
    claims, tuned = line.items[0].claims, line.first.chosen("best")
    if tuned and not (claims.has_packaged_measures or finding.measure == claims.measures[0]):
        yield f"the best {' and '.join(tuned)} is that of the least {claims.measures[0].title}"
    if not finding.flaws:
        yield from _blind_spot(line, finding)
    goal = line.first.seed_goal
    is_too_wide = goal and finding.slope.half_width > goal.half_width
    if goal and is_too_wide and len(finding.seeds) >= goal.most_seeds:
        yield f"seeds.max={goal.most_seeds} came before a half-width of {goal.half_width:g}"
