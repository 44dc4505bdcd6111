"""What the server ends up with, read back from the mock and set beside the sweep's own tables."""

import json
import re

import pytest
from PIL import Image

from rl_sweeps import api
from rl_sweeps.dashboard.names import with_plain_keys
from support.mock_wandb import KEY, MockWandb
from support.publishing import assert_no_secret, kinds, upload
from support.user import TOY, User
from support.wandb_view import empty_panels, panels

WORST = (
    "agent=toy agent.label=a,b env=garnet env.gamma=1e-9,1e-3 worst=env.gamma samples=1e2,1e3,1e4"
)
# From W&B's docs on metric names.
SORTABLE = re.compile(r"[_a-zA-Z][_a-zA-Z0-9]*")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Two agents in their worst cases, with figures and a workspace."""
    user, server = User(tmp_path_factory.mktemp("worst")), MockWandb()
    user.env = {k: v for k, v in user.env.items() if not k.lower().endswith("_proxy")}
    user.env |= {"WANDB_BASE_URL": server.url, "WANDB_API_KEY": KEY, "WANDB_RUN_ID": "planted-id"}
    user.env |= {"SLURM_JWT": "planted-token", "MY_TOKEN": "planted-variable"}
    user.sweep(WORST)
    user.draws = True
    assert "team/rl-sweeps is up to date" in user.run("publish", "out")
    server.close()
    return user, server


def numbers(rows, *names):
    return [[float(row[name]) for name in names] for row in rows]


def of_error(rows, label=None):
    return [r for r in rows if r["y"] == "error" and label in (None, r.get("agent.label"))]


def test_a_series_is_one_run_with_its_means_chosen_members_and_slope(published):
    user, server = published
    assert kinds(server.runs()) == ["series", "series", "summary"]
    for run in server.runs("series"):
        label = run.config["agent_label"]
        own = "samples", "error", "error_low", "error_high", "error_chosen_env_gamma"
        means = of_error(user.table("means"), label)
        assert numbers(run.history, *own) == numbers(means, "at", "mean", "low", "high", "chosen")
        (slope,) = of_error(user.table("slopes"), label)
        assert run.summary["error_slope"] == float(slope["slope"])
        assert run.summary["error_slope_verdict"] == slope["verdict"]
        assert run.summary["error_slope_theory"] == -0.5
        first, _, last = (row["error_theory"] for row in run.history)
        assert last == pytest.approx(first / 10)
        assert first == pytest.approx(run.history[0]["error"], rel=0.2)


def test_the_summary_has_the_tables_of_slopes_envelopes_and_comparisons(published):
    user, server = published
    (summary,) = server.runs("summary")
    for table, file, columns in [
        ("slopes", "slopes", ("slope", "low", "high", "theory")),
        ("envelopes", "means", ("at", "mean", "chosen")),
        ("comparisons", "comparisons", ("difference", "low", "high", "ratio")),
    ]:
        expected = numbers(of_error(user.table(file)), *columns)
        assert expected
        assert numbers(of_error(summary.table(table)), *columns) == expected


def test_the_workspace_shows_them_and_names_only_what_was_logged(published):
    _, server = published
    (view,) = server.views.values()
    spec = json.loads(view["spec"])["section"]
    assert empty_panels(server) == []
    sections = {one["name"]: one["panels"] for one in spec["panelBankConfig"]["sections"]}
    for name, table, chart in [
        ("Slopes against theory", "slopes", "theory_exponents"),
        ("Envelopes", "envelopes", "chosen_env_gamma"),
        ("Comparisons", "comparisons", "agents_on_garnet"),
    ]:
        assert f'"{table}"' in json.dumps(sections[name])
        assert any(chart in key for p in sections[name] for key in p["config"].get("mediaKeys", []))
    configs = [panel["config"] for own in sections.values() for panel in own]
    lines = {tuple(config["metrics"]): config for config in configs if "metrics" in config}
    assert lines["error", "error_theory"]["yLogScale"]
    assert ("error_chosen_env_gamma",) in lines


def test_every_name_is_one_that_wandb_can_sort_by(published):
    _, server = published
    (summary,) = server.runs("summary")
    names = [name for run in server.runs() for name in (*run.config, *run.summary, *run.history[0])]
    names += [*summary.table("slopes")[0], *summary.table("comparisons")[0]]
    assert [name for name in names if not SORTABLE.fullmatch(name)] == []


def test_names_that_would_fall_together_stay_apart():
    renamed = with_plain_keys({"a.b": 1, "a_b": 2, "a-b": 3, "5é": 4})
    assert sorted(renamed.values()) == [1, 2, 3, 4]
    assert renamed["a_b"] == 2
    assert all(map(SORTABLE.fullmatch, renamed))


def test_no_secret_reaches_the_server(published):
    assert_no_secret(published[1].bodies)


def test_a_run_for_each_seed_adds_nothing_twice(here, server):
    here.sweep("agent=seq_tq env=garnet samples=1e3,1e4 seeds.count=2")
    assert upload(runs="seed")
    rows = {run.name: len(run.history) for run in server.runs("run")}
    errors = sorted(run.history[-1]["error"] for run in server.runs("run"))
    assert errors == sorted(float(row["error"]) for row in here.user.table())
    run = server.runs("run")[0]
    assert (run.given["groupName"], run.config["env_gamma"]) == ("seq_tq on garnet", 0.9)
    assert all(map(SORTABLE.fullmatch, [*run.config, *run.summary]))
    del run.history[1:]  # As if it had been cut off.
    assert "is up to date" in here.sweep(
        "agent=seq_tq env=garnet samples=1e3,1e4 seeds.count=2 wandb=online wandb.runs=seed"
    ) + here.run("publish out")
    assert {run.name: len(run.history) for run in server.runs("run")} == rows
    (view,) = server.views.values()
    assert '"groupBy":"cell.value"' in view["spec"]
    assert empty_panels(server) == []


def test_an_extended_sweep_updates_its_summary_and_workspace(swept, server):
    swept.run("publish out")
    swept.sweep("seeds.count=9 agent.label='',b")
    swept.run("publish out")
    assert kinds(server.runs()) == ["series", "series", "summary", "superseded"]
    (summary,), (old,) = server.runs("summary"), server.runs("superseded")
    assert old.config["sweep"] != summary.config["sweep"]
    slopes = [v for k, v in summary.summary.items() if re.fullmatch("slope_.*_error", k)]
    assert sorted(slopes) == sorted(float(r["slope"]) for r in of_error(swept.user.table("slopes")))
    (view,) = server.views.values()
    assert '"comparisons"' in view["spec"]


@pytest.mark.parametrize("runs", ["series", "seed"])
def test_a_trial_is_published_with_or_without_an_axis(here, server, runs):
    here.sweep("trial=experiments.Power trial.n=10,100,1000 seeds.count=2")
    here.sweep("trial=experiments.Power trial.n=25 trial.level=2 seeds.count=2")
    assert upload(runs=runs)
    if runs == "seed":
        assert sorted(run.summary["loss"] for run in server.runs("run")) == pytest.approx(
            sorted(2 * [0.4, 10**-0.5, 0.1, 1000**-0.5])
        )
        return
    single, series = sorted(server.runs("series"), key=lambda run: len(run.history))
    assert [row["trial_n"] for row in series.history] == [10, 100, 1000]
    assert (series.summary["loss_slope"], single.summary["loss"]) == pytest.approx((-0.5, 0.4))
    assert "loss_slope_verdict" not in single.summary


def test_every_panel_has_data_after_an_extension_that_outnumbers_the_limit(
    here, server, monkeypatch
):
    def blank(_, paths):
        for path in paths:
            Image.new("L", (1, 1)).save(path)

    here.user.draws = True
    monkeypatch.setattr("rl_sweeps.report.figures.files._save", blank)
    here.sweep(TOY)
    here.run("publish out")
    here.sweep(f"{TOY} env.instance=range(0,12) seeds.count=2")
    assert "Workspace: " in here.run("publish out")
    assert empty_panels(server) == []
    assert max(len(runs) for _, runs in panels(server)["Means"]) == 13


def test_a_workspace_of_0_3_is_repaired(swept, server):
    swept.run("publish out")
    (view,), (receipt,) = server.views.values(), swept.user.out.glob("wandb/published/*.workspace")
    view["spec"] = view["spec"].replace('"name":"sweep"', '"name":"Sweep"')
    receipt.write_text(f"{receipt.read_text().split()[0]} {'0' * 20}")
    assert all(not runs for own in panels(server).values() for _, runs in own)
    swept.run("publish out")
    assert empty_panels(server) == []


def test_a_series_logs_the_network_that_it_used_beside_the_theorems(here, server):
    line = "agent=snn_vi env=barron architecture=fixed architecture.width=5 T=4,16,64 seeds.count=1"
    here.sweep(f"{line} wandb=online wandb.tags=[paper,v2] wandb.group=ablation")
    (run,) = server.runs("series")
    assert run.config["architecture"] == "fixed"
    assert [row["used_width"] for row in run.history] == [5, 5, 5]
    assert [row["used_epsilon"] for row in run.history] == [
        float(r["epsilon"]) for r in here.user.table()
    ]
    theorems = api.run("snn_vi", "barron", T=[4, 16, 64], seeds=1)["width"].tolist()
    assert [row["used_width_theory"] for row in run.history] == theorems
    charted = [
        config["metrics"] for config, runs in panels(server)["Width, depth and epsilon"] if runs
    ]
    assert ["used_width", "used_width_theory"] in charted
    assert {(*r.given["tags"], r.given["groupName"]) for r in server.runs()} == {
        ("paper", "v2", "ablation")
    }
