"""Loads the packaged YAML files and the user's with Hydra."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigSource
from hydra.types import RunMode
from omegaconf import OmegaConf
from yaml import YAMLError

from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import PRIMARY
from rl_sweeps.planning import hydra_launchers
from rl_sweeps.planning.config import Root
from rl_sweeps.planning.overrides import Override, from_grid, from_text, make_parser
from rl_sweeps.planning.user_files import UserFiles

CONFIG_PACKAGE = "rl_sweeps.conf"
CONFIG_NAME = "config"


@dataclass(frozen=True)
class Composed:
    pickled: bytes
    """Its config. Loading that is several times as fast as a deep copy."""
    choices: dict[str, Any]
    grids: list[list[Override]]
    params: list[Override]
    """Those of Hydra's sweeper, which count only in a file without grids."""
    hydra_launcher: dict[str, Any]


def _read_once(source: ConfigSource) -> None:
    """Hydra would copy the source and parse its files anew for each question that it is asked."""
    load = source.load_config
    pickled = cache(lambda path: pickle.dumps(load(path)))  # Hydra changes what it is given.
    vars(source)["load_config"] = lambda config_path: pickle.loads(pickled(config_path))
    vars(source)["__deepcopy__"] = lambda _: source


class ConfigFiles:
    def __init__(self, config_dir: Path | None = None) -> None:
        version.setbase("1.3")
        search_path = create_config_search_path(f"pkg://{CONFIG_PACKAGE}")
        if config_dir is not None:
            if not config_dir.is_dir():
                raise InputError(f"--config-dir {config_dir} is not a folder")
            # Ahead of the packaged files, so that the user's win.
            search_path.prepend(
                "user", f"{UserFiles.scheme()}://{config_dir.resolve()}", SearchPathQuery("main")
            )
        GlobalHydra.instance().clear()
        self.hydra = Hydra.create_main_hydra2("rl-sweeps", search_path)
        hydra_launchers.register()
        self._loader = self.hydra.config_loader
        for source in self._loader.get_sources():
            _read_once(source)
        self._parser = make_parser(self._loader)
        self.options = cache(self._loader.get_group_options)
        self._composed: dict[tuple[str, ...], Composed] = {}

    def parse(self, text: str) -> Override:
        return from_text(text, self._parser)

    def _load(self, name: str, lines: Sequence[str]) -> dict[str, Any]:
        what = " ".join(lines) or name
        try:
            config = self._loader.load_configuration(name, list(lines), RunMode.RUN)
        except RecursionError:
            raise InputError(
                f"cannot compose {what}: a file lists itself under defaults. Yours "
                "replaces a packaged one of the same name; to build on that, give yours another"
            ) from None
        except (HydraException, YAMLError, UnicodeError, ValueError, OSError) as error:
            reason = " ".join(
                (str(error) or str(error.__cause__)).split("Config search")[0].split()
            )
            if "hydra/sweeper" in reason:
                reason = hydra_launchers.NO_SWEEPER
            elif "primary config" in reason:
                reason = f"no {name}.yaml was found. Name its folder with --config-dir"
            raise InputError(f"cannot compose {what}: {reason}") from None
        return cast(dict[str, Any], OmegaConf.to_container(config))

    def _over_the_defaults(self, name: str, choices: dict[str, Any]) -> dict[str, Any]:
        """A primary config of the user's need only have what it changes."""
        listed = self._load(name, [])["hydra"]["runtime"]["choices"]
        first = {k: v for k, v in choices.items() if k in listed or k == "experiment"}
        own = self._load(name, [f"{'' if k in listed else '+'}{k}={v}" for k, v in first.items()])
        usual = self._load(CONFIG_NAME, [f"{k}={v}" for k, v in choices.items() if k not in first])
        chosen = own["hydra"]["runtime"]["choices"]
        own["hydra"]["runtime"]["choices"] = usual["hydra"]["runtime"]["choices"] | chosen
        kept = {key: value for key, value in usual.items() if key not in (*chosen, "hydra")}
        return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.merge(kept, own)))

    def composed(self, choices: dict[str, Any]) -> Composed:
        lines = tuple(f"{group}={option}" for group, option in sorted(choices.items()))
        if lines in self._composed:
            return self._composed[lines]
        groups = {group: option for group, option in choices.items() if group != PRIMARY}
        for group, option in groups.items():
            if option not in (options := self.options(group)):
                refusal = unknown(group, str(option), options)
                if Path("conf", group, f"{option}.yaml").exists():
                    raise InputError(f"{refusal}. For your own, add --config-dir conf")
                raise refusal
        if PRIMARY in choices:
            plain = self._over_the_defaults(choices[PRIMARY], groups)
        else:
            plain = self._load(CONFIG_NAME, lines)
        hydra = plain.pop("hydra")
        if hydra["runtime"]["choices"]["hydra/sweeper"] != "basic":
            raise InputError(hydra_launchers.NO_SWEEPER)
        if missing := [
            k for k, f in Root.model_fields.items() if f.is_required() and k not in plain
        ]:
            raise InputError(
                f"{missing[0]} is not set. A config.yaml under --config-dir replaces the packaged "
                "one, so it needs all the keys that --help lists"
            )
        params = (hydra["sweeper"].get("params") or {}).items()  # Those are in Hydra's grammar.
        grids = list(map(from_grid, plain.pop("grids", None) or []))
        common = from_grid(plain.pop("every_grid", {}))
        composed = Composed(
            pickle.dumps(plain),
            hydra["runtime"]["choices"],
            [common + own for own in grids or [[]]],
            [] if grids else [self.parse(f"{key}={value}") for key, value in params],
            hydra["launcher"],
        )
        return self._composed.setdefault(lines, composed)
