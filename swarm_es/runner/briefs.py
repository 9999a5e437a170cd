"""What a runner's worker is told, fitted to what that worker can do."""

from msgspec.structs import replace

from swarm_es.agents import Adapter
from swarm_es.domain.events import AttemptStarted
from swarm_es.domain.replies import Assignment, Brief
from swarm_es.domain.work.workers import role_of
from swarm_es.engine import attempts, report
from swarm_es.engine.goal import goal_of
from swarm_es.engine.transaction import Transaction
from swarm_es.runner.jobs import Job


def job_for(tx: Transaction, attempt: AttemptStarted, adapter: Adapter | None, timeout: float | None) -> Job:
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
