"""Guards that users name in the config."""

import os
import pickle
import sys

import pytest

from swarm_es import InvalidInput, Refused, Session
from tests.support import cli, config, confirmed, failed_guards, obey, play, read, run_cli, team, write
from tests.test_mcp import serving

HOLD = {"cleanup": ["no_legal_hold"]}


def held(attempt):
    return False, f"case 7 holds {attempt.status.task}"


def free(attempt):
    return True, "no case"


def guarded(names, **guards):
    return Session.create("run", config(lifecycle={"guards": names}), task="acme", actor="ops", guards=guards)


def set_guards(session, names):
    path = team(session) / "swarm-config.json"
    write(path, read(path) | {"lifecycle": {"guards": names}})


def install(folder, package):
    """What pip leaves for a package with one entry point."""
    write(folder / f"{package}.py", "def check(attempt):\n    return False, 'case 7 is open'\n")
    write(folder / f"{package}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
    points = f"[swarm_es.guards]\nno_legal_hold = {package}:check\n"
    write(folder / f"{package}-1.dist-info/entry_points.txt", points)


def test_a_guard_is_asked_once_and_its_verdict_is_recorded():
    seen = []
    session = guarded(
        {"fail": ["mine"]}, mine=lambda one: (seen.append(one) or len(seen) > 1, f"{len(seen)}")
    )
    with pytest.raises(Refused, match=r"1 \(mine\)") as refusal:
        session.fail(reason="no use", actor="kim")
    assert failed_guards(refusal) == ["mine"] and refusal.value.next.endswith("why state")
    assert [(one.trigger, one.actor, one.reason, one.status.state) for one in seen] == [
        ("fail", "kim", "no use", "active")
    ]
    with pytest.raises(AttributeError):
        seen[0].actor = "another"
    assert session.fail(reason="no use").state == "failed"
    recorded = [event.guards[-1] for event in Session("run").events(types=["transition"])]
    assert [(one.guard, one.passed, one.evidence) for one in recorded] == [
        ("mine", False, "1"),
        ("mine", True, "2"),
    ]


@pytest.mark.parametrize(
    ("guard", "evidence"),
    [
        (lambda attempt: {}["case"], "it raised KeyError: 'case'"),
        (lambda attempt: sys.exit(0), "it raised SystemExit"),
        (lambda attempt: True, "must return a bool and a text"),
        (lambda attempt: ("no", "held"), "must return a bool and a text"),
    ],
)
def test_a_broken_guard_refuses(guard, evidence):
    with pytest.raises(Refused, match=evidence):
        guarded({"complete": ["mine"]}, mine=guard).complete(reason="enough")


@pytest.mark.parametrize("trigger", ["resume", "dispatch", "complete"])
def test_a_run_cannot_go_round_a_guard(trigger):
    session, started = guarded({trigger: ["mine"]}, mine=held), []
    with pytest.raises(Refused, match="case 7 holds acme"):
        session.run(lambda job: started.append(job) or obey(job))
    assert bool(started) == (trigger == "complete") and session.status().state == "active"
    assert pickle.loads(pickle.dumps(Session("run", guards={"mine": free}))).run(obey).state == "completed"


def test_a_hand_edit_cannot_go_round_a_guard():
    session = play(guarded({}, mine=held), 5)
    set_guards(session, {"complete": ["mine"]})
    write(team(session) / "team-session.json", {"status": "completed"})
    assert session.reconcile().state == "active"


@pytest.mark.parametrize(
    ("packages", "evidence"),
    [
        (["holds"], "case 7 is open"),
        ([], "neither installed nor given"),
        (["one", "two"], "several packages"),
    ],
)
def test_an_installed_or_missing_guard_refuses_everywhere(tmp_path, monkeypatch, packages, evidence):
    for package in packages:
        install(tmp_path / "site", package)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    session = guarded(HOLD)
    session.complete(reason="enough")
    with pytest.raises(Refused) as refusal:
        session.cleanup()
    messages = [refusal.value.message, cli("--run-dir", "run", "cleanup", code=3)["message"]]

    async def script(client, call):
        messages.append((await call("lifecycle", action="cleanup"))["message"])

    serving(tmp_path, script, "--run-dir", "run")
    assert len(set(messages)) == 1 and evidence in messages[0] and "(no_legal_hold)" in messages[0]
    for words in (["why", "state"], ["log", "--audit"]):
        text = run_cli("--run-dir", "run", "--text", *words).stdout.decode()
        assert text.count("FAIL no_legal_hold: ") == 3 and evidence in text


def test_a_guard_holds_from_when_it_is_written_and_its_removal_is_audited():
    session = guarded({}, no_legal_hold=held)
    session.fail(reason="no use")
    set_guards(session, HOLD)
    with pytest.raises(Refused, match="no_legal_hold"):
        session.cleanup()
    set_guards(session, {"clenup": ["no_legal_hold"]})
    with pytest.raises(InvalidInput, match=r"lifecycle\.guards"):
        session.cleanup()
    set_guards(session, {})
    confirmed(session.cleanup, actor="kim")
    changes = [(one.actor, one.guards_removed) for one in session.events(audit=True, types=["config"])]
    assert changes == [("ops", ()), ("kim", ("no_legal_hold on cleanup",))]
    assert (
        b"removed the guard no_legal_hold on cleanup" in run_cli("--run-dir", "run", "--text", "log").stdout
    )


@pytest.mark.parametrize("names", [{"pause": ["mine"]}, {"cleanup": "mine"}, {"cleanup": ["confirmed"]}])
def test_no_guard_goes_on_pause_or_takes_a_name_of_ours(names):
    with pytest.raises(InvalidInput, match=r"lifecycle\.guards"):
        guarded(names)
