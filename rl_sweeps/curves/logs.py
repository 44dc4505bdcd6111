"""From other tools' sheets to groups of seeds on one grid."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import Label, Labels, describe, grouped
from rl_sweeps.curves import align
from rl_sweeps.curves.align import Aligned, Track
from rl_sweeps.curves.layouts import Curve, Curves, find_curves
from rl_sweeps.curves.pooling.guards import Pooling
from rl_sweeps.curves.query import FILE, FOLDER, Query
from rl_sweeps.curves.returns import check_optimal, first_gap
from rl_sweeps.curves.sheet import Sheet, spelling
from rl_sweeps.curves.words import STATISTIC, listed, plain


@dataclass(frozen=True)
class _Seed:
    """Its rows by increasing x. They may lie in several files."""

    pieces: Sequence[Curve]
    x: Floats
    y: Floats

    @classmethod
    def joining(cls, pieces: Sequence[Curve]) -> "_Seed":
        x, y = pieces[0].x, pieces[0].y
        if len(pieces) > 1:
            x, y = np.concatenate([p.x for p in pieces]), np.concatenate([p.y for p in pieces])
        order = slice(None) if (x[1:] >= x[:-1]).all() else x.argsort(kind="stable")
        return cls(pieces, x[order], y[order])

    def place(self, index: int) -> str:
        index = int(np.concatenate([p.x for p in self.pieces]).argsort(kind="stable")[index])
        for piece in self.pieces:
            if index < len(piece.x):
                break
            index -= len(piece.x)
        return piece.place(index)

    def track(self) -> Track:
        is_kept = ~(np.isnan(self.x) | np.isnan(self.y))
        x, y = (self.x, self.y) if is_kept.all() else (self.x[is_kept], self.y[is_kept])
        if (repeats := x[1:] == x[:-1]).any():
            at = int(np.flatnonzero(is_kept)[repeats.argmax() + 1])
            raise InputError(
                f"{self.place(at)} gives seed '{self.pieces[0].seed}' a second value at "
                f"x={self.x[at]:g}. Tell the agents apart with --by, and the seeds with --seed: a "
                "column, or 'block' if a new seed begins wherever x starts over"
            )
        return Track(x, y)

    def returns(self) -> Floats:
        """One for each episode. In a column a seed, a short run ends in blanks."""
        end = len(self.y) - int(np.isnan(self.y[::-1]).argmin())
        if (at := first_gap(self.x[:end], self.y[:end])) is not None:
            raise InputError(
                f"{self.place(at)}: episodes are missing or repeated. --optimal sums all returns, "
                "so it refuses subsampled rows: use a column of total regret. If each row is the "
                "next episode after all, give --x row"
            )
        return self.y[:end]


def _is_evaluation(curve: Curve) -> bool:
    return curve.sheet.hints.rows == "evaluations"


def _tracks(
    seeds: Sequence[_Seed], found: Curves, query: Query, notes: list[str]
) -> Sequence[Track]:
    optimal = query.optimal
    if optimal is not None and not _is_evaluation(seeds[0].pieces[0]):
        notes.append(f"regret is {optimal:g} minus sampled returns, which is noisy")
        if not found.x and any(len(seed.pieces) > 1 for seed in seeds):
            raise InputError(
                "a seed is in several files, and nothing numbers its episodes: set --x"
            )
        if not found.x:
            notes.append("no column numbers the episodes, so each row is taken as the next one")
        returns = [seed.returns() for seed in seeds]
        check_optimal(returns, optimal)
        episodes = np.arange(1.0, max(map(len, returns)) + 1)
        return [Track(episodes[: len(r)], (optimal - r.astype(float)).cumsum()) for r in returns]
    tracks = [seed.track() for seed in seeds]
    if blanks := sum(len(seed.x) for seed in seeds) - sum(len(track.x) for track in tracks):
        notes.append(f"{blanks} blank value(s) are skipped")
    if optimal is not None:
        notes.append(
            f"the gap is {optimal:g} minus the mean return. Evaluations do not add up to regret"
        )
        check_optimal([track.y for track in tracks], optimal)
        tracks = [Track(track.x, optimal - track.y) for track in tracks]
    return tracks


def _has_points(curve: Curve) -> bool:
    return not (np.isnan(curve.x) | np.isnan(curve.y)).all()


@contextmanager
def _naming(labels: Labels) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{describe(labels)}: {error}".removeprefix(": ")) from None


def _seeds(
    labels: Labels, curves: Sequence[Curve], pooling: Pooling, notes: list[str]
) -> list[_Seed]:
    for name in labels:
        if len(spellings := dict.fromkeys(curve.labels.get(name) for curve in curves)) > 1:
            notes.append(f"taken as one {name}: {listed(spellings)}")
    names = dict.fromkeys(curve.seed for curve in curves)
    if summaries := [name for name in names if STATISTIC.fullmatch(name)]:
        notes.append(f"left out, since they are no seeds: {listed(summaries)}")
    if len(summaries) < len(names):
        curves = [curve for curve in curves if curve.seed not in summaries]
    kept = {curve.seed for curve in curves if _has_points(curve)}
    if empty := dict.fromkeys(curve.seed for curve in curves if curve.seed not in kept):
        notes.append(f"left out for having no value: {listed(empty)}")
    curves = [curve for curve in curves if curve.seed in kept]
    pooling.check(curves)
    return list(map(_Seed.joining, grouped(curves, lambda curve: curve.seed)))


def _groups(curves: Sequence[Curve]) -> Iterator[tuple[Labels, list[Curve]]]:
    """Each label is spelt as it first was. Paths that differ in case are different paths."""
    first: dict[tuple[str, Label], Label] = {}
    groups = defaultdict(list)
    for curve in curves:
        labels = {
            name: first.setdefault((name, one if name in (FILE, FOLDER) else spelling(one)), one)
            for name, one in curve.labels.items()
        }
        groups[tuple(labels.items())].append(curve)
    return ((dict(labels), members) for labels, members in groups.items())


def align_logs(sheets: Sequence[Sheet], query: Query) -> tuple[str, str, list[Aligned], list[str]]:
    """The names of x and y, the groups, and the names of those that have no data."""
    if query.worst or query.best:
        raise sheets[0].error("--worst and --best are for a sweep's runs.csv, and this is none")
    each = [find_curves(sheet, query) for sheet in sheets]
    for sheet, one in zip(sheets, each, strict=True):
        if (plain(one.x or ""), plain(one.y)) != (plain(each[0].x or ""), plain(each[0].y)):
            raise sheet.error(
                f"it has other columns than {sheets[0].path}: name them with --x and --y"
            )
    found = replace(each[0], curves=[curve for one in each for curve in one.curves])
    pooling = Pooling(found.curves, query)
    groups, aligned, empty = [], [], []
    for labels, curves in _groups(list(map(pooling.labelled, found.curves))):
        if not any(map(_has_points, curves)):
            empty.append(describe(labels))
            continue
        with _naming(labels):
            notes = list(dict.fromkeys(note for curve in curves for note in curve.notes))
            tracks = _tracks(_seeds(labels, curves, pooling, notes), found, query, notes)
        groups.append((labels, curves, notes, tracks))
    is_summed = query.optimal is not None and not any(map(_is_evaluation, found.curves))
    # One command has one origin of x.
    if (shift := query.shift) is None:
        shift = align.counts_from_zero([g[-1] for g in groups], found.counts_from_zero, found.y)
    for labels, curves, notes, tracks in groups:
        if shift and not is_summed:
            tracks = align.shifted(tracks, shift, query.shift is not None, notes)
        elif found.counts_from_zero and query.shift is None and not is_summed:
            notes.append("x is taken as it stands (if 0 is the first episode, give --shift 1)")
        with _naming(labels):
            grid = align.on_common_grid(align.at_positive_x(tracks, notes), *query.span, notes)
            one_run = "a W&B group" if any(one.is_group_mean for one in curves) else "one seed"
            aligned.append(
                Aligned(labels, *align.without_leading_zeros(*grid, notes), notes, one_run)
            )
    if not aligned:
        raise sheets[0].error(f"it has no value under '{found.y}'")
    x, y = found.x or "episode", found.y
    if query.optimal is not None:
        x, y = (x, "gap") if _is_evaluation(found.curves[0]) else ("episode", "regret")
    return x, y, aligned, empty
