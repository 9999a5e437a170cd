"""The runner's loop: it takes a session over, and drives it to completion or to a pause."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import Literal

from swarm_es.commands import transitions
from swarm_es.disk import platform
from swarm_es.disk.files import HeldFile
from swarm_es.disk.layout import Layout
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput, Refused, RuntimeFailure, SwarmError
from swarm_es.domain.events import AttemptEnded, RunnerStarted
from swarm_es.domain.lifecycle import advice, refusals
from swarm_es.domain.plan import Ask, Due, Finish, Policy, Start, Wait
from swarm_es.domain.records import Record
from swarm_es.domain.replies import Progress
from swarm_es.domain.state import State
from swarm_es.domain.work import budget
from swarm_es.domain.work.attempts import Respawn, hand_to_runner
from swarm_es.domain.work.workers import has_failed, role_of, roll_call, worker_name
from swarm_es.engine import attempts, config_edits, lifecycle, report
from swarm_es.engine.journal import EXPECTED, Journal
from swarm_es.engine.new_session import has_log
from swarm_es.engine.stepper import Stepper, catch_up
from swarm_es.engine.transaction import Transaction, changing
from swarm_es.runner import progress
from swarm_es.runner.launchers import Worker
from swarm_es.runner.pool import Pool


class Options(Record, frozen=True, kw_only=True):
    """What `run` and `audit` were given."""

    actor: str
    ant: Worker | None
    scorer: Worker | None
    analyst: Worker | None
    mapper: Worker | Literal[False] | None
    """With None, an agent is its own."""
    max_usd: float | None
    jobs: int | None
    timeout: float | None
    executor: Executor | None
    scheduler: str | None
    allow_unverified: bool
    respawn: Respawn
    confirm: str | None
    on_progress: Callable[[Progress], object] | None

    @property
    def was_given_a_scorer(self) -> bool:
        """If none was given, the ants' own agent scores, and only where a scorer is needed."""
        return bool(self.scorer)


