"""run.json: the Run's authority. It is read, and never written."""

from swarm_es.domain.documents import brief
from swarm_es.domain.health import RUN_LIFECYCLES
from swarm_es.domain.records import Finding, Record
from swarm_es.evidence.sources import Source, read_source
from swarm_es.store.layout import Layout


class Run(Record, frozen=True, kw_only=True):
    run_id: str | None = None
    status: str | None = None
    findings: tuple[Finding, ...] = ()


def read_run(layout: Layout, expected_id: str | None, *, must_exist: bool = False) -> Run:
    source = read_source(layout.run_file, "run.json") if layout.run_file else Source(item="run.json")
    if source.document is None:
        if source.problem or must_exist:
            return Run(findings=(source.unreadable(source.problem or "is gone"),))
        return Run()
    run_id, status = source.document.get("run_id"), source.document.get("status")
    if not (isinstance(run_id, str) and run_id):
        return Run(findings=(source.unreadable("names no run_id"),))
    if expected_id not in (None, run_id):
        detail = f"run.json is of run {run_id}, but this session is of {expected_id}"
        return Run(run_id=run_id, findings=(Finding(item="run.json", kind="conflict", detail=detail),))
    if not isinstance(status, str) or status not in RUN_LIFECYCLES:
        return Run(run_id=run_id, findings=(source.unreadable(f"has an unknown status, {brief(status)}"),))
    return Run(run_id=run_id, status=status)
