"""The default command: plan a sweep, run what is missing, and report."""

from argparse import Namespace
from collections.abc import Callable

from hydra.errors import HydraException
from omegaconf import OmegaConf

from rl_sweeps.cli.main import FAILED, INTERRUPTED
from rl_sweeps.cli.printer import Printer
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import PRIMARY
from rl_sweeps.planning.compose import Composer
from rl_sweeps.planning.config_files import CONFIG_NAME
from rl_sweeps.planning.planner import Order
from rl_sweeps.store.checkpoints import Stopped
from rl_sweeps.workflow import sweep as workflow
from rl_sweeps.workflow.configuration import first_config, hydras_config


def _show_config(arguments: Namespace) -> None:
    if arguments.cfg != "hydra" and arguments.info in (None, "config", "all"):
        config, count = first_config(arguments.overrides, arguments.config_dir)
        if count > 1:
            print(f"# the first of {count} configurations")
        print(OmegaConf.to_yaml(config), end="")
    if arguments.cfg in ("hydra", "all"):
        print("# Of Hydra's own settings, only these are used.")
        print(OmegaConf.to_yaml(hydras_config(arguments.overrides, arguments.config_dir)), end="")


def _let_hydra_show(arguments: Namespace) -> None:
    composer = Composer(arguments.config_dir)
    try:
        if not arguments.info:
            composer.files.hydra.shell_completion(CONFIG_NAME, arguments.overrides)
            return
        given = {one.key: one.values[0] for one in composer.read(arguments.overrides)}
        name = given.pop(PRIMARY, CONFIG_NAME)
        listed = composer.files.options
        lines = [f"{k}={v}" for k, v in given.items() if k in composer.groups and v in listed(k)]
        for topic in ["searchpath", "defaults"] if arguments.info == "all" else [arguments.info]:
            composer.files.hydra.show_info(topic, name, lines if name == CONFIG_NAME else [])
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
    if arguments.cfg or arguments.info or arguments.shell_completion:
        if arguments.shell_completion or arguments.info not in (None, "config"):
            _let_hydra_show(arguments)
        if not arguments.shell_completion:
            _show_config(arguments)
        return 0
    order = Order.compose(arguments.overrides, arguments.config_dir)
    return exit_status(lambda: workflow.sweep(order, Printer()))
