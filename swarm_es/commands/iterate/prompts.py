"""Prompts as files, for a coordinator that only passes them on."""

from msgspec.structs import replace

from swarm_es.disk import files
from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings.claims import summary_of
from swarm_es.domain.replies import Assignment, BriefAssignment, Prompt, Step
from swarm_es.domain.work.attempts import is_a_worker, meant_by
from swarm_es.engine.batch import Batch
from swarm_es.engine.journal import Journal

_MOST_CHARACTERS = 600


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
