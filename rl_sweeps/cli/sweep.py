"""The default command: plan a sweep, run what is missing, and report."""

from argparse import Namespace
from collections.abc import Callable

from hydra.errors import HydraException
from omegaconf import OmegaConf

from rl_sweeps.cli.main import FAILED, INTERRUPTED
from rl_sweeps.cli.printer import Printer
from rl_sweeps.core.errors import InputError
from rl_sweeps.planning.compose import CONFIG_NAME, Composer
from rl_sweeps.planning.planner import Order
from rl_sweeps.store.checkpoints import Stopped
from rl_sweeps.workflow import sweep as workflow
from rl_sweeps.workflow.configuration import first_config


def _show_config(arguments: Namespace) -> None:
    if arguments.cfg == "job":
        config, count = first_config(arguments.overrides, arguments.config_dir)
        if count > 1:
            print(f"# the first of {count} configurations")
        print(OmegaConf.to_yaml(config), end="")
        return
    composer = Composer(arguments.config_dir)
    try:
        if arguments.cfg:
            composer.hydra.show_cfg(CONFIG_NAME, arguments.overrides, arguments.cfg, None, False)
        else:
            composer.hydra.shell_completion(CONFIG_NAME, arguments.overrides)
    except (HydraException, ValueError) as error:
        raise InputError(str(error)) from None


def exit_status(operation: Callable[[], workflow.Outcome]) -> int:
    try:
        outcome = operation()
    except Stopped:
        Printer().remark("Stopped. The same command goes on from here.")
        return INTERRUPTED
    return FAILED if outcome.failures or outcome.unfinished else 0


def sweep(arguments: Namespace) -> int:
    if arguments.cfg or arguments.shell_completion:
        _show_config(arguments)
        return 0
    order = Order.compose(arguments.overrides, arguments.config_dir)
    return exit_status(lambda: workflow.sweep(order, Printer()))
