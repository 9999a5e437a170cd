"""Finding the text files of a project, without our own reports and decisions among them."""

import os
import posixpath
import re
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec

from swarm_es.domain import documents
from swarm_es.domain.config import MAX_NODES
from swarm_es.source.project import (
    OWN,
    UNREADABLE,
    VERSION_CONTROL,
    Project,
    Unreadable,
    judge,
    load,
)

LINK, LOCK_FILE, MINIFIED = "link", "lock file", "minified"
EXCLUDED, EMPTY_SUBMODULE = "excluded", "empty submodule"
_LOCK_FILE = r".*[.-]lock(\.json|\.ya?ml|\.hcl|file)?|npm-shrinkwrap\.json|go(\.work)?\.sum"
_MINIFIED = r".*\.(min\.(m?js|css)|([cm]?[jt]s|css)\.map)"
SETTLED_SECONDS = 3  # a file that is newer could change again without a new time stamp
TRIAGE = ".swarm-es-triage"
_LOGS = (".txt", ".text", ".log", ".out")
_MARKDOWN = r"(?s)(.*)<!-- written by swarm-es, (\w+) -->\s*"
_PAGE = r"""(?s)<!doctype html>.{0,999}trusted-types 'none'">.{0,999}<title>swarm-es<"""
_TEXT_REPLY = r"(?m)^(findings {4}[\d,]+ open|text {8}[\d,]+ lines? in [\d,]+ files?$)"


class Fingerprint(NamedTuple):
    digest: str
    n_lines: int


class Discovery(NamedTuple):
    files: dict[str, Fingerprint]
    """By name in the project, sorted."""
    left_out: dict[str, str]
    """The cause by name, sorted. A folder that is left out whole is named once."""


class Candidate(NamedTuple):
    name: str
    path: str
    cause: str | None = None
    """Why it is left out, if that is known without reading it."""
    is_named: bool = False
    is_tracked: bool = False


def discover(project: Project) -> Discovery:
    """All the text files of a project."""
    project.look_again()
    return texts_among(walk(project, project.root, ""))


def walk(project: Project, start: str, name: str) -> Iterator[Candidate]:
    """Each file at or below a real path, and each entry that is left out. No link is followed."""
    if not os.path.isdir(start):
        yield Candidate(name, start, is_named=True)
        return
    ignores, folders = project.below(start).ignores, [(start, name)]
    while folders:
        folder, name = folders.pop()
        try:
            entries = [entry for entry in os.scandir(folder) if entry.name not in VERSION_CONTROL]
        except OSError:
            yield Candidate(name, folder, UNREADABLE)
            continue
        for entry in entries:
            is_folder, inner = entry.is_dir(follow_symlinks=False), posixpath.join(name, entry.name)
            cause, is_tracked = judge(entry.path, is_folder, ignores), ignores.status(entry.path) == "tracked"
            if entry.is_symlink() or (is_folder and os.path.realpath(entry.path) != entry.path):
                cause = cause or LINK  # the second kind is a junction on Windows
            elif documents.text(entry.name) != entry.name:
                cause = cause or UNREADABLE  # a name that is not Unicode cannot be told to an ant
            elif is_folder and os.access(entry.path, os.R_OK) and not os.listdir(entry.path):
                cause = EMPTY_SUBMODULE if is_tracked else None
            if is_folder and not cause:
                folders.append((entry.path, inner))
            else:
                yield Candidate(documents.text(inner), entry.path, cause, is_tracked=is_tracked)


def texts_among(candidates: Iterable[Candidate]) -> Discovery:
    """Leaves out what only a machine would read, unless it was named. Stops one file past the limit."""
    found: dict[str, Fingerprint] = {}
    causes: dict[str, str] = {}
    for name, path, cause, is_named, is_tracked in candidates:
        try:
            if cause:
                causes[name] = cause
            else:
                found[name] = fingerprint(path) if is_named else _if_worth_reading(path, is_tracked)
        except Unreadable as refusal:
            causes[name] = refusal.cause
        if len(found) > MAX_NODES:
            break
    left_out = {name: cause for name, cause in sorted(causes.items()) if name not in found}
    return Discovery(dict(sorted(found.items())), left_out)


def count_causes(left_out: Mapping[str, str]) -> dict[str, int]:
    return dict(sorted(Counter(left_out.values()).items()))


def _if_worth_reading(path: str, is_tracked: bool) -> Fingerprint:
    base = os.path.basename(path)
    if re.fullmatch(_LOCK_FILE, base):
        raise Unreadable(path, LOCK_FILE)
    if re.fullmatch(_MINIFIED, base):
        raise Unreadable(path, MINIFIED)
    found, is_report = _glance(path, _version(path))
    # Anyone can commit a file that looks like ours, and a page or JSON may be code.
    if is_decision(path) or (is_report and (not is_tracked or base.endswith(".sarif"))):
        raise Unreadable(path, OWN)
    return found


def fingerprint(path: str) -> Fingerprint:
    """Of the text at a path that has been vetted. A process reads an unchanged file for this only once."""
    return _glance(path, _version(path))[0]


def _version(path: str) -> Hashable:
    try:
        status = os.stat(path)
    except OSError:
        return object()
    is_settled = time.time() - max(status.st_mtime, status.st_ctime) > SETTLED_SECONDS
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino) if is_settled else object()


@lru_cache(maxsize=100_000)
def _glance(path: str, version: Hashable) -> tuple[Fingerprint, bool]:
    text = load(path, path)
    return Fingerprint(text.digest, text.n_lines), is_report(path, text.saved)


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
