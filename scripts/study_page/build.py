"""Runs each study, draws its figure, and writes its tables between the page's marks."""

import argparse
import re
import tempfile
from contextlib import chdir
from pathlib import Path

import matplotlib.pyplot as plt

import studies
from rl_sweeps import api
from study import Study
from support.manual import DOCS, Page

STUDIES = {study.__name__: study for study in studies.ALL}
STYLE = {
    "font.size": 8.5,
    "lines.markersize": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def save(figure, name):
    figure.savefig(DOCS / "figures" / f"{name}.png", dpi=130)
    plt.close(figure)


def rebuild(name, out):
    study = Study(api.sweep(experiment=name, out=out / name, wandb="disabled"))
    with plt.rc_context(STYLE):
        tables = "\n\n".join(STUDIES[name](study))
        save(study.figure, name)
    page = DOCS / "studies.md"
    marks = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, found = marks.subn(lambda m: f"{m[1]}{tables}\n{m[2]}", page.read_text(encoding="utf-8"))
    assert found == 1, f"{page} needs one place for {name}"
    page.write_text(text, encoding="utf-8")


def manual():
    """The figures of the README, the tutorial and the API's page."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        script = Path("cells.py").resolve()  # A sweep needs the source of the tutorial's class.
        script.write_text("\n".join(Page("tutorial.md").cells + Page("python.md").cells))
        exec(compile(script.read_text(), script, "exec"), globals())
        save(globals()["figure"], "tutorial")
        save(api.draw(globals()["values"]), "values")
        first = api.sweep(*Page("worst-case.md").command("seeds.half_width=0.02"), wandb="disabled")
        print(first.slopes.to_string())
        with plt.rc_context(STYLE):
            save(studies.envelopes(first), "lock")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(STUDIES)}, manual")
    parser.add_argument("--out", type=Path, default=Path("outputs/studies"))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*STUDIES, "manual"}:
        parser.error(f"unknown study {min(unknown)}")
    for name in arguments.names or [*STUDIES, "manual"]:
        manual() if name == "manual" else rebuild(name, arguments.out)
