"""What the runner tells its user: how far it is, and why it paused."""

from collections import Counter
from collections.abc import Iterator

from swarm_es.domain.documents import listing
from swarm_es.domain.errors import ChoiceNeeded, SwarmError
from swarm_es.domain.findings.events import FindingReported
from swarm_es.domain.plan import Ask
from swarm_es.domain.replies import Progress
from swarm_es.domain.search.rounds import no_verdicts, unverified_error
from swarm_es.domain.state import State
from swarm_es.domain.work import budget
from swarm_es.domain.work.workers import AntStatus, ants_in, roll_call
from swarm_es.engine.transaction import Batch
from swarm_es.runner.pool import Pool


def progress(tx: Batch, pool: Pool, pausing: Ask | None) -> Progress:
    state, roll, under_way = tx.state, roll_call(tx.state, tx.liveness()), pool.names
    ours = set(under_way)
    leased = [name for name, ant in state.ants.items() if ant.lease and name not in ours]
    others = leased + [name for name in under_way if name not in state.ants]
    note = f"waiting for {listing(others, 3)}" if others else ""
    entries = state.ledger.entries.values()
    return Progress(
        iteration=state.iteration,
        max_iterations=state.max_iterations,
        ants=roll,
        best_score=state.best.trail.score if state.best else None,
        open_findings=sum(entry.is_open for entry in entries) if entries else None,
        new_findings=tuple(_arrivals(tx)),
        total_tokens_used=state.tokens,
        cost=state.cost,
        note=note,
        warnings=(
            *_ignored_keys(state),
            *_held_elsewhere(leased),
            *budget.warnings(state),
            *pool.warnings,
            *_winding_down(pausing),
        ),
    )


def _arrivals(tx: Batch) -> Iterator[str]:
    for event in tx.staged:
        entry = tx.state.ledger.entries.get(event.finding) if isinstance(event, FindingReported) else None
        if entry and entry.is_open and len(entry.reports) == 1:
            yield f"{entry.severity}: {entry.title}" + (f" ({entry.place})" if entry.place else "")


def _winding_down(pausing: Ask | None) -> list[str]:
    how = "a second Ctrl-C" if pausing and pausing.code == "interrupted" else "pause --kill"
    return [f"pausing, once the workers under way have ended; {how} ends them now"] if pausing else []


def _ignored_keys(state: State) -> list[str]:
    return [
        f"{key} in the config is not a known key, and has no effect" for key in state.settings.unknown_keys
    ]


def _held_elsewhere(leased: list[str]) -> list[str]:
    advice = "waiting for ants that are leased outside this run; resume --respawn ANT frees one"
    return [advice] if leased else []


def pause(state: State, roll: dict[str, AntStatus], ask: Ask) -> SwarmError:
    code, cause = "paused" if ask.code == "not_active" else ask.code, ask.problem
    if code == "unverified":
        error = no_verdicts(state, cause) if state.helpers else unverified_error(state, cause)
        error.detail["state"] = state.phase
        return error
    tally = Counter(roll.values())
    shown: tuple[AntStatus, ...] = ("done", "running", "failed", "overdue")
    counts = {str(name): tally[name] for name in shown} | {
        "expected": len(roll),
        "not_started": tally["queued"],
    }
    sentences = [f"Paused: {cause.rstrip('.')}."]
    if roll:
        sentences.append(f"{tally['done']} of {len(roll)} ants of iteration {state.iteration} are done.")
    sentences.append(f"Cost so far: {state.cost}.")
    # Ants that the runner did not start itself are started again only on the operator's word.
    needs_respawn = tally["overdue"] or any(state.ants[name].rejected for name in ants_in(roll, "failed"))
    run = ("run", "--ant", "CMD", "--respawn") if needs_respawn else ("run", "--ant", "CMD")
    again = ("status",) if code == "run_ended" else run
    return ChoiceNeeded(
        code, " ".join(sentences), again, state=state.phase, counts=counts, cost=state.cost, ants=roll
    )
