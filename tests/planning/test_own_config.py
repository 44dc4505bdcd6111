"""Users' config files, and their classes and parts on the command line."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

from rl_sweeps import api, conf
from rl_sweeps.core.errors import InputError
from rl_sweeps.project.overview import Project
from rl_sweeps.store.folder import Store
from support import plans
from support.manual import Page

GRID = "grids:\n  - {agent: uniform, T: [10, 20]}\n"
OWN = """
from rl_sweeps.api import TableAgent

class Mine(TableAgent):
    patience: float = 1.5
    regressor: dict = {}

    def plan(self, task, seen, q, rngs):
        pass
"""


def cells(line):
    return plans.plan(line, Path("conf")).cells


@pytest.mark.parametrize(
    "opening",
    ["", "---\n", "# Mine.\n# @package _global_\n", "\ufeff# Mine.\r\n", f"#{'-' * 600}\n---\n"],
)
def test_an_experiment_needs_no_clean_header(here, opening):
    here.write("conf/experiment/own.yaml", f"{opening}defaults:\n  - override /env: chain\n{GRID}")
    assert [cell.name for cell in cells("experiment=own")] == [
        "uniform on chain T=10",
        "uniform on chain T=20",
    ]


def test_a_header_under_a_comment_counts_in_any_group(here):
    here.write(
        "conf/agent/own.yaml", "# Ours.\n# @package _global_\nT: 7\nagent: {_target_: mine.Mine}"
    )
    here.write("mine.py", OWN)
    assert [cell.position.budget for cell in cells("agent=own env=chain")] == [7]


def test_a_class_needs_no_file_and_cfg_shows_its_keys(here):
    here.write("mine.py", OWN)
    (cell,) = cells("agent=mine.Mine env=chain agent.patience=2")
    assert (cell.position.labels["agent"], cell.recipe.spec["agent"]["patience"]) == ("Mine", 2)
    assert "patience: 1.5" in here.run("agent=mine.Mine --cfg job")
    assert "exploration.temperature0: 0.1" in here.run("agent.exploration=boltzmann --cfg job")


def test_an_own_mapping_with_a_parts_name_stays_a_mapping(here):
    here.write("mine.py", OWN)
    here.write("conf/agent/own.yaml", "_target_: mine.Mine\nregressor: {_target_: a.B, c: 1}")
    (cell,) = cells("agent=own env=chain agent.regressor.c=2")
    assert cell.recipe.spec["agent"]["regressor"] == {"_target_": "a.B", "c": 2}


def test_a_part_in_a_file_equals_one_on_the_command_line(here):
    text = "defaults: [eps_greedy, _self_]\nexploration: {_target_: boltzmann, decay: 0.5}"
    here.write("conf/agent/own.yaml", text)
    typed = "agent=eps_greedy env=chain agent.exploration.decay=0.5 agent.exploration=boltzmann"
    assert cells("agent=own env=chain")[0].id == cells(typed)[0].id
    plain = cells("agent=own env=chain agent.exploration=epsilon_greedy")
    assert plain[0].id == cells("agent=eps_greedy env=chain")[0].id


def test_keys_that_a_part_leaves_idle_make_no_more_cells(here):
    line = "agent.exploration=epsilon_greedy,boltzmann agent.epsilon0=0.1,0.2"
    assert [cell.position.labels["agent.epsilon0"] for cell in cells(line)] == [0.1, 0.2, None]


def test_keys_of_other_agents_do_not_count_towards_the_limit(here, monkeypatch):
    monkeypatch.setattr("rl_sweeps.planning.planner.MAX_CELLS", 6)
    assert len(cells("agent=ucbvi,psrl env=chain agent.bonus=1,2,3 agent.prior=1,2,3")) == 6


@pytest.mark.parametrize(
    ("line", "file", "old", "new"),
    [
        ("agent.exploration=inverse_gap.InverseGap", "inverse_gap.py", "1 / (1", "2 / (1"),
        ("agent.regressor=splines.splines", "splines.py", "alpha=0.1", "alpha=0.2"),
    ],
)
def test_an_edit_to_a_part_changes_its_runs_but_one_to_its_claim_does_not(
    here, line, file, old, new
):
    Page("parts.md").write_files(here.user.home)
    (before,) = cells(line)
    here.edit("my conjecture", "my theorem", file)
    assert cells(line)[0].id == before.id
    here.edit(old, new, file)
    assert cells(line)[0].id != before.id


def test_a_regressor_with_one_more_key_replaces_no_series(here):
    store, line = Store(here.user.out), "agent.regressor=sklearn.linear_model.Ridge T=10,20"
    for more in ([], ["agent.regressor.alpha=2"]):
        with store.locked():
            store.freeze(plans.plan(" ".join([line, *more])))
    assert len(Project.open(store).cells) == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seed=1,2,3", "write seeds.count=3 seeds.first=1$"),
        ("+seed=0", "write seeds.count=1$"),
        ("seeds=5", "write seeds.count=5$"),
        ("agent=seq_tq,vr_q env=garnet samples=1000", "^agent=vr_q: samples=1000 is too small"),
        ("agent=eps_greedy,ucbvi env=chain agent.bonus=-1", "^agent=ucbvi: agent.bonus=-1"),
        ("agent.exploration.decay=1", "unknown key 'agent.exploration.decay'"),
    ],
)
def test_errors_say_what_to_do_and_where(here, line, message):
    with pytest.raises(InputError, match=message):
        cells(line)


def test_a_regressor_that_only_a_claim_mentions_still_counts(here):
    Page("parts.md").write_files(here.user.home)
    here.edit("    regressor: object = splines\n", "", "splines.py")
    here.edit("my conjecture", "splines", "splines.py")
    (before,) = cells("agent.regressor=splines.splines")
    here.edit("alpha=0.1", "alpha=9", "splines.py")
    assert cells("agent.regressor=splines.splines")[0].id != before.id


def test_a_file_that_was_imported_before_its_edit_is_read_anew(here, monkeypatch):
    here.write("mine.py", OWN)
    monkeypatch.syspath_prepend(here.user.home)
    old = import_module("mine")
    here.edit("1.5", "2.25")
    assert cells("agent=mine.Mine env=chain")[0].recipe.spec["agent"]["patience"] == 2.25
    assert sys.modules.pop("mine") is old


@pytest.mark.parametrize("text", ["m (1).npz", "relu,tanh", "null", "007", "a=b 'c'"])
def test_text_in_an_experiment_or_from_python_is_one_value(here, text):
    here.write("conf/experiment/own.yaml", f'grids:\n  - {{agent.label: "{text}", samples: 100}}')
    (cell,) = cells("experiment=own agent=toy env=chain")
    assert cell.recipe.spec["agent"]["label"] == text
    keys = {"agent.label": text, "wandb": "disabled"}
    swept = api.sweep(keys, agent="toy", env="chain", samples=100, config_dir="conf")
    assert set(swept.runs["agent.label"]) == {text}


def test_values_in_one_string_are_told_to_be_a_list(here):
    here.write("conf/experiment/own.yaml", "grids:\n  - T: 500,2000")
    with pytest.raises(InputError, match=r"list them: \[500,2000\]"):
        cells("experiment=own")


def test_a_config_yaml_needs_no_key_that_came_later(here):
    packaged = (Path(conf.__file__).parent / "config.yaml").read_text().splitlines()
    earlier = (line for line in packaged if not line.startswith(("x:", "  - trial")))
    here.write("conf/config.yaml", "\n".join(earlier))
    assert len(cells("T=10,20")) == 2


def test_a_grid_takes_no_key_of_hydras(here):
    here.write("conf/experiment/own.yaml", "grids:\n  - {hydra.mode: MULTIRUN, T: 10}")
    assert "is not supported" in here.sweep("experiment=own agent=uniform env=chain", status=2)
