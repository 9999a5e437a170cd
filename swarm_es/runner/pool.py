"""The attempts that a runner has under way: starting them, watching the time, and recording how they end."""

import time
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from swarm_es.agents import Adapter
from swarm_es.disk import attempt_files, files
from swarm_es.domain.events import AttemptEnded, AttemptStarted
from swarm_es.domain.records import iteration_of
from swarm_es.domain.replies import Assignment, Brief
from swarm_es.domain.state import State
from swarm_es.domain.work.attempts import Outcome
from swarm_es.domain.work.budget import budgets
from swarm_es.domain.work.results import answer_as_submission, is_awaited
from swarm_es.domain.work.workers import role_of
from swarm_es.engine import attempts, report
from swarm_es.engine.goal import goal_of
from swarm_es.engine.transaction import Transaction
from swarm_es.observe.attempt_output import STOPPED, too_slow
from swarm_es.projections.render import as_json
from swarm_es.runner import calls, processes, programs
from swarm_es.runner.jobs import Handle, Job, Launcher, current_caller

_SECONDS_TO_REPORT_COST = 60.0
"""How long an ant may stay after handing in its result, under a budget: agents report their cost as they exit."""
_STOPPING_SECONDS = 10.0
_NEVER = float("inf")


@dataclass
class _UnderWay:
    attempt: AttemptStarted
    job: Job
    handle: Handle
    deadline: float = _NEVER
    stop_at: float = _NEVER
    """When to stop an ant whose result is in."""
    stop_cause: Outcome | None = None
    """Why we asked it to stop."""


class Pool:
    def __init__(self, launchers: dict[str, Launcher], timeout: float | None) -> None:
        self.launchers = launchers
        self.caller = current_caller()
        self._timeout = timeout
        self._to_launch: list[tuple[AttemptStarted, Job]] = []
        self._under_way: dict[str, _UnderWay] = {}
        self._recorded: list[_UnderWay] = []
        self._given_up: list[tuple[Job, Future[Outcome]]] = []

    @property
    def is_idle(self) -> bool:
        """No attempt is under way, and no start or ending awaits its commit."""
        return not (self._under_way or self._to_launch or self._recorded)

    @property
    def has_calls(self) -> bool:
        """Whether any attempt would be lost with this process."""
        return any(one.attempt.kind == "call" for one in self._under_way.values())

    @property
    def names(self) -> list[str]:
        return list(self._under_way)

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (launcher.warning for launcher in self.launchers.values()))))

    def begin(self, tx: Transaction, names: Iterable[str], usd_left: float | None = None) -> None:
        """Stages the attempts. `launch` starts them, after the commit. Each may spend up to `usd_left`."""
        for launcher in self.launchers.values():
            if isinstance(launcher, processes.ProcessLauncher):
                programs.check_from(tx.root, launcher.adapter)
        for name in names:
            launcher = self.launchers[role_of(name)]
            attempt = attempts.begin(tx, name, launcher.kind)
            job = _job_for(tx, attempt, launcher.adapter, self._timeout)
            self._to_launch.append((attempt, replace(job, usd_left=usd_left)))

    def adopt(self, tx: Transaction, attempt: AttemptStarted) -> None:
        launcher = self.launchers.get(role_of(attempt.worker))
        adapter = launcher.adapter if launcher else None
        job = _job_for(tx, attempt, adapter, self._timeout)
        if attempt.kind == "process":
            self._watch(attempt, job, processes.adopt(job, (tx.now - attempt.at).total_seconds(), adapter))
        elif launcher and launcher.kind == attempt.kind:
            self._to_launch.append((attempt, job))
        else:
            attempts.end(tx, attempt, Outcome(error="this run has no way to reach it", trouble="lost"))

    def launch(self) -> None:
        """After each commit: tidies up the attempts that it ended, and starts those that it began."""
        while self._recorded:
            one = self._recorded.pop()
            one.handle.release()
            if one.handle.outcome.done():  # Otherwise it has yet to see our request to stop.
                attempt_files.tidy(one.job.stem)
        for attempt, job in self._to_launch:
            try:
                handle = self.launchers[role_of(attempt.worker)].start(job)
            except Exception as error:
                handle = Handle(Future())
                handle.outcome.set_result(Outcome(error=f"it could not be started: {error}", trouble="setup"))
            self._watch(attempt, job, handle)
        self._to_launch = []

    def _watch(self, attempt: AttemptStarted, job: Job, handle: Handle) -> None:
        one = self._under_way[attempt.worker] = _UnderWay(attempt, job, handle)
        _start_clock(one)
        handle.outcome.add_done_callback(lambda _: self.caller.news.set())

    def end_all(self) -> None:
        """Ends every attempt that can be ended, and waits a little for them. `settle` records them as lost."""
        for one in self._under_way.values():
            _stop(one, STOPPED)
        attempt_files.end(*(one.job.stem for one in self._under_way.values()))
        ending = [one.handle.outcome for one in self._under_way.values() if one.handle.times_itself]
        wait(ending, _STOPPING_SECONDS)

    def finish_calls(self) -> None:
        """Waits for the attempts that would be lost with this process, and leaves their results as files."""
        for one in self._under_way.values():
            future = one.handle.outcome
            if one.attempt.kind != "call" or (one.handle.is_queued() and future.cancel()):
                continue
            if wait([future], one.job.timeout).done:
                _leave_result(one.job, future)

    def keep_late_answers(self, state: State) -> None:
        """For a run that is over. A thread cannot be stopped, and what it still answers is paid for."""
        for job, future in self._given_up:
            if is_awaited(state, job.worker):
                future.add_done_callback(partial(_leave_result, job))

    def settle(self, tx: Transaction) -> list[AttemptEnded]:
        """Records every attempt that has ended, and stops those that should."""
        for launcher in self.launchers.values():
            launcher.check()
        for job, future in [pair for pair in self._given_up if pair[1].done()]:
            self._given_up.remove((job, future))
            attempts.deliver_result(tx, job.worker, _outcome_of(future).answer)
        ended = []
        for name, one in list(self._under_way.items()):
            is_ending = one.handle.outcome.done() or one.stop_cause
            if not is_ending and (stop_cause := _reason_to_stop(one, tx.state)):
                _stop(one, stop_cause)
            if outcome := self._outcome_if_over(one):
                ended.append(attempts.end(tx, one.attempt, outcome))
                self._recorded.append(self._under_way.pop(name))
        return ended

    def _outcome_if_over(self, one: _UnderWay) -> Outcome | None:
        future = one.handle.outcome
        if future.done():
            outcome = _outcome_of(future)
            if one.stop_cause and (future.cancelled() or outcome.trouble == "lost"):
                return replace(outcome, error=one.stop_cause.error, trouble=one.stop_cause.trouble)
            return outcome
        if one.stop_cause and time.monotonic() >= one.deadline:
            if role_of(one.attempt.worker) == "ant":  # It goes on regardless, so its answer is still welcome.
                self._given_up.append((one.job, future))
            return one.stop_cause
        return None


