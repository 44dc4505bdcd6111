"""Hydra's view of the folder that --config-dir names."""

import re
from itertools import takewhile
from pathlib import Path

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigResult

_PACKAGE = re.compile(r"#\s*@package\s+(\S+)")


class UserFiles(FileConfigSource):
    """Hydra sees a package header only on a file's first line, and needs one in an experiment."""

    @staticmethod
    def scheme() -> str:
        return "user"

    def load_config(self, config_path: str) -> ConfigResult:
        result = super().load_config(config_path)
        file = Path(self.path, self._normalize_file_name(config_path))
        lines = map(str.strip, file.read_text(encoding="utf-8-sig").splitlines())
        opening = takewhile(lambda line: not line or line.startswith(("#", "---", "%")), lines)
        stated = [found[1] for line in opening if (found := _PACKAGE.search(line))]
        implied = "_global_" if config_path.startswith("experiment/") else None
        result.header["package"] = stated[0] if stated else implied
        return result


SourcesRegistry.instance().register(UserFiles)
