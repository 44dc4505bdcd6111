"""Guards against averaging what are not the seeds of one agent on one task."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import Label, grouped
from rl_sweeps.curves.layouts import Curve
from rl_sweeps.curves.pooling.names import families, without_common_folder
from rl_sweeps.curves.query import FILE, FOLDER, RUN, Query
from rl_sweeps.curves.sheet import spelling
from rl_sweeps.curves.words import listed, names_a_kind, names_a_setting

_OR_POOL = "or take them all as seeds of one with --pool"


def _repeated(values: Iterable[Label]) -> list[Label]:
    return [value for value, count in Counter(values).items() if count > 1]


def _file(curve: Curve) -> str:
    return (curve.sheet.hints.name or curve.sheet.path).as_posix()


def _lie_apart(curves: Sequence[Curve]) -> bool:
    """Whether each file has a range of x to itself, as pieces of one table have."""
    xs = (np.concatenate([curve.x for curve in file]) for file in grouped(curves, _file))
    spans = sorted((np.fmin.reduce(x), np.fmax.reduce(x)) for x in xs)
    return all(one[1] < other[0] for one, other in pairwise(spans))


def _check_settings(curves: Sequence[Curve]) -> None:
    """Of a column that has no telling name, only two values that each have several seeds."""
    stated = {name for curve in curves for name in curve.sheet.hints.settings}
    by_seed = {curve.seed: {**curve.settings, **curve.sheet.hints.settings} for curve in curves}
    for name in dict.fromkeys(name for settings in by_seed.values() for name in settings):
        values = [own[name] for own in by_seed.values() if own.get(name) is not None]
        spelt = list(map(spelling, values))
        is_telling = name in stated or names_a_kind(name) or names_a_setting(name)
        if len(set(spelt) if is_telling else _repeated(spelt)) > 1:
            raise InputError(
                f"'{name}' is {listed(dict.fromkeys(values))}. Fit each with --by '{name}', "
                f"{_OR_POOL}"
            )


def _check_names(names: Iterable[str], split_by: str) -> None:
    if len(kinds := list(dict.fromkeys(names))) > 1:
        raise InputError(
            f"the names do not say that these are seeds, and they may be several agents: "
            f"{listed(kinds)}. Fit each with --by {split_by}, {_OR_POOL}"
        )


def _check_seed_column(seeds: Iterable[str]) -> None:
    """For runs named dqn-1, dqn-2, ppo-1 and ppo-2, but not for random ids."""
    kinds = _repeated(re.sub("[0-9]+", "#", seed) for seed in sorted(seeds))
    if len(kinds := [kind for kind in kinds if re.search("[g-z]", str(kind))]) > 1:
        raise InputError(
            f"the seeds look like those of several agents: {listed(kinds)}. Give the agents a "
            f"column for --by, {_OR_POOL}"
        )


class Pooling:
    """Knows every run's name, since whether a number in one is a seed depends on the others."""

    def __init__(self, curves: Sequence[Curve], query: Query) -> None:
        self._query = query
        short = without_common_folder({*map(_file, curves)})
        # Where files name their own seeds, the numbers in the files' names need not.
        trusting = query.pool or all(curve.shares_file for curve in curves)
        found = families(sorted(short.values()), trusting or query.seed in (FILE, FOLDER))
        self._of_file = {path: found[name] for path, name in short.items()}
        self._of_run = families(dict.fromkeys(curve.run for curve in curves), query.pool)

    def labelled(self, curve: Curve) -> Curve:
        """With the value of `--by run`."""
        if RUN not in curve.labels or curve.sheet.find(RUN):
            return curve
        family = self._of_run[curve.run] or self._of_file[_file(curve)]
        return replace(curve, labels=curve.labels | {RUN: family})

    def check(self, curves: Sequence[Curve]) -> None:
        if self._query.pool:
            return
        _check_settings(curves)
        _check_names((self._of_run[curve.run] for curve in curves), RUN)
        files = {_file(curve): self._of_file[_file(curve)] for curve in curves}
        if len(files) > 1 and not (curves[0].shares_file and _lie_apart(curves)):
            _check_names(files.values(), FILE if curves[0].run else RUN)
        if curves[0].shares_file and not (curves[0].run or curves[0].sheet.hints.seed):
            _check_seed_column({curve.seed for curve in curves})