def _start_clock(one: _UnderWay) -> None:
    if one.job.timeout and not one.handle.times_itself:
        one.deadline = time.monotonic() + one.job.timeout


def _reason_to_stop(one: _UnderWay, state: State) -> Outcome | None:
    name, now, queued = one.attempt.worker, time.monotonic(), one.handle.is_queued()
    if queued:
        _start_clock(one)
    if role_of(name) != "analyst" and not (state.round and iteration_of(name) == state.iteration):
        return Outcome(error="its iteration was closed", trouble="lost")
    if role_of(name) == "ant" and not is_awaited(state, name):
        grace = _SECONDS_TO_REPORT_COST if budgets(state) else processes.QUIET_SECONDS
        one.stop_at = min(one.stop_at, now + (0 if queued else grace))
    if now >= one.stop_at or attempt_files.is_asked_to_stop(one.job.stem):
        return STOPPED
    return Outcome(error=too_slow(one.job.timeout or 0)) if now > one.deadline else None


def _stop(one: _UnderWay, stop_cause: Outcome) -> None:
    """A process is given a moment to go, so that what it has cost can still be read."""
    one.stop_cause = stop_cause
    one.deadline = time.monotonic() + (_STOPPING_SECONDS if one.handle.times_itself else 0)
    if one.handle.stop:
        one.handle.stop()


def _leave_result(job: Job, future: "Future[Outcome]") -> None:
    """As a file, which the next command takes up."""
    is_ant = role_of(job.worker) == "ant"
    found = answer_as_submission(_outcome_of(future).answer, job.worker) if is_ant else None
    if found and found.document is not None:
        files.replace(job.work.output_path, [as_json(found.document)], durable=True)


def _outcome_of(future: "Future[Outcome]") -> Outcome:
    try:
        return future.result()
    except KeyboardInterrupt:  # A callable's way of saying Ctrl-C: pause, and do not retry.
        return Outcome(error="it was interrupted", trouble="limit")
    except CancelledError:
        return STOPPED
    except BaseException as error:
        return calls.failure(error)


def _job_for(tx: Transaction, attempt: AttemptStarted, adapter: Adapter | None, timeout: float | None) -> Job:
    state, goal, name, role = tx.state, goal_of(tx.journal, tx.state), attempt.worker, role_of(attempt.worker)
    path, schema = attempts.output_path(tx.layout, name), None
    # An adopted ant of a closed iteration has its prompt already, and is only being watched.
    work: Assignment | Brief = Brief(role=role, iteration=state.iteration, output_path=path, prompt="")
    if role == "analyst":
        work = replace(work, prompt=report.analyst_prompt(tx))
    elif role != "ant" or name in state.ants:
        work = goal.work(tx, name, printed=True, with_text=bool(adapter and adapter.needs_text))
        schema = goal.schema(state, name) if adapter else None
    return Job(
        work=replace(work, prompt=attempt.note + work.prompt),
        worker=name,
        key=f"{name}.{attempt.number}-{state.identity.uid}",
        session=tx.layout.session,
        stem=tx.layout.attempt_stem(name, attempt.number),
        timeout=timeout,
        root=tx.root,
        named=state.space.nodes if state.nodes_are_files else (),
        schema=schema,
        needs_tools=goal.needs_tools,
    )
