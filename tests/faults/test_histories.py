"""A few of the random histories. `make soak` plays a thousand."""

import pytest

from tests.faults.histories import history


@pytest.mark.parametrize("seed", range(8))
def test_every_complete_audit_is_true_of_the_tree(tmp_path, seed):
    tally = history(tmp_path, seed, scorer=seed % 2 == 0)
    assert tally["complete"] > tally["free"] > 0
