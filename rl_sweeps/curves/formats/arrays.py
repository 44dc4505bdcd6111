"""Arrays, from NumPy's files or from JSON's lists. Nothing in them says what their axes are."""

import math
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import flattened
from rl_sweeps.curves.query import ROW, Query
from rl_sweeps.curves.sheet import MAX_BYTES, MAX_VALUES, Sheet, frame_as_sheet
from rl_sweeps.curves.words import choices, counter_among, plain

Array = NDArray[Any]
UNNAMED = "value"
_X, _SEED, _COLUMN = "x", "seed", "column"
_INDEX = "step"
_SCALES = ("x", "xs", "t")
# More than any benchmark's number of games.
_SURELY_A_CURVE = 100


def _trends(values: Array, axis: int) -> bool:
    means = pd.DataFrame(values, copy=False).mean(axis=1 - axis).dropna()
    return bool(means.nunique() > 1 and abs(means.rank().corr(means.index.to_series())) > 0.8)


def _holds_a_scale(by_seed: Array) -> bool:
    """Whether some rows, but not all, count upwards in whole numbers, as x would."""
    head = by_seed[:, :_SURELY_A_CURVE]
    counts = (head % 1 == 0).all(axis=1) & (np.diff(head) > 0).all(axis=1)
    return bool(counts.any() and not counts.all())


def _x_axis(values: Array, scale: Array | None) -> int | None:
    """Of a matrix; None where that cannot be told."""
    if scale is not None and values.shape.count(len(scale)) == 1:
        return values.shape.index(len(scale))
    axis, (short, long) = int(np.argmax(values.shape)), sorted(values.shape)
    if short == 1:
        return axis
    if long < 2 * short or _holds_a_scale(np.moveaxis(values, axis, 1)):
        return None
    is_long = long >= _SURELY_A_CURVE and (short < 4 or not _trends(values, 1 - axis))
    return axis if is_long or _trends(values, axis) else None


def _axes(values: Array, scale: Array | None, query: Query) -> list[str]:
    shape = " x ".join(map(str, values.shape))
    if query.axes:
        axes = [name.strip() for name in query.axes.split(",")]
        if not (len(axes) == len({*axes} - {""}) == values.ndim and _X in axes):
            raise InputError(
                f"--axes {query.axes} does not fit an array of {shape}: give each axis a name of "
                "its own, and call one of them x"
            )
        return axes
    if values.ndim == 1:
        return [_X]
    if values.ndim > 2:
        raise InputError(f"say what the axes of its {shape} array are, as in --axes seed,game,x")
    if (axis := _x_axis(values, scale)) is None:
        raise InputError(
            f"cannot tell what the axes of its {shape} array are. Give --axes seed,x if each row "
            "is a seed, --axes x,seed if each column is, or --axes x,column for a table"
        )
    return [_SEED, _X] if axis else [_X, _SEED]


def _long(values: Array, axes: list[str], x: str, scale: Array | None, y: str) -> pd.DataFrame:
    """A row for each value, curve after curve. An axis called `column` gives the columns."""
    order = sorted(axes, key=lambda name: (name == _COLUMN, name == _X))
    values = values.transpose([axes.index(name) for name in order])
    shape = values.shape[: len(order) - (_COLUMN in order)]
    if scale is not None and len(scale) != shape[-1]:
        raise InputError(f"'{x}' has {len(scale)} values, but '{y}' has {shape[-1]} along x")
    table: dict[str, Array] = {}
    for axis, name in enumerate(order[: len(shape)]):
        places = np.arange(shape[axis], dtype=np.min_scalar_type(-2 * shape[axis]))
        places = scale if name == _X and scale is not None else places
        places = places.reshape(-1, *[1] * (len(shape) - axis - 1))
        table[x if name == _X else name] = np.broadcast_to(places, shape).ravel()
    if _COLUMN in order:
        table |= {str(i): column.ravel() for i, column in enumerate(np.moveaxis(values, -1, 0))}
    else:
        table[y] = values.ravel()
    return pd.DataFrame(table, copy=False)


def _native(array: Array) -> Array:
    """pandas takes neither another machine's byte order, nor half precision."""
    return array.astype(
        np.float32 if array.dtype == np.float16 else array.dtype.newbyteorder("="), copy=False
    )


def _named(names: Mapping[str, Array], wanted: str) -> list[str]:
    exact = [name for name in names if plain(name) == plain(wanted)]
    return exact or [name for name in names if fnmatchcase(plain(name), plain(wanted))]


def _scale_name(vectors: Mapping[str, Array], query: Query) -> str | None:
    if query.x and (found := _named(vectors, query.x)):
        return found[0]
    others = [name for name in vectors if name not in _named(vectors, query.y or "")]
    usual = counter_among(others) or next((n for n in others if plain(n) in _SCALES), None)
    names_the_index = query.x == ROW or (not usual and counter_among([query.x or ""]))
    if query.x and not names_the_index and others not in ([], [UNNAMED]):
        raise InputError(f"--x {query.x} is none of its lists. {choices(vectors)}")
    return usual


