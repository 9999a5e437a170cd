import pytest

from swarm_es import Refused
from tests.test_own_guards import guarded, held
from tests.view.support import END, texts


def test_the_view_shows_the_verdict_of_a_users_guard(show):
    session = guarded({"fail": ["no_legal_hold"]}, no_legal_hold=held)
    with pytest.raises(Refused):
        session.fail(reason="no use")
    shown = " ".join(texts(show(session, END), "table"))
    assert "no_legal_hold" in shown and "case 7 holds acme" in shown
