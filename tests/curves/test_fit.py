import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas import DataFrame

from rl_sweeps import api
from rl_sweeps.core.errors import InputError
from support.tables import rows

X = np.array([10, 100, 1000, 10000])
Y = (X**0.5 * np.random.default_rng(0).lognormal(0, 0.05, (6, 4))).round(4)
SLOPE = np.polyfit(np.log(X), np.log(Y.mean(axis=0)), 1)[0]
LONG = "T,regret,seed\n" + "".join(
    f"{x},{y},{s}\n" for s in range(6) for x, y in zip(X, Y[s], strict=True)
)


@pytest.fixture
def fit(fit_files):
    def findings(*texts, **options):
        files = {f"{index}.csv": text for index, text in enumerate(texts)}
        found = fit_files(files, **{"x": "T", "y": "regret"} | options)
        return found if "by" in options else found[0]

    return findings


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace(",", ";").replace(".", ","),
        LONG.replace(",", ";"),
        LONG.replace(",", "\t"),
        "\ufeff" + LONG.replace("\n", "\r\n"),
        LONG.replace("T,regret,seed", " t , Regret ,SEED"),
        LONG.replace("\n", "\n\n,,\n"),
        "Regret, by seed, for T episodes\n\n" + LONG,
        LONG.replace("\n", ",\n"),
        LONG.replace("\n10000,", '\n"10,000",'),
        LONG.replace("\n", ",\n").replace("seed,", "seed"),
        LONG + "Total,1234.5,\n",
        LONG + "66660,1234.5,Total\n",
        LONG + "\nMean:,3,\nGrand total,4,\n\nExported on Monday\n",
        LONG + rows("T,regret,seed", X, X, ["mean"] * 4),
    ],
)
def test_a_table_saved_another_way(fit, text):
    found = fit(text, theory=0.5)
    assert found.slope.value == pytest.approx(SLOPE, abs=1e-12)
    assert (found.points.seeds, found.verdict) == (6, "matches")


def test_a_file_a_seed_and_a_column_a_seed(fit):
    files = [rows("Wall time,Step,Value", X * 0, X, y) for y in Y]
    names = ",".join(f'"run-{s} - regret{end}"' for s in range(6) for end in ("", "__MIN", "__MAX"))
    export = rows(f"Step,{names},run-0 - loss", X, *np.repeat(Y, 3, axis=0), X)
    plain = rows("T," + ",".join(f"seed {s}" for s in range(6)), X, *Y)
    for found in (fit(*files, x=None, y=None), fit(export, x=None), fit(plain, y="seed*")):
        assert (found.slope, found.points.seeds) == (fit(LONG).slope, 6)


def test_groups_and_range(fit):
    x = np.tile([1, 2, 4, 8, 16, 32], 2)
    y = np.minimum(x, 8) ** np.repeat([1, 2], 6)
    found = fit(rows("T,regret,algo", x, y, np.repeat(["a", "b"], 6)), by=["algo"], first=2, last=8)
    assert [(f.labels["algo"], round(f.slope.value, 9)) for f in found] == [("a", 1), ("b", 2)]
    assert "one seed gives no interval" in found[0].notes[0]
    assert found[0].record()["low"] is None


@given(
    st.lists(st.sets(st.integers(2, 999), max_size=90), min_size=1, max_size=4), st.floats(-1, 2)
)
def test_seeds_logged_at_different_x_keep_a_power_law(grids, exponent):
    table = [
        (x, (s + 1) * x**exponent, s) for s, grid in enumerate(grids) for x in {1, 30, 1000, *grid}
    ]
    (found,) = api.fit(DataFrame(table, columns=["n", "loss", "seed"]), "n", "loss")
    assert found.slope.value == pytest.approx(exponent, abs=1e-9)


def test_what_is_left_out_is_reported(fit):
    first = rows("T,regret", [0, 1, 2, 4, 8, 16], [0, 0, 2, "", 8, 16])
    found = fit(first, rows("T,regret", [1, 2, 4, 8], [0, 2, 4, 8]))
    assert found.slope.value == pytest.approx(1)
    for words in ("1 blank", "x <= 0", "from 1 to 8", "1 value(s) are interpolated", "1 leading"):
        assert words in found.record()["note"]


