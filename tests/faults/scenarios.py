"""Every command that writes, each with a session in which it has work to do."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from swarm_es import ChoiceNeeded, Refused, Session
from tests.support import config, log_of, obey, outputs, play, read, result, start, team, write

NOW = datetime(2026, 1, 1, tzinfo=UTC)
NEVER = "never"


@dataclass(frozen=True)
class Scenario:
    prepare: Callable[[Path], object]
    """Fills the run dir. It may return a list of byte strings that must survive in some file or archive."""
    command: Callable[[Session], object]
    commits: int = 1
    if_done: str | None = None
    """Once it has taken effect, repeating it succeeds; or is refused with this code; or is NEVER done."""
    works_on: bool = False
    """Whether it has work left once its commit is in place. If that fails, a repeat must finish it."""
    touches: str = ""
    """Part of a path that it must write to, lest the scenario miss its point."""
    settled: bool = True
    """Whether all that `prepare` wrote has reached the disk."""
    slow: bool = False


def open_session(run_dir):
    return Session(run_dir, actor="ops", clock=lambda: NOW)


def nothing(run_dir):
    pass


def new(run_dir, days_ago=0, **sections):
    return start(run_dir, clock=lambda: NOW - timedelta(days=days_ago), **sections)


def played(run_dir, **options):
    session = play(new(run_dir, **options))
    session.send("ant", "found it", type="state_update", data={"line": 7})
    return session


def dispatched(run_dir):
    played(run_dir).select()


def with_results(session):
    for assignment in session.select().assignments:
        write(assignment.output_path, obey(assignment))
    return session


def answered(run_dir):
    with_results(played(run_dir))


def answered_after_two_rounds(run_dir):
    session = play(new(run_dir), 2)
    for assignment in session.select().assignments:
        session.submit(obey(assignment))


def answered_for_a_script(run_dir):
    script = write(run_dir / "score.py", "def score(result):\n    return 0.5\n")
    with_results(new(run_dir, scoring={"mode": "script", "script_path": str(script)}))


def at_the_end(run_dir):
    assert played(run_dir, iterations=1).next().action == "analyse"


def with_edited_config(run_dir):
    path = team(played(run_dir)) / "swarm-config.json"
    write(path, read(path) | {"aco": {"rho": 0.5}, "convergence": {"max_iterations": 9}})


def with_another_tools_file(run_dir):
    write(team(played(run_dir)) / ".msg" / "meta.json", {"status": "active", "owner": "another tool"})
    return [b"another tool"]


def paused(run_dir):
    with_results(played(run_dir)).pause()


def stale(run_dir):
    played(run_dir, days_ago=2).select()


def with_open_task(run_dir):
    write(team(played(run_dir)) / "tasks" / "lost.json", {"status": "running"})


def completed(run_dir):
    session = played(run_dir)
    session.complete(reason="enough")
    return [write(team(session) / "wisdom" / "learnings.md", "A note that only this file has.").read_bytes()]


def edited_by_hand(run_dir):
    path = team(played(run_dir)) / "team-session.json"
    write(path, read(path) | {"status": "paused", "owner": "someone"})


def without_projections(run_dir):
    session = played(run_dir)
    for path in [*team(session).rglob("*.json"), team(session) / ".msg" / "messages.jsonl"]:
        path.unlink()


def torn(run_dir):
    log, tail = log_of(played(run_dir)), b'{"type":"message.sent","seq":99,"summary":"never acknowl'
    log.write_bytes(log.read_bytes() + tail)
    return [tail]


def damaged(run_dir):
    log = log_of(play(played(run_dir)))
    log.write_bytes(log.read_bytes().replace(b"found it", b"found It"))
    return [log.read_bytes()]


def cut_short(run_dir):
    session = played(run_dir)
    earlier = log_of(session).read_bytes()
    log_of(play(session)).write_bytes(earlier)


def old_session(run_dir):
    """As `aco.py` leaves one: no log, and files of its own making."""
    session = new(run_dir)
    for _ in range(2):
        with_results(session).update()
    log_of(session).unlink()
    for path in team(session).rglob("*.json"):
        write(path, json.dumps({key: value for key, value in read(path).items() if key != "head"}))
    assert any(outputs(session).iterdir())
    return [(team(session) / name).read_bytes() for name in ("team-session.json", "pheromone/current.json")]


def without_its_log(run_dir):
    log_of(played(run_dir)).unlink()


def beside(prepare):
    return lambda run_dir: prepare(run_dir.with_name("other"))


def other(session):
    return open_session(Path(session.run_dir).with_name("other"))


def send(session):
    session.send("ant", "hello", type="state_update", data={"step": 2})


def refused(session):
    try:
        session.abandon(reason="too early")
    except Refused as refusal:
        assert refusal.code == "guard_refused"


def with_token(name, **arguments):
    """Both calls of a confirmation. A command that has only to finish its work asks for none."""

    def command(session):
        try:
            getattr(session, name)(**arguments)
        except ChoiceNeeded as question:
            getattr(session, name)(**arguments, confirm=question.confirm)

    return command


GUARD = "guard_refused"
SCENARIOS = {
    "init": Scenario(nothing, lambda s: s.init(config(), task="a test"), works_on=True),
    "select": Scenario(played, lambda s: s.select(2)),
    "select_after_a_config_edit": Scenario(with_edited_config, lambda s: s.select(2), touches="decisions"),
    "submit": Scenario(dispatched, lambda s: s.submit(result("ANT-2-1"))),
    "update": Scenario(answered, lambda s: s.update(2), touches="trails/2"),
    "update_on_unsynced_rounds": Scenario(answered_after_two_rounds, lambda s: s.update(3), settled=False),
    "update_by_script": Scenario(answered_for_a_script, lambda s: s.update(1), commits=2, slow=True),
    "next": Scenario(answered, Session.next, commits=2),
    "next_to_the_end": Scenario(at_the_end, Session.next, works_on=True, touches="swarm-report"),
    "send": Scenario(played, send, if_done=NEVER),
    "send_with_a_snapshot": Scenario(
        played, lambda s: s.send("ant", "x" * 270_000), if_done=NEVER, touches="snapshots/"
    ),
    "send_over_a_torn_tail": Scenario(torn, send, if_done=NEVER, touches="torn-"),
    "send_after_a_hand_edit": Scenario(edited_by_hand, send, if_done=NEVER, touches="team-session"),
    "read_mailbox": Scenario(played, lambda s: s.read_mailbox("coordinator")),
    "heartbeat": Scenario(dispatched, lambda s: s.heartbeat("ANT-2-1")),
    "feedback": Scenario(played, lambda s: s.feedback("Look at d"), if_done=NEVER),
    "pause": Scenario(with_another_tools_file, Session.pause, if_done=GUARD, touches="meta.json"),
    "resume": Scenario(paused, Session.resume),
    "resume_when_stale": Scenario(stale, with_token("resume"), commits=2),
    "reconcile": Scenario(stale, Session.reconcile),
    "dismiss": Scenario(
        with_open_task,
        with_token("reconcile", dismiss="tasks/lost.json", reason="it died"),
        commits=2,
        if_done=GUARD,
    ),
    "complete": Scenario(played, lambda s: s.complete(reason="enough"), if_done=GUARD),
    "fail": Scenario(played, lambda s: s.fail(reason="no use"), if_done=GUARD),
    "extend": Scenario(completed, lambda s: s.extend(2), if_done=NEVER),
    "abandon": Scenario(stale, with_token("abandon", reason="dead"), commits=2, if_done=GUARD),
    "a_refusal": Scenario(played, refused),
    "cleanup": Scenario(completed, with_token("cleanup"), commits=2, works_on=True, touches="team.zip"),
    "rebuild": Scenario(without_projections, Session.rebuild, works_on=True, touches="best.json"),
    "repair": Scenario(damaged, with_token("repair"), works_on=True, touches="damaged-"),
    "repair_a_log_cut_short": Scenario(cut_short, with_token("repair"), works_on=True, touches="damaged-"),
    "fork": Scenario(
        beside(played), lambda s: other(s).fork(s.run_dir, run_id="b"), if_done="session_exists"
    ),
    "import": Scenario(
        beside(old_session), lambda s: s.import_from(other(s).folder), if_done="session_exists"
    ),
    "import_in_place": Scenario(old_session, lambda s: s.import_from(s.folder), if_done="has_log"),
    "import_after_a_lost_log": Scenario(
        without_its_log, lambda s: s.import_from(s.folder), if_done="has_log"
    ),
}
