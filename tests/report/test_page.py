"""report.html in a real browser."""

import io
import math
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from rl_sweeps.report.page import render
from rl_sweeps.report.wording import amount
from support.user import needs

LIU = "Understanding Deep Neural Function Approximation in Reinforcement Learning"
FIRST_FIGURE = "#s1 figure >> nth=0"
MEANS = "[aria-label=dot]:not([fill-opacity]) > *"


def parsed(rows):
    def value(text):
        return float(text) if re.fullmatch(r"[-\d.e+]*\d", text) else text

    return [{key: value(text) for key, text in row.items()} for row in rows]


def having(rows, **values):
    return [row for row in parsed(rows) if all(row[k] == v for k, v in values.items())]


def unspaced(text):
    """A figure breaks long names into lines."""
    return "".join(text.split())


def listed(page, selector="#answers li:visible"):
    return page.locator(selector).evaluate_all("items => items.map((item) => item.value)")


def test_every_table_downloads_as_the_file_in_the_folder(mixed, reader):
    page = reader.open(mixed)
    page.locator("#tables details").evaluate_all("all => all.forEach((one) => one.open = true)")
    for name in ("slopes", "means", "comparisons", "samples_needed", "optima"):
        assert parsed(reader.csv(f"#table-{name}")) == parsed(mixed.table(name))
    own = parsed(reader.csv("#s2 > .table >> nth=0"))
    (stored,) = having(mixed.table("slopes"), agent="ucbvi")
    assert own == [{key: stored[key] for key in own[0]}]
    latex = reader.download("#table-slopes", "LaTeX").path().read_text()
    numbers = "$({slope:.3f})$ & $[{low:.3f}, {high:.3f}]$ & $0.500$ & {verdict}".format(**stored)
    assert numbers in latex.partition("ucbvi on lock, worst env.gap")[2].splitlines()[1]
    assert stored["note"].split("; ")[0] in latex
    assert "theory's choice: 120" in page.text_content("details:has-text('against agent.') svg")


def test_a_figures_values_are_those_of_the_runs(mixed, reader):
    page, figure = reader.open(mixed), "#s3 figure >> nth=0"
    values = parsed(reader.values(figure))
    means = having(mixed.table("means"), env="garnet", y="regret")
    assert [list(row.values())[2:] for row in values[:3]] == [
        [row[key] for key in ("at", "mean", "low", "high")] for row in means
    ]
    runs = having(mixed.table("runs"), agent="eps_greedy", env="garnet")
    seeds = (row for row in values if row["What"] == "single seeds")
    assert {(row["Which"], row["episodes T"]): row["total regret"] for row in seeds} == {
        (f"seed {run['seed']:g}", run["T"]): run["regret"] for run in runs
    }
    marks = page.locator(figure).locator(MEANS)
    tip = "episodes T: 200 total regret: {mean:.3g} 95% interval: [{low:.3g}, {high:.3g}]"
    assert reader.hover(marks.nth(1)).endswith(tip.format(**means[1]))
    heights = [marks.nth(index).bounding_box()["y"] for index in range(3)]
    rises = np.diff(heights) / np.diff(np.log([row["mean"] for row in means]))
    assert rises[0] == pytest.approx(rises[1], rel=0.01)

    # Its second measure is drawn a little to the right, which is no part of the data.
    local = reader.values("#s3 figure:has-text('between neighbours')")
    local = having(local, What="greedy regret (inconclusive)")
    greedy = [row["mean"] for row in having(mixed.table("means"), env="garnet", y="regret_greedy")]
    assert [row["episodes T"] for row in local] == [100, 400]
    slopes = np.diff(np.log(greedy)) / math.log(4)
    assert [row["slope between neighbours"] for row in local] == pytest.approx(slopes)


def test_any_series_can_be_overlaid(mixed, reader):
    page, means = reader.open(mixed), mixed.table("means")

    def overlaid():
        rows = reader.values("#overlaid")
        return [float(list(row.values())[2]) for row in rows if not row["What"].startswith("fit")]

    for number in (2, 3):
        page.get_by_label(f"{number}. ").check()
    regrets = having(means, agent="ucbvi") + having(means, env="garnet", y="regret")
    assert overlaid() == [row["mean"] for row in regrets]
    page.select_option("#measure", "greedy regret")
    assert overlaid() == [row["mean"] for row in having(means, env="garnet", y="regret_greedy")]
    assert "1 of them have no greedy regret" in page.inner_text("#left-out")
    page.click("#choose-none")
    for number in (2, 4):  # They share neither a measure nor a scale.
        page.get_by_label(f"{number}. ").check()
    page.check("#with-theory")
    text = unspaced(page.text_content("#overlaid svg"))
    assert unspaced("total regret or samples needed") in text
    assert unspaced("Li, Xu and Yu, Theorem 3: slope 4.000") in text


