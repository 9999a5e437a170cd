"""Knowing our own pages, reports and replies, when a user has saved them among the code."""

import os
import re

import msgspec

from swarm_es.domain import documents

TRIAGE = ".swarm-es-triage"
_LOGS = (".txt", ".text", ".log", ".out")
_MARKDOWN = r"(?s)(.*)<!-- written by swarm-es, (\w+) -->\s*"
_PAGE = r"""(?s)<!doctype html>.{0,999}trusted-types 'none'">.{0,999}<title>swarm-es<"""
_TEXT_REPLY = r"(?m)^(findings {4}[\d,]+ open|text {8}[\d,]+ lines? in [\d,]+ files?$)"


def is_decision(path: str) -> bool:
    folder, suffix = os.path.basename(os.path.dirname(path)), os.path.splitext(path)[1]
    return folder == TRIAGE and suffix in ("", ".txt", ".md", ".json", ".toml", ".yaml")


def is_report(path: str, content: str) -> bool:
    """Each kind counts only under an ending that fits it, so no mark hides a program."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix in (".html", ".htm"):
        return bool(re.match(_PAGE, content))
    if suffix in (".md", ".markdown", *_LOGS) and (marked := re.fullmatch(_MARKDOWN, content)):
        return marked[2] == documents.digest(marked[1].encode())  # Once edited, it is the user's.
    if suffix in _LOGS and re.search(_TEXT_REPLY, content):
        return True
    return suffix in ("", ".json", ".sarif", *_LOGS) and _is_our_json(content)


def _is_our_json(content: str) -> bool:
    try:
        document = msgspec.json.decode(content)
    except (msgspec.DecodeError, RecursionError):
        return False
    match document:
        case {"runs": [{"tool": {"driver": {"name": "swarm-es"}}}]}:
            return True
        case {"status": str(), "command": str(), "next": str(command)} if command.startswith("swarm-es "):
            return True
        case {"status": "ok", "command": "audit" | "findings" | "report" | "status", "run_id": _}:
            return True
    return False
