"""JSON, JSON Lines and Parquet."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import flattened
from rl_sweeps.curves.formats.arrays import UNNAMED, Array, arrays_as_sheet
from rl_sweeps.curves.query import Query
from rl_sweeps.curves.sheet import MAX_VALUES, Sheet, frame_as_sheet
from rl_sweeps.curves.words import plain

_RECORDS_AT_ONCE = 50_000
_NO_CURVES = ("config", "args", "params", "hyperparameters", "meta", "metadata", "schema")
# A time in seconds since 1970 is over this.
_YEAR_2001 = 1e9


def _is_list(value: Any) -> bool:
    return isinstance(value, list | np.ndarray)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _has_list(node: Any) -> bool:
    return isinstance(node, dict) and any(map(_is_list, flattened(node).values()))


def _array(value: Any) -> Array:
    """Runs that are shorter than others end in blanks."""
    if _is_list(value) and len(value) and _is_list(value[0]) and np.ndim(value[0]) == 1:
        value = np.array(list(zip_longest(*value))).T
    array = np.asarray(value)
    try:
        return array.astype(float) if array.ndim and array.dtype.kind in "OU" else array
    except (TypeError, ValueError):
        return array


def _stacked(parts: Mapping[Any, Sheet], name: str) -> Sheet:
    """One under the other, with a column that says which each row is from."""
    first = next(iter(parts.values()))
    name = next(n for n in (name, *(f"{name}{i}" for i in range(2, 99))) if n not in first.names)
    table = pd.concat(part.cells.assign(**{name: key}) for key, part in parts.items())
    return replace(frame_as_sheet(table, first.path), hints=first.hints)


def _holds_curves(record: Mapping[str, Any], query: Query) -> bool:
    """Whether a record is a whole run, and not one point."""
    flat = {plain(key): value for key, value in flattened(record).items()}
    if (wanted := plain(query.y_or_default)) in flat:
        return _is_list(flat[wanted])
    return any(map(_is_records if query.y else _is_list, flat.values()))


def _from_records(path: Path, records: Iterable[Mapping[str, Any]], query: Query) -> Sheet:
    rest = iter(records)
    if (first := next(rest, None)) is None:
        raise InputError("it holds no records")
    rest = chain([first], rest)
    if _holds_curves(first, query):
        runs = {number: _from_object(path, one, query) for number, one in enumerate(rest, 1)}
        return _stacked(runs, "record")
    parts = []
    while batch := list(islice(rest, _RECORDS_AT_ONCE)):
        is_nested = dict in set(map(type, chain.from_iterable(one.values() for one in batch)))
        parts.append(pd.DataFrame(list(map(flattened, batch)) if is_nested else batch))
    return frame_as_sheet(pd.concat(parts), path)


def _as_pandas_writes(node: Mapping[str, Any]) -> pd.DataFrame | None:
    if {"columns", "data"} <= node.keys():
        return pd.DataFrame(node["data"], columns=node["columns"])
    by_row = (isinstance(one, dict) and all(map(str.isdigit, one)) for one in node.values())
    return pd.DataFrame(node) if node and all(by_row) and not _has_list(node) else None


def _from_object(path: Path, node: Mapping[str, Any], query: Query) -> Sheet:
    """Its own lists; or else those of the objects within it, with their keys as a column."""
    if (table := _as_pandas_writes(node)) is not None:
        return frame_as_sheet(table, path)
    inner = {
        key: one
        for key, one in node.items()
        if (_is_records(one) or _has_list(one)) and plain(key) not in _NO_CURVES
    }
    outer = flattened({key: one for key, one in node.items() if key not in inner})
    if not inner or any(
        _is_list(outer[key]) and plain(key) == plain(query.y or "") for key in outer
    ):
        return arrays_as_sheet(path, {key: _array(one) for key, one in outer.items()}, query)
    sheet = _stacked({key: _from_json(path, one, query) for key, one in inner.items()}, "key")
    shared = {k: str(one) for k, one in outer.items() if not (_is_list(one) or k in sheet.names)}
    return replace(frame_as_sheet(sheet.cells.assign(**shared), path), hints=sheet.hints)


def _from_json(path: Path, node: Any, query: Query) -> Sheet:
    if isinstance(node, dict):
        return _from_object(path, node, query)
    if _is_records(node):
        return _from_records(path, node, query)
    values = _array(node)
    if values.shape[1:] == (3,) and values.dtype == float and (values[:, 0] > _YEAR_2001).all():
        # As TensorBoard's download button writes it.
        return frame_as_sheet(pd.DataFrame(values, columns=["Wall time", "Step", "Value"]), path)
    return arrays_as_sheet(path, {UNNAMED: values}, query)


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line) if line.strip() else {}
            except json.JSONDecodeError as error:
                raise InputError(f"line {number} is not JSON: {error.msg}") from None
            if not isinstance(record, dict):
                raise InputError(f'line {number} is not a record, such as {{"step": 1}}')
            if record:
                yield record


def read_json_lines(path: Path, query: Query) -> Sheet:
    return _from_records(path, _lines(path), query)


def read_json(path: Path, query: Query) -> Sheet:
    try:
        node = json.loads(path.read_text(encoding="utf-8-sig"))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # Stable-Baselines3 and RLlib call their JSON Lines .json.
            return read_json_lines(path, query)
        raise InputError(f"it is not JSON: {error}") from None
    return _from_json(path, node, query)


def read_parquet(path: Path, query: Query) -> Sheet:
    with pq.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(g.column(i).num_values for g in groups for i in range(g.num_columns)) > MAX_VALUES:
            raise InputError(f"it is over the limit of {MAX_VALUES:,} values a file")
        table = file.read().flatten().to_pandas()
    if len(table) and _holds_curves(table.iloc[0].to_dict(), query):
        return _from_records(path, table.to_dict("records"), query)
    return frame_as_sheet(table, path)
