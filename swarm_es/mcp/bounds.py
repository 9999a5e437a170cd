"""Keeping a reply small enough for a model's context."""

import json
import os
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec.structs import asdict

from swarm_es.audit.command.findings import Findings
from swarm_es.audit.command.reply import Audit
from swarm_es.disk import files
from swarm_es.disk.layout import OWN_FOLDER, ignore_in_git
from swarm_es.domain import documents
from swarm_es.domain.replies import Prompt
from swarm_es.projections.render import as_json

MAX_BYTES = 18_000
"""A reply is sent twice, as text and as a structure, and the two together stay under 40 KB."""
_NOTE_BYTES = 1000


def as_page(reply: Audit | Findings, offset: int = 0, *, without: Collection[str]) -> dict[str, Any]:
    """As many whole findings as fit. What is unread or owed is given in figures; `report` lists it."""
    page = {key: value for key, value in msgspec.to_builtins(reply).items() if key not in without}
    if reply.coverage:
        del page["coverage"]["unread"]
    if owed := reply.owed:
        page["owed"] = {
            "is_complete": owed.is_complete,
            "lines_to_read": owed.n_lines,
            "findings_to_judge": len(owed.to_judge) + len(owed.to_judge_again),
            "never_read": owed.never_read,
        }
    findings = page["findings"] = list(page["findings"])
    while len(findings) > 1 and _size(page) > MAX_BYTES - _NOTE_BYTES:
        findings.pop()
        page["next_offset"] = offset + len(findings)
    return page


def part_of(reply: Prompt, offset: int) -> dict[str, Any]:
    """As many whole lines as fit. An audit's prompt has the code in it, and is seldom short."""
    part = reply.prompt[offset : offset + MAX_BYTES]
    while _size(part) > MAX_BYTES - _NOTE_BYTES:
        part = part[: part.rfind("\n", 0, -1) + 1 or len(part) // 2]
    end = offset + len(part)
    return asdict(reply) | {"prompt": part, "next_offset": end if end < len(reply.prompt) else None}


def bounded(reply: dict[str, Any]) -> dict[str, Any]:
    """A reply that is too large has its longest parts cut, and names the file that holds all of it."""
    if _size(reply) <= MAX_BYTES:
        return reply
    whole = as_json(reply)
    path = os.path.abspath(os.path.join(OWN_FOLDER, "replies", f"{documents.digest(whole)}.json"))
    ignore_in_git(OWN_FOLDER)
    files.replace(path, [whole])
    shown, cut = dict(reply), []
    while _size(shown) > MAX_BYTES - _NOTE_BYTES:
        key = max(shown, key=lambda key: _size(shown[key]))
        shown[key] = _halved(shown[key])
        cut.append(key)
    return shown | {"truncated": {"fields": sorted(set(cut)), "whole_reply": path}}


def _size(value: Any) -> int:
    return len(json.dumps(value))


def _halved(value: Any) -> Any:
    """Keeps the beginning of a text or a list, and the shape of a small object."""
    if isinstance(value, dict):
        if len(value) > 20:
            return dict(list(value.items())[: len(value) // 2])
        key = max(value, key=lambda key: _size(value[key]), default=None)
        return value | {key: _halved(value[key])} if key is not None and _size(value[key]) > 100 else {}
    if isinstance(value, list | tuple) and len(value) == 1 and _size(value) > 100:
        return [_halved(value[0])]
    return value[: len(value) // 2] if isinstance(value, str | list | tuple) else None
