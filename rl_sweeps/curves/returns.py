"""From returns to regret, given the optimal return."""

from collections.abc import Iterator, Sequence

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.errors import InputError
from rl_sweeps.stats.slopes import t_quantile

_SURE = 1 - 1e-6
_FEWEST_RETURNS = 4
_STRETCHES = 8
# Returns are often logged in single precision, or to six decimals.
_ROUNDING = 1e-6


def _stretches(length: int) -> Iterator[slice]:
    """Ever shorter ends of a run, and each eighth of it."""
    yield from (
        slice(length - (length >> halvings), length) for halvings in range(length.bit_length())
    )
    for index in range(_STRETCHES):
        yield slice(length * index // _STRETCHES, length * (index + 1) // _STRETCHES)


def check_optimal(by_seed: Sequence[Floats], optimal: float) -> None:
    """A lucky episode may beat the optimal return, but a long mean cannot.

    Returns often take two values, so a stretch that happens to have no spread is given the run's.
    """
    length = max(map(len, by_seed))
    noise = np.concatenate([np.diff(returns[len(returns) // 2 :]) for returns in by_seed])
    floor = float(np.sqrt(np.mean(noise**2) / 2)) if len(noise) else 0.0
    for stretch in _stretches(length):
        excess = np.concatenate([returns[stretch] for returns in by_seed]).astype(float) - optimal
        if (count := len(excess)) < _FEWEST_RETURNS:
            continue
        error = t_quantile(count - 1, _SURE) * max(excess.std(ddof=1), floor) / np.sqrt(count)
        if excess.mean() > error + _ROUNDING * max(1, abs(optimal)):
            if floor and all(r[-1] > 2 * abs(optimal) and np.diff(r).min() >= 0 for r in by_seed):
                raise InputError("these look like running totals: --optimal needs each return")
            raise InputError(
                f"--optimal {optimal:g} cannot be the best expected return: in rows "
                f"{stretch.start + 1} to {stretch.stop} the mean return is "
                f"{optimal + excess.mean():.6g}. Give it undiscounted, in the returns' own units"
            )


def first_gap(x: Floats, returns: Floats) -> int | None:
    """The first row that is blank, or is not the next episode."""
    wrong = np.isnan(returns) | (x != np.arange(len(x)) + (x[0] != 0))
    return int(wrong.argmax()) if wrong.any() else None