class Runner:
    """It keeps nothing that matters: every turn of the loop starts from the log."""

    def __init__(self, journal: Journal, pool: Pool, options: Options) -> None:
        self._journal, self._pool, self._options = journal, pool, options
        self._stepper = Stepper(self._policy())
        self._lock: HeldFile | None = None
        self._interrupts = 0
        self._was_terminated = False
        self._endings: tuple[AttemptEnded, ...] = ()
        self._last_ending = 0.0
        self._reason_to_pause: Ask | None = None

    def _policy(self) -> Policy:
        launchers, options = self._pool.launchers, self._options
        return Policy(
            starts_workers=True,
            jobs=min(filter(None, (options.jobs, launchers["ant"].capacity)), default=None),
            scorer="scorer" in launchers,
            mapper="mapper" in launchers,
            analyst="analyst" in launchers,
            allow_unverified=options.allow_unverified,
            asks_about_over_claims=False,
        )

    def run(self) -> None:
        try:
            with self._catching_interrupts():
                with changing(self._journal, self._options.actor, audited=True) as tx:
                    self._take_over(tx)
                self._pool.launch()
                while not isinstance(self._turn(), Finish):
                    pass
        except EXPECTED as error:
            if self._lock and not has_log(self._journal.layout):
                raise _log_has_vanished(self._journal.layout, self._pool) from error
            raise
        finally:
            self._journal.is_runner = False
            if self._lock:
                self._lock.close()

    def _take_over(self, tx: Transaction) -> None:
        state, options = tx.state, self._options
        tx.require(refusals.unless_pause_is_ours("run", state, tx.actor))
        if options.max_usd is not None:
            tx.journal.check_run_id()
            config_edits.set_keys(tx, convergence={"budget_usd": options.max_usd})
        if state.phase == "completed":
            tx.journal.check_run_id()
            attempts.end_dead(tx, "analyst")
            catch_up(tx).require_config()  # An edit may extend it.
        if state.phase == "completed":
            gave_up = has_failed(state, worker_name("analyst", state.iteration))
            if "analyst" in self._pool.launchers and not (gave_up or report.has_analysis(tx)):
                message = (
                    "The session is completed, so no analyst runs. Give it the report yourself, or extend."
                )
                raise InvalidInput("completed", message, ("report", "--markdown"))
            return
        if not os.path.isdir(tx.root):
            message = (
                f"The project of this session, {tx.root}, is gone. Put it back, or fork from its new place."
            )
            raise Refused("root_gone", message, advice.FORK)
        self._check_scorer(state)
        has_scorer = "scorer" in self._pool.launchers
        tx.require(refusals.unless_verification_holds(state, has_scorer or options.allow_unverified))
        _, again = transitions.reopen(tx, "run", options.confirm, options.respawn)
        attempts.end_dead(tx, "analyst")
        must_keep_a_scorer = options.was_given_a_scorer or (has_scorer and state.was_given_a_scorer)
        tx.emit(RunnerStarted(has_scorer=must_keep_a_scorer))
        tx.emit_any(hand_to_runner(state, again, tx.actor))
        for attempt in state.running_attempts():
            if attempt.kind == "cluster" and self._pool.launchers["ant"].kind != "cluster":
                message = (
                    f"{attempt.worker} may still be running on a cluster. Run with the same --scheduler."
                )
                raise ChoiceNeeded("on_a_cluster", message, ("resume", "--respawn", attempt.worker))
            self._pool.adopt(tx, attempt)
        # Under the log's lock, where the guard has just seen that no other runner holds it.
        self._lock = HeldFile(platform.open_file(tx.layout.runner_lock, os.O_RDWR | os.O_CREAT))
        platform.hold(self._lock.fd)
        self._journal.is_runner = True

    def _check_scorer(self, state: State) -> None:
        needed = state.config.scoring.mode == "llm" and not self._options.allow_unverified
        if needed and "scorer" not in self._pool.launchers:
            message = "scoring.mode is llm, so the run needs a scorer. No ant was started."
            raise InvalidInput("scorer_needed", message, ("run", "--ant", "CMD", "--scorer", "CMD"))

    def _turn(self) -> Due:
        pool, on_progress = self._pool, self._options.on_progress
        if self._interrupts > 1:
            pool.end_all()
        pool.caller.news.clear()
        self._stepper.policy = self._policy()  # A cluster may have grown.
        paused = None
        with changing(self._journal, self._options.actor) as tx:
            if ended := pool.settle(tx):
                self._endings, self._last_ending = (*self._endings, *ended), time.monotonic()
            due = self._stepper.step(
                tx,
                under_way=tuple(pool.names),
                endings=self._endings,
                seconds_since_ending=time.monotonic() - self._last_ending,
                interrupted=self._interrupts > 0 or pool.caller.has_cancelled,
            )
            if isinstance(due, Start):
                self._check_scorer(tx.state)
                pool.begin(tx, due.workers, budget.usd_left(tx.state, role_of(due.workers[0])))
            elif isinstance(due, Ask):
                paused = self._pause(tx, due)
            so_far = on_progress and progress.progress(tx, pool, self._reason_to_pause)
        pool.launch()
        if paused:
            raise paused
        if on_progress and so_far:
            pool.caller.tell(on_progress, so_far)
        self._stepper.do_slow_work()
        if isinstance(due, Wait | Ask):  # After a start, another worker may be due at once.
            pool.caller.wait_for_news()
        return due

    def _pause(self, tx: Transaction, ask: Ask) -> SwarmError | None:
        """Returns the error to leave with, once those under way have ended: they are paid for.

        SIGTERM asks for a prompt exit, so workers that can go on without us are left for the next run.
        """
        state, pool = tx.state, self._pool
        ask = self._reason_to_pause = self._reason_to_pause or ask
        if state.phase == "active":
            lifecycle.attempt(tx, "pause", reason=ask.problem, by_runner=True)
        if pool.has_calls if self._was_terminated else pool.names:
            return None
        pool.keep_late_answers(state)
        if state.is_terminal:
            return Refused("not_active", f"The session is {state.phase}: {state.phase_reason}.", advice.FORK)
        return progress.pause(state, roll_call(state, tx.liveness()), ask)

    @contextlib.contextmanager
    def _catching_interrupts(self) -> Iterator[None]:
        """Ctrl-C is only counted, so that it cannot fall between a result and its commit.

        A third stops the run at once. So does a second if no worker is at stake, as in a slow scoring script.
        """

        def note(number: int, frame: object) -> None:
            self._interrupts += 1
            self._was_terminated |= number == signal.SIGTERM
            if self._interrupts > (1 if self._pool.is_idle else 2):
                raise KeyboardInterrupt

        in_main = threading.current_thread() is threading.main_thread()
        before = {
            number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM) if in_main
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _log_has_vanished(layout: Layout, pool: Pool) -> RuntimeFailure:
    """Processes go on without us. Calls cannot, so they are awaited, and their results are left as files."""
    pool.finish_calls()
    under_way = (
        f" These were under way, and were not stopped: {listing(pool.names, 50)}." if pool.names else ""
    )
    message = (
        f"The log {layout.log} vanished during the run.{under_way} Bring the session back (after `git stash -u`: "
        "`git stash pop`), and only then repeat the command: it takes up their work. Sooner, it would start anew."
    )
    return RuntimeFailure("log_vanished", message, ("status",), ants=pool.names)
