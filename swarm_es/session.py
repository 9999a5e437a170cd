"""The public face of a session. Each method is one command; the work is in `commands`."""

import functools
import getpass
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from datetime import datetime, timedelta
from typing import Any, Concatenate, Literal, ParamSpec, TypeAlias, TypedDict, TypeVar, Unpack

import msgspec

from swarm_es import demo
from swarm_es.agents import Adapter
from swarm_es.audit.command import findings
from swarm_es.audit.command.audit import make_a_pass
from swarm_es.audit.command.findings import Findings, Shown, decide
from swarm_es.audit.command.reply import Audit
from swarm_es.audit.command.request import Request
from swarm_es.audit.work.triage import Action
from swarm_es.commands import (
    cleanup,
    fork,
    init,
    iterate,
    list_sessions,
    repair,
    replay,
    status,
    streams,
    timeline,
    transitions,
    view,
    why,
)
from swarm_es.commands.install_skill import install
from swarm_es.commands.iterate import select, submit
from swarm_es.commands.locator import EXPECTED, explain, locate, open_journal
from swarm_es.commands.next_step import next_step, prompt
from swarm_es.commands.replay import Point
from swarm_es.commands.status import Guard
from swarm_es.commands.watch import watch_sessions
from swarm_es.demo import Demo
from swarm_es.disk.layout import Layout, StrPath
from swarm_es.domain import documents
from swarm_es.domain import replies as r
from swarm_es.domain.config import SwarmConfig
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import Event
from swarm_es.domain.evolve import AnyEvent
from swarm_es.domain.findings.records import FindingState, Severity
from swarm_es.domain.records import Health, SeenPhase
from swarm_es.domain.replies import Watched
from swarm_es.domain.search.scoring import ScoresFile
from swarm_es.domain.work.results import AntResult
from swarm_es.engine import report
from swarm_es.engine.config_file import ConfigSource
from swarm_es.engine.diagnostics import with_warnings
from swarm_es.engine.journal import Clock
from swarm_es.maestro import messages, old_session, team_msg
from swarm_es.maestro.import_session import import_session
from swarm_es.observe.world import Broker
from swarm_es.runner import loop, start

P = ParamSpec("P")
T = TypeVar("T")
_SCHEMAS: dict[str, Any] = {
    "config": SwarmConfig,
    "result": AntResult,
    "scores": ScoresFile,
    "event": AnyEvent,
}
Command: TypeAlias = str | Sequence[str] | Adapter


class SessionOptions(TypedDict, total=False):
    """Those of `Session`."""

    session: StrPath | None
    run_id: str | None
    actor: str | None
    broker: Broker | None
    clock: Clock | None
    guards: Mapping[str, Guard] | None


class EventFilters(TypedDict, total=False):
    """A type is whole, or its part before the dot. `after` is a seq, and `audit` keeps only the audit trail."""

    types: Sequence[str]
    actor: str | None
    ant: str | None
    iteration: int | None
    since: str | datetime | None
    until: str | datetime | None
    after: int
    last: int | None
    audit: bool


class MessageParameters(TypedDict, total=False):
    """Those of `team_msg`, with `sender` for its `from`."""

    session_id: str | None
    team_session_id: str | None
    sender: str | None
    to: str | None
    type: str | None
    summary: str | None
    data: Mapping[str, Any] | str | None
    id: str | None
    last: int | None
    role: str | None
    ref: str | None
    delivery_method: str | None


