import subprocess
import sys
from dataclasses import replace
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import pytest
from omegaconf import OmegaConf

from rl_sweeps.launch.jobs import missing_jobs
from rl_sweeps.launch.local import Pool
from rl_sweeps.planning import config_files, gpus
from rl_sweeps.planning.components import settings_class
from rl_sweeps.planning.config import LocalLauncher
from rl_sweeps.planning.overrides import from_grid
from rl_sweeps.planning.planner import Order
from rl_sweeps.planning.review import reviewing
from rl_sweeps.planning.slurm_settings import SlurmLauncher
from rl_sweeps.store.folder import Store
from support.plans import plan

CONF = Path(str(resources.files("rl_sweeps.conf")))
EXPERIMENTS = sorted(file.stem for file in CONF.glob("experiment/*.yaml"))


def ids(line):
    return [cell.id for cell in plan(line).cells]


@pytest.mark.parametrize("file", sorted(CONF.glob("[ae][gnr]*/*.yaml")), ids=lambda f: f.stem)
def test_each_file_lists_its_classes_keys_and_defaults(file):
    config = OmegaConf.to_container(OmegaConf.load(file))
    fields = settings_class(file.parent.name, config).model_fields
    assert config.keys() - {"_target_"} == fields.keys()
    if (file.parent.name, file.stem) != ("architecture", "dqn"):
        for name, field in fields.items():
            assert (
                field.is_required()
                or "${" in str(config[name])
                or config[name] == field.get_default(call_default_factory=True)
            )


def test_the_slurm_file_holds_the_defaults():
    assert OmegaConf.load(CONF / "launcher/slurm.yaml") == SlurmLauncher().model_dump()


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_composes_and_runs(name, monkeypatch):
    def ends_only(grid):
        """What lies between two valid numbers is valid."""
        for one in from_grid(grid):
            is_numeric = all(isinstance(value, int | float) for value in one.values)
            ends = (*dict.fromkeys((min(one.values), max(one.values))),) if is_numeric else None
            yield replace(one, values=ends or one.values)

    monkeypatch.setattr(config_files, "from_grid", lambda grid: list(ends_only(grid)))
    whole = plan(f"experiment={name} ladder.ratio=10")
    assert not whole.skipped
    if name.endswith("_cluster"):
        return  # The same agents as at laptop size, only larger.
    # The first cell of each agent on each env, at no more than a few episodes.
    for cell in {repr(cell.recipe.options): cell for cell in reversed(whole.cells)}.values():
        spec = cell.recipe.spec | ({"T": 3} if cell.position.budget_key == "T" else {})
        with reviewing(whole.import_paths) as reviewer:
            (result,) = reviewer.builder.trial(spec).run([0])
        result.check_finite()
        assert {measure.stored_as for measure in cell.claims.measures} <= result.measures.keys()


def test_identity_follows_only_what_decides_the_result():
    base = "agent=seq_tq env=garnet samples=1e6"
    same = "samples=1000000 seeds.per_job=2 wandb=disabled launcher=slurm"
    assert ids(f"{base} {same}") == ids(base)
    beside = f"{base} agent=seq_tq,dnn_vi env.H=9 architecture=fixed".partition(" ")[2]
    assert ids(beside)[:1] == ids(base)
    for change in ("env.gamma=0.8", "agent.step_offset=3", "samples=2e6", "env.instance=1"):
        assert ids(f"{base} {change}") != ids(base)
    assert ids("T=1e4 env.alpha=1") == ids("T=10000 env.alpha=1.0")


def test_a_key_need_not_fit_every_agent_and_experiments_keep_their_grids():
    cells = plan("agent=dnn_vi,uniform agent.rho=0.3,0.6 T=10").cells
    assert [cell.position.labels["agent.rho"] for cell in cells] == [0.3, 0.6, None]
    assert len(ids("experiment=depth,myopia")) == len(
        ids("experiment=depth") + ids("experiment=myopia")
    )
    assert {len(cell.seeds) for cell in plan("experiment=depth seeds=paper").cells} == {32}


def test_the_default_folder_is_the_same_for_the_same_work():
    folder = Order.compose(["T=5,6", "env=linear"]).folder
    assert Order.compose(["env=linear", "launcher.workers=1", "T=5,6"]).folder == folder
    assert Order.compose(["env=linear", "T=5,7"]).folder != folder


def test_seeds_per_job_shrinks_to_fit_the_memory():
    (cell,) = plan("T=1e6 memory_gb=1").cells
    assert 1 <= cell.packing.seeds_per_job < 8
    assert max(job.bytes for job in missing_jobs(plan("T=1e6 memory_gb=1").cells)) <= 2**30


def test_planning_loads_neither_torch_nor_wandb(cold):
    code = (
        "import sys, rl_sweeps.api; from rl_sweeps.cli.main import main;"
        "main(['experiment=quickstart', 'dry_run=true']);"
        "sys.exit(bool({'torch', 'wandb', 'matplotlib'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("line", "device"),
    [
        ("launcher.partition=gpu", "cpu"),
        ("launcher.extra.gres=scratch:10", "cpu"),
        ("launcher.gpus=1 device=cpu", "cpu"),
        ("launcher.gpus=0 device=auto", "cpu"),
        ("launcher.gpus=1", "cuda"),
        ("device=cuda", "cuda"),
        ("device=auto", "cuda"),
        ("launcher.extra.gres=gpu:a100:1", "cuda"),
        ("launcher.extra.gpus_per_node=1", "cuda"),
    ],
)
def test_a_cluster_job_gets_a_gpu_only_when_asked(line, device):
    assert plan(f"launcher=slurm {line}").device == device


def test_local_workers_use_each_gpu_that_works(monkeypatch, tmp_path):
    answer = SimpleNamespace(returncode=0, stdout=f'[{2**33}, "no kernel image", {2**32}]')
    monkeypatch.setattr(gpus, "subprocess", SimpleNamespace(run=lambda *_, **__: answer))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,2,GPU-7f")
    working = gpus.local_gpus("auto", True).bytes_by_name
    planned = plan("seeds.count=256 device=auto")
    assert planned.launcher["workers"] == 2
    assert 2**31 < missing_jobs(planned.cells)[0].bytes < 0.65 * 2**32
    pool = Pool(Store(tmp_path), LocalLauncher.parse(planned.launcher), [*working])
    assert [pool.variables(i)["CUDA_VISIBLE_DEVICES"] for i in range(3)] == ["5", "GPU-7f", "5"]


def test_local_workers_share_the_memory_of_the_gpu(monkeypatch):
    monkeypatch.setattr(gpus, "_survey", lambda _: gpus.LocalGpus({"0": 4 * 2**30}, ""))
    for line, workers in [("device=auto", 1), ("device=cuda launcher.workers=2", 2)]:
        planned = plan(f"seeds.count=256 {line}")
        assert planned.launcher["workers"] == workers
        assert 2**30 < workers * missing_jobs(planned.cells)[0].bytes < 3 * 2**30
    assert plan("agent=uniform device=auto").launcher["workers"] is None
