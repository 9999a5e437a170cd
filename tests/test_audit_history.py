"""`log`, `why`, `replay`, `diff` and `fork`, on an audit that has had a life."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

import swarm_es
from swarm_es import ChoiceNeeded, InvalidInput, Outcome, Session
from tests.findings import by_title, project, reader, sceptic, states
from tests.support import DATA, run_cli, write
from tests.test_audit import audit, code


def mapper(brief):
    return Outcome(answer={"parts": [[{"file": "src/b.py"}], [{"file": "src/a.py"}]]}, usd=0.5)


def crashing(assignment):
    raise RuntimeError("the simulated ant crashed")


def edit(name, old, new):
    write(name, Path(name).read_text().replace(old, new))


def live_through_three_passes():
    """A mapped first pass, three decisions, a pass whose ant crashes and is replaced, and one that finds a fix."""
    project(
        {
            "src/a.py": code("a", 1000, accepted=5, imagined=800),
            "src/b.py": code("b", 1000, steady=20, mended=400),
            "src/unread.py": code("c", 6000),
        }
    )
    session = Session(audit(ants=2, mapper=mapper).run_dir)
    ids = {title: finding.id for title, finding in by_title(session).items()}
    session.dismiss(ids["accepted"], reason="by design", actor="dev-1")
    session.reopen(ids["imagined"], reason="it happened", actor="dev-2")
    session.rate(ids["steady"], severity="low", reason="only in tests", actor="dev-2")
    edit("src/b.py", "step(21)", "step(21)  # BUG critical: added")
    with pytest.raises(ChoiceNeeded):
        audit(ant=crashing)
    audit()
    edit("src/b.py", "step(400)  # BUG high: mended", "step(0)")
    audit()
    return session, {title: finding.id for title, finding in by_title(session).items()}


def text(session, *words):
    done = run_cli("--session", session.status().session, *words, env={"SWARM_ES_TEXT": "1"})
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def has_in_order(output, *phrases):
    return re.search(".*".join(map(re.escape, phrases)), output, re.DOTALL)


def first(session, kind, **filters):
    return next(iter(session.log(types=[kind], **filters)))


def coordinate(session):
    """Goes on by `next`, with the same simulated workers."""
    while (step := session.next()).action not in ("analyse", "done"):
        for told in step.assignments:
            session.submit({"ant_id": told.ant_id, **reader(told)})
        if step.action == "score":
            verdicts = {id_: {"verdict": "confirmed"} for id_ in re.findall(r"F-[0-9a-f]{6}", step.prompt)}
            write(step.output_path, json.dumps({"findings": verdicts}))
    return session.next()


def test_the_log_reads_as_the_audits_history():
    session, ids = live_through_three_passes()
    assert has_in_order(
        text(session, "log"),
        "pass 1: at most 2 ants",
        "mapper-1 chose src/b.py, src/a.py",
        "ANT-1-1 is given src/b.py:1-1000",
        "scorer-1 answered for",
        *("dev-1", f"{ids['accepted']} was dismissed: by design"),
        "1 file new or changed: src/b.py",
        f"the code of {ids['steady']} has changed",
        "pass 2:",
        "ANT-2-1 attempt 2: failed (it raised RuntimeError",
        "ANT-2-1 withdrawn",
        "scorer-2-2 answered for",
        f"{ids['mended']} is now gone",
        "pass 3:",
    )
    assert "map.recorded" in [event.type for event in session.log(ant="mapper-1")]


def test_why_tells_a_findings_whole_life_and_each_workers():
    session, ids = live_through_three_passes()
    write("src/moved.py", Path("src/b.py").read_text())
    os.remove("src/b.py")
    audit()

    assert has_in_order(
        text(session, "why", "finding", ids["steady"]),
        *("first found in pass 1", "by ANT-1-1", "scorer-1 answered", "is confirmed (high)"),
        *("dev-2", "rated low: only in tests", "has changed", "scorer-2 answered", "is confirmed (low)"),
        *("by ANT-2-2", "has moved to src/moved.py"),
    )
    crashed = session.why("ant", "ANT-2-1")
    assert "withdrawn" in crashed.summary and "the simulated ant crashed" in crashed.traceback
    assert "mapper-1 chose src/b.py" in text(session, "why", "ant", "mapper-1")
    assert session.why("ant", "scorer-2-2").events[0].findings.keys() == {ids["added"]}
    with pytest.raises(InvalidInput, match="No ant"):
        session.why("ant", "scorer-9")


def test_why_explains_a_file_and_the_stop_of_the_last_pass():
    session, ids = live_through_three_passes()
    file = session.why("node", "src/a.py")
    assert "1,000 lines: 0 unread" in file.summary and f"{ids['accepted']} (dismissed)" in file.summary
    assert ([event.orders.ant_id for event in file.events], file.value) == (["ANT-1-2"], None)
    assert "6,000 unread, 0 owed" in session.why("edge", "src/a.py", "src/unread.py").summary
    assert session.why("stop").events[0].number == 3

    edit("src/a.py", "step(50)", "step(0)")
    with pytest.raises(ChoiceNeeded):
        audit(ant=crashing)
    assert "Still owed: " in session.why("stop").summary


def test_replay_and_diff_show_the_pass_what_was_owed_and_decisions():
    session, ids = live_through_three_passes()
    replaced = first(session, "attempt.started", ant="ANT-2-2").seq
    then = text(session, "replay", "--at", replaced)
    assert re.search(
        r"pass +2\n.*lines to read \(src/b.py.*ANT-2-1 +withdrawn.*ANT-2-2 +out", then, re.DOTALL
    )
    answered = first(session, "result.accepted", ant="ANT-2-2").seq
    assert re.search(r"ANT-2-2 +done", text(session, "replay", "--at", answered))

    rated = first(session, "finding.rated").seq
    (change,) = session.diff(rated - 1, rated).changes
    assert (change.key, change.left, change.right) == (f"severities.{ids['steady']}", "high", "low")


def test_a_fork_from_any_point_goes_on_to_the_same_answer():
    session, _ = live_through_three_passes()
    expected = {title: state for title, state in states(session).items() if state != "gone"}
    for seq in sorted({session.at(event.seq).seq for event in session.events()}):
        session.fork(f"forks/{seq}", at=seq)
        done = audit(run_dir=f"forks/{seq}", mapper=mapper)
        found = {title: state for title, state in states(Session(done.run_dir)).items() if state != "gone"}
        assert (seq, done.owed.is_complete, found) == (seq, True, expected)


@pytest.mark.parametrize("worker", ["mapper-1", "ANT-1-2", "scorer-1", "ANT-2-1", "ANT-2-2", "scorer-2-2"])
def test_a_fork_from_the_middle_of_a_pass_goes_on_by_next(worker):
    session, _ = live_through_three_passes()
    session.fork("fork", at=first(session, "attempt.started", ant=worker).seq)
    fork = Session("fork")

    assert coordinate(fork).action == "done"
    assert "unchecked" not in fork.at().findings.values()  # A listing would add those of the triage files.
    assert "steady" in states(fork) or "src/b.py" in fork.findings().owed.to_read  # It has changed since.
    assert fork.view().written and session.diff(fork).right_event.type == "session.forked"


@pytest.mark.parametrize("run_dir", [".swarm-es/runs/audit-where-can-this-lose-data-16648e-3", "runs/paused"])
def test_an_audit_of_format_2_goes_on_and_shows_none_of_its_scores(run_dir):
    shutil.copytree(DATA / "format-2" / "project", ".", dirs_exist_ok=True)
    os.rename("swarm-es", ".swarm-es")
    write("src/fresh.py", "x = 1  # BUG low: added\n")
    session = Session(run_dir)
    asked = {
        "objective": session.replay().config["ant_prompt"]["objective"],
        "paths": "src",
        "ant": lambda told: Outcome(answer=reader(told), usd=0.01),
        "scorer": lambda brief: Outcome(answer=sceptic(brief), usd=0.01),
    }
    swarm_es.audit(run_dir=run_dir, actor="ops", **asked)
    added = by_title(session)["added"].id

    whys = [("ant", "ANT-1-1"), ("finding", added), ("node", "src/store.py"), ("stop",), ("state",)]
    said = [text(session, "log"), text(session, "replay"), *(text(session, "why", *words) for words in whys)]
    assert not re.findall(r"(?i)pheromone|entropy|best so far|earned|claims? \d", "".join(said))
    now = session.replay()
    assert (now.best, now.trails, now.tau, now.tau_default, now.owed.is_complete) == (
        None,
        {},
        {},
        None,
        True,
    )
    assert session.why("ant", "ANT-1-1").value is None
    assert f"findings.{added}" in [change.key for change in session.diff(2).changes]

    session.fork("fork", before_iteration=1)
    assert states(Session(swarm_es.audit(run_dir="fork", **asked).run_dir))["added"] == "confirmed"
