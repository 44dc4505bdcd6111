"""What one run yields."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Result:
    """Final measures, and curves as equally long lists whose first entry is the x axis."""

    measures: dict[str, float]
    curve: dict[str, list[float]] = field(default_factory=dict)

    def check_finite(self) -> None:
        numbers = {name: [value] for name, value in self.measures.items()}
        for name, values in (*numbers.items(), *self.curve.items()):
            if not all(map(math.isfinite, values)):
                raise FloatingPointError(f"{name} is NaN or infinite: the run diverged")
