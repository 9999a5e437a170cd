"""Working through an audit's findings, alone and as a team, in real git repositories."""

import json
import re
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest

import swarm_es
from swarm_es import InvalidInput, Session
from swarm_es.events import FindingDismissed
from tests.findings import by_title, reader, sceptic, states
from tests.support import Clock, cli, contents, read, run_cli, write

QUESTION = "Where can this lose data?"
TRIAGE = Path(".swarm-es-triage")
STORE = """\
def save(record, disk):
    disk.open(record.name)
    disk.write(record)  # BUG high: a failed write is ignored
    return True


def load(disk):
    data = disk.read(timeout=None)  # BUG high: a read may hang
    return data
"""
WRITE, READ = "a failed write is ignored", "a read may hang"


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout


def commit():
    git("add", "--all")
    git("commit", "-m", "Work")


def audit(ant=reader, scorer=sceptic, **options):
    return Session(swarm_es.audit(QUESTION, "src", ant=ant, scorer=scorer, **options).run_dir)


def clone(name):
    git("clone", str(Path.cwd()), f"../{name}")
    return chdir(f"../{name}")


def pull(name):
    git("pull", "--no-rebase", "--no-edit", f"../{name}", "main")


def id_of(session, title):
    return by_title(session)[title].id


@pytest.fixture(autouse=True)
def _repository(_own_world, monkeypatch):
    write("origin/src/store.py", STORE)
    monkeypatch.chdir("origin")
    git("init", "--initial-branch", "main")
    commit()


def text(*words, **options):
    return run_cli("findings", "--text", *words, **options).stdout.decode()


def test_findings_needs_no_run_dir_for_one_audit_and_chooses_none_of_several():
    assert cli("findings", code=2)["code"] == "no_locator"
    main = audit()
    assert cli("findings", cwd="src")["n_matching"] == 2

    write("src/store.py", STORE + "\n\ndef drop(disk):\n    disk.erase()  # BUG high: all is erased\n")
    change = audit(since="main")
    asked = cli("findings", "dismiss", id_of(main, READ), "--reason", "fine", code=4, cwd="src")
    assert {one["run_dir"] for one in asked["sessions"]} == {main.run_dir, change.run_dir}
    assert all(one["task"] == QUESTION for one in asked["sessions"]) and not TRIAGE.exists()


def test_a_long_list_has_a_line_for_each_finding_and_filters():
    bugs = [f"def f{n}():\n    g({n})  # BUG low: slip {n}\n" for n in range(12)]
    write("src/[id]/store.py", "\n\n".join(bugs))
    session = audit()

    assert len(re.findall(r"(?m)^(?:HIGH|LOW) +F-\w+  src/\S+:\d+  \w", text())) == 14
    assert "g(11)" not in text() and "g(11)" in text("--long")
    assert "disk.write" in text("--severity", "high") and "none matches" in text("--state", "refuted")
    for name, count in {
        "src/store.py": 2,
        "store.py": 14,
        "src/[id]/": 12,
        "src/**/*.py": 14,
        "tore.py": 0,
    }.items():
        assert session.findings(file=name).n_matching == count, name
    with chdir("src"):
        assert [session.findings(file=name).n_matching for name in ("./store.py", "[id]", "..")] == [
            2,
            12,
            14,
        ]
    shown = text("show", id_of(session, WRITE).removeprefix("F-"))
    assert "> 3 |     disk.write(record)" in shown and git("rev-parse", "HEAD").strip() in shown


def test_several_findings_are_decided_all_or_none():
    session = audit()
    both = [id_of(session, WRITE), id_of(session, READ)]
    assert (
        cli("findings", "dismiss", *both, "F-000000", "--reason", "fine", code=2)["code"] == "no_such_finding"
    )
    mistaken = cli("findings", "dismiss", both[0], "--severity", "low", "--reason", "rare", code=2)
    assert "findings rate" in mistaken["message"]
    assert set(states(session).values()) == {"confirmed"} and not TRIAGE.exists()

    assert "Commit .swarm-es-triage/" in cli("findings", "dismiss", *both, "--reason", "fine")["message"]
    assert "already" in session.dismiss(both, reason="fine").message
    assert session.findings(fail_on="low").gate == 0
    session.reopen(both, reason="it happened")
    cli("findings", "rate", *both, "--severity", "low", "--reason", "rare")
    assert session.findings().tally.by_severity == {"low": 2} and len(contents(TRIAGE)) == 6


