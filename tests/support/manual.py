"""The code in a page of the docs."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
_BLOCK = re.compile(r"(?:`([\w./]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


class Page:
    def __init__(self, name):
        self._blocks = _BLOCK.findall((DOCS / name).read_text(encoding="utf-8"))
        self.cells = [code for file, kind, code in self._blocks if kind == "python" and not file]

    def write_files(self, home):
        """Those whose name stands before their block."""
        for file, _, code in self._blocks:
            if file:
                (home / file).parent.mkdir(parents=True, exist_ok=True)
                (home / file).write_text(code)

    def command(self, mark):
        """The arguments of the one command that holds `mark`."""
        scripts = (code.replace("\\\n", " ") for _, kind, code in self._blocks if kind == "bash")
        (line,) = (line for script in scripts for line in script.splitlines() if mark in line)
        return shlex.split(line, comments=True)[1:]


_SHELL = """
import functools, json, sys
from IPython.core.interactiveshell import InteractiveShell
from rl_sweeps import api
from rl_sweeps.report import outputs
outputs.write_figures = lambda *_: True
api.sweep = functools.partial(api.sweep, wandb="disabled")
shell = InteractiveShell.instance(colors="nocolor", xmode="Minimal")
for cell in json.load(sys.stdin):
    shell.run_cell(cell, store_history=True).raise_error()
"""


def in_a_notebook(user, cells):
    env = user.env | {"IPYTHONDIR": str(user.home / "ipython"), "MPLBACKEND": "agg"}
    options = {"cwd": user.home, "env": env, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", _SHELL], input=json.dumps(cells), **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
