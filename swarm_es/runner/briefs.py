"""What a runner's worker is told, fitted to what that worker can do."""

import contextlib

from msgspec.structs import replace

from swarm_es.agents import Adapter
from swarm_es.domain.events import AttemptStarted
from swarm_es.domain.findings.check import citations
from swarm_es.domain.records import Reading
from swarm_es.domain.replies import Assignment, Brief
from swarm_es.domain.state import State
from swarm_es.domain.work.answer_schemas import answer_schema
from swarm_es.domain.work.workers import role_of
from swarm_es.engine import attempts, findings, rounds
from swarm_es.engine.reporting import finish
from swarm_es.engine.scoring.scores import scorer_brief
from swarm_es.engine.transaction import Transaction
from swarm_es.runner.jobs import Job

_AROUND_A_CITATION = 15


def job_for(tx: Transaction, attempt: AttemptStarted, adapter: Adapter | None, timeout: float | None) -> Job:
    work = _work_of(tx, attempt.worker)
    text = _text_to_read(tx, work) if tx.state.seeks_findings or (adapter and adapter.needs_text) else ""
    return Job(
        work=replace(work, prompt=attempt.note + _with_text(work.prompt, text)),
        worker=attempt.worker,
        key=f"{attempt.worker}.{attempt.number}-{tx.state.identity.uid}",
        session=tx.layout.session,
        stem=tx.layout.attempt_stem(attempt.worker, attempt.number),
        timeout=timeout,
        root=tx.root,
        named=tx.state.space.nodes if tx.state.nodes_are_files else (),
        needs_tools=not tx.state.seeks_findings,
        schema=answer_schema(tx.state, role_of(attempt.worker)) if adapter else None,
    )


def _work_of(tx: Transaction, name: str) -> Assignment | Brief:
    state, role, path = tx.state, role_of(name), attempts.output_path(tx.layout, name)
    if name in state.ants:
        return rounds.assignments(tx.layout, state, [name])[0]
    brief = Brief(role=role, iteration=state.iteration, output_path=path, prompt="")
    if role == "scorer":
        return scorer_brief(tx, printed=True)
    # An adopted ant of a closed iteration has its prompt already, and is only being watched.
    return replace(brief, prompt=finish.analyst_prompt(tx)) if role == "analyst" else brief


def _with_text(prompt: str, text: str) -> str:
    """Before the last paragraph, which says how to answer."""
    if not text:
        return prompt
    body, _, delivery = prompt.rpartition("\n\n")
    return f"{body}\n\n## The text\nEach line follows its number.\n\n{text}\n\n{delivery}"


def _text_to_read(tx: Transaction, work: Assignment | Brief) -> str:
    from swarm_es.source.project import Unreadable

    project, shown = findings.project_of(tx.layout, tx.state), []
    for part in _parts(tx.state, work) if tx.state.nodes_are_files else ():
        with contextlib.suppress(Unreadable):
            text = project.read(part.file)
            if lines := text.numbered(part.first_line, part.last_line):
                span = f"{part.first_line}-{min(part.last_line, text.n_lines)} of {text.n_lines}"
                shown.append(f"### {text.name}, lines {span}\n{lines}")
    return "\n\n".join(shown)


def _parts(state: State, work: Assignment | Brief) -> list[Reading]:
    """An ant's part, or else the start of each file on its path. For a scorer, what the results cite."""
    most = state.config.swarm.lines_per_ant
    if isinstance(work, Assignment):
        share = max(most // len(work.suggested_path), 1)
        starts = [Reading(file=name, first_line=1, last_line=share) for name in work.suggested_path]
        return list(work.reading or starts)
    if state.seeks_findings:  # Each finding comes with its code.
        return []
    near = _AROUND_A_CITATION
    cited = [
        place
        for result in work.results
        for place in list(citations(_texts(result)).values())[: max(most // (2 * near), 1)]
    ]
    return [
        Reading(file=name, first_line=max(line - near, 1), last_line=line + near)
        for name, line in dict.fromkeys(cited)
    ]


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list | tuple):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [value] if isinstance(value, str) else []
