"""`next`: doing whatever is due, and saying what the coordinator must do now."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from swarm_es.disk import files
from swarm_es.disk.layout import ANALYSIS, Layout
from swarm_es.domain import documents, views
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput, Refused, SwarmError
from swarm_es.domain.findings.claims import summary_of
from swarm_es.domain.findings.views import tally
from swarm_es.domain.lifecycle import advice
from swarm_es.domain.plan import Ask, Due, Finish, Policy, Start, Wait
from swarm_es.domain.prompts import retry_note
from swarm_es.domain.records import Rejection
from swarm_es.domain.replies import Assignment, BriefAssignment, Prompt, Step
from swarm_es.domain.work import attempts, budget
from swarm_es.domain.work.attempts import is_a_worker, meant_by, report_usage
from swarm_es.domain.work.results import Submission
from swarm_es.domain.work.workers import ants_in, role_of, roll_call
from swarm_es.engine import lifecycle, report, rounds
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession
from swarm_es.engine.stepper import Leftovers, Stepper
from swarm_es.engine.transaction import Batch, Transaction, changing

_MOST_CHARACTERS = 600


def next_step(
    journal: Journal, actor: str, brief: bool, tokens: Mapping[str, int], usd: Mapping[str, float]
) -> Step:
    stepper, costs = Stepper(Policy()), list({**tokens, **usd})
    while True:
        with changing(journal, actor) as tx:
            state = tx.state
            tx.emit_any(*[report_usage(state, name, tokens.get(name), usd.get(name)) for name in costs])
            costs, stepper.policy = [], Policy(mapper=state.config.swarm.mapper)
            if step := _hand_over(tx, stepper.step(tx), stepper.leftovers):
                rejected = (
                    *(stepper.closed.rejected if stepper.closed else ()),
                    *state.rejections,
                    *step.rejected,
                )
                step = replace(
                    step,
                    closed=stepper.closed,
                    rejected=rejected,
                    cost=state.cost,
                    warnings=budget.warnings(state),
                )
                return briefly(tx, step) if brief else step
        stepper.do_slow_work()


def _hand_over(tx: Transaction, due: Due, leftovers: Leftovers) -> Step | None:
    """None if there is nothing for the coordinator to do yet."""
    match due:
        case Start(workers) if role_of(workers[0]) in ("scorer", "mapper"):
            return _ask_for(tx, workers[0], leftovers.scores_problem)
        case Start(workers) if role_of(workers[0]) == "analyst":
            tx.emit_any(attempts.request(tx.state, workers[0]))
            message = (
                "Give the prompt to one analyst, then call next. Or call next now for the built-in report."
            )
            return replace(
                _last_step(tx, "analyse", message), worker=workers[0], prompt=report.analyst_prompt(tx)
            )
        case Start(workers):
            return _dispatch(tx, workers)
        case Wait(ants):
            return _wait(tx, ants, leftovers.half_written)
        case Ask():
            raise _question(tx, due)
        case Finish():
            return _last_step(tx, "done", _farewell(tx))
    return None


def _dispatch(tx: Transaction, ants: Sequence[str]) -> Step:
    state = tx.state
    if state.opened_seq(state.iteration) <= tx.journal.log.seq:  # Else opening it has just passed the guards.
        lifecycle.attempt(tx, "dispatch", reason=listing(ants))
    tx.emit_any(attempts.lease(state, ants, tx.now))
    return Step(
        action="dispatch",
        iteration=state.iteration,
        message=f"Start {listing(ants)}, each with its prompt. When they have ended, call next.",
        assignments=rounds.assignments(tx.layout, state, ants),
    )


def _ask_for(tx: Transaction, worker: str, problem: str | None) -> Step:
    state, role = tx.state, role_of(worker)
    brief = goal_of(tx.journal, state).work(tx, worker, printed=False)
    message = f"Give the prompt to one {role}, then call next."
    if asked := state.requested.get(worker):
        message = (
            f"A {role} was asked for at {asked:%H:%M:%S} UTC. If it is still working, wait. Else: {message}"
        )
    tx.emit_any(attempts.request(state, worker))
    return Step(
        action="map" if role == "mapper" else "score",
        iteration=state.iteration,
        message=message,
        worker=worker,
        prompt=(retry_note(problem) if problem else "") + brief.prompt,
        output_path=brief.output_path,
        rejected=(Rejection(file=brief.output_path, ant=None, reason=problem),) if problem else (),
    )


def _wait(tx: Transaction, ants: Sequence[str], half_written: Iterable[Submission]) -> Step:
    state = tx.state
    message = f"Waiting for {listing(ants)}." if ants else "A runner is driving this session."
    unfinished = (
        Rejection(file=one.file, ant=one.sender, reason=f"it {one.problem}") for one in half_written
    )
    if granted := [name for name in ants if (lease := state.ants[name].lease) and lease.unclaimed]:
        message += (
            f" A resume handed out {listing(granted)}: if that was yours and you have not started them, do."
        )
    return Step(
        action="wait",
        iteration=state.iteration,
        message=message,
        waiting_for=tuple(ants),
        assignments=rounds.assignments(tx.layout, state, ants),
        rejected=tuple(unfinished),
    )


def _question(tx: Transaction, ask: Ask) -> SwarmError:
    state, roll = tx.state, roll_call(tx.state, tx.liveness())
    if ask.code == "not_active":
        found, error = tx.assess(), Refused if state.is_terminal else ChoiceNeeded
        message = f"The session is {state.phase}: {state.phase_reason or found.reasons[0]}."
        return error(ask.code, message, advice.next_step(state, found), evidence=found.evidence)
    options = {
        "close the iteration with what is there": ("update", "--iter", str(state.iteration)),
        "start the overdue and failed ants again": ("resume", "--respawn"),
        "stop for now": ("pause",),
    }
    if not ants_in(roll, "done"):
        del options["close the iteration with what is there"]
    if not ants_in(roll, "overdue", "failed"):
        del options["start the overdue and failed ants again"]
    return ChoiceNeeded(
        ask.code,
        f"In iteration {state.iteration}, {ask.problem}. Choose: {'; or '.join(options)}.",
        next(iter(options.values())),
        choices={meaning: tx.layout.command(*words) for meaning, words in options.items()},
        ants=roll,
        rejected=list(state.rejections),
    )


def _farewell(tx: Transaction) -> str:
    """An audit's coordinator must not take the end of its pass for a look at everything."""
    done = report.build(tx.journal, LoadedSession(tx.state, tx.journal.history(), tx.staged))
    message = f"Stopped on {done.stop_reason}."
    if done.coverage:
        message += f" The ants have read {done.coverage}."
    if done.owed and not done.owed.is_complete:
        remedy = "The same audit, asked for again," if tx.state.audit_pass else "A further iteration"
        message += f" The audit is incomplete: {done.owed}. {remedy} does what is owed."
    return message


