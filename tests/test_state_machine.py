"""Commands, clock jumps, changes of evidence and crashes, in any order, against the recovery contract."""

import contextlib
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from swarm_es import ChoiceNeeded, QuotaReached, Session, SwarmError
from tests.support import Clock, contents, log_of, obey, play, read, start, team, write

COMMANDS = ["pause", "resume", "complete", "fail", "abandon", "cleanup", "reconcile", "extend"]
GUARDED = ["resume", "dispatch", "complete", "fail", "abandon", "cleanup", "extend"]
RUN_FILES = ["running", "running", "blocked", "sealed", "torn", "gone", "another"]


class Crash(BaseException):
    pass


class Recovery(RuleBasedStateMachine):
    @initialize(situation=st.sampled_from(["new", "out", "held", "killed", "stale", "converged"]))
    def begin(self, situation):
        self.folder, self.clock, self.tokens = Path(tempfile.mkdtemp()), Clock(), {}
        self.run_dir = self.folder / "run"
        start(self.run_dir, iterations=2, run_file=True, clock=self.clock)
        self.hold, self.guarded, self.checked = "passes", [], 0
        self.open()
        self.assignments = self.session.select().assignments if situation not in ("new", "held") else ()
        if situation == "held":
            self.session.pause(actor="security")
        if situation == "killed":
            self.fail_and_kill(confirm=True)
        if situation == "converged":
            play(self.session, 2)
        if situation == "stale":
            self.clock.advance(days=2)

    def open(self):
        def hold(attempt):
            return {"passes": True, "refuses": False}[self.hold], "the hold"

        guards = {} if self.hold == "missing" else {"hold": hold}
        self.session = Session.open(self.run_dir, clock=self.clock, actor="ops", guards=guards)

    def teardown(self):
        try:
            self.hold = "passes"
            self.open()
            self.every_state_has_a_way_out()
        finally:
            shutil.rmtree(self.folder)

    def outside(self):
        return {name: data for name, data in contents(self.run_dir).items() if not name.startswith("work/")}

    def call(self, command, **arguments):
        return getattr(self.session, command)(*([1] if command == "extend" else []), **arguments)

    @rule(command=st.sampled_from(COMMANDS), token=st.sampled_from([None, "fresh", "fresh", *COMMANDS[1:6]]))
    def lifecycle(self, command, token):
        outside, before = self.outside(), self.session.status()
        arguments = {"reason": "because"}
        if command not in ("pause", "extend") and token in self.tokens:
            arguments["confirm"] = self.tokens[token]
        with contextlib.suppress(SwarmError):
            try:
                self.call(command, **arguments)
            except ChoiceNeeded as question:
                self.tokens[command] = question.confirm
                assert self.session.status().lifecycle == before.lifecycle
                if token == "fresh":
                    self.call(command, **arguments, confirm=question.confirm)
            assert command != "resume" or before.health not in ("unknown", "inconsistent")
        after = self.session.status()
        if command == "extend" and before.state != after.state == "active":
            outside.pop("outputs/swarm-report.json", None)  # It would say that the session is completed.
        assert self.outside() == outside
        if after.state != before.state and after.state in ("abandoned", "archived"):
            needed = ("abandon", "stale_candidate") if after.state == "abandoned" else ("cleanup", "idle")
            assert (command, before.health) == needed and token in ("fresh", command)

    @rule(days=st.sampled_from([0, 2]), token=st.sampled_from([None, "fresh", "fresh", "abandon", "cleanup"]))
    def tidy_up(self, days, token):
        """By chance alone, the destructive commands would seldom meet a state that allows them."""
        self.clock.advance(days=days)
        self.lifecycle("cleanup" if self.session.status().cleanup_eligible else "abandon", token)

    @rule(
        act=st.sampled_from(["next", "submit", "file", "heartbeat", "send", "update"]), ant=st.integers(0, 1)
    )
    def work(self, act, ant):
        with contextlib.suppress(SwarmError):
            if act == "next":
                self.assignments = self.session.next().assignments or self.assignments
            elif act in ("send", "update"):
                self.session.send("ant", "hello") if act == "send" else self.session.update()
            elif self.assignments:
                job = self.assignments[ant % len(self.assignments)]
                acts = {
                    "submit": lambda: self.session.submit(obey(job)),
                    "file": lambda: write(job.output_path, obey(job)),
                    "heartbeat": lambda: self.session.heartbeat(job.ant_id),
                }
                acts[act]()

    @rule(hours=st.sampled_from([-1, 1, 25, 25]))
    def clock_jumps(self, hours):
        self.clock.advance(hours=hours)

    @rule(kind=st.sampled_from(RUN_FILES))
    def run_file_changes(self, kind):
        documents = {"torn": "{", "another": {"run_id": "run-2", "status": "running"}}
        path = write(self.run_dir / "run.json", documents.get(kind, {"run_id": "run-1", "status": kind}))
        if kind == "gone":
            path.unlink()

    @rule(task=st.sampled_from([{"status": "open"}, {"status": "done"}, "{"]))
    def task_changes(self, task):
        write(team(self.session) / "tasks/1.json", task)

    @rule(status=st.sampled_from(["active", "paused", "completed", "failed", "abandoned"]))
    def hand_edit(self, status):
        if self.session.status().state != "archived":
            write(team(self.session) / "team-session.json", {"status": status})
            self.session.reconcile()

    @rule(
        command=st.sampled_from([*COMMANDS, "next"]),
        at=st.sampled_from(["write", "fdatasync", "replace", "unlink"]),
    )
    def crash(self, command, at):
        def die(*args):
            if at == "write":
                real_write(args[0], args[1][:50])
            raise Crash

        real_write = os.write
        arguments = {"confirm": self.tokens[command]} if command in self.tokens else {}
        with mock.patch.object(os, at, die), contextlib.suppress(Crash, SwarmError):
            self.call(command, **arguments, **({} if command == "next" else {"reason": "because"}))
        self.open()

    @rule(
        triggers=st.lists(st.sampled_from(GUARDED), unique=True) | st.just(GUARDED),
        hold=st.sampled_from(["passes", "passes", "refuses", "raises", "missing"]),
    )
    def users_guard_changes(self, triggers, hold):
        if (path := team(self.session) / "swarm-config.json").exists():
            write(path, read(path) | {"lifecycle": {"guards": {trigger: ["hold"] for trigger in triggers}}})
            self.hold, self.guarded = hold, triggers
            self.open()

    @rule(actor=st.sampled_from([None, "ops", "security"]), kill=st.booleans())
    def pause_and_run(self, actor, kill):
        def ant(job):
            started.append(job)
            raise QuotaReached

        started = []
        with contextlib.suppress(SwarmError):
            if actor:
                self.session.pause(actor=actor, kill=kill)
        before = self.session.status()
        with contextlib.suppress(SwarmError):
            if "running" not in before.ants.values():  # Else the run would wait for their leases.
                self.session.run(ant, jobs=1)
        if "security" in before.paused_by:
            assert not started and self.session.status().paused_by == before.paused_by

    @rule(confirm=st.booleans())
    def fail_and_kill(self, confirm):
        self.work("next", 0)  # So that there are leases to end.
        outside = self.outside()
        with contextlib.suppress(SwarmError):
            try:
                self.session.fail(kill=True, reason="because")
            except ChoiceNeeded as question:
                if not confirm:
                    return
                self.session.fail(kill=True, reason="because", confirm=question.confirm)
            after = self.session.status()
            assert after.state == "failed" and not after.evidence.possible_workers()
        assert self.outside() == outside

    @invariant()
    def no_transition_passes_a_users_guard_by(self):
        for event in self.session.events(types=["transition"], after=self.checked):
            self.checked = event.seq
            verdicts = [verdict.passed for verdict in event.guards if verdict.guard == "hold"]
            assert verdicts == [self.hold == "passes"] * (event.trigger in self.guarded)

    @invariant()
    def only_an_explicit_resume_ends_anothers_pause(self):
        is_held = False
        for event in self.session.events(types=["transition"]):
            if event.target:
                assert not (is_held and (event.trigger, event.reason) == ("resume", "run"))
                is_paused = event.target in ("paused", "stale_candidate")
                is_held = is_paused and (is_held or (event.trigger, event.actor) == ("pause", "security"))

    @invariant()
    def live_state_equals_replayed_state(self):
        live = self.session.at()
        assert Session.open(self.run_dir).at(live.seq) == live

    @invariant()
    def nothing_destructive_happens_without_its_audit(self):
        granted = [event for event in self.session.events(types=["transition"]) if event.target]
        for event in granted:
            assert all(verdict.passed for verdict in event.guards)
            if event.trigger in ("resume", "dispatch"):
                assert event.health in ("fresh", "stale_candidate")
        confirmed = {e.target for e in granted if "confirmed" in [verdict.guard for verdict in e.guards]}
        state = self.session.at().state
        assert state not in ("abandoned", "archived") or state in confirmed
        assert log_of(self.session).exists() or state == "archived"

    def every_state_has_a_way_out(self):
        """Following `next` alone reaches a healthy session that can work, or one that is finished."""
        for _ in range(8):
            found = self.session.status()
            command, *words = shlex.split(found.next)[3:]
            if command in ("next", "run", "report"):
                assert found.state == "archived" or found.health in ("fresh", "idle")
                return
            if command == "fork":
                self.session.fork(self.folder / "child")
                assert Session.open(self.folder / "child", clock=self.clock).status().resumable
                return
            arguments = {} if command == "rebuild" else {"reason": "the way out"}
            arguments |= {"dismiss": words[1]} if "--dismiss" in words else {}
            try:
                self.call(command, **arguments)
            except ChoiceNeeded as question:
                self.call(command, **arguments, confirm=question.confirm)
        raise AssertionError(f"no way out of {found}")


TestRecovery = Recovery.TestCase
TestRecovery.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 100)),
    stateful_step_count=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
