"""What opening and closing an iteration take under any goal, and its assignments."""

from collections.abc import Iterable

from swarm_es.disk.layout import Layout
from swarm_es.domain import views
from swarm_es.domain.errors import RuntimeFailure
from swarm_es.domain.events import IterationOpened, OrdersAdded, ReportWritten
from swarm_es.domain.lifecycle import refusals
from swarm_es.domain.prompts import text_to_read
from swarm_es.domain.records import Orders, result_file_name
from swarm_es.domain.replies import Assignment
from swarm_es.domain.search.rounds import no_results
from swarm_es.domain.state import State
from swarm_es.domain.work.results import Submission
from swarm_es.engine import lifecycle, report_files, results
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Batch
from swarm_es.log.history import History

CHANGED = "Some of this part has changed since it was dealt out, and is not shown."


def pass_the_guards(tx: Batch) -> None:
    """Raises unless the next iteration may open."""
    state = tx.state
    tx.require(refusals.unless_within_budget("select", state) or refusals.unless_an_iteration_is_left(state))
    lifecycle.attempt(tx, "dispatch", reason=f"iteration {state.iteration + 1}")
    if text := report_files.analysts_text(tx.layout, state, tx.journal.history()):
        tx.emit(ReportWritten(analysis=text))  # Once it is on the log, this iteration is known to outdate it.


def require_sound_scores(state: State, problem: str | None) -> None:
    if problem:
        message = f"{problem}. Mend that file or remove it, and repeat; every result is kept."
        raise RuntimeFailure("invalid_scores", message, ("update", "--iter", str(state.iteration)))


def last_call(tx: Batch) -> Iterable[Submission]:
    """Takes in the result files before a close. Returns those that are half written, and have missed their chance."""
    state, unfinished = tx.state, results.collect_files(tx).values()
    if not state.results and not all(ant.is_withdrawn for ant in state.ants.values()):
        raise no_results(state, [f"{found.file} {found.problem}" for found in unfinished])
    return unfinished


def recorded_orders(state: State, history: History, iteration: int) -> tuple[str, list[Orders]]:
    """The briefing of one of the iterations so far, and all its ants' orders."""
    if state.round and iteration == state.iteration:
        return state.round.briefing, [ant.orders for ant in state.ants.values()]
    closed = state.closed[iteration - 1]
    opened = history.event(IterationOpened, closed.opened_seq)
    added = history.of_type(OrdersAdded, first=closed.opened_seq, last=closed.closed_seq)
    return opened.briefing, [*opened.orders, *(event.orders for event in added)]


def assignments(layout: Layout, state: State, ants: Iterable[str]) -> tuple[Assignment, ...]:
    briefing = state.round.briefing if state.round else ""
    return tuple(to_assignment(layout, state, state.ants[name].orders, briefing) for name in ants)


def to_assignment(layout: Layout, state: State, orders: Orders, briefing: str) -> Assignment:
    """The output path is of the session where it now lies, so a fork or a copy never writes to its origin.

    The log has only the digests of the text, so a part that has changed since is left out.
    """
    source = Source(layout, state)
    parts = source.intact(orders)
    text = text_to_read([*source.shown(parts), *[CHANGED] * (len(parts) < len(orders.reading))])
    return views.assignment(state, orders, briefing, text, layout.output(result_file_name(orders.ant_id)))
