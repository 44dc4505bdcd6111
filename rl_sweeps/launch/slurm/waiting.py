"""Reasons for a job to wait that do not clear by themselves. SLURM's manual lists them."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rl_sweeps.launch.slurm.commands import Entry

# The first pattern that matches gives the remedy.
_HOPELESS = {
    r"PartitionTimeLimit|MaxWall": "lower launcher.timeout_min",
    r"MaxMem": "lower launcher.mem_gb",
    r"(Invalid)?Account": "choose another launcher.account",
    r"InvalidQOS|QOSNotAllowed": "choose another launcher.qos",
    r"DependencyNeverSatisfied": "resume the sweep",
    r"BadConstraints|Partition(Config|NodeLimit)|^(QOS|Assoc)(Min|Max.*Per(Job|Node))": (
        "ask for what its partition and QOS allow"
    ),
}
_FOR_SOMEONE = {
    r"(?i)held": "until someone runs scontrol release",
    r"Partition(Down|Inactive)": "until the site opens its partition",
    r"Grp(?!.*Run).*(Minutes|Wall)": "until your allocation is renewed",
}


class Obstacle(NamedTuple):
    reason: str
    text: str
    is_hopeless: bool


def obstacles(entries: Iterable[Entry]) -> list[Obstacle]:
    found = []
    for reason, count in Counter(e.reason for e in entries if e.state == "PENDING").items():
        for pattern, remedy in (_HOPELESS | _FOR_SOMEONE).items():
            if re.search(pattern, reason):
                text = f"can never start ({reason}): {remedy}"
                text = text if pattern in _HOPELESS else f"wait {remedy} ({reason})"
                found.append(Obstacle(reason, f"{count} job(s) {text}", pattern in _HOPELESS))
                break
    return found
