"""What `why` says of an audit's files and ants."""

from collections.abc import Sequence

from swarm_es.audit.rules.owed import owed
from swarm_es.domain import events as e
from swarm_es.domain.documents import counted, listing
from swarm_es.domain.findings import events as f
from swarm_es.domain.findings.records import count_lines
from swarm_es.domain.replies import Explanation
from swarm_es.domain.state import State
from swarm_es.engine import rounds
from swarm_es.log.history import History
from swarm_es.projections import timeline


def why_place(state: State, history: History, subject: str, nodes: Sequence[int]) -> Explanation:
    """An audit lays no pheromone. What it knows of a file is who was given it, and what was found there."""
    ledger, to_read, said = state.ledger, owed(state.ledger).to_read, []
    for name in (names := state.space.names(nodes)):
        found = [
            f"{entry.id} ({entry.state})" for entry in ledger.ranked() if name in (entry.file, entry.node)
        ]
        if name in ledger.files:
            unread, due = count_lines(ledger.unread(name)), count_lines(to_read.get(name, ()))
            said.append(
                f"{name} has {counted(ledger.files[name][1], 'line')}: {unread:,} unread, {due:,} owed."
            )
        said.append(f"Findings in {name}: {listing(found) or 'none'}.")

    given = {
        orders.ant_id
        for iteration in range(1, state.iteration + 1)
        for orders in rounds.recorded_orders(state, history, iteration)[1]
        if {*orders.suggested_path, *(part.file for part in orders.reading)}.intersection(names)
    }
    dealt = history.of_type(e.IterationOpened, e.OrdersAdded)
    events = tuple(event for event in dealt if given.intersection(timeline.ants_of(event)))
    return Explanation(subject=f"{subject} {' - '.join(names)}", summary=" ".join(said), events=events)


def why_result(
    state: State, ant_id: str, received: e.ResultReceived | None, events: Sequence[e.Event]
) -> tuple[str, None]:
    n_reports = sum(isinstance(event, f.FindingReported) for event in events)
    return f"It made {counted(n_reports, 'report')}." if received else "", None