def test_each_claim_has_its_paper_and_each_verdict_its_meaning(mixed, reader):
    page = reader.open(mixed)
    first, second, ladder = (page.inner_text(f"#s{n} .claim >> nth=0") for n in (1, 2, 4))
    assert f"Theorem 1 of Liu, Viano and Cevher (2022), {LIU}" in first
    assert "Azar, Osband and Munos (2017), Minimax Regret Bounds" in second
    assert "Theorem 3 of Li, Xu and Yu (2022), A Note on Target Q-Learning" in ladder
    assert "Azar, Munos and Kappen (2013)" in page.inner_text("#s4")
    links = page.locator("a.verdict").evaluate_all("all => all.map((a) => [a.hash, a.title])")
    for target, meaning in set(map(tuple, links)):
        assert page.inner_text(f"{target} dd") == meaning


def test_users_text_stays_text_in_the_page_on_hover_and_in_tables(failing, markup, reader):
    page = reader.open(failing)
    answer, slope = page.inner_text("#answers li[value='1']"), failing.table("slopes")[0]
    assert f"agent.label={markup}" in answer
    assert f"slope {float(slope['slope']):.3f}" in answer
    assert "not complete" in page.inner_text("p.warning:visible")
    assert "planted <b>fault</b>" in page.inner_text("body")
    # The user's own "Theorem 1" is neither paper's.
    assert page.inner_text("#s2 .claim").endswith("its source: Theorem 1")
    assert not page.locator("cite").count()
    page.click("#choose-shown")
    tip = reader.hover(page.locator("#overlaid").locator(MEANS).first)
    assert unspaced(markup) in unspaced(tip)
    assert not page.locator("img, b").count()
    assert reader.csv("#table-slopes")[0]["agent.label"] == f"'{markup}" == slope["agent.label"]
    assert f"'{markup}: slope -0.500" in [row["What"] for row in reader.values(FIRST_FIGURE)]
    latex = reader.download("#table-slopes", "LaTeX").path().read_text(encoding="utf-8")
    latex = latex.replace(r"\allowbreak{}", "")
    assert r"\textbackslash{}input\{x\}\&\_\%\#\$a\textasciicircum{}2\$" in latex
    assert r"$\lambda$学" in latex
    assert len({line.count(" & ") for line in latex.splitlines() if " & " in line}) == 1


def test_a_figure_downloads_as_vectors_with_its_font_and_its_text(failing, markup, reader):
    page = reader.open(failing)
    pdf, svg = (reader.download(FIRST_FIGURE, kind) for kind in ("PDF", "SVG"))
    assert (failing.out / "figures" / pdf.suggested_filename).exists()
    (sheet,) = PdfReader(pdf.path()).pages
    assert sheet.mediabox.width == 3.25 * 72
    assert not sheet.images
    (font,) = sheet["/Resources"]["/Font"].values()
    glyphs = font["/DescendantFonts"][0]
    assert (glyphs["/Subtype"], "/FontFile2" in glyphs["/FontDescriptor"]) == (
        "/CIDFontType2",
        True,
    )
    drawing = ElementTree.parse(svg.path()).getroot()
    tags = {node.tag.removeprefix("{http://www.w3.org/2000/svg}") for node in drawing.iter()}
    assert tags <= {"svg", "g", "line", "path", "circle", "text"}
    for text in map(unspaced, [sheet.extract_text(), "".join(drawing.itertext())]):
        assert unspaced(f"{markup}: slope -0.500") in text
    foreign = reader.download("#s3 figure >> nth=0", "PDF")
    assert "label=λ\ufffd" in unspaced(PdfReader(foreign.path()).pages[0].extract_text())
    expect(page.locator("#s3 figure").first).to_contain_text("font lacks 学")


def test_many_series_are_filtered_and_sorted(many, reader):
    page = reader.open(many)
    assert page.locator("figure svg").count() == 2  # The summary and the setting. The rest waits.
    assert listed(page) == list(range(1, 21))
    page.select_option("#order", "slope")
    page.click("#more")
    assert listed(page) == list(range(25, 0, -1))
    assert page.get_attribute("#sections > :first-child", "id") == "s25"
    page.select_option("#verdict", "matches")
    assert 10 in listed(page)
    assert set(listed(page)) <= {9, 10, 11}
    page.select_option("#verdict", "")
    page.fill("#search", "planted power=0.1")  # And not 0.15.
    assert (listed(page), page.inner_text("#found")) == ([2], "1 of 25 series")
    assert {row["agent.power"] for row in reader.csv("#table-slopes")} == {"0.1"}
    page.fill("#search", "sup-norm")
    for order in (1, -1):
        page.click("#table-slopes th :text-is('Slope')")
        slopes = [row["slope"] for row in parsed(reader.csv("#table-slopes"))]
        assert slopes == pytest.approx([-k / 20 for k in range(25, 0, -1)][::order], abs=1e-3)
    page.fill("#search", "")
    assert r"\begin{longtable}" in reader.download("#table-slopes", "LaTeX").path().read_text()


