import pytest
import torch

from rl_sweeps.cli.main import main

ORACLE = "agent=seq_tq env=garnet"
CASES = [
    ("agent=dnn", "unknown agent 'dnn'", "dnn_vi"),
    ("env.alpa=2", "Did you mean 'env.alpha'", "env.spots"),
    ("t=500", "Did you mean 'T'", "samples"),
    ("seeds.cont=3", "seeds.count", "seeds.first"),
    ("T=0", "T=0", "a whole number >= 1"),
    ("T=500,10.5", "T=10.5", "a whole number"),
    ("T=true", "T=True", "a whole number"),
    ("env.alpha=0", "env.alpha=0", "a number > 0"),
    ("env.alpha=nan", "env.alpha=nan", "a number > 0"),
    ("agent.rho=2", "agent.rho=2", "> 0 and <= 1"),
    ("device=gpu", "device=gpu", "auto or cpu or cuda"),
    ("architecture=fixed architecture.width=100000", "width=100000", "memory_gb=8"),
    ("T=1e9", "T=1000000000", "memory_gb=8"),
    ("env=garnet env.states=1e9", "env's table", "memory_gb=8"),
    ("agent=uniform env=garnet env.states=1e5 env.H=1000 T=1 memory_gb=0.3", "0.3", "env.H"),
    ("solve env=garnet env.states=1e5 env.H=1000 memory_gb=0.3", "memory_gb=0.3", "env.H"),
    (f"{ORACLE} accuracy=0.1 env.instance=range(0,5000)", "limit of 10,000", "ladder.ratio"),
    ("agent._target_=rl_sweeps.agents.snn_vi.SnnVI", "cannot load", "agents.online.snn_vi.SnnVI"),
    ("report a b", "several folders", "--out"),
    ("env=lock worst=env.gpa", "worst=env.gpa", "sweep it"),
    ("env=lock T=5,6 worst=T", "worst=T", "env.gap"),
    ("env=lock worst=env.gap best=env.gap", "env.gap", "choose one"),
    ("env=lock env.myopia=3 env.H=3", "env.H=3", ">= 4"),
    ("agent=seq_tq env=lock samples=1e4", "a family", "env.gap"),
    ("env=bumps env.cells=8 env.gap=0.5", "env.gap=0.5", "at most 0.25"),
    ("quantile=90", "quantile=90", "<= 0.999"),
    ("env=leaky", "no agent and env go together", "oracles only"),
    ("agent=ucbvi env=besov", "no agent and env go together", "finite env"),
    ("env=chain env.myopia=9", "env.myopia=9", "env.H=5"),
    ("env=file", "env.path", "text"),
    ("samples=1e6", "samples is used by none", "take T"),
    (ORACLE, "needs a budget", "accuracy="),
    (f"{ORACLE} samples=1e6 env.gamma=1", "env.gamma=1", "> 0 and < 1"),
    (f"{ORACLE} accuracy=0", "accuracy=0", ">= 1e-100"),
    (f"{ORACLE} accuracy=0.1 samples=1e6", "both set", "choose samples="),
    (f"{ORACLE} samples=79", "samples=79 is too small", "at least 80"),
    (f"{ORACLE} samples=1e6 agent.step_scale=3", "agent.step_scale=3", "at most 1"),
    ("agent=seq_tq env=leaky env.gamma=0.2 accuracy=1", "env.gamma=0.2", "> 0.25"),
    ("T=range(1,20000)", "more cells than the limit", "10,000"),
    ("seeds.count=4,8", "seeds.count", "one value"),
    ("hydra/launcher=submitit_slurm", "sbatch", "launcher=local"),
    ("hydra/launcher=submitit_slurm hydra.launcher.nodes=2", "nodes=2", "one process"),
    ("hydra/launcher=submitit_slurm hydra.launcher.partiton=a", "partiton", "partition"),
    ("hydra.launcher.partition=a", "hydra.launcher.partition", "hydra/launcher=submitit_slurm"),
    ("hydra/sweeper=optuna", "hydra/sweeper=optuna", "best="),
    ("launcher.partition=gpu", "launcher.partition", "add launcher=slurm"),
    ("--config-name mine", "mine.yaml", "--config-dir"),
    (f"{ORACLE} env.gamma=0.999999999999 accuracy=1e-300", "accuracy=1e-300", ">= 1e-100"),
    ("env=lock env.gap='${power:1,-2,0.5}'", "env.gap", "math domain error"),
    ("launcher=slurm launcher.gpus=0 device=cuda", "device=cuda", "launcher.gpus=1"),
    ("launcher=slurm launcher.extra.array=1", "launcher.extra.array", "the sweep sets it"),
    ("launcher=slurm launcher.qos='a\nb'", "launcher.qos", "line break"),
    ("launcher=slurm", "sbatch", "launcher=local"),
    ("wandb.project=a/b", "wandb.project=a/b", "none of"),
    ("T=5,,6", "cannot read", "key=value"),
    ("--bogus", "--bogus", "--help"),
    ("reprot x", "Did you mean 'report'", "status"),
    ("status nowhere", "nowhere", "no plan"),
    ("solve env.alpha=1,2", "one env", "single value"),
    pytest.param(
        "device=cuda",
        "device=cuda",
        "auto, cpu",
        marks=pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU"),
    ),
]


@pytest.mark.parametrize(("line", "cause", "remedy"), CASES)
def test_one_message_and_nothing_started(line, cause, remedy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    assert main(line.split(" ")) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert remedy in message
    assert not list(tmp_path.iterdir())
