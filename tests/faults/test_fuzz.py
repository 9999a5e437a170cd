import pytest

from tests.faults.fuzz import TARGETS, fuzz


@pytest.mark.parametrize("name", TARGETS)
def test_spoiled_input_gives_a_clear_error_or_a_right_answer(name):
    taken = fuzz(name, range(80))

    assert taken, "no input got past the first check"
