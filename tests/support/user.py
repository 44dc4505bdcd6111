"""A user's working folder, and the command run in it."""

import csv
import logging
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rl_sweeps.cli.main import main

TOY = "agent=toy env=garnet env.gamma=1e-9 samples=1e2,1e3,1e4"
SLOW = {
    "table": "agent=slow_table env=garnet samples=1e6 seeds.count=2",
    "network": "agent=slow_network env=linear T=300 seeds.count=2",
}
_SWEEP = "--config-dir=conf", "wandb=disabled", "out=out"
# Drawing takes most of a small sweep's time.
_WITHOUT_FIGURES = (
    "import sys; from rl_sweeps.report import outputs; outputs.write_figures = lambda *_: True;"
    "from rl_sweeps.cli.main import main; sys.exit(main())"
)


def needs(present, what):
    """CI sets the variable, so that a missing program fails there."""
    if not present:
        (pytest.fail if os.environ.get("RL_SWEEPS_TEST_ALL") else pytest.skip)(f"needs {what}")


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


class User:
    def __init__(self, home):
        self.home, self.prefix, self.out = home, [], home / "out"
        shutil.copytree(Path(__file__).with_name("lab"), home, dirs_exist_ok=True)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("WANDB", "SLURM"))}
        self.env |= {"NETRC": str(home / "netrc"), "WANDB_CONFIG_DIR": str(home / "wandb-config")}
        self.started, self.draws = [], False

    def start(self, *arguments):
        entry = ["-m", "rl_sweeps"] if self.draws else ["-c", _WITHOUT_FIGURES]
        command = [*self.prefix, sys.executable, "-P", *entry, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, cwd=self.home, env=self.env, **pipes))
        return self.started[-1]

    @staticmethod
    def end(process, status=0):
        """Its output, once it has ended with `status`, if one is given."""
        output = "".join(process.communicate(timeout=400))
        assert status in (None, process.returncode), output
        return output

    def run(self, *arguments, status=0):
        return self.end(self.start(*arguments), status)

    def start_sweep(self, line, *more):
        return self.start(*_SWEEP, *line.split(), *more)

    def sweep(self, line, *more, status=0):
        return self.run(*_SWEEP, *line.split(), *more, status=status)

    def table(self, name="runs", folder="out"):
        with open(self.home / folder / f"{name}.csv", encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def numbers(self, folder="out"):
        """All of runs.csv but the timings, and how its cells were split over commands."""
        own = re.compile(r',"command":"[^"]*","seed_ranges":\[\[.*?\]\](,"lines":\[.*?\])?')
        rows = self.table("runs", folder)
        return [row | {"seconds": None, "claims": own.sub("", row["claims"])} for row in rows]

    def unbroken(self, line):
        self.sweep(line, "out=unbroken")
        (self.home / "progress").unlink(missing_ok=True)
        return self.numbers("unbroken")

    def hold(self):
        (self.home / "hold").touch()

    def release(self):
        (self.home / "hold").unlink()

    def progress(self):
        """The process id behind each step that the slow agents took."""
        file = self.home / "progress"
        return list(map(int, file.read_text().split())) if file.exists() else []

    def wait_until_midway(self):
        return wait_for(lambda: self.progress()[5:])[-1]

    def files(self):
        return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in self.out.glob("shards/*/*.npz")}


class InProcess:
    """The same folder, with commands run in this process. That saves their start-up."""

    def __init__(self, user, capsys):
        self.user, self._capsys, self.line = user, capsys, ""

    def write(self, name, text):
        (self.user.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.user.home / name).write_text(text)

    def edit(self, old, new, name="mine.py"):
        text = (self.user.home / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def run(self, line, status=0):
        return self.run_arguments(line.split(), status)

    def run_arguments(self, arguments, status):
        # pytest's own handlers keep the command from adding this one.
        logging.getLogger().addHandler(warnings := logging.StreamHandler())
        try:
            ended = main(list(map(str, arguments)))
        finally:
            logging.getLogger().removeHandler(warnings)
        output = "".join(self._capsys.readouterr())
        assert ended == status, output
        return output

    def sweep(self, more="", status=0):
        return self.run(f"--config-dir=conf wandb=disabled out=out {self.line} {more}", status)
