"""The slope table for a paper: LaTeX with booktabs, and Markdown."""

import re
import unicodedata
from collections.abc import Sequence

from rl_sweeps.core.records import describe, grouped
from rl_sweeps.report.wording import MISSING, exponent, interval
from rl_sweeps.stats.finding import Finding, numbered_notes

_HEADINGS = ("Measure", "In", "Slope", "95% interval", "Theory", "Verdict", "Notes")
_NUMERIC = range(2, 5)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_GREEK += " upsilon phi chi psi omega"
LATEX_ESCAPES = (
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # They would be read as options of the \\ before.
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {  # pdfLaTeX stops at a Greek letter. Unicode spells one of them in its own way.
        unicodedata.lookup(f"greek small letter {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in _GREEK.split()
    }
)
_LATEX = str.maketrans(LATEX_ESCAPES)


def cells(finding: Finding) -> list[str]:
    theory = exponent(finding.bound.exponent if finding.bound else None)
    numbers = exponent(finding.slope.value), interval(finding.slope), theory
    return [finding.title, finding.x, *numbers, finding.verdict_in_words.replace("_", " ")]


def _noted(findings: Sequence[Finding]) -> tuple[list[tuple[Finding, list[str]]], list[str]]:
    """Each finding with its cells, which end in the numbers of its notes; and the notes."""
    marks, notes = numbered_notes([finding.notes for finding in findings])
    return [(f, [*cells(f), mark]) for f, mark in zip(findings, marks, strict=True)], notes


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _latex_number(text: str) -> str:
    return "--" if text == MISSING else f"${text}$"


def to_latex(findings: Sequence[Finding]) -> str:
    rows, notes = _noted(findings)
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{tabular}{llrrrll}", r"\toprule"]
    lines.append(" & ".join(map(_latex, _HEADINGS)) + r" \\")
    for group in grouped(rows, lambda pair: pair[0].labels):
        first, _ = group[0]
        name = f"{describe(first.labels)} ({first.points.seeds} seeds)"
        lines += [r"\midrule", rf"\multicolumn{{7}}{{l}}{{\emph{{{_latex(name)}}}}} \\"]
        for _, row in group:
            shown = (_latex_number(c) if i in _NUMERIC else _latex(c) for i, c in enumerate(row))
            lines.append(" & ".join(shown) + r" \\")
    lines.append(r"\bottomrule")
    lines += [rf"\multicolumn{{7}}{{p{{12cm}}}}{{\footnotesize {_latex(n)}}} \\" for n in notes]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def to_markdown(findings: Sequence[Finding]) -> str:
    noted, notes = _noted(findings)
    rows = [
        ["Series", "Seeds", *_HEADINGS],
        ["---", "--:", "---", "---", "--:", "--:", "--:", "---", "---"],
    ]
    for finding, own in noted:
        row = (c if i in _NUMERIC else _markdown(c) for i, c in enumerate(own))
        rows.append([_markdown(describe(finding.labels)), str(finding.points.seeds), *row])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, *([""] if notes else []), *map(_markdown, notes), ""])
