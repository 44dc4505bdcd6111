"""How many seeds go into a job, and how many of those run at once within the memory limit."""

from typing import NamedTuple

from rl_sweeps.core.cell import Packing
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.outline import Outline
from rl_sweeps.planning.config import Root, Seeds
from rl_sweeps.trials.base import BaseTrial

GB = 2**30
# Past 8 seeds a batch gains little on a CPU, and smaller jobs spread better over its cores.
CPU_SEEDS_PER_JOB, GPU_SEEDS_PER_JOB = 8, 256
LIGHT_SEEDS_PER_JOB, LIGHT_JOB_SECONDS = 64, 10
# Each job leaves a file, so a large sweep gets larger jobs.
_ENOUGH_JOBS, _ENOUGH_JOBS_PER_CELL = 2000, 16


class Room(NamedTuple):
    """What the sweep as a whole leaves to a job."""

    gpu_bytes: float
    runs: int


def _over_limit(what: str, needed: float, root: Root, remedy: str) -> InputError:
    return InputError(
        f"{what} needs about {needed / GB:,.3g} GB, over the limit memory_gb={root.memory_gb:g} a "
        f"job: lower {remedy}, or raise memory_gb"
    )


def check_env_memory(needed: float, root: Root) -> None:
    if needed > root.memory_gb * GB:
        raise _over_limit("the env's table with its values", needed, root, "its size or env.H")


def packing(trial: BaseTrial, outline: Outline, seeds: Seeds, root: Root, room: Room) -> Packing:
    cost, per_seed = trial.cost(outline), max(outline.bytes_per_seed, 1)
    fitting = int((root.memory_gb * GB - outline.shared_bytes) // per_seed)
    if trial.uses_network and trial.can_use_gpu:
        on_gpu = min(GPU_SEEDS_PER_JOB, room.gpu_bytes / per_seed)
        job = batch = min(fitting, int(on_gpu) if room.gpu_bytes else CPU_SEEDS_PER_JOB)
    else:
        timely = int(LIGHT_JOB_SECONDS / cost.seconds_per_seed)
        job = min(
            max(LIGHT_SEEDS_PER_JOB, trial.seeds_at_once, room.runs // _ENOUGH_JOBS),
            max(timely, seeds.first_count // _ENOUGH_JOBS_PER_CELL),
        )
        batch = min(fitting, trial.seeds_at_once)
    job = min(seeds.first_count, seeds.per_job or max(1, job))
    batch = min(job, seeds.per_job or max(1, batch)) if trial.seeds_at_once > 1 else 1
    if batch > fitting:
        sizes = {k: v for k, v in outline.schedule.items() if k in ("width", "depth")}
        what = " ".join(f"{k}={v:.0f}" for k, v in (trial.budget() | sizes).items())
        needed = outline.shared_bytes + batch * outline.bytes_per_seed
        remedy = "T, seeds.per_job or the size of the architecture or env"
        raise _over_limit(f"a job of {batch} seed(s) at {what or 'its size'}", needed, root, remedy)
    return Packing(
        cost=cost,
        seeds_per_job=job,
        seeds_per_batch=batch,
        can_use_gpu=trial.can_use_gpu,
        rounds_by_batch=trial.uses_network,
        may_cover_shorter=trial.may_cover_shorter,
    )
