"""`fork`: a new session that begins with another's history."""

import os

from msgspec.structs import replace

from swarm_es.commands import replay
from swarm_es.domain import documents, views
from swarm_es.domain.config_check import to_document
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import ResultAccepted, ResultLate, SessionForked
from swarm_es.domain.lifecycle import advice
from swarm_es.domain.replies import Forked
from swarm_es.domain.search.convergence import note_stop
from swarm_es.engine import config_edits, lifecycle, new_session
from swarm_es.engine.config_file import ConfigFile, ConfigSource
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import Draft
from swarm_es.log.history import History
from swarm_es.maestro.messages import restore_messages
from swarm_es.observe import world
from swarm_es.observe.result_files import waiting_on_disk


def fork(
    parent: Journal,
    child: Journal,
    point: replay.Point | None,
    before_iteration: int | None,
    config: ConfigSource | None,
    actor: str,
) -> Forked:
    whole = parent.read_history(whole_chain=True)
    history = _shared_history(whole, point, before_iteration)
    state, layout = history.state(), child.layout
    given = ConfigFile(
        to_document(state.config, state.settings.unknown_keys) if config is None else config, advice.FORK
    )
    root = parent.layout.root(state.identity)
    root = root if os.path.isdir(root) else os.getcwd()
    change = config_edits.changed_config(state, layout, root, given)
    identity = new_session.new_identity(child, f"{state.run_id}-fork-{os.urandom(2).hex()}", root=root)
    forked = SessionForked(
        identity=identity,
        parent_run_id=state.run_id,
        parent_session=documents.text(parent.layout.session),
        parent_seq=history.head.seq,
        parent_hash=history.head.hash,
    )
    at_head, on_disk = history.head == whole.head, []
    if at_head:  # Files that no writer has taken up belong to the present, not to an earlier point.
        seen = world.liveness(parent.layout, state, parent.clock(), caller_is_runner=False)
        on_disk = [event for event, _ in waiting_on_disk(parent.layout, replace(state, phase="active"), seen)]
    new_session.refuse_leftovers(child)
    with new_session.drafting(child, actor, history) as tx:
        state = tx.state
        new_session.place_config(layout, given)
        tx.emit(forked)
        if state.round:
            _keep_paid_work(tx, history, on_disk)
        if state.round and at_head:
            goal_of(child, state).take_files(tx, parent.layout)
        tx.emit(replace(change, max_iterations=max(change.max_iterations, state.iteration)))
        tx.emit_any(note_stop(state))
        restore_messages(child, history)
        tx.install()
        return Forked(
            session=layout.session,
            run_dir=layout.run_dir,
            run_id=state.run_id,
            parent_run_id=forked.parent_run_id,
            parent_seq=forked.parent_seq,
            results_kept=views.ant_counts(state).accepted,
            next=lifecycle.next_command(tx),
        )


def _keep_paid_work(tx: Draft, history: History, on_disk: list[ResultAccepted]) -> None:
    """What came too late for a parent that had ended is in time for its fork. Its tokens are counted already."""
    state = tx.state
    came_late = [
        ResultAccepted(ant_id=late.ant_id, file=late.file, tokens=0, result=late.result, warnings=())
        for late in history.of_type(ResultLate, first=state.opened_seq(state.iteration))
    ]
    for event in came_late + on_disk:
        if event.ant_id in state.ants and not state.ants[event.ant_id].result:
            goal_of(tx.journal, state).take_result(tx, event)


def _shared_history(history: History, point: replay.Point | None, before_iteration: int | None) -> History:
    if before_iteration is None:
        return replay.locate(history, point)
    if point is not None:
        raise InvalidInput("invalid_usage", "Give --at or --before-iteration, but not both.", advice.FORK)
    state = history.state()
    if before_iteration == state.iteration + 1 and state.round is None:
        return history
    replay.check_iteration(state, before_iteration)
    seq = state.opened_seq(before_iteration)
    opening = history.up_to(seq).head
    while history.up_to(seq).head == opening:  # Back to before the whole commit that opened it.
        seq -= 1
    return history.up_to(seq)
