"""The quick form of the crash simulation, and the proof that it notices a missing sync."""

import re

import pytest

from tests.faults.calls import SKIP
from tests.faults.scenarios import SCENARIOS
from tests.faults.simulation import Violation, simulate


@pytest.mark.parametrize("name", [name for name, scenario in SCENARIOS.items() if not scenario.slow])
def test_a_command_survives_a_fault_at_any_step(name):
    simulate(name, seeds=1, at_most=50)


@pytest.mark.parametrize(
    ("name", "unsynced"),
    [
        pytest.param("send", r"events\.jsonl$", id="the log"),
        pytest.param("init", r"\.msg/$", id="the log's folder"),
        pytest.param("init", r"run/work/$", id="a folder above it"),
        pytest.param("fork", r"\.events\.jsonl\..*\.tmp$", id="a whole new log"),
        pytest.param("repair", r"\.damaged-", id="the copy of a damaged log"),
        pytest.param("cleanup", r"\.team\.zip\.", id="the archive"),
        pytest.param("cleanup", r"team-archive/$", id="the archive's folder"),
    ],
)
def test_the_simulation_fails_when_a_sync_is_removed(name, unsynced):
    def drop(step):
        return SKIP if re.search(unsynced, step.path) else None

    with pytest.raises(Violation, match=r"events are lost|no file or archive has"):
        simulate(name, 1, drop)
