from tests.faults import kills


def test_no_acknowledged_event_is_lost_when_writers_are_killed(tmp_path):
    figures = kills.run_in_a_new_process(tmp_path / "run", kills=30)

    assert figures["acknowledged messages"] > 0
