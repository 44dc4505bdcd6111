"""Changes where and how a stored plan runs, never what it computes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import PRIMARY, top_key
from rl_sweeps.planning.compose import assign
from rl_sweeps.planning.gpus import placement
from rl_sweeps.planning.planner import Order
from rl_sweeps.planning.slurm_settings import parse_launcher
from rl_sweeps.store.plan import Plan, Wandb

_KEYS = ("launcher", "device", "wandb", "checkpoint_minutes")


def _delivered(order: Order, plan: Plan) -> Plan:
    """An option replaces the stored group, and a dotted key only its own value."""
    keys, given = [one.key for one in order.overrides], order.root.model_dump()
    config = plan.model_dump(include={*_KEYS})
    # A sweep that had GPUs goes on without them where there are none.
    config["device"] = "auto" if plan.device == "cuda" else plan.device
    config |= {key: given[key] for key in _KEYS if key in keys}
    if "launcher.gpus" in keys:
        config["device"] = given["device"]
    for one in (one for one in order.overrides if "." in one.key):
        assign(config, one.key, one.values[0])
    can_use_gpu = any(cell.packing.can_use_gpu for cell in plan.cells)
    device, launcher, _ = placement(
        config["device"], parse_launcher(config["launcher"]), can_use_gpu
    )
    config |= {"device": device, "launcher": launcher.model_dump()}
    return plan.but(**config | {"wandb": Wandb.parse(config["wandb"], "wandb")})


def delivery(overrides: Sequence[str], config_dir: Path | None) -> Callable[[Plan], Plan]:
    order = Order.compose(overrides, config_dir)
    for one in order.overrides:
        if top_key(one.key) not in (*_KEYS, PRIMARY):
            raise InputError(
                f"{one.text} is not valid: resume takes only the keys of {', '.join(_KEYS)}. To "
                "change what is computed, give the sweep's command again"
            )
    return partial(_delivered, order)
