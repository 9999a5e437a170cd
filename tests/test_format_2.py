"""Frozen sessions of format 2. Every later version must open them, whole."""

import os
import shutil

import pytest

import swarm_es
from swarm_es import Session
from tests.findings import reader, sceptic
from tests.support import DATA, confirmed, read, write

FROZEN = DATA / "format-2"
EXPECTED = read(FROZEN / "expected.json")


@pytest.fixture(autouse=True)
def project(tmp_path):
    shutil.copytree(FROZEN / "project", tmp_path, dirs_exist_ok=True)
    os.rename("swarm-es", ".swarm-es")


@pytest.mark.parametrize("run_dir", EXPECTED["sessions"])
def test_each_session_says_what_it_said_then(run_dir):
    session = Session(run_dir)
    chain, status, found = session.verify(), session.status(), session.findings(all=True)
    assert EXPECTED["sessions"][run_dir] == {
        "state": status.state,
        "events": chain.events,
        "head": chain.head,
        "usd": status.cost.usd,
        "lines_read": found.coverage and found.coverage.lines_read,
        "findings": {one.id: [one.state, one.place, one.title] for one in found.findings},
    }


@pytest.mark.parametrize("run_dir", EXPECTED["sessions"])
def test_each_session_replays_and_is_explained(run_dir):
    session = Session(run_dir)
    assert [session.at(event.seq).seq >= event.seq for event in session.events()].count(False) == 0
    assert "ANT-1-1" in session.why("ant", "ANT-1-1").assignment.prompt
    for finding in session.findings(all=True).findings:
        assert session.why("finding", finding.id).finding == finding
    assert os.path.getsize(session.view().written[0]) > 10_000


def test_a_cursor_goes_on_where_it_was():
    assert len(list(swarm_es.watch(".", cursor=EXPECTED["cursor"]))) == EXPECTED["after_cursor"]


def test_the_stored_series_goes_on_with_its_dismissal_and_pays_for_nothing_again():
    last = max(name for name in EXPECTED["sessions"] if "audit" in name)

    def audit(ant):
        done = swarm_es.audit("Where can this lose data?", "src", ant=ant, scorer=pytest.fail)
        found = Session(done.run_dir).findings(all=True).findings
        assert done.run_dir == os.path.abspath(last) and done.complete
        return done.ants, {one.id: [one.state, one.place, one.title] for one in found}

    stored = EXPECTED["sessions"][last]["findings"]
    assert audit(pytest.fail) == (0, stored)
    os.rename("src/store.py", "src/storage.py")
    write("src/new.py", "x = 1\n")
    moved = {
        id_: [state, place.replace("store", "storage"), title]
        for id_, (state, place, title) in stored.items()
    }
    assert audit(reader) == (1, moved)
    assert (
        Session(last).verify(EXPECTED["sessions"][last]["head"]).events > EXPECTED["sessions"][last]["events"]
    )


def test_a_stored_audit_that_was_paused_goes_on_with_what_it_had_not_read():
    confirmed(Session("runs/paused").resume)  # It has lain for more than a day.
    done = swarm_es.audit("Is an error swallowed?", "src", ant=reader, scorer=sceptic, run_dir="runs/paused")
    assert (done.ants, done.complete, done.coverage.unread) == (1, True, {})
    assert "unchecked" not in done.tally.by_state
