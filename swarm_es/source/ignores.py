"""What is ignored: git says so in a repository, and pathspec elsewhere. Paths are real and absolute."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from swarm_es.disk.layout import from_root, is_within
from swarm_es.source import git
from swarm_es.source.text import decode

_ANY_NAME = "~any~"  # only a wildcard matches it


class Patterns:
    """Lines of one .gitignore, for names from its folder."""

    def __init__(self, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        lines = [_folded(line) for line in lines]
        # pathspec takes a rule for a folder to be one for each file in it, which is wrong beside a `!`.
        for_files = (line for line in lines if not line.rstrip().endswith("/"))
        for_folders = (re.sub(r"/\s*\Z", "", line) for line in lines)
        self._specs = [GitIgnoreSpec.from_lines(filter(is_valid, some)) for some in (for_files, for_folders)]

    def verdict(self, name: str, is_folder: bool) -> bool | None:
        """Whether they hide this entry or keep it, if they speak of it."""
        return self._specs[is_folder].check_file(_folded(name)).include

    def verdicts(self, name: str, is_folder: bool) -> Iterator[bool | None]:
        """On an entry, and on each folder above it."""
        while name:
            yield self.verdict(name, is_folder)
            name, is_folder = name.rpartition("/")[0], True


class Rules:
    """The .gitignore files at and below a folder."""

    def __init__(self, folder: str, inherited: Iterable[str] = ()) -> None:
        self._files = {folder: [(folder, Patterns([*inherited, *_lines_in(folder)]))]}

    def hides(self, path: str, is_folder: bool) -> bool:
        """For an entry whose folder is not hidden."""
        files = self._files_for(os.path.dirname(path))
        verdicts = (patterns.verdict(from_root(path, base), is_folder) for base, patterns in files)
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _files_for(self, folder: str) -> list[tuple[str, Patterns]]:
        """The nearest first."""
        if folder not in self._files:
            own = [(folder, Patterns(lines))] if (lines := _lines_in(folder)) else []
            self._files[folder] = own + self._files_for(os.path.dirname(folder))
        return self._files[folder]


class Ignores:
    """For a folder that was asked for, which counts even if it is ignored itself."""

    def __init__(self, folder: str, root: str) -> None:
        self._folder = folder
        self._top = git.top(folder) or (root if is_within(folder, root) else folder)
        self._listings: dict[str, dict[str, str] | None] = {}

    def hides(self, path: str, is_folder: bool) -> bool:
        listing = self._listing(os.path.dirname(path))
        if listing is not None and _folded(path) in listing:
            return False
        return (listing is not None and not self._is_ignored) or self._rules.hides(path, is_folder)

    def status(self, path: str) -> str | None:
        """`tracked`, `holds tracked` or `untracked`, for what git lists."""
        listing = (
            self._listing(os.path.dirname(path)) if is_within(os.path.dirname(path), self._folder) else None
        )
        return (listing or {}).get(_folded(path))

    def _listing(self, folder: str) -> dict[str, str] | None:
        if folder not in self._listings:
            self._listings[folder] = self._ask_git(folder)
        return self._listings[folder]

    def _ask_git(self, folder: str) -> dict[str, str] | None:
        """The files and folders of the repository that holds a folder. A submodule has its own."""
        if folder != self._folder and not os.path.exists(os.path.join(folder, ".git")):
            return self._listing(os.path.dirname(folder))
        printed = git.run(folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
        if printed is None:
            return None
        listing: dict[str, str] = {}
        for entry in sorted(os.fsdecode(printed).split("\0")[:-1], reverse=True):  # the untracked last
            path = _folded(os.path.normpath(os.path.join(folder, entry[2:])))
            listing[path], above = ("untracked",) * 2 if entry[0] == "?" else ("tracked", "holds tracked")
            while (path := os.path.dirname(path)) not in listing:
                listing[path] = above
        return listing

    @cached_property
    def _is_ignored(self) -> bool:
        if self._folder == self._top:
            return False
        if self._listing(self._folder) is None:
            rules, probe = Rules(self._top), Path(self._folder, _ANY_NAME)
            steps = [step for step in (probe, *probe.parents) if step.parent.is_relative_to(self._top)]
            return any(rules.hides(str(step), is_folder=step != probe) for step in steps)
        return git.run(self._folder, "check-ignore", _ANY_NAME) is not None

    @cached_property
    def _rules(self) -> Rules:
        """In an ignored folder, rules from above for a bare name, such as `*.log`, still hold."""
        if not self._is_ignored:
            return Rules(self._top)
        above = [up for up in reversed(Path(self._folder).parents) if up.is_relative_to(self._top)]
        lines = [line for up in above for line in _lines_in(str(up))]
        return Rules(self._folder, [line for line in lines if re.fullmatch(r"\**[^*/][^/]*/?", line)])


def _folded(name: str) -> str:
    """Where file names have no case, another spelling must not get past a rule."""
    return unicodedata.normalize("NFC", name).lower() if sys.platform in ("win32", "darwin") else name


def _lines_in(folder: str) -> list[str]:
    """Like git, this follows no link."""
    file = Path(folder, ".gitignore")
    is_readable = os.path.isfile(file) and not os.path.islink(file) and os.access(file, os.R_OK)
    return (decode(file.read_bytes()) or "").splitlines() if is_readable else []


def is_valid(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
