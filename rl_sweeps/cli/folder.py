"""Commands on a sweep's folder."""

from argparse import Namespace
from pathlib import Path

import loky

from rl_sweeps.cli.main import FAILED
from rl_sweeps.cli.progress import print_failures
from rl_sweeps.core.records import Failures
from rl_sweeps.report.outputs import write_outputs
from rl_sweeps.report.results import Results
from rl_sweeps.report.terminal import plain_console, print_findings, print_needed

_MOST_DRAWING_PROCESSES = 8


def finish(folder: Path, failures: Failures, all_figures: bool = False) -> int:
    """Print the slopes and write the outputs. `failures` adds any that a full disk kept out."""
    console, results = plain_console(), Results.load(folder)
    failures = results.survey.failed | failures
    if results.ladders:
        print_needed(console, results.ladders)
    print_findings(console, results.findings)
    print_failures(plain_console(stderr=True), results.plan, failures, tracebacks=True)
    processes = min(loky.cpu_count(), _MOST_DRAWING_PROCESSES)
    complete = write_outputs(results, all_figures, processes)
    pending = len(results.plan.run_keys()) - len(results.runs) - len(failures)
    counts = f"{len(results.runs)} runs done, {len(failures)} failed, {pending} pending"
    console.print(f"\n{counts}. Results are in {folder}")
    if not complete:
        console.print(f"For every figure, as PDF too: rl-sweeps report {folder}")
    return FAILED if failures else 0


def report(arguments: Namespace) -> int:
    return finish(arguments.folder, {}, all_figures=True)