def _measures(arrays: Mapping[str, Array], query: Query) -> list[str]:
    numeric = {name: one for name, one in arrays.items() if one.dtype.kind in "iuf"}
    if query.y and (found := _named(numeric, query.y)):
        return found
    matrices = [name for name, one in numeric.items() if one.ndim > 1]
    if len(numeric) == 1 or (matrices and not query.y):
        return matrices or list(numeric)
    if not numeric:
        raise InputError("it holds no list of numbers")
    problem = f"--y {query.y} is none of its arrays" if query.y else "name the measure with --y"
    raise InputError(f"{problem}. {choices(numeric)}")


def _evaluations(path: Path, arrays: Mapping[str, Array]) -> Sheet:
    """Stable-Baselines3's: a row for each evaluation of one run, and a column for each episode."""
    means = {name: one.mean(axis=1) if one.ndim == 2 else one for name, one in arrays.items()}
    note = "each value is the mean over one evaluation's episodes, which are not seeds"
    sheet = frame_as_sheet(pd.DataFrame(means), path)
    return sheet.saying(note, x="timesteps", y="results", rows="evaluations")


def _beside(
    table: pd.DataFrame, axes: list[str], vectors: Mapping[str, Array], used: list[str]
) -> dict[str, Array]:
    """The other lists, as columns. One with an entry for each row of a matrix may name agents."""
    if _SEED not in axes and axes != [_X]:
        return {}
    places = table[_SEED].to_numpy() if _SEED in axes else np.arange(len(table))
    others = (name for name in vectors if name not in used and name not in table)
    return {
        name: vectors[name][places] for name in others if len(vectors[name]) == places.max() + 1
    }


def arrays_as_sheet(path: Path, given: Mapping[str, Array], query: Query) -> Sheet:
    arrays = {name: _native(one) for name, one in given.items() if one.ndim and one.size}
    if {"timesteps", "results", "ep_lengths"} <= arrays.keys():
        return _evaluations(path, arrays)
    vectors = {name: one for name, one in arrays.items() if one.ndim == 1}
    scale_name = _scale_name(vectors, query)
    scale, x = vectors.get(scale_name or ""), scale_name or query.x or _INDEX
    names = _measures({name: one for name, one in arrays.items() if name != scale_name}, query)
    y = names[0] if len(names) == 1 and (len(arrays) > 1 or not query.y) else query.y or UNNAMED
    axes = _axes(arrays[names[0]], scale, query)
    x = _INDEX if _COLUMN in axes and scale is None else x
    by = [name for name in axes if name not in (_X, _SEED, _COLUMN)]
    if all(name in vectors for name in names) and len(names) > 1:
        table = pd.DataFrame({name: pd.Series(vectors[name]) for name in names})
        table[x] = table.index if scale is None else pd.Series(scale)
    elif len(names) == 1:
        table = _long(arrays[names[0]], axes, x, scale, y)
        table = table.assign(**_beside(table, axes, vectors, [x, *names]))
    else:
        by.insert(0, "array")
        table = pd.concat(
            _long(arrays[n], _axes(arrays[n], scale, query), x, scale, y).assign(array=n)
            for n in names
        )
    constants = {name: str(one) for name, one in given.items() if not one.ndim}
    sheet = frame_as_sheet(
        table.assign(**{n: v for n, v in constants.items() if n not in table}), path
    )
    guess = f"an array's axes are taken as {','.join(axes)} (--axes says otherwise)"
    return sheet.saying(
        *([guess] if len(axes) > 1 and not query.axes else []),
        x=x,
        y=y if y in table else None,
        seed=_SEED if _SEED in axes else None,
        by=tuple(by),
        counts_from_zero=scale is None and _COLUMN not in axes,
    )


def read_arrays(path: Path, query: Query) -> Sheet:
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            if sum(entry.file_size for entry in ZipFile(file).infolist()) > MAX_BYTES:
                raise InputError(f"unpacked, it is over the limit of {MAX_BYTES // 2**20} MB")
            return arrays_as_sheet(path, {n: np.asarray(one) for n, one in loaded.items()}, query)
    if loaded.dtype.names:
        return frame_as_sheet(pd.DataFrame(loaded), path)
    return arrays_as_sheet(path, {UNNAMED: loaded}, query)


def read_matlab(path: Path, query: Query) -> Sheet:
    from scipy import io

    try:
        if sum(math.prod(shape) for _, shape, _ in io.whosmat(path)) > MAX_VALUES:
            raise InputError(f"it is over the limit of {MAX_VALUES:,} values a file")
        loaded = flattened(io.loadmat(path, simplify_cells=True))
    except (NotImplementedError, io.matlab.MatReadError) as error:
        raise InputError(f"save it with MATLAB's -v7 ({error})") from None
    return arrays_as_sheet(
        path, {n: np.asarray(v) for n, v in loaded.items() if n[0] != "_"}, query
    )