def _command(method: "Callable[Concatenate[Session, P], T]") -> "Callable[Concatenate[Session, P], T]":
    @functools.wraps(method)
    def explained(self: "Session", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(self, *args, **kwargs)
        except EXPECTED as error:
            failure = explain(error, self._journal.layout)
            raise failure from (None if failure is error else error)

    return with_warnings(explained)


def _asynchronous(plain: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(plain, assigned=["__module__"])
    async def awaited(*args: P.args, **kwargs: P.kwargs) -> T:
        """As the plain call, but async workers and `on_progress` run on the caller's loop, in its context.

        Cancelling starts no more workers, waits for those under way, keeps their results, and pauses.
        """
        from swarm_es.runner.event_loops import awaiting

        return await awaiting(lambda: plain(*args, **kwargs))

    awaited.__name__, awaited.__qualname__ = f"{plain.__name__}_async", f"{plain.__qualname__}_async"
    return awaited


def _as_texts(given: StrPath | Sequence[StrPath]) -> tuple[str, ...]:
    return tuple(os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given))


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


class Session:
    """One swarm. Any number of threads and processes may use the same session at once."""

    def __init__(
        self,
        run_dir: StrPath | None = None,
        *,
        session: StrPath | None = None,
        run_id: str | None = None,
        actor: str | None = None,
        broker: Broker | None = None,
        clock: Clock | None = None,
        guards: Mapping[str, Guard] | None = None,
    ) -> None:
        """Names a place, and touches nothing. `actor` defaults to the login name; `clock` returns aware times.

        `guards` are the functions for the names in the config's `lifecycle.guards`.
        """
        run_id = documents.text(run_id) if run_id else None
        self._default_actor, self._guards = actor, dict(guards or {})
        self._journal = open_journal(
            locate(run_dir, session, run_id), run_id, clock, broker, guards=self._guards
        )

    def __repr__(self) -> str:
        return f"Session(session={self.folder!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the locator, and opens the log for itself."""
        journal = self._journal
        place = {"session": self.folder, "run_id": journal.run_id, "actor": self._default_actor}
        return functools.partial(
            Session, **place, broker=journal.broker, clock=journal.clock, guards=self._guards
        ), ()

    @property
    def folder(self) -> str:
        """The session's own folder."""
        return self._journal.layout.session

    @property
    def run_dir(self) -> str | None:
        """The run dir, if the session lies in one."""
        return self._journal.layout.run_dir

    def _actor(self, actor: str | None = None) -> str:
        if actor is None and self._default_actor is None:
            self._default_actor = _login_name()
        return documents.text((self._default_actor or "") if actor is None else actor)

    # Starting

    @classmethod
    def create(
        cls,
        run_dir: StrPath | None = None,
        config: ConfigSource | None = None,
        *,
        task: str = "",
        skill_root: StrPath | None = None,
        **options: Unpack[SessionOptions],
    ) -> "Session":
        """Starts a session. `options` are the constructor's."""
        created = cls(run_dir, **options)
        created.init(config, task=task, skill_root=skill_root)
        return created

    @classmethod
    def open(cls, run_dir: StrPath | None = None, **options: Unpack[SessionOptions]) -> "Session":
        """Raises if nothing is there, and changes nothing. `options` are the constructor's."""
        opened = cls(run_dir, **options)
        layout = opened._journal.layout
        if not any(map(os.path.exists, (layout.log, layout.archive, layout.session_file))):
            raise explain(opened._journal.why_no_log(), layout)
        return opened

    @_command
    def init(
        self,
        config: ConfigSource | None = None,
        *,
        task: str = "",
        skill_root: StrPath | None = None,
        dry_run: bool = False,
    ) -> r.Started:
        """Creates the session. `config` is a dict, a path or a SwarmConfig; by default its swarm-config.json."""
        return init.init(self._journal, config, documents.text(task), skill_root, self._actor(), dry_run)

    @_command
    def import_from(self, folder: StrPath) -> r.Imported:
        """Builds this session's log from one that `aco.py` made. If that is this folder, adopts it in place."""
        return import_session(self._journal, old_session.locate(os.fspath(folder)), self._actor())

    @_command
    def run(
        self,
        ant: Callable[[r.Assignment], Any] | Command,
        *,
        scorer: Callable[[r.Brief], Any] | Command | None = None,
        analyst: Callable[[r.Brief], Any] | Command | None = None,
        mapper: Callable[[r.Brief], Any] | Command | Literal[False] | None = None,
        config: ConfigSource | None = None,
        task: str = "",
        max_usd: float | None = None,
        jobs: int | None = None,
        timeout: float | None = None,
        executor: Executor | None = None,
        scheduler: str | None = None,
        allow_unverified: bool = False,
        respawn: bool | Sequence[str] = False,
        confirm: str | None = None,
        on_progress: Callable[[r.Progress], object] | None = None,
    ) -> r.Report:
        """Starts or resumes the session, and drives it to completion. Raises ChoiceNeeded if it pauses.

        Each worker is an agent of `swarm_es.agents`, a command, or a sync or async callable that returns its
        answer or an `Outcome`. An agent that is the ant is also the scorer and the mapper, where one is needed.
        `mapper=False` turns that off. Raises Refused while another actor's pause holds.
        """
        options = loop.Options(
            actor=self._actor(),
            ant=ant,
            scorer=scorer,
            analyst=analyst,
            mapper=mapper,
            max_usd=max_usd,
            jobs=jobs,
            timeout=timeout,
            executor=executor,
            scheduler=scheduler,
            allow_unverified=allow_unverified,
            confirm=confirm,
            respawn=respawn,
            on_progress=on_progress,
        )
        return start.run(self._journal, options, config, documents.text(task))

    run_async = _asynchronous(run)

    @_command
    def demo(
        self,
        tree: StrPath | None = None,
        *,
        goal: str = "best",
        on_progress: Callable[[r.Progress], object] | None = None,
    ) -> Demo | Audit:
        """Searches a Python source tree, with real processes as ants.

        The goal `best` finds its most tangled chain of imports, and `findings` where it can lose an error.
        """
        found, layout = demo.find_tree(tree), self._journal.layout
        if goal not in ("best", "findings"):
            raise InvalidInput("invalid_usage", "The goal is best or findings.", "swarm-es demo --help")
        if goal == "findings":
            run_dir, checker = layout.run_dir or layout.session, demo.copy_checker(layout)
            done = audit(
                demo.QUESTION,
                [found],
                ant=checker,
                run_dir=run_dir,
                actor=self._actor(),
                on_progress=on_progress,
            )
            return demo.conclude_audit(done)
        config, ant = demo.prepare(found, self._journal, self._actor())
        return demo.conclude(found, layout, ant, self.run(ant, config=config, on_progress=on_progress))

    # Iterating

    @_command
    def next(
        self,
        *,
        brief: bool = False,
        tokens: Mapping[str, int] | None = None,
        usd: Mapping[str, float] | None = None,
    ) -> r.Step:
        """Does whatever is due, and says what the coordinator must do now.

        `tokens` and `usd` are what its workers cost, by name. With `brief`, prompts are given as files.
        """
        return next_step(self._journal, self._actor(), brief, tokens or {}, usd or {})

    @_command
    def prompt(self, worker: str) -> r.Prompt:
        """The prompt that a brief `next` has handed out for an ant, or for `scorer-K` or `analyst-K`."""
        return prompt(self._journal, worker)

    @_command
    def select(self, iteration: int | None = None) -> r.Selection:
        """Opens the due iteration. For one that was opened before, returns the recorded assignments."""
        return select(self._journal, iteration, self._actor())

    @_command
    def submit(
        self,
        result: Mapping[str, Any] | StrPath | bytes,
        *,
        worker: str | None = None,
        tokens: int | None = None,
        usd: float | None = None,
    ) -> r.Receipt:
        """Hands in one ant's result: a dict, a file's path, or JSON bytes. Raises InvalidInput if it is rejected.

        With the `worker` that `next` named, it takes the answer of a scorer or a mapper.
        """
        return submit(self._journal, result, worker, self._actor(), tokens, usd)

    @_command
    def update(
        self,
        iteration: int | None = None,
        *,
        scores: Mapping[str, Any] | None = None,
        findings: Mapping[str, Any] | None = None,
        allow_unverified: bool = False,
    ) -> r.Update:
        """Collects result files and closes the iteration.

        `scores` are verified scores by ant id, and `findings` are verdicts by a finding's id.
        """
        return iterate.update(self._journal, iteration, scores, findings, allow_unverified, self._actor())

    @_command
    def converged(self) -> r.StopVerdict:
        """Whether a stop rule has fired, and which."""
        return iterate.converged(self._journal, self._actor())

    @_command
    def report(self, *, markdown: bool = False) -> r.Report:
        """The best paths, the findings and the cost.

        With `markdown`, also writes outputs/best-solution.md, unless an analyst has.
        """
        return report.report(self._journal, markdown)

    @_command
    def feedback(self, text: str, *, actor: str | None = None) -> r.Recorded:
        """Adds to every prompt from the next iteration on."""
        return iterate.feedback(self._journal, documents.text(text), self._actor(actor))

    @_command
    def heartbeat(self, ant_id: str) -> r.Recorded:
        """Renews an ant's lease."""
        return iterate.heartbeat(self._journal, ant_id, self._actor())

    # Findings

    @_command
    def findings(
        self,
        *,
        all: bool = False,
        severity: Severity | None = None,
        state: FindingState | Sequence[FindingState] = (),
        file: StrPath | Sequence[StrPath] = (),
        offset: int = 0,
        limit: int | None = None,
        format: str = "json",
        fail_on: Severity | None = None,
        allow_incomplete: bool = False,
    ) -> Findings:
        """The open findings, worst first; with `all`, the closed ones too. `severity` is the lowest to list.

        `file` takes files, folders and patterns. The format `markdown` or `sarif` also fills the reply's field of
        that name. With `fail_on` it goes by the tree as it is now, and the reply's `gate` is the exit code.
        """
        wanted = findings.Filter(
            closed_too=all,
            severity=severity,
            states=_as_texts(state),
            files=_as_texts(file),
            offset=offset,
            limit=limit,
        )
        return findings.findings(
            self._journal, wanted, format, fail_on, self._actor() if allow_incomplete else None
        )

    @_command
    def show(self, finding: str) -> Shown:
        """All of one finding, with its code and its commit."""
        return findings.show(self._journal, finding)

    def dismiss(self, finding: str | Sequence[str], *, reason: str, actor: str | None = None) -> r.Recorded:
        """Closes one finding or several. Like `reopen` and `rate`, it writes a file in .swarm-es-triage/."""
        return self._decide("dismiss", finding, reason, None, actor)

    def reopen(self, finding: str | Sequence[str], *, reason: str, actor: str | None = None) -> r.Recorded:
        """Undoes a dismissal, or overrules a scorer's refutation."""
        return self._decide("reopen", finding, reason, None, actor)

    def rate(
        self, finding: str | Sequence[str], *, severity: Severity, reason: str, actor: str | None = None
    ) -> r.Recorded:
        """Sets the severity. No later verdict changes it."""
        return self._decide("rate", finding, reason, severity, actor)

    @_command
    def _decide(
        self,
        action: Action,
        findings: str | Sequence[str],
        reason: str,
        severity: Severity | None,
        actor: str | None,
    ) -> r.Recorded:
        return decide(
            self._journal, action, _as_texts(findings), documents.text(reason), severity, self._actor(actor)
        )

    # The lifecycle. Where a confirmation is needed, the first call raises ChoiceNeeded with its token.

    @_command
    def status(self) -> r.Status:
        """The state, the health, each ant, the cost, and the next command. It only reads."""
        return status.status(self._journal)

    @_command
    def reconcile(
        self,
        *,
        dismiss: str | None = None,
        actor: str | None = None,
        reason: str = "",
        confirm: str | None = None,
    ) -> r.Status:
        """As `status`, and records what it found. `dismiss` sets one item of evidence aside until it changes."""
        item = dismiss and documents.text(dismiss)
        return status.reconcile(self._journal, self._actor(actor), item, documents.text(reason), confirm)

    @_command
    def resume(
        self,
        *,
        actor: str | None = None,
        reason: str = "",
        confirm: str | None = None,
        respawn: bool | Sequence[str] = False,
    ) -> r.Resumed:
        """Ends any actor's pause, and returns a plan of what is done and what is owed.

        `respawn=True` also restarts overdue and failed ants; a list names ants, even ones under lease.
        """
        return transitions.resume(self._journal, self._actor(actor), documents.text(reason), confirm, respawn)

    @_command
    def _change(
        self, trigger: Any, actor: str | None, reason: str, confirm: str | None = None
    ) -> r.Transition:
        return transitions.change(self._journal, trigger, self._actor(actor), documents.text(reason), confirm)

    @_command
    def pause(self, *, actor: str | None = None, reason: str = "", kill: bool = False) -> r.Transition:
        """Lets no more workers start. With `kill`, also ends those that a runner has started."""
        return transitions.pause(self._journal, self._actor(actor), documents.text(reason), kill)

    def complete(
        self, *, actor: str | None = None, reason: str = "", confirm: str | None = None
    ) -> r.Transition:
        """Ends the session as completed. Needs a reason unless the swarm has converged."""
        return self._change("complete", actor, reason, confirm)

    @_command
    def fail(
        self, *, actor: str | None = None, reason: str = "", confirm: str | None = None, kill: bool = False
    ) -> r.Transition:
        """Ends the session as failed, with a reason. With `kill`, also ends its workers and leases."""
        return transitions.fail(self._journal, self._actor(actor), documents.text(reason), confirm, kill)

    def abandon(
        self, *, actor: str | None = None, reason: str = "", confirm: str | None = None
    ) -> r.Transition:
        """Gives up a stale session, with a reason and a confirmation."""
        return self._change("abandon", actor, reason, confirm)

    @_command
    def extend(self, iterations: int, *, actor: str | None = None, reason: str = "") -> r.Transition:
        """Adds iterations, reopens a completed session, and restarts the stop rules. The token budget stays."""
        return transitions.extend(self._journal, iterations, self._actor(actor), documents.text(reason))

    @_command
    def cleanup(self, *, actor: str | None = None, reason: str = "", confirm: str | None = None) -> r.Cleaned:
        """Archives and removes the session's own files. The first call lists them in `detail["remove"]`."""
        return cleanup.cleanup(self._journal, self._actor(actor), documents.text(reason), confirm)

    @staticmethod
    def list(
        root: StrPath = ".",
        *,
        state: SeenPhase | Sequence[SeenPhase] = (),
        health: Health | Sequence[Health] = (),
        older_than: timedelta | float | str | None = None,
        newer_than: timedelta | float | str | None = None,
        clock: Clock | None = None,
    ) -> r.Listing:
        """The sessions below a folder, ranked. An age is since the last activity: seconds, or such as "7d"."""
        return list_sessions.list_sessions(root, clock, state, health, older_than, newer_than)

    # Debugging

    def events(self, *, follow: bool = False, **filters: Unpack[EventFilters]) -> Iterator[Event]:
        """The log's events, whose classes are in `swarm_es.events`. With `follow`, waits for more."""
        return streams.plain(self._timeline(filters, follow, foreign=False))

    def events_async(self, *, follow: bool = False, **filters: Unpack[EventFilters]) -> AsyncIterator[Event]:
        """As `events`, for `async for`. It first looks at the log when it is first awaited."""
        return streams.asynchronous(lambda: self._timeline(filters, follow, foreign=False))

    def log(self, *, follow: bool = False, **filters: Unpack[EventFilters]) -> Iterator[Event]:
        """As `events`, with other writers' messages in their place in time."""
        return streams.plain(self._timeline(filters, follow, foreign=True))

    @_command
    def _timeline(self, filters: EventFilters, follow: bool, foreign: bool) -> streams.Stream[Event]:
        found = timeline.events(self._journal, timeline.Filter(**filters), follow=follow, foreign=foreign)

        def explained() -> streams.Stream[Event]:
            try:
                yield from found
            except EXPECTED as error:
                raise explain(error, self._journal.layout) from None

        return explained()

    @_command
    def replay(
        self,
        at: int | str | datetime | None = None,
        *,
        iteration: int | None = None,
        to: StrPath | None = None,
    ) -> r.Moment:
        """The state at a seq, a time, or the close of an iteration. `to` gets the projections as they were."""
        return replay.replay(self._journal, at, iteration, to)

    def at(self, seq: int | str | datetime | None = None) -> r.Moment:
        """The state after the commit that holds `seq`; by default, now."""
        return self.replay(seq)

    @_command
    def diff(self, left: "Point | Session", right: "Point | Session | None" = None) -> r.Difference:
        """Compares two points or sessions. With one point: from there to now. With one session: this against it."""
        if right is None:
            left, right = (self, left) if isinstance(left, Session) else (left, self)
        sides = (
            side._journal.read_history()
            if isinstance(side, Session)
            else replay.locate(self._journal.read_history(), side)
            for side in (left, right)
        )
        return replay.diff(self._journal, *sides)

    @_command
    def why(self, subject: str, *names: str) -> r.Explanation:
        """`why("edge", a, b)`, `why("node", n)`, `why("ant", id)`, `why("finding", id)`, or of "state" or "stop"."""
        return why.why(self._journal, subject, names)

    @_command
    def fork(
        self,
        to: StrPath,
        *,
        at: Point | None = None,
        before_iteration: int | None = None,
        config: ConfigSource | None = None,
        run_id: str | None = None,
    ) -> r.Forked:
        """Starts a new session in the run dir `to`, with this one's history up to a point; by default, all."""
        child = open_journal(Layout.of_run(to), run_id and documents.text(run_id), self._journal.clock)
        return fork.fork(self._journal, child, at, before_iteration, config, self._actor())

    @_command
    def view(self, output: StrPath | None = None) -> r.Written:
        """Writes the whole session as one HTML file that needs no network."""
        return view.view(self._journal, output)

    @_command
    def verify(self, head: str | None = None) -> r.Verified:
        """Checks the whole chain, and that it passes through a `head` from an earlier call."""
        return repair.verify(self._journal, head)

    @_command
    def rebuild(self) -> r.Written:
        """Writes team-session.json and the other derived files again, from the log."""
        return repair.rebuild(self._journal, self._actor())

    @_command
    def repair(self, *, actor: str | None = None, confirm: str | None = None) -> r.Repaired:
        """Keeps a damaged log, and goes on from its good prefix."""
        return repair.repair(self._journal, self._actor(actor), confirm)

    # The message bus

    @_command
    def send(
        self,
        sender: str,
        summary: str = "",
        *,
        to: str = "coordinator",
        type: str = "message",
        data: Mapping[str, Any] | None = None,
    ) -> r.Message:
        """Durable when it returns. `to="all"` broadcasts; a `state_update` merges `data` into the sender's state."""
        return messages.send(self._journal, sender, summary, to, type, data)

    @_command
    def messages(
        self, last: int = 20, *, sender: str | None = None, to: str | None = None, type: str | None = None
    ) -> r.Messages:
        """The latest messages that match."""
        return messages.recent(self._journal, last, sender=sender, to=to, type=type)

    @_command
    def read_mailbox(self, role: str, deliver: Callable[[r.Messages], object] | None = None) -> r.Messages:
        """What was sent to a role, or to all, since it last read. If `deliver` raises, it stays unread."""
        return messages.read_mailbox(self._journal, documents.text(role), deliver)

    @_command
    def msg(
        self,
        /,
        operation: str,
        deliver: Callable[[r.Messages], object] | None = None,
        **parameters: Unpack[MessageParameters],
    ) -> r.Reply:
        """Any operation of `team_msg`, with its parameters. `from` may be spelt `sender`."""
        return team_msg.perform(self._journal, operation, dict(parameters), deliver)


@with_warnings
def audit(
    objective: str,
    paths: StrPath | Sequence[StrPath] = ".",
    *,
    run_dir: StrPath | None = None,
    ants: int | None = None,
    more: bool = False,
    since: str | None = None,
    exclude: str | Sequence[str] = (),
    context: StrPath | Sequence[StrPath] = (),
    baseline: StrPath | None = None,
    fail_on: Severity | None = None,
    allow_incomplete: bool = False,
    dry_run: bool = False,
    start_only: bool = False,
    actor: str | None = None,
    ant: Callable[[r.Assignment], Any] | Command | None = None,
    scorer: Callable[[r.Brief], Any] | Command | None = None,
    analyst: Callable[[r.Brief], Any] | Command | None = None,
    mapper: Callable[[r.Brief], Any] | Command | Literal[False] | None = None,
    max_usd: float | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    allow_unverified: bool = False,
    respawn: bool | Sequence[str] = False,
    confirm: str | None = None,
    on_progress: Callable[[r.Progress], object] | None = None,
) -> Audit:
    """Has ants read the text files under `paths`, and returns what they find. From `ant` on it is as `Session.run`.

    Each call does what is owed: it resumes a pass, or reads what has changed. `more` also reads on in what was
    never read. With `since`, only the change from that commit is reviewed. The reply's `gate` is the exit code.
    `start_only` begins the pass, and leaves its workers to `Session.next`.
    """
    options = loop.Options(
        actor=documents.text(actor or _login_name()),
        ant=ant,
        scorer=scorer,
        analyst=analyst,
        mapper=mapper,
        max_usd=max_usd,
        jobs=jobs,
        timeout=timeout,
        executor=executor,
        scheduler=scheduler,
        allow_unverified=allow_unverified,
        confirm=confirm,
        respawn=respawn,
        on_progress=on_progress,
    )
    request = Request(
        objective=documents.text(objective),
        paths=_as_texts(paths),
        run_dir=None if run_dir is None else os.fspath(run_dir),
        ants=ants,
        baseline=None if baseline is None else os.fspath(baseline),
        more=more,
        since=since,
        exclude=_as_texts(exclude),
        context=_as_texts(context),
        fail_on=fail_on,
        allow_incomplete=allow_incomplete,
        dry_run=dry_run,
        start_only=start_only,
        options=options,
    )
    return make_a_pass(request)


audit_async = _asynchronous(audit)


def watch(
    root: StrPath = ".",
    *,
    cursor: str | None = None,
    follow: bool = False,
    audit: bool = False,
    index: StrPath | None = None,
) -> Iterator[Watched]:
    """The events of all sessions below a folder. With `follow`, waits for more, and for new sessions.

    `cursor` is that of the last item that was handled, or "now". `index` is for a root that cannot be written.
    """
    return streams.plain(watch_sessions(root, cursor, follow, audit, index))


def watch_async(
    root: StrPath = ".",
    *,
    cursor: str | None = None,
    follow: bool = False,
    audit: bool = False,
    index: StrPath | None = None,
) -> AsyncIterator[Watched]:
    """As `watch`, for `async for`. The cursor "now" is when it is first awaited."""
    return streams.asynchronous(lambda: watch_sessions(root, cursor, follow, audit, index))


def install_skill(folder: StrPath = ".") -> r.Written:
    """Writes the `team-swarm` skill into a project. It overwrites no file that it did not write."""
    return install(folder)


def schema(name: str) -> dict[str, Any]:
    """The JSON Schema of a `config`, `result`, `scores` or `event`."""
    if name not in _SCHEMAS:
        message = f"There is no schema {name}. There are: {', '.join(_SCHEMAS)}."
        raise InvalidInput("invalid_usage", message, "swarm-es schema config")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(_SCHEMAS[name])}
