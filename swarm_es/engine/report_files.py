"""swarm-report.json and best-solution.md, in an outputs folder where others write too."""

import os

import msgspec

from swarm_es.disk import files
from swarm_es.disk.layout import ANALYSIS, REPORT, Layout
from swarm_es.domain import documents
from swarm_es.domain.events import ReportWritten
from swarm_es.domain.replies import Report
from swarm_es.domain.secrets import mask
from swarm_es.domain.state import State
from swarm_es.log.history import History
from swarm_es.projections import markdown_report
from swarm_es.projections.render import as_json


def analysts_text(layout: Layout, state: State, history: History) -> str | None:
    """best-solution.md, unless it is ours, or is on the log already and later iterations have outdated it."""
    text = documents.decode(files.read(layout.output(ANALYSIS)) or b"")
    if not text.strip() or markdown_report.is_untouched(text):
        return None
    text = mask(text)
    outdated = bool(state.closed) and 0 < state.report_seq < state.closed[-1].closed_seq
    return None if outdated and history.event(ReportWritten, state.report_seq).analysis == text else text


def write(layout: Layout, name: str, data: bytes) -> None:
    if files.read(layout.output(name)) != data:
        keep_what_is_not_ours(layout, name)
        files.replace(layout.output(name), [data], durable=True)


def set_json_aside(layout: Layout) -> None:
    """When a completed session reopens: others take that file to mean that the search is over."""
    keep_what_is_not_ours(layout, REPORT)
    files.remove(layout.output(REPORT))


def keep_what_is_not_ours(layout: Layout, name: str) -> None:
    """Someone's work, about to be replaced, stays beside it under another name."""
    data = files.read(layout.output(name)) or b""
    is_ours = markdown_report.is_untouched(documents.decode(data)) if name == ANALYSIS else _is_signed(data)
    if data.strip() and not is_ours:
        stem, ending = os.path.splitext(name)
        files.replace(
            layout.output(f"{stem}.earlier-{documents.digest(data)[:6]}{ending}"), [data], durable=True
        )


def signed_json(report: Report) -> bytes:
    """With a digest of its content, by which an edit is noticed."""
    document = msgspec.to_builtins(report)
    return as_json(document | {"digest": documents.digest(document)})


def _is_signed(data: bytes) -> bool:
    try:
        document = documents.parse_object(data, documents.MAX_CONFIG_BYTES)
    except documents.Unusable:
        return False
    return bool(document.pop("digest", None) == documents.digest(document))
