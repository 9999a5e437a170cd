"""Two small commands that tell the session something: `heartbeat` and `feedback`."""

from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import FeedbackGiven, Heartbeat
from swarm_es.domain.lifecycle import refusals
from swarm_es.domain.replies import Recorded
from swarm_es.domain.work.results import was_dispatched
from swarm_es.engine import lifecycle
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import changing

MAX_FEEDBACK_CHARACTERS = 20_000


def heartbeat(journal: Journal, ant_id: str, actor: str) -> Recorded:
    with changing(journal, actor) as tx:
        if not was_dispatched(tx.state, ant_id):
            raise InvalidInput("no_such_ant", f"No ant {documents.brief(ant_id)} was dispatched.")
        tx.require(refusals.unless_ant_is_awaited(tx.state, ant_id))
        seq = tx.emit(Heartbeat(ant_id=ant_id)).seq
        lifecycle.revive(tx)
        lease = tx.state.config.lifecycle.lease_seconds
        return Recorded(command="heartbeat", seq=seq, message=f"{ant_id} is leased for {lease:g} s more.")


def feedback(journal: Journal, text: str, actor: str) -> Recorded:
    if not 0 < len(text.strip()) <= MAX_FEEDBACK_CHARACTERS:
        message = f"Feedback goes into every prompt, and takes 1 to {MAX_FEEDBACK_CHARACTERS} characters."
        raise InvalidInput("invalid_usage", message, ("feedback", "TEXT"))
    with changing(journal, actor) as tx:
        tx.require(refusals.unless_prompts_may_follow(tx.state))
        seq = tx.emit(FeedbackGiven(text=text)).seq
        lifecycle.revive(tx)
        condition = "If the session is extended, it" if tx.state.phase == "completed" else "It"
        message = f"{condition} will be in every prompt from iteration {tx.state.iteration + 1} on."
        return Recorded(command="feedback", seq=seq, message=message)
