"""Given a ledger's events, when one more thing happens, then this is owed."""

import msgspec
import pytest

from swarm_es.audit.rules.owed import gate, owed
from swarm_es.domain.findings import events as e
from swarm_es.domain.findings.fold import fold
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import CheckedReport, Claim, KnownPiece, Look, Site, Spot, SurveyedFile

ID = "F-000001"


def surveyed(read=(), owed=()):
    pieces = (KnownPiece("p1", 10, "save"), KnownPiece("p2", 20, "load"))
    return e.TreeSurveyed(
        commit=None, files={"a.py": SurveyedFile(digest="d", n_lines=20, pieces=pieces, read=read, owed=owed)}
    )


def read(*lines):
    return e.ResultChecked(ant_id="ANT-1-1", read={"a.py": lines})


def judged(state):
    return e.FindingJudged(finding=ID, state=state, severity="high", reason="")


def changed(state):
    return e.FindingFollowed(finding=ID, moves=(), look=Look(state=state, severity="high", is_outdated=True))


REPORTED = e.FindingReported(
    finding=ID,
    report=CheckedReport(
        ant_id="ANT-1-1",
        claim=Claim(title="lost", severity="high"),
        spot=Spot(file="a.py", line=3, last_line=3),
        site=Site(piece="p1", scope="s"),
    ),
)
DISMISSED = e.FindingDismissed(finding=ID, reason="Accepted")
READ = [surveyed(), read((1, 20))]
EDITED = surveyed(read=((1, 10),), owed=((11, 20),))

# given, when, then: what differs from nothing owed, and the gate on a high finding
CASES = {
    "a tree is first seen": ([], surveyed(), {"never_read": 20, "nothing_read": True}, 6),
    "a part is read": ([surveyed()], read((1, 10)), {"never_read": 10}, 0),
    "all is read": ([surveyed()], read((1, 20)), {}, 0),
    "a piece is edited": (READ, EDITED, {"to_read": {"a.py": ((11, 20),)}}, 6),
    "the edit is read": ([*READ, EDITED], read((11, 20)), {}, 0),
    "the edit is waived": ([*READ, EDITED], e.OwedWaived(lines=10, findings=()), {"never_read": 10}, 0),
    "a finding is reported": (READ, REPORTED, {"to_judge": (ID,)}, 5),
    "it is confirmed": ([*READ, REPORTED], judged("confirmed"), {}, 5),
    "it is refuted": ([*READ, REPORTED], judged("refuted"), {}, 0),
    "an open finding's code changes": (
        [*READ, REPORTED, judged("confirmed")],
        changed("confirmed"),
        {"to_judge_again": (ID,)},
        5,
    ),
    "a refuted finding's code changes": (
        [*READ, REPORTED, judged("refuted")],
        changed("refuted"),
        {"to_judge_again": (ID,)},
        6,
    ),
    "it is judged again": (
        [*READ, REPORTED, judged("refuted"), changed("refuted")],
        judged("refuted"),
        {},
        0,
    ),
    "it is dismissed": ([*READ, REPORTED], DISMISSED, {}, 0),
    "a dismissed finding's code changes": (
        [*READ, REPORTED, DISMISSED],
        changed("dismissed"),
        {"to_judge": (ID,)},
        0,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_owed(case):
    given, when, then, exit_code = CASES[case]
    ledger = Ledger()
    for seq, event in enumerate([*given, when], 1):
        fold(ledger, msgspec.structs.replace(event, seq=seq))
    due = owed(ledger)
    assert {name: value for name, value in msgspec.structs.asdict(due).items() if value} == then
    assert gate(ledger, "high", due) == exit_code