def _last_step(tx: Transaction, action: Literal["analyse", "done"], message: str) -> Step:
    return Step(
        action=action,
        iteration=tx.state.iteration,
        message=message,
        output_path=tx.layout.output(ANALYSIS),
        best=views.best_ant(tx.state),
        findings=tally(LoadedSession(tx.state, tx.journal.history(), tx.staged).ledger),
    )


def briefly(tx: Batch, step: Step) -> Step:
    """The same step, with each prompt in a file, and without the best ant's long texts."""

    def saved(worker: str, prompt: str) -> str:
        path = _prompt_file(tx.layout, worker)
        files.replace_if_changed(path, documents.text(prompt).encode())
        return path

    ants = tuple(
        BriefAssignment(
            ant_id=one.ant_id, prompt_path=saved(one.ant_id, one.prompt), output_path=one.output_path
        )
        for one in step.assignments
        if isinstance(one, Assignment)
    )
    best = step.best
    if best:
        summary = documents.shorten(summary_of(best.candidate_solution), _MOST_CHARACTERS)
        best = replace(best, candidate_solution={"summary": summary}, evidence=[])
    path = saved(step.worker, step.prompt) if step.worker and step.prompt else None
    return replace(step, assignments=ants, prompt=None, prompt_path=path, best=best)


def prompt(journal: Journal, worker: str) -> Prompt:
    """What a brief `next` has handed out, for a worker that cannot read the session's files."""
    with journal.reading() as state:
        data = (
            files.read(_prompt_file(journal.layout, meant_by(state, worker)))
            if is_a_worker(state, worker)
            else None
        )
    if data is None:
        raise InvalidInput(
            "no_such_ant",
            f"next has handed out no prompt for {documents.brief(worker)}.",
            ("next", "--brief"),
        )
    return Prompt(worker=worker, prompt=data.decode())


def _prompt_file(layout: Layout, worker: str) -> str:
    return layout.attempt_stem(worker, 0) + ".md"