def test_a_link_opens_its_series_every_time(many, reader):
    page = reader.open(many, "#s7")
    figure = page.locator("#s7 figure svg").first
    expect(figure).to_be_in_viewport()
    for _ in range(2):
        page.click("#s7 summary", position={"x": 5, "y": 5})
        expect(figure).to_be_hidden()
        page.click("#answers li[value='7'] a[href='#s7']")
        expect(figure).to_be_in_viewport()
    page.select_option("#verdict", "exact")  # Only the policy gap is, so no series is listed.
    expect(figure).to_be_hidden()
    page.click("#table-slopes a[href='#s7']")
    expect(figure).to_be_in_viewport()


def test_printing_leaves_nothing_out_and_nothing_changed(many, reader):
    page = reader.open(many)
    before = page.inner_text("main")
    sheets = PdfReader(io.BytesIO(page.pdf(page_ranges="1-10"))).pages
    assert any("power=1.25" in unspaced(s.extract_text()) for s in sheets)
    assert page.inner_text("main") == before
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less the margins.
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".charts svg:visible").count() == page.locator(".charts figure").count()
    assert page.locator("#table-means tbody tr:visible").count() == len(many.table("means"))
    assert page.evaluate("document.documentElement.scrollWidth") == 688


@pytest.mark.parametrize("sweep", ["mixed", "failing"])
def test_a_phone_needs_no_scrolling_sideways_and_shrinks_no_text(sweep, request, reader):
    reader.page.set_viewport_size({"width": 390, "height": 800})
    page = reader.open(request.getfixturevalue(sweep))
    page.click("#choose-shown")
    overflowing = "all => all.filter((one) => one.scrollWidth > one.clientWidth).length"
    page.locator("details").evaluate_all("all => all.forEach((one) => one.open = true)")
    assert page.locator(".scroll:visible").count() > 3
    assert not page.locator("html, .scroll").evaluate_all(overflowing)
    misfits = """all => all.filter((text) => {
      const svg = text.ownerSVGElement;
      const [box, frame] = [text, svg].map((one) => one.getBoundingClientRect());
      const isShrunk = frame.width < svg.viewBox.baseVal.width - 1;
      return isShrunk || box.left < frame.left - 1 || box.right > frame.right + 1;
    }).map((text) => text.textContent)"""
    assert page.locator("figure text").count() > 100
    assert not page.locator("figure text").evaluate_all(misfits)


def test_points_on_no_line_show_their_means(mixed, reader):
    reader.open(mixed)
    alone = having(mixed.table("means"), at=8e5)
    assert len(alone) == 9
    assert [row["mean"] for row in parsed(reader.csv("#means"))] == [row["mean"] for row in alone]


def test_the_filter_finds_authors_and_years_and_takes_no_number_for_another(mixed, reader):
    page = reader.open(mixed)
    for text, found in (("Osband", [2]), ("2017", [2]), ("Theorem 3", [4]), ("Theorem 2", [])):
        page.fill("#search", text)
        assert listed(page) == found, text


def test_the_page_writes_numbers_as_python_does(mixed, reader):
    rng = np.random.default_rng(0)
    values = [0, 1, 1e5, 1e-3, 1e12, *(rng.normal(size=300) * 10.0 ** rng.integers(-9, 12, 300))]
    script = (Path(render.__file__).with_name("scripts") / "basics.js").read_text()
    own = re.search(r"^function amount.*?^}", script, re.DOTALL | re.MULTILINE)[0]
    written = reader.page.evaluate(f"(values) => values.map({own})", values)
    assert written == list(map(amount, values))


@pytest.mark.parametrize("sweep", ["mixed", "many", "failing"])
def test_every_latex_table_is_typeset_whole_within_the_margins(sweep, request, reader, tmp_path):
    needs(shutil.which("pdflatex"), "pdflatex")
    sweep = request.getfixturevalue(sweep)
    page = reader.open(sweep)
    page.locator("#tables details").evaluate_all("all => all.forEach((one) => one.open = true)")
    places = page.locator("#tables [id^=table-]").evaluate_all("all => all.map((one) => one.id)")
    paths = [reader.download(f"#{place}", "LaTeX").path() for place in places]
    tables = [path.read_text(encoding="utf-8") for path in (*paths, sweep.out / "slopes.tex")]
    body = "\n\\clearpage\n".join(tables).replace("学", "x")  # pdfLaTeX has no font for it.
    opening = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(rf"{opening}{chr(10)}{body}\end{{document}}", "utf-8")
    for _ in range(2):  # The first finds the widths of a long table.
        command = ["pdflatex", "-halt-on-error", "paper"]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull" not in log
    text = unspaced("".join(s.extract_text() for s in PdfReader(tmp_path / "paper.pdf").pages))
    slopes = [f"{abs(float(row['slope'])):.3f}" for row in sweep.table("slopes") if row["slope"]]
    assert all(text.count(slope) >= 2 for slope in slopes)