def at_another_line(assignment):
    other = {"line": 2, "quote": "disk.open(record.name)"}
    return {
        "findings": [one | (other if one["title"] == WRITE else {}) for one in reader(assignment)["findings"]]
    }


def in_other_words(assignment):
    return {
        "findings": [one | {"title": f"Trouble at {one['line']}"} for one in reader(assignment)["findings"]]
    }


def merger(brief):
    """A simulated scorer that takes a finding for the nearest one that it is shown as known."""
    return {one["id"]: {"verdict": "duplicate", "of": one["nearby"][0]["id"]} for one in brief.findings}


@pytest.mark.parametrize(
    ("ant", "scorer"), [(reader, None), (at_another_line, None), (in_other_words, merger)]
)
def test_two_clones_dismiss_and_merge_and_a_third_honours_both(ant, scorer):
    for author, title in (("first", WRITE), ("second", READ)):
        with clone(author):
            (session := audit()).dismiss(id_of(session, title), reason="by design", actor=author)
            commit()
    pull("first")
    pull("second")
    prompts = []
    with clone("third"):
        assert not Path(".swarm-es").exists()
        session = audit(lambda work: prompts.append(work.prompt) or ant(work), scorer)
        found = session.findings(all=True, fail_on="low")
    assert {one.title: one.dismissed_by for one in found.findings} == {WRITE: "first", READ: "second"}
    assert found.gate == 0 and all(len(one.reports) == 2 for one in found.findings)
    assert {one.author for one in session.events() if isinstance(one, FindingDismissed)} == {
        "first",
        "second",
    }
    assert re.search(f"## Known here.*\n.*{WRITE}", prompts[0]) and "ruled out" not in prompts[0]


def test_what_one_clone_dismisses_another_reopens_whatever_their_clocks_say():
    ours = audit()
    with clone("other"):
        (ahead := Clock()).advance(hours=1)
        theirs = Session(audit(in_other_words).run_dir, clock=ahead)
        theirs.dismiss(id_of(theirs, "Trouble at 3"), reason="by design")
        commit()
    pull("other")
    assert states(ours)[WRITE] == "dismissed"  # With no pass in between.
    ours.reopen(id_of(ours, WRITE), reason="it happened")
    commit()
    with chdir("../other"):
        pull("origin")
        assert theirs.findings(fail_on="high").tally.by_state == {"confirmed": 2}
    with clone("third"):
        assert audit(in_other_words).findings().tally.by_state == {"confirmed": 2}


LOST = "When the disk is full, write returns false, the caller still sees success, and the record is lost."
TORN = "Two threads that save at once interleave their bytes, since no lock guards the shared handle."


@pytest.mark.parametrize("has_a_session", [False, True])
@pytest.mark.parametrize(
    ("detail", "n_open"), [(f"Nobody checks the result. {LOST[:80]} gone for good.", 0), (TORN, 1)]
)
def test_a_dismissal_covers_another_title_for_its_line_but_not_another_defect(detail, n_open, has_a_session):
    def saying(title, detail):
        found = {"title": title, "detail": detail, "file": "src/store.py", "quote": "disk.write(record)"}
        return lambda assignment: {"findings": [found]}

    with clone("other"):
        (theirs := audit(saying(WRITE, LOST))).dismiss(id_of(theirs, WRITE), reason="by design")
        commit()
    if has_a_session:
        audit(saying("Nobody sees a write fail", detail), None)
    pull("other")
    assert audit(saying("Nobody sees a write fail", detail), None).findings().tally.open == n_open


def test_an_older_decision_that_arrives_late_undoes_no_newer_one():
    with clone("other"):
        (theirs := audit()).rate(id_of(theirs, WRITE), severity="low", reason="rare")
        commit()
    (ours := audit()).rate(id_of(ours, WRITE), severity="critical", reason="it happened")
    commit()
    pull("other")
    assert by_title(audit())[WRITE].severity == "critical"


