"""Brings a stored plan up to date, one format at a time. It works on plain JSON values."""

from typing import Any

Stored = dict[str, Any]

_REGRETS = ("regret", "regret_greedy", "regret_explore")
_FACT_NAMES = {"myopia": "K", "norm": "Barron norm", "reward_range": "reward range"}
_FACT_NAMES |= {name: name for name in ("alpha", "d", "H", "gamma", "states", "actions")}
_POSITION = ("labels", "asked", "coordinates", "axes", "ties", "over", "quantile", "seed_goal")


def _cell_of_format_2(old: Stored, fixed: Stored) -> Stored:
    """Format 1 kept one digest of all the code, so its runs are stale until they are accepted."""
    spec, facts, outline, labels = (old[key] for key in ("spec", "facts", "outline", "labels"))
    budget = "T" if "T" in spec else "samples"
    coordinates, axes = {budget: spec[budget]}, {budget: budget}
    if "accuracy" in spec:
        coordinates |= {key: facts[key] for key in ("horizon", "size")}
        coordinates["precision"] = 1 / spec["accuracy"]
        sizes = {f"env.{key}": "size" for key in facts["size_keys"]}
        axes = {"env.gamma": "horizon", **sizes, "accuracy": "precision"}
    options = {group: labels[group] for group in ("agent", "env")}
    if "architecture" in spec:
        default = spec["architecture"]["_target_"].rpartition(".")[2].lower()
        options["architecture"] = (fixed | labels).get("architecture") or default
    scale = facts["H"] ** 2 * spec["T"] if "T" in spec else facts["horizon"] ** 2
    return old | {
        "origin": {},
        "options": options,
        "coordinates": coordinates,
        "axes": axes,
        "measures": outline["measures"],
        "schedule": outline["schedule"],
        "claims": outline,
        "cost": outline,
        "sensitivity": {"rounding": 2.0**-46 * facts.get("reward_range", 1) * scale},
        "seed_ranges": [(old["first_seed"], old["first_seed"] + old["seed_count"])],
        "seeds_per_batch": old["seeds_per_job"],
    }


def _claims_of_format_3(old: Stored) -> Stored:
    spec, known, measures = old["spec"], old["sensitivity"], old["measures"]
    facts = old["facts"] | {"myopia": spec["agent"].get("myopia") or old["facts"].get("myopia")}
    module, _, name = spec["agent"]["_target_"].rpartition(".")
    rounding = dict.fromkeys(_REGRETS if "T" in spec else measures, known["rounding"])
    if "T" in spec:
        rounding["td_error"] = known["rounding"] / spec["T"]
    is_split = "regret_explore" in measures
    return {
        **old["claims"],
        "measures": ["samples_needed"] if "accuracy" in spec else measures,
        "author": name if module.startswith("rl_sweeps.") else "",
        "schedule": old["schedule"],
        "facts": {new: facts[key] for key, new in _FACT_NAMES.items() if facts.get(key)},
        "rounding": rounding,
        "forced_share": old["schedule"].get("epsilon", 0) if is_split else 0,
        "stuck_regret": known.get("stuck_regret", 0),
        "largest_return": known.get("reward_range", 1) * facts.get("H", 0),
    }


def _cell_of_format_3(old: Stored) -> Stored:
    spec = old["spec"]
    budget = "T" if "T" in spec else "samples"
    position = {"budget_key": budget, "budget": spec[budget], "accuracy": spec.get("accuracy")}
    network = dict.fromkeys(("can_use_gpu", "rounds_by_batch"), old["uses_network"])
    return {
        "recipe": old,  # Each record takes the fields that it knows.
        "seed_ranges": old["seed_ranges"],
        "packing": old | network,
        "position": position | {key: old[key] for key in _POSITION if key in old},
        "claims": _claims_of_format_3(old),
    }


def up_to_date(plan: Stored) -> Stored:
    if plan["format_version"] == 1:
        cells = [_cell_of_format_2(cell, plan["fixed"]) for cell in plan["cells"]]
        wandb = plan.get("wandb", {}) | {"runs": "seed"}
        plan = plan | {"format_version": 2, "cells": cells, "wandb": wandb}
    if plan["format_version"] == 2:
        plan = plan | {"format_version": 3, "cells": list(map(_cell_of_format_3, plan["cells"]))}
    return plan
