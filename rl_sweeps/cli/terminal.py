"""Slopes and means, as the terminal shows them."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table

from rl_sweeps.core.records import describe, grouped
from rl_sweeps.report.sentences import comparison_sentence
from rl_sweeps.report.wording import NO_AXIS, amount, amounts, exponent, interval, plural
from rl_sweeps.stats.comparisons import Contest
from rl_sweeps.stats.finding import Finding, numbered_notes
from rl_sweeps.stats.ladders import Ladder
from rl_sweeps.stats.series import Series

_MOST_CONTESTS, _MOST_PAIRS = 4, 6
_RIGHT_ALIGNED = {"slope", "mean", "95% interval", "theory"}


class _Row(NamedTuple):
    title: str
    """Rows with the same one stand together under it."""
    cells: dict[str, str]
    """By heading."""
    notes: Sequence[str]


def plain_console(stderr: bool = False) -> Console:
    """Users' text is never read as markup, and long lines are left for the terminal to wrap."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _print_table(console: Console, rows: Sequence[_Row]) -> None:
    marks, notes = numbered_notes([row.notes for row in rows])
    lines = [row.cells | {"notes": mark} for row, mark in zip(rows, marks, strict=True)]
    headings = {heading: heading for heading in lines[0]}
    widths = {name: max(len(line[name]) for line in [headings, *lines]) for name in headings}

    def padded(line: dict[str, str]) -> str:
        cells = (
            text.rjust(widths[name]) if name in _RIGHT_ALIGNED else text.ljust(widths[name])
            for name, text in line.items()
        )
        return f"  {'  '.join(cells)}".rstrip()

    console.print(f"\n{padded(headings)}", style="dim")
    for group in grouped(zip(rows, lines, strict=True), lambda pair: pair[0].title):
        console.print(group[0][0].title, style="bold")
        console.print("\n".join(padded(line) for _, line in group))
    console.print()
    for note in notes:
        console.print(f"  {note}", style="dim")


def _title(name: str, finding: Finding) -> str:
    return f"{name} ({plural(finding.points.seeds, 'seed')})".strip()


def print_findings(console: Console, findings: Sequence[Finding]) -> None:
    rows = []
    for finding in findings:
        theory = exponent(finding.bound.exponent if finding.bound else None)
        if finding.lower_bound is not None and finding.bound:
            theory = f"{finding.bound.exponent:g} (lower {finding.lower_bound:g})"
        cells = {"measure": finding.y, "in": finding.x, "slope": exponent(finding.slope.value)}
        cells |= {"95% interval": interval(finding.slope), "theory": theory}
        title = _title(describe(finding.labels), finding)
        notes = (*finding.notes, *([f"to decide it, add {finding.next}"] if finding.next else []))
        rows.append(_Row(title, cells | {"verdict": finding.verdict_in_words}, notes))
    if rows:
        _print_table(console, rows)


def print_means(console: Console, singles: Sequence[Series]) -> None:
    """Of the points that lie on no line. A ladder by itself is in the table of samples needed."""
    rows = []
    for one in (one for one in singles if one.line.first.over or not one.line.first.is_rung):
        for finding in one.findings:
            for reading, mean in zip(finding.readings, finding.points.estimates(), strict=True):
                cells = {"measure": finding.y, "mean": amount(mean.value)}
                cells["95% interval"] = amounts(mean.low, mean.high)
                cells["chosen"] = describe(reading.position.member_labels())
                notes = *finding.flaws, *finding.remarks
                rows.append(_Row(_title(one.point_name, finding), cells, notes))
    if not any(row.cells["chosen"] for row in rows):
        for row in rows:
            del row.cells["chosen"]
    if rows:
        _print_table(console, rows)
        console.print(NO_AXIS)


def print_needed(console: Console, ladders: Sequence[Ladder]) -> None:
    table = Table("", "samples needed", "95% interval", box=box.SIMPLE_HEAD, show_edge=False)
    table.columns[0].no_wrap = True
    for ladder in ladders:
        found = ladder.needed.estimate()
        value = "censored" if ladder.needed.censored else amount(found.value)
        table.add_row(describe(ladder.position.labels), value, amounts(found.low, found.high))
    console.print()
    width = console.measure(table, options=console.options.update_width(10**4)).maximum
    lines = console.render_lines(table, console.options.update_width(width), pad=False)
    for line in lines:  # Whole, for the terminal to wrap: a cut name would hide what differs.
        console.print("".join(segment.text for segment in line).rstrip())


def print_comparisons(console: Console, contests: Iterable[Contest]) -> None:
    """On the main measure, and for a few pieces of work: comparisons.csv has them all."""
    for contest in islice(contests, _MOST_CONTESTS):
        console.print(f"\n{contest.name}, in {contest.series[0].x}", style="bold")
        main = [pair for pair in contest.comparisons if pair.y == contest.comparisons[0].y]
        for pair in main[:_MOST_PAIRS]:
            console.print(f"  {comparison_sentence(pair)}")
