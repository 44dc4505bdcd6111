"""A packaged class keeps its numbers and its runs' ids for as long as it keeps its version."""

import json

import pytest

from golden.cases import CASES, RECORD, agrees, measured
from rl_sweeps.core.keys import AGENT_GROUPS
from rl_sweeps.planning.components import packaged_targets, settings_class

RECORDED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("case", CASES)
def test_numbers_and_ids_change_only_with_a_version(case):
    now, then = measured(case), RECORDED[case]
    assert now["origin"] == then["origin"], "record it anew: python tests/golden/cases.py"
    assert agrees(now, then), "raise the numbers_version of the class whose results changed"
    assert now["id"] == then["id"], "stored runs would be lost: list a new key in added_settings"


@pytest.mark.parametrize("group", AGENT_GROUPS)
def test_every_packaged_class_states_a_version_and_has_a_case(group):
    covered = {name for entry in RECORDED.values() for name in entry["origin"]}
    for name, target in packaged_targets(group).items():
        assert "numbers_version" in vars(settings_class(group, {"_target_": target}))
        assert name in covered
