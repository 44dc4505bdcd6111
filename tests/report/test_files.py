"""What lies beside the page."""

import pytest

from rl_sweeps.report.tables import to_csv


def test_users_text_stays_text_in_file_names_and_tables(failing):
    figures = sorted(path.name for path in failing.out.glob("figures/[!.]*"))
    assert {name.rpartition(".")[2] for name in figures} == {"png", "pdf"}
    assert all(
        name.replace("=", "").replace(".", "").replace("-", "_").isidentifier() for name in figures
    )
    latex, markdown = (
        (failing.out / f"slopes.{kind}").read_text(encoding="utf-8") for kind in ("tex", "md")
    )
    latex = latex.replace(r"\allowbreak{}", "")
    assert r"\textbackslash{}input\{x\}\&\_\%\#\$" in latex
    assert r"\textbar{}/../{[}x{]}" in latex
    assert r"\</script\>\<!--\<script\> \\input{x}\&\_%#\$" in markdown
    assert r"\|/../\[x\]" in markdown


def test_a_large_sweep_draws_only_its_main_figures(many):
    assert "For every figure" in many.output
    assert not list(many.out.glob("figures/*.pdf"))


def test_a_swept_setting_gets_its_optimum_and_the_theorys_choice(mixed):
    (row,) = mixed.table("optima")
    # K = ceil(10 ln(40 sqrt(10000))) = 83 outer iterations share 10000 sweeps.
    assert (row["best"], row["as_good"]) == ("100.0", "100")
    assert float(row["theory_choice"]) == pytest.approx(10000 / 83)


def test_negative_numbers_stay_numbers_in_csv():
    assert to_csv([{"a": -0.5, "b": "-x", "c": None}]) == "a,b,c\n-0.5,'-x,\n"
