"""What a sweep's W&B runs hold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.records import OVER, describe, flattened
from rl_sweeps.dashboard.names import plain, plain_names, short, with_plain_keys
from rl_sweeps.dashboard.request import SUMMARY, Upload, digest
from rl_sweeps.report.figures.files import drawn_pngs
from rl_sweeps.report.figures.traces import fitted_line
from rl_sweeps.report.results import Results
from rl_sweeps.report.tables import Row, as_table, mean_rows, means_of
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.series import Series
from rl_sweeps.stats.slopes import Estimate
from rl_sweeps.stats.table import Block, common_seeds
from rl_sweeps.store.plan import Wandb

CURVE_POINTS = 24
PROVISIONAL = "provisional"
_VARIES = "\0"


def _thinned(curve: Mapping[str, Floats]) -> list[dict[str, float]]:
    x, curve = next(iter(curve.values()), np.zeros(0)), with_plain_keys(curve)
    if not len(x):
        return []
    marks = np.searchsorted(x, np.geomspace(x[0], x[-1], CURVE_POINTS)).clip(max=len(x) - 1)
    return [{name: float(values[i]) for name, values in curve.items()} for i in np.unique(marks)]


def _seed_run(
    key: tuple[Any, ...], block: Block, seed: int, config: dict[str, Any], **content: Any
) -> Upload:
    at, series = block.position, describe(block.position.labels)
    # `stale` is always there, since a resumed run keeps the keys that it had.
    own = {"seed": seed, "series": series, "stale": block.standing.stale or None}
    labels = {key: value for key, value in at.labels.items() if "." not in key}
    name = short(f"{series if at.is_rung else at.name} seed={seed}")
    return Upload(
        key, "run", short(series), name, with_plain_keys(config | labels | own), **content
    )


def _measures(block: Block, seed: int) -> dict[str, float]:
    row = block.finished.searchsorted(seed)
    own = {name: float(values[row]) for name, values in block.values.items()}
    return with_plain_keys({name: value for name, value in own.items() if math.isfinite(value)})


def _finals(block: Block) -> list[tuple[str, str]]:
    at, measures = block.position, block.claims.measures
    keys = [key for key in at.axes if key == at.budget_key or key in at.labels]
    return [(plain(key), plain(m.name)) for key in keys for m in measures if not m.is_minor]


def _seed_uploads(results: Results) -> Iterator[Upload]:
    """A run a cell and seed. The rungs of a ladder are the points of one curve."""
    for block in (block for block in results.blocks if not block.position.is_rung):
        config = flattened(results.recipes[block.id].spec) | block.claims.schedule
        config |= results.recipes[block.id].options
        config["cell"], finals = block.position.name, _finals(block)
        runs = results.project.inventory.runs(block.id, block.finished.tolist())
        for row, seed in enumerate(runs.seeds.tolist()):
            summary = _measures(block, seed) | {"seconds": float(runs.seconds[row])}
            content = {"rows": _thinned(runs.curve(row)), "summary": summary, "finals": finals}
            yield _seed_run((block.id, seed), block, seed, config, **content)
    for ladder in results.ladders:
        first, ids, x = ladder.rungs[0], [r.id for r in ladder.rungs], ladder.position.budget_key
        config = flattened({k: v for k, v in results.recipes[first.id].spec.items() if k != x})
        config["cell"] = describe(ladder.position.labels)
        for seed in common_seeds(ladder.rungs, first.claims.measures[0].stored_as).tolist():
            rows = [{x: rung.position.budget, **_measures(rung, seed)} for rung in ladder.rungs]
            yield _seed_run((ids, seed), first, seed, config, rows=rows, summary=rows[-1])


def _theory_line(finding: Finding) -> Floats:
    """As in the report's figures: the bound's slope, from the left end of the fit."""
    x, y = finding.points.x, finding.points.y
    if not (finding.bound and len(x) > 1 and (y > 0).all()):
        return np.full(len(x), math.nan)
    _, (start, _) = fitted_line(finding, finding.bound.exponent)
    line: Floats = start * (x / x[0]) ** finding.bound.exponent
    return line


def _used(block: Block) -> dict[str, float]:
    """What the agent worked out for this point, such as its width, and what the theorem would."""
    used, chosen = block.claims.schedule, block.claims.theory_choices
    theorems = {f"used_{name}_theory": chosen.get(f"architecture.{name}") for name in used}
    return {f"used_{name}": value for name, value in used.items()} | {
        name: value for name, value in theorems.items() if value
    }


def _series_rows(series: Series) -> list[dict[str, float]]:
    rows: dict[float, dict[str, float]] = {}
    for finding in series.findings:
        y, points = f"{finding.y}_geometric" if finding.is_joint else finding.y, finding.points
        lines = points.x.tolist(), points.estimates(), _theory_line(finding).tolist()
        for x, mean, theory, reading in zip(*lines, finding.readings, strict=True):
            values = {y: mean.value, f"{y}_low": mean.low, f"{y}_high": mean.high}
            values[f"{y}_theory"] = theory
            chosen = {} if series.line.across else reading.position.member_labels()
            values |= {
                f"{y}_chosen_{key}": value
                for key, value in chosen.items()
                if isinstance(value, int | float)
            }
            if finding is series.main and not series.line.across:
                values |= _used(reading.block)
            row = rows.setdefault(x, {series.x: x})
            row |= {name: value for name, value in values.items() if math.isfinite(value)}
    names = plain_names(name for row in rows.values() for name in row)
    return [{names[name]: value for name, value in rows[x].items()} for x in sorted(rows)]


def _is_running(results: Results, series: Series) -> bool:
    return bool(results.counts(series.line.items)["pending"])


def _record(finding: Finding, is_running: bool) -> Row:
    """A slope through the first points can be far from the last one, so it gets no verdict."""
    blank = dict.fromkeys(("covers", "next")) | {"verdict": PROVISIONAL}
    return finding.record() | (blank if is_running else {})


def _slope_values(record: Row, name: str) -> dict[str, Any]:
    keys = "low", "high", "theory", "verdict", "covers", "seeds", "next"
    parts = {f"{name}_{key}": record[key] for key in keys}
    return {k: v for k, v in ({name: record["slope"]} | parts).items() if v is not None}


def _mean_values(finding: Finding) -> dict[str, Any]:
    """Of a point that is on no line."""
    (mean,) = finding.points.estimates() or [Estimate(math.nan)]
    values = {finding.y: mean.value, f"{finding.y}_low": mean.low, f"{finding.y}_high": mean.high}
    return {name: value for name, value in values.items() if math.isfinite(value)}


def _series_uploads(results: Results) -> Iterator[Upload]:
    """A run for each finished series, and for each finished point that is on none."""
    for series in results.all_series:
        line = series.line
        if _is_running(results, series):
            continue
        shared = line.shared(lambda block: results.recipes[block.id].settings, _VARIES)
        config = {key: value for key, value in shared.items() if value != _VARIES}
        options = line.shared(lambda block: {**results.recipes[block.id].options}, _VARIES)
        config |= {key: value for key, value in options.items() if value != _VARIES}
        config |= {key: value for key, value in series.labels.items() if "." not in key}
        config |= {"series": series.name, "x": series.x}
        config |= {"stale": "; ".join(series.stale)} if series.stale else {}
        summary: dict[str, Any] = {}
        for finding in series.findings:
            slope = f"{finding.y}_slope"
            summary |= (
                _mean_values(finding) if line.is_single else _slope_values(finding.record(), slope)
            )
        name = series.point_name if line.is_single else f"{series.name} in {series.x}"
        rows = _series_rows(series) if series.x else []
        content = with_plain_keys(config), rows, with_plain_keys(summary)
        yield Upload((digest(config, rows),), "series", short(series.name), short(name), *content)


def _as_asked(upload: Upload, target: Wandb) -> Upload:
    tags = [target.tags] if isinstance(target.tags, str) else target.tags
    return replace(upload, group=target.group or upload.group, tags=(*tags,))


def run_uploads(results: Results, target: Wandb) -> list[Upload]:
    found = _seed_uploads(results) if target.runs == "seed" else _series_uploads(results)
    return [_as_asked(upload, target) for upload in found]


def _points_so_far(series: Series) -> Iterator[Row]:
    """With logarithms, since a chart of a table has no logarithmic axes."""
    for row in means_of(series.main):
        if row["at"] and row["mean"] and row["mean"] > 0:
            logs = {"log10_x": math.log10(row["at"]), "log10_mean": math.log10(row["mean"])}
            yield {"series": f"{series.name} ({PROVISIONAL})"} | row | logs


def _tables(results: Results, running: Sequence[Series]) -> dict[str, list[Row]]:
    unfinished = {id(series) for series in running}
    pairs = (c for c in results.comparisons if unfinished.isdisjoint(map(id, (c.first, c.second))))
    return {
        "slopes": [
            {"series": series.name} | _record(finding, id(series) in unfinished)
            for series in sorted(results.series, key=lambda series: bool(series.line.across))
            for finding in series.findings
        ],
        "means": [row for one in results.singles for f in one.findings for row in means_of(f)],
        "envelopes": [row for row in mean_rows(results) if row[OVER]],
        "comparisons": [pair.record() for pair in pairs],
        "points_so_far": [
            row for one in running if not one.line.across for row in _points_so_far(one)
        ],
    }


def _images(results: Results) -> dict[str, tuple[str, str]]:
    """A key's first word is the chart's kind, by which the workspace sorts them."""
    starts = {
        "theory": ("exponents.",),
        "comparison": tuple(results.contests),
        "envelope": tuple(k for k, one in results.series_by_stem.items() if one.line.first.over),
        "fit": ("",),
    }
    images = {}
    for name, content in drawn_pngs(results.folder / "figures").items():
        if not name.endswith(("-curves.png", "-local_slopes.png")):
            kind = next(kind for kind, stems in starts.items() if name.startswith(stems))
            images[f"{kind}_{name.removesuffix('.png')}"] = name, content
    return with_plain_keys(images)


def summary_upload(results: Results, target: Wandb) -> Upload:
    """Its charts are those in figures/, so they are drawn first."""
    counts, running = results.counts(results.blocks), []
    summary: dict[str, Any] = {f"runs_{s}": counts[s] for s in ("done", "failed", "pending")}
    for stem, series in results.series_by_stem.items():
        if is_running := _is_running(results, series):
            running.append(series)
        for finding in series.findings:
            summary |= _slope_values(_record(finding, is_running), f"slope_{stem}_{finding.y}")
    tables = {name: as_table(rows) for name, rows in _tables(results, running).items() if rows}
    upload = Upload(
        key=(SUMMARY,),
        job_type=SUMMARY,
        group=SUMMARY,
        name=SUMMARY,
        config=with_plain_keys(flattened(results.project.last_plan.provenance.model_dump())),
        summary=with_plain_keys(summary),
        tables={k: [[*plain_names(head).values()], *rows] for k, (head, *rows) in tables.items()},
        images=_images(results),
    )
    return _as_asked(upload, target)
