"""Which GPUs torch can really use. As a script, it prints each one's bytes, or why it cannot.

`is_available` is true of a card that the build has no kernels for, so only running one tells.
"""

import json
import warnings

import torch


def why_unusable(index: int = 0) -> str:
    """In torch's own words, whose warnings often say more than its error. Empty if it works."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            ones = torch.ones(2, 2, device=f"cuda:{index}")
            (ones @ ones).sum().item()
        except Exception as error:
            said = [str(error).partition("\n")[0], *(str(one.message) for one in warned)]
            return " ".join(f"torch {torch.__version__}: {' '.join(said)}".split())
    return ""


def survey() -> list[int | str]:
    return [
        why_unusable(index) or torch.cuda.get_device_properties(index).total_memory
        for index in range(max(1, torch.cuda.device_count()))
    ]


if __name__ == "__main__":
    print(json.dumps(survey()))
