"""From the paths that a user gives to sheets, by each file's name."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from zipfile import BadZipFile

from rl_sweeps.core.errors import InputError
from rl_sweeps.curves.formats.arrays import read_arrays, read_matlab
from rl_sweeps.curves.formats.events import is_event_file, read_events
from rl_sweeps.curves.formats.monitors import is_monitor, monitor_runs
from rl_sweeps.curves.formats.records import read_json, read_json_lines, read_parquet
from rl_sweeps.curves.formats.text import read_text
from rl_sweeps.curves.query import Query
from rl_sweeps.curves.sheet import MAX_BYTES, Sheet

_READERS: dict[str, Callable[[Path, Query], Sheet]] = {
    ".npy": read_arrays,
    ".npz": read_arrays,
    ".mat": read_matlab,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".parquet": read_parquet,
    ".pq": read_parquet,
}
_PICKLE = (
    "it holds pickled objects, and loading those can run any code. Save plain arrays with "
    "numpy.savez, or a table as CSV"
)
_REFUSED = {
    **dict.fromkeys((".pkl", ".pickle", ".pt", ".pth", ".joblib"), _PICKLE),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "it is a workbook: save the sheet as 'CSV UTF-8'"),
    **dict.fromkeys((".gz", ".zip", ".xz", ".bz2"), "it is compressed: unpack it first"),
    **dict.fromkeys((".h5", ".hdf5", ".nc"), "it is HDF5: save its arrays with numpy.savez"),
}


def _files(path: Path) -> list[Path]:
    """A folder stands for the event files under it."""
    if not path.is_dir():
        return [path]
    if found := sorted(one for one in path.rglob("*") if is_event_file(one) and one.is_file()):
        return found
    raise InputError(f"{path} is a folder with no TensorBoard event file: name the files in it")


def _read(path: Path, query: Query) -> Sheet:
    suffix = path.suffix.lower()
    try:
        if suffix in _REFUSED:
            raise InputError(_REFUSED[suffix])
        return _READERS.get(suffix, read_text)(path, query)
    except InputError as error:
        problem = str(error)
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text: save it as UTF-8, which spreadsheets call 'CSV UTF-8'"
    except (ValueError, EOFError, OSError, BadZipFile, zlib.error, RecursionError) as error:
        problem = _PICKLE if "allow_pickle" in str(error) else f"it cannot be read: {error}"
    raise InputError(f"{path}: {problem}")


def read_sheets(paths: Sequence[Path], query: Query) -> list[Sheet]:
    """A sheet for each file, but one for the files that a single run wrote."""
    files = [file for path in paths for file in _files(path)]
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("a file is given twice, and would count as two seeds")
    for file in files:
        try:
            if file.stat().st_size > MAX_BYTES:
                raise InputError(f"{file} is over the limit of {MAX_BYTES // 2**20} MB a file")
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
    events = list(filter(is_event_file, files))
    sheets = [_read(file, query) for file in files if not is_event_file(file)]
    return [
        *(sheet for sheet in sheets if not is_monitor(sheet)),
        *monitor_runs(list(filter(is_monitor, sheets)), query),
        *(read_events(events, query) if events else []),
    ]
