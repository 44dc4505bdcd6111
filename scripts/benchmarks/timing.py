"""Clocks, and the peers' venv."""

import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best(work, repeats=3):
    """The first call may compile, and the others may be disturbed."""
    return min(timed(work)[0] for _ in range(repeats))


def peer_rate(*arguments):
    venv, wanted = ROOT / ".venv-peers", (HERE / "peers.txt").read_text()
    stamp = venv / "installed.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        install = "-m", "pip", "install", "-q", "-c", ROOT / "constraints.txt", "-r"
        subprocess.run([venv / "bin/python", *install, HERE / "peers.txt"], check=True)
        stamp.write_text(wanted)
    command = [venv / "bin/python", "-W", "ignore", HERE / "peers.py", *arguments]
    return float(subprocess.check_output(command, text=True).split()[-1])


def row(work, ours, baseline="", ratio=None, goal=""):
    shown = "" if ratio is None else f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"
    print(f"| {work} | {ours} | {baseline} | {shown} | {goal} |", flush=True)
