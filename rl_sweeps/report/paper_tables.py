"""Sets a table for a paper: in LaTeX with booktabs, or in Markdown."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from rl_sweeps.report.table import Table
from rl_sweeps.report.wording import MISSING

# In points. An article's text is 345 wide, and the table is set in \footnotesize.
_ROOM, _GAP, _TIMES_TEN = 340, 6, 26
_LETTERS = ((r"[ .,:\[\]()ilftrj]", 3.2), (r"[a-ln-vx-z0-9_]", 4.6), (".", 7.5))
_CHARACTERS_A_LINE, LINES_A_PAGE = 70, 45
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_GREEK += " upsilon phi chi psi omega"
_ESCAPES = (
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # They would be read as options of the \\ before.
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {  # pdfLaTeX stops at a Greek letter. Unicode spells one of them in its own way.
        unicodedata.lookup(f"greek small letter {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in _GREEK.split()
    }
)
_LATEX = str.maketrans(_ESCAPES)


class Latex(NamedTuple):
    """In parts, so that the page can join the rows that its filter lets through."""

    frames: list[tuple[str, str]]
    """What opens and closes a table that fits a page, and one that does not."""
    rows: list[tuple[str, str, int]]
    """Each has a title, which is set where it changes; its own line; and the title's lines."""
    notes: list[str]


def _text(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f]", " ", text).split()).translate(_LATEX)


def _breakable(text: str) -> str:
    """TeX would not break a long name, such as a path."""
    words = (re.findall(".{1,24}", word) if len(word) > 40 else [word] for word in text.split())
    return " ".join(r"\allowbreak{}".join(map(_text, pieces)) for pieces in words)


def _number(text: str) -> str:
    powers = re.sub(r"e(-?\d+)", r"\\times 10^{\1}", text)
    return "--" if text in ("", MISSING) else f"${powers}$"


@cache
def _letter_width(letter: str) -> float:
    return next(width for kind, width in _LETTERS if re.match(kind, letter, re.S))


def _width(text: str, is_number: bool = False) -> float:
    return sum(map(_letter_width, text)) + _TIMES_TEN * is_number * text.count("e")


def _columns(table: Table) -> list[int]:
    """Those that fit. The others go into a title above the rows, long names first."""
    widths = {
        index: _GAP + max(_width(name), *(_width(line[index], is_number) for line in table.lines))
        for index, (name, is_number) in enumerate(zip(table.headings, table.numeric, strict=True))
    }

    def readiness(index: int) -> tuple[bool, bool, float]:
        name = table.headings[index]
        is_about_series = not table.numeric[index] or name == "Seeds"
        return name not in ("Measure", "Verdict", "Notes"), is_about_series, widths[index]

    while sum(widths.values()) > _ROOM:
        del widths[max(widths, key=readiness)]
    return list(widths)


def _titles(table: Table, kept: list[int]) -> Iterator[str]:
    last: list[str] = []
    for line in table.lines:
        moved = [(index, cell) for index, cell in enumerate(line) if index not in kept and cell]
        parts = [f"{table.headings[i]}: {cell}" if i else cell for i, cell in moved]
        # A measure with no claim stays under the title of its series.
        if parts != [part for part in last if not part.startswith("Claimed by")]:
            last = parts
        yield "; ".join(last)


def latex_parts(table: Table) -> Latex:
    kept = _columns(table)
    rows = []
    for line, title in zip(table.lines, _titles(table, kept), strict=True):
        own = " & ".join((_number if table.numeric[i] else _text)(line[i]) for i in kept)
        # A box of no width, or the last column would take all the room that a title has to spare.
        text = rf"\raggedright\itshape {_breakable(title)}\strut"
        box = rf"\makebox[0pt][l]{{\parbox[t]{{{_ROOM}pt}}{{{text}}}}}"
        above = rf"\addlinespace\multicolumn{{1}}{{@{{}}l}}{{{box}}} \\*" if title else ""
        rows.append((above, rf"{own} \\", -(-len(title) // _CHARACTERS_A_LINE)))
    shape = "".join("r" if table.numeric[index] else "l" for index in kept)
    head = " & ".join(_text(table.headings[index]) for index in kept)
    # The rules are as wide as the titles, if there are any.
    is_titled = len(kept) < len(table.headings)
    edge, star = (r"\extracolsep{\fill}", "*") if is_titled else ("", "")
    margin = rf"\dimexpr\linewidth-{_ROOM}pt" if is_titled else r"\fill"
    margins = rf"\setlength{{\LTleft}}{{0pt}}\setlength{{\LTright}}{{{margin}}}"
    frames = [
        (
            f"% Needs \\usepackage{{{packages}}}\n"
            rf"\begingroup\footnotesize\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}{before}"
            f"\n\\begin{{{name}}}{width}{{@{{{edge}}}{shape}@{{}}}}\n"
            f"\\toprule\n{head} \\\\\n\\midrule{after}",
            f"\\bottomrule\n\\end{{{name}}}\\par\\endgroup",
        )
        for name, width, packages, before, after in (
            (f"tabular{star}", f"{{{_ROOM}pt}}" * is_titled, "booktabs", r"\noindent", ""),
            ("longtable", "", "booktabs,longtable", margins, r"\endhead"),
        )
    ]
    notes = enumerate(map(_breakable, table.notes), 1)
    return Latex(
        frames,
        rows,
        [rf"{{\footnotesize\raggedright\noindent {n}. {note}\par}}" for n, note in notes],
    )


def to_latex(table: Table) -> str:
    parts, lines, last, height = latex_parts(table), [], "", 0
    for title, own, title_lines in parts.rows:
        lines += [title, own] if title not in ("", last) else [own]
        last, height = title, height + 1 + title_lines * (title != last)
    opening, closing = parts.frames[height > LINES_A_PAGE]
    return "\n".join([opening, *lines, closing, *parts.notes, ""])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def to_markdown(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        pairs = zip(cells, table.numeric, strict=True)
        return (
            f"| {' | '.join(cell if is_number else _markdown(cell) for cell, is_number in pairs)} |"
        )

    rule = line(["--:" if is_number else "---" for is_number in table.numeric])
    notes = (f"{number}. {_markdown(note)}" for number, note in enumerate(table.notes, 1))
    return "\n".join([line(table.headings), rule, *map(line, table.lines), "", *notes, ""])
