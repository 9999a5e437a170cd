"""Finding the places below a folder that may hold a session."""

import os
from collections.abc import Iterator

from swarm_es.disk.layout import (
    ARCHIVES,
    BEFORE_IMPORT,
    FOLDERS,
    OWN_FOLDER,
    SESSION_FILE,
    Layout,
    StrPath,
    is_within,
)
from swarm_es.domain.errors import InvalidInput
from swarm_es.maestro.plugin import WORKFLOW_FOLDER
from swarm_es.source import ignores, project

_ALWAYS_SEARCHED = frozenset({OWN_FOLDER, WORKFLOW_FOLDER})
_NEVER_SEARCHED = project.VERSION_CONTROL | {"node_modules"}
_MARKS = frozenset({".msg", SESSION_FILE, "task-space.json"})
_WITHIN_A_SESSION = frozenset(folder.partition("/")[0] for folder in FOLDERS)


class Finder:
    """It walks neither what a .gitignore hides, nor installed packages, nor links.

    People do ignore their `runs/`, so an ignored folder and its own entries are still tried as run dirs.
    """

    def __init__(self, root: StrPath) -> None:
        if not os.path.isdir(root):
            raise InvalidInput("no_such_folder", f"{os.fspath(root)} is not a folder.", "swarm-es list")
        self.root = os.path.abspath(root)
        self._ignores = ignores.Rules(self.root)

    def sessions(self) -> list[str]:
        """Their folders, sorted. That of an archived one may be gone."""
        found: set[str] = set()
        links: set[str] = set()
        pending = [(self.root, not _ALWAYS_SEARCHED.isdisjoint(self.root.split(os.sep)))]
        while pending:
            folder, is_known = pending.pop()
            entries = _entries(folder)
            is_shut = not entries and (is_known or Layout(folder).run_dir) and not os.access(folder, os.R_OK)
            is_session = not _MARKS.isdisjoint(entries)
            if is_session or is_shut:  # A folder that cannot be read must be reported.
                found.add(folder)
            if "pyvenv.cfg" in entries and folder != self.root:
                continue
            for name, entry in entries.items():
                if not _may_be_folder(entry) or name in _NEVER_SEARCHED:
                    continue
                if name == ARCHIVES:
                    found.update(_archived(entry.path))
                elif is_session and name in _WITHIN_A_SESSION:
                    pass
                elif entry.is_symlink():
                    if is_known or name in _ALWAYS_SEARCHED:
                        pending += self._follow(entry.path, links)
                elif is_known or name in _ALWAYS_SEARCHED:
                    pending.append((entry.path, True))
                elif not self._ignores.hides(entry.path, is_folder=True):
                    pending.append((entry.path, False))
                else:
                    found.update(_run_dirs_at(entry.path))
        return sorted(found)

    def _follow(self, link: str, followed: set[str]) -> list[tuple[str, bool]]:
        """Sessions may be kept on another disk. A link within the root, or above it, leads to nothing new."""
        target, root = os.path.realpath(link), os.path.realpath(self.root)
        if any(is_within(target, one) or is_within(one, target) for one in (root, *followed)):
            return []
        followed.add(target)
        return [(link, True)]


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) or entry.is_symlink()


def _archived(archives: str) -> Iterator[str]:
    for name in _entries(archives):
        if name.endswith(".zip") and BEFORE_IMPORT not in name:
            yield os.path.join(os.path.dirname(archives), name.removesuffix(".zip"))


def _run_dirs_at(folder: str) -> Iterator[str]:
    inner = [entry.path for entry in _entries(folder).values() if entry.is_dir(follow_symlinks=False)]
    for layout in map(Layout.of_run, (folder, *inner)):
        if os.path.isdir(layout.session) or os.path.exists(layout.archive):
            yield layout.session
