"""The slope table for a paper: LaTeX with booktabs, and Markdown."""

import re
from collections.abc import Sequence

from rl_sweeps.analysis.finding import Finding
from rl_sweeps.analysis.series import grouped
from rl_sweeps.core.records import describe
from rl_sweeps.report.wording import MISSING, exponent, interval, long_name

_HEADINGS = ("Measure", "In", "Slope", "95% interval", "Theory", "Verdict")
_NUMERIC = range(2, 5)
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # They would be read as options of the \\ before.
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def cells(finding: Finding) -> list[str]:
    theory = exponent(finding.bound.exponent if finding.bound else None)
    numbers = exponent(finding.slope.value), interval(finding.slope), theory
    return [long_name(finding.y), finding.x, *numbers, finding.verdict.replace("_", " ")]


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _latex_number(text: str) -> str:
    return "--" if text == MISSING else f"${text}$"


def to_latex(findings: Sequence[Finding]) -> str:
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{tabular}{llrrrl}", r"\toprule"]
    lines.append(" & ".join(map(_latex, _HEADINGS)) + r" \\")
    for group in grouped(findings, lambda finding: finding.labels):
        name = f"{describe(group[0].labels)} ({group[0].points.seeds} seeds)"
        lines += [r"\midrule", rf"\multicolumn{{6}}{{l}}{{\emph{{{_latex(name)}}}}} \\"]
        for row in map(cells, group):
            shown = (_latex_number(c) if i in _NUMERIC else _latex(c) for i, c in enumerate(row))
            lines.append(" & ".join(shown) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def to_markdown(findings: Sequence[Finding]) -> str:
    rows = [
        ["Series", "Seeds", *_HEADINGS],
        ["---", "--:", "---", "---", "--:", "--:", "--:", "---"],
    ]
    for finding in findings:
        row = (c if i in _NUMERIC else _markdown(c) for i, c in enumerate(cells(finding)))
        rows.append([_markdown(describe(finding.labels)), str(finding.points.seeds), *row])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
