"""Answers, slopes and means, as the terminal shows them."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice

from rich.console import Console

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.records import describe, grouped
from rl_sweeps.report.answers import answers_of, headline, in_brief, next_commands
from rl_sweeps.report.glossary import VERDICTS
from rl_sweeps.report.results import Results
from rl_sweeps.report.sentences import comparison_sentence
from rl_sweeps.report.table import Table, TableRow, judged_cells
from rl_sweeps.report.wording import NO_AXIS, amount, amounts, plural, spans
from rl_sweeps.stats.comparisons import Contest
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.ladders import Ladder
from rl_sweeps.stats.series import Series

_MOST_SERIES, _MOST_COMMANDS, _MOST_PAIRS = 12, 5, 3


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that leaves early, as `head` does, must not cost the sweep its report."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def plain_console(stderr: bool = False) -> Console:
    """Users' text is never read as markup, and long lines are left for the terminal to wrap."""
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _print_table(console: Console, rows: Iterable[TableRow]) -> None:
    """Rows with the same title stand together under it."""
    if not (table := Table(rows)).rows:
        return
    titles = [row.links["title"] for row in table.rows]
    headings = [heading.lower() for heading in table.headings]
    widths = [max(map(len, column)) for column in zip(headings, *table.lines, strict=True)]

    def padded(line: Sequence[str]) -> str:
        cells = zip(line, widths, table.numeric, strict=True)
        return (
            "  " + "  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip()
        )

    console.print(f"\n{padded(headings)}", style="dim")
    for group in grouped(zip(titles, table.lines, strict=True), lambda pair: pair[0]):
        if title := group[0][0]:
            console.print(title, style="bold")
        console.print("\n".join(padded(line) for _, line in group))
    for number, note in enumerate(table.notes, 1):
        console.print(f"  {number}. {note}", style="dim")


def _row(name: str, finding: Finding, cells: dict[str, str], notes: Sequence[str]) -> TableRow:
    title = f"{name} ({plural(finding.points.seeds, 'seed')})".strip()
    return TableRow({"measure": finding.y} | cells, notes=notes, links={"title": title})


def _print_meanings(console: Console, verdicts: Iterable[str]) -> None:
    console.print()
    for verdict in filter(None, dict.fromkeys(verdicts)):
        meaning = VERDICTS[verdict].partition(". ")[0].removesuffix(".")
        console.print(f"  {verdict.replace('_', ' ')}: {meaning}.", style="dim")


def print_findings(console: Console, findings: Sequence[Finding]) -> None:
    """With every note, for where there is no report."""
    _print_table(
        console,
        (_row(describe(f.labels), f, {"in": f.x} | judged_cells(f), f.notes) for f in findings),
    )
    _print_meanings(console, (finding.verdict for finding in findings))


def print_answers(console: Console, results: Results) -> None:
    if not (answers := answers_of(results)):
        return
    console.print(f"\n{headline(answers)}\n", style="bold")
    shown = [(f"{one.number}. {one.series.name}", one.finding, one.caveat) for one in answers]
    shown = shown[:_MOST_SERIES] + [
        (describe(f.labels), f, "") for f in results.scalings[:_MOST_PAIRS]
    ]
    for name, finding, caveat in shown:
        verdict = finding.verdict_in_words.replace("_", " ") + (", stale" if finding.stale else "")
        console.print(f"{name}: {verdict}".removesuffix(": "), style="bold")
        console.print(f"    {in_brief(finding)}" + (f"\n    {caveat}" if caveat else ""))
    if len(answers) > _MOST_SERIES:
        console.print(f"The report has the other {len(answers) - _MOST_SERIES}.")
    _print_meanings(console, (finding.verdict for _, finding, _ in shown))
    for command, numbers in next_commands(results, answers)[:_MOST_COMMANDS]:
        console.print(f"\nTo decide {spans(numbers)}:\n    {command}")


def print_unchecked(console: Console, cells: Iterable[Cell]) -> None:
    for reason in filter(None, dict.fromkeys(cell.standing.unchecked for cell in cells)):
        console.print(f"not checked against today's code: {reason}", style="yellow")


def print_means(console: Console, singles: Sequence[Series]) -> None:
    """Of the points that lie on no line. A ladder by itself is in the table of samples needed."""
    rows = []
    for one in (one for one in singles if one.line.first.over or not one.line.first.is_rung):
        for finding in one.findings:
            for reading, mean in zip(finding.readings, finding.points.estimates(), strict=True):
                cells = {"mean": amount(mean.value), "95% interval": amounts(mean.low, mean.high)}
                cells["chosen"] = describe(reading.position.member_labels())
                rows.append(_row(one.point_name, finding, cells, finding.flaws + finding.remarks))
    _print_table(console, rows)
    if rows:
        console.print(NO_AXIS)


def print_needed(console: Console, ladders: Sequence[Ladder]) -> None:
    rows = []
    for ladder in ladders:
        found = ladder.needed.estimate()
        cells = {"ladder": describe(ladder.position.labels)}
        cells["samples needed"] = "censored" if ladder.needed.censored else amount(found.value)
        cells["95% interval"] = amounts(found.low, found.high)
        rows.append(TableRow(cells, links={"title": ""}))
    _print_table(console, rows)


def print_comparisons(console: Console, contests: Iterable[Contest]) -> None:
    """A few that are decided, on the main measure. comparisons.csv has them all."""
    pairs = (
        (contest, pair)
        for contest in contests
        for pair in contest.comparisons
        if pair.y == contest.comparisons[0].y and pair.verdict != "inconclusive"
    )
    for contest, pair in islice(pairs, _MOST_PAIRS):
        console.print(f"\n{contest.name}: {comparison_sentence(pair)}")
