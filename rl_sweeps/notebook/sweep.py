"""A sweep's results, as tables and findings."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from rl_sweeps.core.claims import CLAIMS
from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.files import write_text
from rl_sweeps.stats.finding import Finding

if TYPE_CHECKING:
    from pandas import DataFrame

    from rl_sweeps.report.results import Results

log = logging.getLogger("rl_sweeps.api")


def _frame(rows: Any, **options: Any) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(rows, **options)


class Sweep:
    """The series in a folder, or with `last` those of its last command. It is a path, too."""

    def __init__(self, folder: "str | Path | Sweep", last: bool = False) -> None:
        self.folder, self._last = Path(folder), last

    def __fspath__(self) -> str:
        return str(self.folder)

    @cached_property
    def _results(self) -> "Results":
        from rl_sweeps.report.results import Results

        return Results.load(self.folder, self._last)

    @cached_property
    def runs(self) -> "DataFrame":
        """The columns of runs.csv and every other setting, with the claims on each row."""
        from pandas import Categorical

        from rl_sweeps.report.runs_table import RunsTable

        table, recipes = RunsTable(self._results), self._results.recipes
        known = [recipes[block.id].settings for block in table.blocks]
        more = dict.fromkeys(key for own in known for key in own if key not in table.header)
        rows: list[tuple[Any, ...]] = []
        for block, own in zip(table.blocks, known, strict=True):
            tail = tuple(map(own.get, more))
            rows += ((*row, *tail) for row in table.rows(block))
        sizes = [len(block.seeds) for block in table.blocks]
        claims = Categorical(list(table.claims())).repeat(sizes)
        return _frame(rows, columns=[*table.header, *more]).assign(**{CLAIMS: claims})

    @property
    def findings(self) -> list[Finding]:
        """One for each series and measure."""
        return self._results.findings

    def select(self, y: str | None = None, x: str | None = None, **labels: Any) -> list[Finding]:
        """Those of measure `y`, or each series' main one, with the given labels, such as agent."""
        series = [one for one in self._results.series if not one.line.across]
        found = self.findings if y else [one.main for one in series]
        for key, value in ({"y": y, "x": x} | labels).items():
            if value is not None:
                values = [finding.record().get(key) for finding in found]
                if value not in values:
                    raise unknown(key, str(value), {str(one) for one in values if one is not None})
                found = [
                    finding for finding, own in zip(found, values, strict=True) if own == value
                ]
        return found

    @property
    def slopes(self) -> "DataFrame":
        return _frame([finding.record() for finding in self.findings])

    @property
    def joint(self) -> "DataFrame":
        return _frame([finding.record() for finding in self._results.joint_findings])

    @property
    def comparisons(self) -> "DataFrame":
        return _frame([pair.record() for pair in self._results.comparisons])

    @property
    def means(self) -> "DataFrame":
        from rl_sweeps.report.tables import mean_rows

        return _frame(mean_rows(self._results))

    @property
    def samples_needed(self) -> "DataFrame":
        from rl_sweeps.report.tables import needed_rows

        return _frame(needed_rows(self._results))

    @property
    def optima(self) -> "DataFrame":
        from rl_sweeps.report.tables import optimum_rows

        return _frame(optimum_rows(self._results))

    @property
    def scaling(self) -> "DataFrame":
        return _frame([finding.record() for finding in self._results.scalings])

    def report(self) -> Path:
        """Write the folder's tables, page and every figure. Returns the page's path."""
        from rl_sweeps.workflow import reporting
        from rl_sweeps.workflow.observer import Observer

        reporting.report([self.folder], None, False, Observer())
        return self.folder / "report.html"

    def __repr__(self) -> str:
        return f"Sweep({str(self.folder)!r})"


def run_sweep(
    overrides: Sequence[str | Mapping[str, Any]], config_dir: Path | None, progress: bool
) -> Sweep:
    from rl_sweeps.notebook.observer import NotebookObserver
    from rl_sweeps.notebook.overrides import Translator
    from rl_sweeps.notebook.vetting import vet
    from rl_sweeps.planning.planner import Order, short_digest
    from rl_sweeps.store.checkpoints import Stopped
    from rl_sweeps.workflow import sweep as workflow

    translator, observer = Translator(), NotebookObserver(progress)
    read: list[Any] = []
    for given in overrides:
        if not isinstance(given, str | Mapping):
            raise InputError(
                f"{given!r} is no override: write agent=..., or give text or a mapping"
            )
        read += [given] if isinstance(given, str) else translator.overrides(given)
    order = replace(Order.compose(read, config_dir), vet=partial(vet, translator.objects))
    try:
        with TemporaryDirectory() as saved:
            if translator.modules:
                folder = f"notebook-{short_digest(order.work)}"
                order = replace(order, folder_name=folder, saved_code=Path(saved).resolve())
            for name, text in translator.modules.items():
                write_text(Path(saved, f"{name}.py"), text)
            outcome = workflow.sweep(order, observer)
    except Stopped:
        raise KeyboardInterrupt from None
    for cause, runs in Counter(failure.cause for failure in outcome.failures.values()).items():
        log.warning("%d run(s) failed: %s", runs, cause)
    sweep = Sweep(outcome.folder, last=True)
    if observer.results:  # A later sweep in the folder must not change what this one shows.
        sweep._results = observer.results
    return sweep
