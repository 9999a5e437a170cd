"""`fork`: a new session that begins with another's history."""

import os

from msgspec.structs import replace

from swarm_es.actions import config_edits, lifecycle, replay, start
from swarm_es.actions.draft import Draft
from swarm_es.actions.history import History
from swarm_es.actions.integrity import restore_messages
from swarm_es.actions.journal import Journal
from swarm_es.actions.settings import ConfigFile, ConfigSource
from swarm_es.domain import advice, documents, views
from swarm_es.domain.config_check import to_document
from swarm_es.domain.debug_replies import Forked
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import SessionForked

_AGAIN = ("fork", "--to", "NEW_RUN_DIR")


def fork(
    parent: Journal,
    child: Journal,
    point: replay.Point | None,
    before_iteration: int | None,
    config: ConfigSource | None,
    actor: str,
) -> Forked:
    history = _shared_history(parent.read_history(whole_chain=True), point, before_iteration)
    state, layout = history.state(), child.layout
    given = ConfigFile(
        to_document(state.config, state.settings.unknown_keys) if config is None else config, _AGAIN
    )
    change = config_edits.changed_config(state, layout, given)
    forked = SessionForked(
        identity=start.new_identity(child, f"{state.run_id}-fork-{os.urandom(2).hex()}"),
        parent_run_id=state.run_id,
        parent_session=documents.text(parent.layout.session),
        parent_seq=history.head.seq,
        parent_hash=history.head.hash.decode(),
    )
    start.refuse_remains(child)
    if not start.has_log(layout):
        start.refuse_results_in_the_way(layout)
    with start.creating(Draft, child, actor) as tx:
        start.refuse_occupied(tx)
        start.place_config(layout, given)
        tx.start_from(state, history.head)
        tx.emit(forked)
        tx.emit(replace(change, max_iterations=max(change.max_iterations, state.iteration)))
        lifecycle.record_stop(tx)
        restore_messages(child, history)
        tx.install(history.log.chunks(0, history.head.offset))
        return Forked(
            session=layout.session,
            run_dir=layout.run_dir,
            run_id=state.run_id,
            parent_run_id=forked.parent_run_id,
            parent_seq=forked.parent_seq,
            results_kept=views.ant_counts(state).accepted,
            next=layout.command(*advice.next_step(state, tx.assess())),
        )


def _shared_history(history: History, point: replay.Point | None, before_iteration: int | None) -> History:
    if before_iteration is None:
        return replay.locate(history, point)
    if point is not None:
        raise InvalidInput("invalid_usage", "Give --at or --before-iteration, but not both.", _AGAIN)
    state = history.state()
    if before_iteration == state.iteration + 1 and state.round is None:
        return history
    replay.check_iteration(state, before_iteration)
    opening = history.commit_of(state.opened_seq(before_iteration))
    seq = state.opened_seq(before_iteration)
    while history.commit_of(seq) == opening:
        seq -= 1
    return history.up_to(seq)
