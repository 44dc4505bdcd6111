"""The page's tables. Each row has cells to read, and the record that its CSV download holds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rl_sweeps.core.records import describe
from rl_sweeps.report.page.plots import Json
from rl_sweeps.report.paper_tables import latex_parts
from rl_sweeps.report.results import Results
from rl_sweeps.report.table import Table, TableRow, judged_cells, slope_row
from rl_sweeps.report.tables import as_table, means_of, needed_rows, optimum_rows
from rl_sweeps.report.wording import MISSING, amount, amounts, exponent, interval
from rl_sweeps.stats.comparisons import contender
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.series import Series
from rl_sweeps.stats.table import Block

# JavaScript would round a larger whole number.
_EXACT_IN_JAVASCRIPT = 2**53


def _as_json(value: Any) -> Any:
    """As text, where JavaScript would not give the value back as the CSV files have it."""
    is_changed = isinstance(value, bool) or (
        isinstance(value, int) and abs(value) > _EXACT_IN_JAVASCRIPT
    )
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return str(value) if is_changed else value


def _table(file: str, entries: Iterable[TableRow]) -> Json:
    table = Table(entries)
    header, *records = as_table([row.record for row in table.rows])
    latex = latex_parts(table)
    titles = {title: index for index, title in enumerate(dict.fromkeys(r[0] for r in latex.rows))}
    rows = [
        {"cells": cells, "record": list(map(_as_json, record)), "notes": marks, **row.links}
        | {"latex": [titles[title], *own]}
        for row, cells, record, marks, (title, *own) in zip(
            table.rows, table.lines, records, table.marks, latex.rows, strict=True
        )
    ]
    shown = {"headings": table.headings, "numeric": table.numeric, "notes": table.notes}
    for_paper = {"frames": latex.frames, "titles": list(titles), "notes": latex.notes}
    return {"file": file, "header": header, "rows": rows, "latex": for_paper} | shown


def _amount(value: float | None) -> str:
    return MISSING if value is None else amount(value)


def findings_table(stem: str, series: Series) -> Json:
    def entry(finding: Finding) -> TableRow:
        first, second = (exponent(half.value) for half in finding.halves)
        cells = {"Measure": finding.title, **judged_cells(finding), "First half": first}
        cells |= {"Second half": second, "Log allowance": exponent(finding.allowance)}
        cells["To decide it"] = finding.next
        return TableRow(cells, finding.record(), finding.notes)

    return _table(f"{stem}-slopes", map(entry, series.findings))


def _runs_done(results: Results, blocks: Sequence[Block]) -> str:
    if (wanted := sum(len(b.seeds) for b in blocks)) == sum(len(b.finished) for b in blocks):
        return f"{wanted} of {wanted}"
    counts = results.counts(blocks)
    missing = "".join(f", {counts[s]} {s}" for s in ("failed", "pending") if counts[s])
    return f"{counts['done']} of {wanted}{missing}"


def _searches(series: Series, results: Results) -> Iterator[TableRow]:
    for ladder in series.ladders:
        found, at = ladder.needed.estimate(), ladder.position.at(series.x)
        done = _runs_done(results, ladder.rungs)
        needed = "censored" if ladder.needed.censored else amount(found.value)
        cells = {series.x: amount(at), "samples needed": needed}
        cells |= {"95% interval": amounts(found.low, found.high), "runs done": done}
        numbers = {"samples_needed": found.value, "low": found.low, "high": found.high}
        yield TableRow(cells, {series.x: at, **numbers, "runs_done": done})


def _points(series: Series, results: Results) -> Iterator[TableRow]:
    line = series.line
    taken = {line.place([reading.block]): reading.block for reading in series.main.readings}
    for point in line.points:
        block = taken.get(place := line.place(point), point[0])
        numbers = {series.x: block.position.at(series.x)} if series.x else {}
        numbers |= {} if line.across else block.claims.schedule
        words = {}
        if line.first.over and not line.across:
            words["chosen"] = describe(block.position.member_labels()) if place in taken else ""
        words["runs_done"] = _runs_done(results, point)
        cells = {name: amount(value) for name, value in numbers.items()} | words
        yield TableRow(
            {name.replace("_", " "): text for name, text in cells.items()}, numbers | words
        )


def schedule_table(stem: str, series: Series, results: Results) -> Json:
    """A row a point; on ladders, a row a search."""
    return _table(f"{stem}-schedule", (_searches if series.ladders else _points)(series, results))


def _slopes(results: Results, joint: bool) -> Iterator[TableRow]:
    for number, series in enumerate(results.series, 1):
        for finding in series.findings if bool(series.line.across) == joint else ():
            yield slope_row(finding, series=number, verdict=finding.verdict)


def _means_of(series: Series, name: str, links: dict[str, Any]) -> Iterator[TableRow]:
    for finding in series.findings:
        notes = (*finding.flaws, *finding.remarks) if not links else ()
        verdict = {"verdict": finding.verdict} if links.get("series") else {}
        for row, reading in zip(means_of(finding), finding.readings, strict=True):
            cells = {"Series" if links else "Point": name, "Measure": finding.title}
            cells |= {"In": finding.x, "At": _amount(row["at"])} if links else {}
            cells |= {
                "Value": _amount(row["mean"]),
                "95% interval": amounts(row["low"], row["high"]),
            }
            cells |= {"Chosen": describe(reading.position.member_labels())}
            cells |= {"Stale": "stale" if row.get("stale") else ""}
            yield TableRow(cells | {"Seeds": str(row["seeds"])}, row, notes, links | verdict)


def _means(results: Results) -> Iterator[TableRow]:
    for number, series in enumerate(results.series, 1):
        if not series.line.across:
            yield from _means_of(series, series.name, {"series": number})
    for single in results.singles:
        yield from _means_of(single, single.name, {"series": None})


def singles_table(results: Results) -> Json:
    rows = (row for one in results.singles for row in _means_of(one, one.point_name, {}))
    return _table("single-points", rows)


def _comparisons(results: Results) -> Iterator[TableRow]:
    for contest in results.contests.values():
        for pair in contest.comparisons:
            cells = {
                "Among": contest.name,
                "Agent": contender(pair.first),
                "Against": contender(pair.second),
                "Measure": pair.finding.title,
                "In": pair.first.x,
                "Difference": exponent(pair.difference.value),
                "95% interval": interval(pair.difference),
                "Verdict": pair.verdict_in_words,
                "At": amount(pair.at),
                "Ratio": amount(pair.ratio.value),
                "Its interval": amounts(pair.ratio.low, pair.ratio.high),
            }
            yield TableRow(cells, pair.record(), pair.flaws)


def _if_stale(row: dict[str, Any]) -> list[str]:
    return [f"stale: {row['stale']}"] if "stale" in row else []


def _needed(results: Results) -> Iterator[TableRow]:
    for ladder, row in zip(results.ladders, needed_rows(results), strict=True):
        cells = {"Ladder": describe(ladder.position.labels), "Horizon": amount(row["horizon"])}
        cells |= {"Size": amount(row["size"]), "Samples needed": _amount(row["samples_needed"])}
        cells |= {"95% interval": amounts(row["low"], row["high"]), "Seeds": str(row["seeds"])}
        yield TableRow(cells, row, [*filter(None, [row["note"]]), *_if_stale(row)])


def _optima(results: Results) -> Iterator[TableRow]:
    profiles = (profile for group in results.profiles.values() for profile in group)
    cuts = ((profile, cut) for profile in profiles for cut in profile.cuts)
    for (profile, cut), row in zip(cuts, optimum_rows(results), strict=True):
        cells = {"On": profile.name, "Setting": profile.key, "Measure": profile.measure.title}
        cells |= {"At": f"{profile.axis}={amount(cut.budget)}", "Best": amount(cut.best)}
        cells |= {"As good": ", ".join(map(amount, cut.as_good))}
        yield TableRow(cells | {"Theory's choice": _amount(cut.theory_choice)}, row, _if_stale(row))


def sweep_tables(results: Results) -> dict[str, Json]:
    """By title. Each downloads as the CSV file of its name in the sweep's folder."""
    tables = {
        "Slopes": _table("slopes", _slopes(results, joint=False)),
        "Joint fits": _table("joint", _slopes(results, joint=True)),
        "Agents compared": _table("comparisons", _comparisons(results)),
        "Samples needed": _table("samples_needed", _needed(results)),
        "Best settings": _table("optima", _optima(results)),
        "Means at each point": _table("means", _means(results)),
    }
    return {title: table for title, table in tables.items() if table["rows"]}
