import pytest
import yaml

from support.plans import plan as planned

SLURM = {
    "name": "slurm",
    "partition": "gpu",
    "cpus": 4,
    "timeout_min": 30,
    "extra": {"constraint": "a100", "mail_type": "FAIL"},
}
BLOCK = {
    "partition": "gpu",
    "cpus_per_task": 4,
    "timeout_min": 30,
    "nodes": 1,
    "constraint": "a100",
    "submitit_folder": "${hydra.sweep.dir}/.submitit/%j",
    "additional_parameters": {"mail_type": "FAIL"},
}
USUAL = """# @package _global_
defaults:
  - override /agent: ucbvi
  - override /env: chain
  - override /hydra/launcher: submitit_slurm
agent: {bonus: 0.5}
hydra:
  sweeper: {params: {T: "10,20,40"}}
  launcher: BLOCK
"""


def config(here, line):
    return yaml.safe_load(here.run(f"--config-dir conf {line} --cfg job"))


@pytest.mark.parametrize(
    "line",
    [
        "-m hydra/launcher=submitit_slurm hydra.launcher.partition=gpu"
        " hydra.launcher.cpus_per_task=4"
        " hydra.launcher.timeout_min=30 hydra.launcher.constraint=a100 hydra.mode=MULTIRUN"
        " +hydra.launcher.additional_parameters.mail_type=FAIL",
        "hydra/launcher=site",
        "experiment=usual",
        "experiment=usual hydra.launcher.partition=gpu",
        "--config-name primary",
    ],
)
def test_hydras_launcher_is_our_own(here, line):
    here.write("conf/hydra/launcher/site.yaml", yaml.dump({"defaults": ["submitit_slurm"]} | BLOCK))
    here.write("conf/experiment/usual.yaml", USUAL.replace("BLOCK", str(BLOCK)))
    primary = {
        "defaults": [{"override hydra/launcher": "submitit_slurm"}],
        "hydra": {"launcher": BLOCK},
    }
    here.write("conf/primary.yaml", yaml.dump(primary))
    launcher = config(here, line)["launcher"]
    assert {key: launcher[key] for key in SLURM} == SLURM
    assert (
        config(here, f"{line} launcher=local" if "." not in line else "")["launcher"]["name"]
        == "local"
    )


def test_the_usual_form_of_an_experiment_and_where_it_runs_leaves_the_folder_alone(here):
    here.write("conf/experiment/usual.yaml", USUAL.replace("BLOCK", "{}"))
    plan = planned("experiment=usual", here.user.home / "conf")
    assert [(c.recipe.spec["T"], c.recipe.spec["agent"]["bonus"]) for c in plan.cells] == [
        (T, 0.5) for T in (10, 20, 40)
    ]
    line = "agent=uniform env=chain dry_run=true"
    assert (
        here.run(f"{line} hydra/launcher=submitit_local").split()[-1] == here.run(line).split()[-1]
    )


@pytest.mark.parametrize(
    "defaults", ["[config, {override agent: ucbvi}, _self_]", "[{agent: ucbvi}, _self_]"]
)
def test_a_primary_config_changes_only_what_it_sets(here, defaults):
    defaults = defaults.replace(
        "{override agent: ucbvi}, _self_", "_self_, {override agent: ucbvi}"
    )
    here.write(
        "conf/mine.yaml", f"defaults: {defaults}\nT: 50\nseeds: {{count: 3}}\nagent: {{bonus: 2}}"
    )
    expected = config(here, "agent=ucbvi agent.bonus=2 T=50 seeds.count=3 env=chain")
    assert config(here, "-cn mine.yaml env=chain") == expected
    here.sweep("--config-name=mine env=chain")
    assert len(here.user.table()) == 3
    assert "--config-name=mine" in (here.user.out / "report.html").read_text()


def test_what_hydra_shows(here):
    assert "agent/ucbvi" in here.user.run("agent=ucbvi", "T=1,2", "--info", "defaults")
    everything = here.user.run("--info")  # Hydra takes over the logging of its process.
    assert all(word in everything for word in ("pkg://rl_sweeps.conf", "agent/dnn_vi", "T: 2000"))
    shown = yaml.safe_load(here.run("T=1,2 launcher=slurm launcher.qos=a --cfg hydra"))["hydra"]
    assert shown.keys() == {"sweeper", "launcher"}
    assert (shown["sweeper"], shown["launcher"]["qos"]) == ({"params": {"T": "1,2"}}, "a")
