"""Fills the page's template. The text is written here; the page draws its figures and tables."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2

from rl_sweeps.core.records import grouped
from rl_sweeps.report import answers, citations, glossary, sentences, wording
from rl_sweeps.report.answers import lead, outcome_of
from rl_sweeps.report.figures.chart import INK, PALETTE, Chart
from rl_sweeps.report.page import plots, tables
from rl_sweeps.report.page.assets import assets
from rl_sweeps.report.paper_tables import LINES_A_PAGE
from rl_sweeps.report.results import Results
from rl_sweeps.report.tables import FORMULA_STARTS
from rl_sweeps.stats.series import Series

# Past this many sections of a kind, they start closed.
_OPEN_SECTIONS = 8
# A longer list or table shows this many, until the reader asks for the rest.
_FIRST_SHOWN = 20
_FAILURES_SHOWN = 50


def _assumed(series: Series) -> dict[str, str]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for name, value in (fact for block in series.line.items for fact in block.claims.facts.items()):
        found[name][value if isinstance(value, str) else f"{value:g}"] = None
    return {name: ", ".join(values) for name, values in found.items()}


def _failures(results: Results) -> list[dict[str, Any]]:
    failed, names = results.failed, {cell.id: cell.name for cell in results.cells}
    return [
        {"name": names[keys[0][0]], "seeds": [seed for _, seed in keys], "failure": failed[keys[0]]}
        for keys in grouped(sorted(failed), lambda key: (key[0], failed[key].cause))
    ]


def _filter_words(series: Series) -> str:
    """All that the page says of whose claim it is."""
    verdict, papers = lead(series).verdict, filter(None, map(citations.citation, series.findings))
    words = [
        series.name,
        series.x,
        verdict,
        verdict.replace("_", " "),
        "stale" * bool(series.stale),
    ]
    words += map(citations.short_source, series.findings)
    words += (f"{paper.in_a_sentence} {paper.title}" for paper in papers)
    return " ".join(dict.fromkeys(words))


def _listing(series: Series) -> plots.Json:
    """What the page filters, sorts and overlays it by."""
    slope, bound = (finding := lead(series)).slope, finding.bound
    excess = bound.direction * (slope.value - bound.exponent) if bound else math.nan
    numbers = {"slope": slope.value, "excess": excess, "width": slope.half_width}
    return {
        "name": series.name,
        "verdict": finding.verdict,
        "rank": outcome_of(finding).rank,
        "words": _filter_words(series),
        "measures": plots.overlay_json(series),
        **{name: value if math.isfinite(value) else None for name, value in numbers.items()},
    }


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rl_sweeps.report.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {
        "answers": answers,
        "citations": citations,
        "glossary": glossary,
        "plots": plots,
        "sentences": sentences,
        "tables": tables,
        "wording": wording,
    }
    return environment.get_template(name)


def render(results: Results, charts: Mapping[str, Sequence[Chart]]) -> str:
    """`charts` is keyed as `outputs.all_charts` gives them."""
    terms = glossary.terms(results.blocks, results.cells)
    shared = {
        "series": list(map(_listing, results.series)),
        "meanings": glossary.VERDICTS | terms,
        "firstShown": _FIRST_SHOWN,
        "palette": PALETTE,
        "ink": INK,
        "formulaStarts": FORMULA_STARTS,
        "linesAPage": LINES_A_PAGE,
        "logTicks": plots.log_ticks(results.series),
    }
    return template("report.html").render(
        results=results,
        title=results.folder.resolve().name,
        counts=results.counts(results.blocks),
        plans=results.project.plans,
        found=answers.answers_of(results),
        charts=charts,
        open_sections=_OPEN_SECTIONS,
        failures=_failures(results),
        failures_shown=_FAILURES_SHOWN,
        assumed=_assumed,
        terms=terms,
        shared=shared,
        assets=assets(),
    )