def test_returns_become_regret(fit):
    returns = 3 - np.diff(np.arange(501) ** 0.6)
    monitor = '#{"t_start": 1.5, "env_id": "x"}\n' + rows("r,l,t", returns, [5] * 500, range(500))
    found = fit(monitor.replace("\n", "\r\n").replace("\r\n", "\n", 1), x=None, y=None, optimal=3)
    assert (found.x, found.y, found.slope.value) == ("episode", "regret", pytest.approx(0.6))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG, {"y": "regert"}, "regert is no column. Choose from: T, regret, seed"),
        (LONG.replace("seed", "run"), {}, "--seed 'run'"),
        (LONG + "10,1,0\n", {}, "line 26 gives seed '0' a second value at x=10"),
        (LONG + "5,oops,1\n", {}, "line 26 has 'oops' under 'regret'"),
        (LONG + "5,inf,1\n", {}, "'inf'"),
        (LONG + "5,1,\n", {}, "line 26 has nothing under 'seed'"),
        (LONG + "5,1,5,1\n", {}, "line 26"),
        ("T;regret\n1.000;5\n2.000;7\n", {}, "could be 1 or 1000"),
        ("T,regret\n1,1\n2,-1\n3,4\n", {}, "negative at x=2"),
        ("episode,r\n1,0\n2,0\n4,0\n", {"x": None, "y": None, "optimal": 1}, "subsampled"),
        ("Step,Value\n100,0\n200,0\n", {"x": None, "y": "Value", "optimal": 1}, "subsampled"),
        (LONG, {"first": 1e6}, "no x in the range"),
        (LONG.encode("utf-16"), {}, "not UTF-8"),
        ("T,regret\n", {}, "no value"),
        ("", {}, "no table"),
        ("a title\n" + LONG + "5,1,5,1,1\n", {}, "line 27"),
        (LONG + "Total,1,1\n" + "20,1,1\n", {}, "line 26 has 'Total'"),
        (LONG, {"worst": "seed"}, "for a sweep's runs.csv"),
    ],
)
def test_a_message_names_the_cause(fit, text, options, message):
    with pytest.raises(InputError, match=message):
        fit(text, **options)


def test_two_agents_are_never_averaged_as_seeds_of_one(fit):
    curves = [X**0.5, 2 * X**0.5, X, 2 * X]
    export = rows(
        "Step," + ",".join(f"{n} - regret" for n in ("a-1", "a-2", "b-1", "b-2")), X, *curves
    )
    long = rows(
        "T,regret,seed,Algo",
        np.tile(X, 4),
        np.ravel(curves),
        np.repeat(range(4), 4),
        np.repeat(["a", "b"], 8),
    )
    with pytest.raises(InputError, match="several agents: a-#, b-#"):
        fit(export, x=None)
    with pytest.raises(InputError, match="--by 'Algo'"):
        fit(long)
    for found in (fit(export, x=None, by=["run"]), fit(long, by=["algo"])):
        assert [f.slope.value for f in found] == pytest.approx([0.5, 1])
    assert fit(export, x=None, pool=True).points.seeds == 4
    with pytest.raises(InputError, match=r"'lr' is 0\.1, 0\.3"):
        fit(long.replace("Algo", "lr").replace(",a", ",0.1").replace(",b", ",0.3"))
    with pytest.raises(InputError, match="lr1-seed#, lr3-seed#"):
        fit(export.replace("a-", "lr1-seed").replace("b-", "lr3-seed"), x=None)
    with pytest.raises(InputError, match="several agents: a-#, c, d"):
        fit(export.replace("b-1", "c").replace("b-2", "d"), x=None)
    with pytest.raises(InputError, match="seed_mean, which is no seed"):
        fit(rows("T,seed0,seed1,seed_mean", X, X, X, X), y="seed*")


@pytest.mark.parametrize("counter", ["episode_num", "Iteration", "n_episodes"])
def test_subsampled_returns_are_refused_whatever_counts_them(fit, counter):
    with pytest.raises(InputError, match="subsampled"):
        fit(rows(f"{counter},r", [10, 20, 30], [0, 0, 0]), x=None, y=None, optimal=1)


@pytest.mark.parametrize(
    ("name", "verdict"), [("Regret", "linear"), ("train/cum_regret", "linear"), ("cost", "above")]
)
def test_linear_regret_is_called_so_under_any_of_its_names(fit, name, verdict):
    files = [rows(f"T,{name}", X, scale * X) for scale in range(1, 7)]
    assert fit(*files, y=name, theory=0.5, log_power=1).verdict == verdict


def test_dots_that_may_group_thousands_between_tabs(fit):
    with pytest.raises(InputError, match="--decimal"):
        fit("T\tregret\n500\t20\n1.000\t30\n2.000\t40\n")
    assert fit("T\tregret\n1\t1.000\n2\t2.000\n4\t4.000\n").slope.value == pytest.approx(1)


