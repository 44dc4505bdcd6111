import json
import shutil
from pathlib import Path

import pytest

from rl_sweeps.cli.main import main
from support.user import TOY

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_sweep_of_both_kinds_and_fit_on_its_runs(user):
    line = "agent=snn_vi,uniform,seq_tq env=linear,garnet env.H=2 T=20,60,2e2 samples=1e4,1e5,1e6"
    output = user.sweep(line, "seeds.count=5", "launcher.workers=2")
    assert "skipped: agent=seq_tq on env=linear" in output
    runs, slopes = user.table(), user.table("slopes")
    assert len(runs) == 5 * 3 * 5
    assert {run["T"] for run in runs} == {"20", "60", "200", ""}
    for run in runs[:15]:
        parts = float(run["regret_greedy"]) + float(run["regret_explore"])
        assert float(run["regret"]) == pytest.approx(parts)
    for control in (row for row in slopes if row["agent"] == "uniform"):
        assert (float(control["slope"]), control["verdict"]) == (
            pytest.approx(1, abs=0.05),
            "linear",
        )
    for x, y in (("T", "regret"), ("samples", "error")):
        process = user.start("fit", "out/runs.csv", "--x", x, "--y", y, "--json")
        fitted, own = json.loads(process.communicate()[0]), [r for r in slopes if r["y"] == y]
        for found, row in zip(fitted, own, strict=True):
            assert found.keys() == row.keys()
            assert (found["agent"], found["env"]) == (row["agent"], row["env"])
            for key in ("slope", "low", "high"):
                assert found[key] == pytest.approx(float(row[key]), abs=1e-12)


def test_ties_raise_the_horizon_exponent_from_3_to_4(quick_user):
    """Logarithms add about 0.2, so the noise must be under 0.1. That takes 256 seeds."""
    gammas = "env.gamma=0.9,0.975,0.99375"
    quick_user.sweep(f"agent=seq_tq env=leaky env.ties=1,2 {gammas} accuracy=0.1 seeds.count=256")
    one, two = quick_user.table("slopes")
    assert (one["x"], one["y"], one["theory"], one["lower_bound"]) == (
        "horizon",
        "samples_needed",
        "4.0",
        "3",
    )
    assert [float(one["slope"]), float(two["slope"])] == pytest.approx([3, 4], abs=0.3)


def test_size_and_precision_axes_and_censoring(quick_user):
    line = "agent=seq_tq env=leaky env.gamma=0.6 env.copies=1,2,4 accuracy=0.1,0.03,0.01,1e-5"
    quick_user.sweep(line, "ladder.cap=1e7", "ladder.ratio=4")
    slopes = quick_user.table("slopes")
    assert [row["x"] for row in slopes] == ["size"] * 4 + ["precision"] * 3
    assert (slopes[3]["slope"], slopes[3]["verdict"]) == ("", "inconclusive")
    assert "ladder.cap=" in slopes[3]["note"]
    assert (slopes[-1]["points"], slopes[-1]["verdict"]) == ("3", "inconclusive")
    assert float(slopes[-1]["slope"]) == pytest.approx(2, abs=0.4)


def test_failures_stop_no_other_run(user):
    output = user.sweep(
        f"{TOY} agent.fault=none,raise,diverge,die samples=100 seeds.count=1", status=1
    )
    assert [run["status"] for run in user.table()] == ["done", "failed", "failed", "failed"]
    for cause in ('raise ZeroDivisionError("planted', "NaN or infinite", "worker process died"):
        assert cause in output
    assert "1 done, 0 running, 0 queued, 3 failed" in user.run("status", "out", status=1)


def test_dry_run_writes_nothing_and_warns_of_hours(quick_user):
    output = quick_user.sweep("agent=sto_tq,seq_tq env=garnet samples=1e13 dry_run=true")
    (warning,) = [line for line in output.splitlines() if line.startswith("long:")]
    assert "sto_tq" in warning
    assert "hours" in warning
    assert not quick_user.out.exists()


def test_solve(capsys):
    assert main(["solve", "env=gymnasium", "env.id=Taxi-v4", "env.gamma=0.99"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["start_value"], len(answer["values"])) == (pytest.approx(6.32746431), 500)


def test_hydras_flags(capsys):
    assert main(["agent=snn_vi", "--cfg", "job", "-m", "agent.rho=0.5"]) == 0
    assert "rho: 0.5" in capsys.readouterr().out
    assert main(["-sc", "install=bash"]) == 0
    assert "complete " in capsys.readouterr().out


def test_the_examples_pass_the_check_and_get_verdicts(quick_user):
    shutil.copytree(EXAMPLES, quick_user.home, dirs_exist_ok=True)
    output = quick_user.run(
        "check", "--config-dir=conf", "agent=model_based,optimistic_q", "env=river"
    )
    assert [line.split(": ")[1] for line in output.splitlines()] == ["ok"] * 4
    quick_user.sweep(
        "agent=model_based,seq_tq,optimistic_q env=river samples=1e5,1e7,1e9 T=100,300,900"
    )
    rows = {(row["agent"], row["y"]): row for row in quick_user.table("slopes")}
    own, online = rows["model_based", "error"], rows["optimistic_q", "regret"]
    assert (float(own["slope"]), own["theory"]) == (pytest.approx(-0.5, abs=0.1), "-0.5")
    assert own["verdict"] in ("matches", "consistent")
    assert float(online["slope"]) < 0.8
    assert online["theory"] == "0.5"


def test_a_users_file_wins_over_a_packaged_one_of_its_name(quick_user):
    (quick_user.home / "conf/agent/seq_tq.yaml").write_text("_target_: faulty.Toy\nfault: raise")
    assert "planted" in quick_user.sweep(TOY, "agent=seq_tq", status=1)
    (quick_user.home / "conf/agent/seq_tq.yaml").write_text("defaults: [seq_tq, _self_]")
    assert "give yours another" in quick_user.sweep(TOY, "agent=seq_tq", status=2)
    (quick_user.home / "conf/config.yaml").write_text("T: 5")
    assert "replaces the packaged one" in quick_user.sweep("T=10", status=2)
