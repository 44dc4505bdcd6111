"""A cell's origin, which says what computes it, and its id."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from rl_sweeps.agents.online.parts.exploration import Boltzmann
from rl_sweeps.core.cell import Evidence
from rl_sweeps.core.keys import CODE, COMPONENT_GROUPS, INPUT, TARGET, TRIAL, VERSION
from rl_sweeps.core.settings import Component
from rl_sweeps.envs.interface import Env
from rl_sweeps.planning.components import packaged_options, settings_class
from rl_sweeps.planning.identity import syntax
from rl_sweeps.planning.identity.user_code import PACKAGE, UserCode, top_package
from rl_sweeps.trials.base import BaseTrial

Origin = dict[str, str]
# These differ between the machines of one sweep, or are secret.
_NO_SETTING = re.compile(r"^(SLURM|CUDA|WANDB|USER$|LOGNAME$|HOST)|THREADS|KEY|TOKEN|SECRET|PASSW")


def is_packaged(kind: type) -> bool:
    return top_package(kind.__module__) == PACKAGE


def _makers(trial: BaseTrial) -> list[Any]:
    """Its components' classes, and the classes or functions that make their parts."""
    return [maker for part in trial.parts().values() for maker in (type(part), *part.part_makers())]


def has_user_code(trial: BaseTrial) -> bool:
    return not all(map(is_packaged, _makers(trial)))


def _version(kind: type[Component] | type[BaseTrial]) -> Origin:
    return {kind.__name__: f"{VERSION}{kind.numbers_version}"}


def _named(words: Collection[str], strings: Collection[object]) -> Iterator[type[Component]]:
    """The packaged classes that some code names, directly or as `api.make` takes them."""
    if Boltzmann.__name__ in words:
        yield Boltzmann
    for group in COMPONENT_GROUPS:
        for target, option in packaged_options(group).items():
            if option in strings or target.rpartition(".")[2] in words:
                yield settings_class(group, {TARGET: target})


def _settings_that_count(trial: BaseTrial) -> dict[str, Any]:
    """Its spec, less the keys that a packaged class gained later and that act as before."""
    spec = dict(trial.spec)
    for group, part in trial.parts().items():
        added = part.added_settings
        spec[group] = {k: v for k, v in spec[group].items() if k not in added or v != added[k]}
        if is_packaged(type(part)):  # Its module may move.
            spec[group][TARGET] = type(part).__name__
    return spec


class Identifier:
    def __init__(self, code: UserCode) -> None:
        self.code = code
        self.of_class, self.modules = cache(self._of_class), cache(self._modules)
        self._followed: set[str] = set()

    def _modules(self, maker: Any) -> list[str]:
        """The user's that define it, a plain mixin's included, and those that they import."""
        bases = [base for base in getattr(maker, "__mro__", [maker]) if not is_packaged(base)]
        own = (base for base in bases if isinstance(base, type) and issubclass(base, Component))
        self.code.own_packages.update(top_package(base.__module__) for base in own)
        self._followed.update(found := self.code.closure(base.__module__ for base in bases))
        return found

    def of_code(self, maker: Any) -> Origin:
        """Its files, and the packaged classes and environment variables that those name."""
        texts = {m: syntax.plain(self.code.tree(m)) for m in self.modules(maker)}
        origin = {self.code.file_name(m): CODE + syntax.digest(text) for m, text in texts.items()}
        whole = "".join(texts.values())
        words, strings = {*re.findall(r"\w+", whole)}, {*re.findall(r"\"'(\w+)'\"", whole)}
        for kind in _named(words, strings):
            origin |= _version(kind)
        for name in sorted(strings & os.environ.keys()) if words & {"environ", "getenv"} else ():
            if not (_NO_SETTING.search(name) or "/" in os.environ[name]):  # A file counts itself.
                origin[f"${name}"] = syntax.digest(ascii(os.environ[name]))
        return origin

    def _of_class(self, maker: Any) -> Origin:
        components = [b for b in getattr(maker, "__mro__", ()) if issubclass(b, Component)]
        origin = _version(next(filter(is_packaged, components))) if components else {}
        return origin if is_packaged(maker) else origin | self.of_code(maker)

    def origin(self, trial: BaseTrial) -> Origin:
        engines = {name: f"{VERSION}{v}" for name, v in trial.engine_versions().items()}
        origin = _version(type(trial)) | engines
        for name, value in (i for maker in _makers(trial) for i in self.of_class(maker).items()):
            origin[name] = value if origin.get(name, value) == value else origin[name] + value
        for group, part in trial.parts().items():
            if digest := (part.for_seed(0) if isinstance(part, Env) else part).input_digest():
                origin[f"the {group}{INPUT}"] = digest
        for kind in _named((), trial.spec[TRIAL].values()) if TRIAL in trial.spec else ():
            origin |= _version(kind)
        return origin

    def all_modules(self, trial: BaseTrial) -> set[str]:
        return {module for maker in _makers(trial) for module in self.modules(maker)}

    def files(self, trial: BaseTrial) -> dict[str, str]:
        """Those that its code has read in this process, which may keep them for later runs."""
        own, opened = self.all_modules(trial), self.code.opened
        sources = {self.code.file(module) for module in own}
        return {
            name: digest
            for module, read in opened.by_module.items()
            if module in own or module not in self._followed
            for name, digest in read.items()
            if name not in opened.written and opened.path(name) not in sources
        }

    def library_versions(self, trial: BaseTrial) -> dict[str, str]:
        """Of the installed packages that the user's code comes from or imports."""
        names = [maker.__module__ for maker in _makers(trial)]
        names += (name for module in self.all_modules(trial) for name in self.code.imports(module))
        libraries = {*map(top_package, names)} - {PACKAGE, *sys.stdlib_module_names}
        versions = {n: getattr(sys.modules.get(n), "__version__", "") for n in sorted(libraries)}
        return {name: str(version) for name, version in versions.items() if version}


def cell_id(trial: BaseTrial, origin: Origin, evidence: Evidence | None = None) -> str:
    parts = [_settings_that_count(trial), origin]
    parts += [{"files": evidence.files, "replaces": evidence.replaces}] if evidence else []
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