def test_a_file_that_is_read_in_pieces(fit, monkeypatch):
    """Each piece may look like whole numbers, and a seed's rows may lie in several."""
    monkeypatch.setattr("rl_sweeps.curves.formats.text._CELLS_AT_ONCE", 8)
    monkeypatch.setattr("rl_sweeps.curves.layouts._ROWS_AT_ONCE", 5)
    header, *lines = LONG.replace(",5\n", ",05\n").replace(",4\n", ",5\n").splitlines(True)
    for body in (lines, sorted(lines)):
        found = fit("".join([header, *body, "Total,,\n"]))
        assert (found.slope.value, found.points.seeds) == (pytest.approx(SLOPE), 6)
    for at in range(1, 6):
        with pytest.raises(InputError, match=f"line {at + 2}"):
            fit("".join([header, *lines[:at], "1,2,3,4,5\n", *lines[at:]]))


N = np.arange(50)


@pytest.mark.parametrize(
    ("header", "x", "y", "options", "slope"),
    [
        ("Step,a - loss", N, (N + 1) ** -0.5, {}, -0.5),
        ("_step,loss", N, (N + 1) ** -0.5, {"x": "_step"}, -0.5),
        ("Step,a - loss", N + 1, (N + 1) ** -0.5, {}, -0.5),
        ("Step,loss", N, (N + 1) ** 0.5, {}, 0.5),
        ("Step,loss", 10 * N, (10 * N + 1) ** 0.5, {}, 0.5),
        # In these, row 0 is the time before the first step.
        ("Step,a - loss", N, N**0.5, {}, 0.5),
        ("Step,loss", N, N.clip(0.5) ** -0.5, {}, -0.5),
        ("Step,a - loss", 100 * N, N.clip(0.5) ** -0.5, {}, -0.5),
        ("Step,a - loss", N, N.clip(0.5) ** -0.5, {"shift": 0}, -0.5),
        ("Step,loss", 100 * N, (N + 1) ** 0.5, {"shift": 100}, 0.5),
    ],
)
def test_a_count_that_starts_at_zero(fit, header, x, y, options, slope):
    found = fit(rows(header, x, y), **{"x": None, "y": "loss"} | options)
    assert found.slope.value == pytest.approx(slope, abs=1e-12)


def test_an_optimal_return_that_is_clearly_exceeded(fit):
    """Single episodes beat the right one. Under a wrong one, regret may stay positive."""
    chance = 0.7 * (1 - np.arange(1, 4001) ** -0.5) * (np.arange(4000) > 1500)
    wins = (np.random.default_rng(0).random((3, 4000)) < chance).astype(int)
    files = [rows("r", seed) for seed in wins]
    assert fit(*files, x=None, y=None, optimal=0.7).points.seeds == 3
    with pytest.raises(InputError, match=r"--optimal 0\.6 cannot be .* mean return is 0\.6[789]"):
        fit(*files, x=None, y=None, optimal=0.6)


def test_returns_in_a_column_a_seed_and_in_counted_rows(fit):
    returns = list(1 - np.diff(N**0.5))
    found = fit(rows("seed0,seed1", returns, returns[:40] + [""] * 9), x=None, y="seed*", optimal=1)
    assert (found.slope.value, found.points.x[-1]) == (pytest.approx(0.5), 40)
    log = rows("time/total_timesteps,regret", 7 * N[1:], returns)
    with pytest.raises(InputError, match="--x row"):
        fit(log, x=None, optimal=1)
    assert fit(log, x="row", optimal=1).slope.value == pytest.approx(0.5)


def test_a_data_frame_of_any_types():
    table = DataFrame({"T": np.tile(X, 6), "y": Y.ravel(), "seed": np.repeat(range(6), 4)})
    typed = table.astype({"T": "uint16", "y": "Float64", "seed": "category"}).assign(on=True)
    for one in (typed, table.astype(str), table.set_index(["seed", "T"])):
        assert api.fit(one, "T", "y")[0].slope.value == pytest.approx(SLOPE)


def test_the_command_prints_records_and_draws(here):
    here.user.draws = True
    here.write("a.csv", LONG)
    assert f'"slope": {SLOPE:.6f}'[:-1] in here.run("fit a.csv --x T --y regret --json --out f")
    assert sorted(path.suffix for path in (here.user.home / "f").iterdir()) == [".pdf", ".png"]


@pytest.mark.parametrize(("x", "has_line"), [("episode", True), ("env.gap", False)])
def test_a_figure_claims_no_more_than_the_file(here, monkeypatch, x, has_line):
    charts, here.user.draws = [], True
    monkeypatch.setattr("rl_sweeps.report.figures.drawing.save", lambda c, _: charts.append(c))
    here.write("a.csv", rows(f"{x},algo: a - regret", X, X**0.5))
    here.run("fit a.csv")
    labels = [trace.label for trace in charts[0].traces]
    assert "mean of a W&B group" in labels
    assert any("no learning" in label for label in labels) == has_line
