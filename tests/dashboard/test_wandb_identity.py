"""Folders that are alike, copied, moved or combined."""

import shutil

from support.publishing import upload


def sweeps(server):
    """The runs done in each sweep that the server shows, which must have one series each."""
    assert not server.runs("superseded")
    ids = [sorted(run.config["sweep"] for run in server.runs(k)) for k in ("series", "summary")]
    assert ids[0] == ids[1] == sorted(set(ids[0]))
    return sorted(run.summary["runs_done"] for run in server.runs("summary"))


def test_twins_copies_and_combinations_are_sweeps_of_their_own(swept, server):
    shutil.copytree("out", "twin")
    assert upload()
    shutil.copytree("out", "copy")
    swept.run("report out twin --out both")
    assert all(map(upload, ("twin", "copy", "both")))
    assert sweeps(server) == [24] * 4


def test_a_moved_folder_keeps_its_runs_even_without_its_wandb_folder(swept, server):
    assert upload()
    names = {run.name for run in server.runs()}
    shutil.rmtree("out/wandb")
    shutil.move("out", "moved")
    assert upload("moved")
    assert {run.name for run in server.runs()} == names
    assert len(server.runs("series")[0].history) == 3


def test_a_copy_that_looked_like_a_move_parts_from_its_original(swept, server):
    """As on two machines, where neither can see the other."""
    assert upload()
    shutil.copytree("out", "laptop")
    shutil.move("out", "cluster")
    swept.sweep("out=laptop seeds.count=9")
    assert upload("laptop")
    assert upload("cluster")
    done = {run.config["sweep"]: run.summary["runs_done"] for run in server.runs("summary")}
    seeds = {done[r.config["sweep"]]: r.summary["error_slope_seeds"] for r in server.runs("series")}
    assert seeds == {24: 8, 27: 9}
