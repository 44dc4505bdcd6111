"""The plan: every cell of one command, checked and frozen before any work."""

from os.path import basename
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import SAVED_CODE
from rl_sweeps.core.records import Record
from rl_sweeps.core.settings import Settings
from rl_sweeps.store.migration.plans import up_to_date

FORMAT_VERSION = 3
_Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
_Tag = Annotated[_Name, Field(max_length=64)]


def check_project(project: str, key: str) -> None:
    if len(project) > 128 or set(project) & set("/\\#?%:"):
        raise InputError(
            f"{key}={project} is not valid: it must have at most 128 characters, "
            "and none of / \\ # ? % :"
        )


class Wandb(Settings):
    mode: Literal["offline", "online", "disabled"] = "offline"
    project: _Name | None = None
    entity: _Name | None = None
    runs: Literal["series", "seed"] = "series"
    group: _Name | None = None
    tags: list[_Tag] | _Tag = Field(default_factory=list)

    @model_validator(mode="after")
    def _wandb_accepts_the_project(self) -> Self:
        check_project(self.project or "", "wandb.project")
        return self


class Provenance(Record):
    command: str
    """Less the keys that only say where it ran, which may hold a site's private details."""
    versions: dict[str, str]
    commit: str | None
    """Of the repository that the command ran in."""


class Settling(Record):
    """What `settle=` needs to plan its command anew."""

    overrides: list[tuple[str, list[Any], str]]
    """The fields of each `Override`."""
    config_dir: str | None
    seconds: float
    """Of one core: the most that the plan's runs may take. At first, the most that may be added."""
    steps: int = 0


class Plan(Record):
    format_version: int = FORMAT_VERSION
    provenance: Provenance
    device: str
    checkpoint_minutes: float
    launcher: dict[str, Any]
    wandb: Wandb = Wandb()
    import_paths: list[str]
    """Folders that may hold the user's own classes. The first is where the command ran."""
    in_project: bool = False
    """Whether the sweep's folder lay within that one. The two may then be moved together."""
    is_combined: bool = False
    """Whether it was pieced together from other plans, and is no command's own."""
    skipped: list[str]
    """Agent and env pairs that cannot go together, and keys that some cells do not use."""
    cells: list[Cell]
    reserve: list[Cell] = Field(default_factory=list)
    """The upper rungs of ladders, which join the cells as long as their ladder has not crossed."""
    settling: Settling | None = None

    def paths_of(self, cell: Cell) -> tuple[str, ...]:
        """A notebook's class is also in this folder, should the one that it came from be gone."""
        saved = (path for path in self.import_paths if basename(path) == SAVED_CODE)
        return tuple(dict.fromkeys([*(cell.recipe.import_paths or self.import_paths), *saved]))

    def of_cells(self, cells: list[Cell], **changes: Any) -> Self:
        """These alone, with nothing to add to them."""
        return self.but(cells=cells, reserve=[], settling=None, **changes)

    @classmethod
    def of_any_format(cls, stored: dict[str, Any]) -> Self:
        return cls.model_validate(up_to_date(stored))
