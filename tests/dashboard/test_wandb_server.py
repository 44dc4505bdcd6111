"""Servers that stall, refuse, forget or change, and the ways to reach one."""

import base64
import math

import pytest

from rl_sweeps.dashboard import publishing
from support.mock_wandb import MockWandb, Proxy
from support.publishing import assert_no_secret, kinds, upload
from support.user import TOY, wait_for
from support.wandb_view import empty_panels, panels

WHOLE = ["series", "summary"]
LATE = """
import os, time
from faulty import Toy

class Late(Toy):
    may_probe = False

    def learn(self, task, oracle, q, rng):
        while task.samples > 1e8 and os.path.exists("hold"):
            time.sleep(0.1)
        return super().learn(task, oracle, q, rng)
"""


def is_whole(server, place="team/rl-sweeps"):
    (series,), (summary,) = (server.runs(kind, place) for kind in WHOLE)
    return len(series.history) == 3 and summary.table("slopes")[0]["y"] == "error"


@pytest.mark.parametrize("follows", [False, True])
def test_a_running_sweep_shows_its_progress_and_provisional_slopes(user, server, follows):
    (user.home / "late.py").write_text(LATE)
    user.hold()
    line = f"{TOY} agent=toy,late.Late samples=1e2,1e3,1e4,1e9 seeds.count=2"
    commands = [user.start_sweep(line, "wandb=disabled" if follows else "wandb=online")]
    if follows:
        wait_for(user.files)
        commands.append(user.start("publish", "out", "--follow"))
    wait_for(lambda: any(r.summary.get("runs_done", 0) >= 12 for r in server.runs("summary")))
    wait_for(
        lambda: (
            server.views and not empty_panels(server) and len(panels(server)["Still running"]) == 5
        )
    )
    (summary,) = server.runs("summary")
    (row,) = (r for r in summary.table("slopes") if (r["agent"], r["y"]) == ("Late", "error"))
    assert (row["verdict"], row["slope"]) == ("provisional", pytest.approx(-0.5, abs=0.01))
    assert [r["at"] for r in summary.table("points_so_far") if r["agent"] == "Late"] == [
        100,
        1000,
        10000,
    ]
    assert commands[-1].poll() is None
    user.release()
    output = "".join(map(user.end, commands))
    assert "is up to date" in output
    assert kinds(server.runs()) == ["series", *WHOLE]
    assert "provisional" not in str([summary.summary, summary.table("slopes")])
    assert "Still running" not in panels(server)
    assert empty_panels(server) == []


def test_a_listing_that_is_late_makes_no_second_copy(swept, server):
    server.freeze_listing()
    assert upload()
    assert upload()
    assert is_whole(server)
    server.freeze_listing()
    swept.sweep("seeds.count=9")
    server.delete(*server.runs("summary"))
    assert upload()
    assert upload()
    assert kinds(server.runs()) == [*WHOLE, "superseded"]
    assert not server.refused[409]


def test_publish_waits_as_long_as_the_server_asks(swept, server):
    server.refusals, server.retry_after = {"upsertBucket": (429, 1)}, 4
    assert "is up to date" in swept.run("publish out")
    assert is_whole(server)
    assert server.refused[429] <= 2


def test_a_missing_key_is_found_before_any_work(here, server, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    assert "wandb login" in here.sweep("wandb=online", status=2)
    assert not here.user.out.exists()
    assert not server.bodies


def test_what_was_deleted_on_the_server_is_published_anew(swept, server):
    swept.run("publish out")
    for run in server.runs():
        server.delete(run)
    server.views.clear()
    assert "is up to date" in swept.run("publish out")
    assert is_whole(server)
    assert len(server.views) == 1
    assert not server.refused[409]


def test_each_entity_project_and_server_gets_the_whole_sweep(swept, server, monkeypatch):
    assert upload() == "team/rl-sweeps"
    server.default_entity = "other-account"
    assert upload() == "other-account/rl-sweeps"
    monkeypatch.setenv("WANDB_ENTITY", "lab")
    assert upload() == "lab/rl-sweeps"
    monkeypatch.setenv("WANDB_PROJECT", "paper")
    assert upload() == "lab/paper"
    assert upload(entity="given", project="too") == "given/too"
    assert len(server.projects) == 5
    assert all(is_whole(server, place) for place in server.projects)
    second = MockWandb()
    monkeypatch.setenv("WANDB_BASE_URL", second.url)
    assert upload() == "lab/paper"
    second.close()
    assert is_whole(second, "lab/paper")


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ("graphql", None),
        ("file_stream", None),
        ("upsertBucket", 409),
        ("file_stream", 429),
        # Of these W&B's client says nothing.
        ("createArtifact", 429),
        ("file_stream", 403),
        ("/storage/", 403),
    ],
)
def test_what_the_server_did_not_take_is_not_called_published(
    swept, server, monkeypatch, caplog, asked, status
):
    server.stalls_on, server.refusals = (
        (None, {asked: (status, math.inf)}) if status else (asked, {})
    )
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "SWEEP_PATIENCE_SECONDS", 2)
        assert upload() is None
    assert "rl-sweeps publish" in caplog.text
    server.stalls_on, server.refusals = None, {}
    assert upload()
    assert is_whole(server)


def test_publish_rides_out_a_few_429s_and_fails_on_a_refusal(swept, server, caplog):
    server.refusals = dict.fromkeys(("query Runs", "upsertBucket", "file_stream"), (429, 2))
    assert "is up to date" in swept.run("publish out")
    assert server.refused[429] == 6
    assert is_whole(server)
    server.refusals = {"query Runs": (403, math.inf)}
    output = swept.run("publish out --project paper", status=1) + caplog.text
    assert "is up to date" not in output
    assert "rl-sweeps publish out --project=paper" in output


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "WANDB_HTTP_PROXY"])
def test_all_goes_through_a_proxy_whose_password_stays_out(swept, server, monkeypatch, variable):
    proxy = Proxy(server)
    # The client passes by HTTP_PROXY for `localhost` and 127.0.0.1, but not for this spelling.
    server.url = server.url.replace("127.0.0.1", "LOCALHOST")
    monkeypatch.setenv("WANDB_BASE_URL", server.url)
    monkeypatch.setenv(variable, proxy.url.replace("//", "//me:planted-password@"))
    assert upload()
    proxy.close()
    assert is_whole(server)
    login = f"Basic {base64.b64encode(b'me:planted-password').decode()}"
    assert proxy.logins == [login] * len(server.bodies)
    files = (path.read_bytes() for path in swept.user.out.rglob("*") if path.is_file())
    assert_no_secret([*server.bodies, *files])
