"""`rl-sweeps check`: tries the agents and envs that a command names, or this machine's GPU."""

from argparse import Namespace

from rl_sweeps.cli.main import FAILED
from rl_sweeps.workflow.inspection import check_contract

_ON_A_GPU = "device=cuda"


def _check_gpu() -> int:
    from rl_sweeps.networks.backend import describe_gpu
    from rl_sweeps.trials.device_check import check_device  # It loads torch.

    print(describe_gpu())
    status = 0
    for name, text, passed in check_device("cuda"):
        status = status if passed else FAILED
        print(f"{name}: {'ok' if passed else 'FAILED'}, {text}", flush=True)
    return status


def check(arguments: Namespace) -> int:
    named = [line for line in arguments.overrides if line.lstrip("+") != _ON_A_GPU]
    on_gpu = named != arguments.overrides
    status = _check_gpu() if on_gpu else 0
    for name, problems in (
        check_contract(named, arguments.config_dir) if named or not on_gpu else ()
    ):
        status = FAILED if problems else status
        for line in problems or ["ok"]:
            print(f"{name}: {line}")
    return status