def test_anothers_decision_holds_while_its_file_is_in_the_tree_and_ones_own_stays():
    own = audit()
    own.rate(id_of(own, WRITE), severity="low", reason="rare")
    commit()
    own.dismiss(id_of(own, WRITE), reason="by design")
    commit()

    def standing():
        listed, audited = by_title(session)[WRITE], by_title(audit())[WRITE]
        assert (listed.is_open, listed.severity) == (audited.is_open, audited.severity)
        return audited.state, audited.severity

    with clone("other"):
        session = audit()
        git("revert", "--no-edit", "HEAD")
        assert standing() == ("confirmed", "low")
        git("checkout", "HEAD~1")
        assert standing() == ("dismissed", "low")
        (file,) = TRIAGE.glob("*-rate-*")
        write(file, read(file) | {"severity": "medium"})
        assert standing() == ("dismissed", "medium")
        shutil.rmtree(TRIAGE)
        assert standing() == ("confirmed", "high")
        assert len(list(session.events(types=["finding.decisions_undone"], audit=True))) == 3
    git("checkout", "HEAD~2")
    session = own
    assert standing() == ("dismissed", "low")


def test_a_session_that_is_copied_out_of_its_project_keeps_its_decisions():
    (session := audit()).dismiss(id_of(session, WRITE), reason="by design")
    shutil.copytree(".swarm-es", "../download/.swarm-es")
    with chdir("../download"):
        assert cli("findings")["tally"]["by_state"] == {"confirmed": 1, "dismissed": 1}


def test_a_rated_finding_is_older_than_a_change_to_its_file():
    (session := audit()).rate(id_of(session, WRITE), severity="critical", reason="it happened")
    commit()
    write("src/store.py", STORE + "\n\ndef size(disk):\n    return disk.size\n")
    assert audit(since="main").findings(fail_on="high").gate == 0


def test_an_audit_with_another_objective_takes_over_dismissals_and_no_open_finding():
    session = audit()
    session.dismiss([id_of(session, WRITE), id_of(session, READ)], reason="by design")
    session.reopen(id_of(session, READ), reason="it happened")
    other = swarm_es.audit("Where is it slow?", "src", ant=lambda assignment: {"findings": []})
    assert states(Session(other.run_dir)) == {WRITE: "dismissed"}


DAMAGES = {
    "conflict markers": lambda data: b"<<<<<<< HEAD\n" + data + b"=======\n" + data + b">>>>>>> theirs\n",
    "not valid JSON": lambda data: data[:100],
    "is empty": lambda data: b"",
    "decision": lambda data: data.replace(b'"dismiss"', b'"ignore"'),
}


@pytest.mark.parametrize("cause", DAMAGES)
def test_a_damaged_triage_file_is_named_and_closes_nothing(cause):
    ours = audit()
    with clone("other"):
        (theirs := audit()).dismiss([id_of(theirs, WRITE), id_of(theirs, READ)], reason="by design")
        commit()
    pull("other")
    file, before = max(TRIAGE.iterdir()), contents(ours.run_dir)
    file.write_bytes(DAMAGES[cause](file.read_bytes()))
    for command in (audit, ours.findings, lambda: ours.findings(fail_on="high")):
        with pytest.raises(InvalidInput, match=f"{file.name} .*{cause}"):
            command()
    assert contents(ours.run_dir) == before


def test_a_triage_file_that_is_saved_again_or_renamed_is_the_same_decision():
    (session := audit()).dismiss(id_of(session, WRITE), reason="déjà vu")
    (file,), n_events = TRIAGE.iterdir(), len(list(audit().events()))
    again = json.dumps(read(file), indent=4, sort_keys=True, ensure_ascii=False)
    file.rename(TRIAGE / "mine.json").write_text(again, encoding="utf-8-sig", newline="\r\n")
    write(TRIAGE / "README.md", "Our decisions.")
    assert states(audit())[WRITE] == "dismissed" and len(list(session.events())) == n_events
