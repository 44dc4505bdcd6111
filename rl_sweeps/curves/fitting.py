"""Hands sheets to the judge, which gives them the slopes and verdicts of a sweep."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_sweeps.core.claims import Claims
from rl_sweeps.core.measures import PACKAGED_MEASURES, REGRET, Measure
from rl_sweeps.core.position import Position
from rl_sweeps.curves.align import Aligned
from rl_sweeps.curves.logs import align_logs
from rl_sweeps.curves.own_runs import lines_of_runs
from rl_sweeps.curves.query import Query
from rl_sweeps.curves.runs_table import is_own
from rl_sweeps.curves.sheet import Sheet
from rl_sweeps.curves.words import may_be_time, plain
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.series import series_of
from rl_sweeps.stats.table import Block
from rl_sweeps.theory.bound import Bound

# For curves of unknown scale.
_ROUNDING = 1e-13


def _declared(y: str, x: str) -> Measure:
    """Another tool's column declares nothing, so its name has to say what it is."""
    usual = REGRET if "regret" in plain(y) else Measure(y)
    like = PACKAGED_MEASURES.get(plain(y).replace(" ", "_"), usual)
    return replace(
        like,
        name=y,
        words="",
        linear_in=x if like.linear_in and may_be_time(x) else "",
        rounding=_ROUNDING,
        crossing_of="",
        censored_unless="",
    )


def _line(group: Aligned, x: str, measure: Measure, quantile: float | None) -> Line[Block]:
    claims = Claims(measures=(measure,), notes=(*group.notes,), one_run=group.one_run)
    at = Position(labels=group.labels, axes={x: x}, quantile=quantile)
    seeds = np.arange(len(group.by_seed))
    blocks = (
        Block(at.but(coordinates={x: value}), claims, seeds, seeds, {measure.name: values})
        for value, values in zip(group.x.tolist(), group.by_seed.T, strict=True)
    )
    return Line(x, [[block] for block in blocks])


def _findings(line: Line[Block], y: str, query: Query) -> list[Finding]:
    """Its parts are judged with it, since they bear on its verdict."""
    claims = line.items[0].claims
    measures = [claims.measure(y), *(part for part in claims.measures if part.part_of == y)]
    typed = None if query.theory is None else Bound(line.x, y, query.theory, query.log_power)
    return [f for f in series_of(line, measures, typed).findings if f.measure.name == y]


def fit_sheets(sheets: Sequence[Sheet], query: Query) -> tuple[list[Finding], list[str]]:
    """A finding for each group, and the names of the groups that have no data."""
    if all(map(is_own, sheets)):
        y, lines, empty = lines_of_runs(sheets, query)
    else:
        x, y, groups, empty = align_logs(sheets, query)
        lines = [_line(group, x, _declared(y, x), query.quantile) for group in groups]
    findings = [finding for line in lines for finding in _findings(line, y, query)]
    if not any(finding.points.seeds for finding in findings):
        raise sheets[0].error(f"no seed has a value at every {query.x}, so there is nothing to fit")
    return findings, empty
