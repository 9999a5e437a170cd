"""Which files a config's task space comes to: by `auto_discover_from` and `exclude`, or by its nodes."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, takewhile

from swarm_es.domain import documents
from swarm_es.domain.config import MAX_NODES, TaskSpace, as_list
from swarm_es.domain.search.space import Space
from swarm_es.source.discovery import (
    EXCLUDED,
    Candidate,
    Discovery,
    Fingerprint,
    discover,
    fingerprint,
    texts_among,
    walk,
)
from swarm_es.source.ignores import Patterns
from swarm_es.source.project import OUTSIDE, Project, Unreadable


class Globs:
    def __init__(self, project: Project, space: TaskSpace) -> None:
        self._project = project
        patterns = [pattern.replace("\\", "/") for pattern in as_list(space.auto_discover_from)]
        self._negated = [p for p in patterns if p.startswith("!") and not os.path.exists(project.path_of(p))]
        self._patterns = [pattern for pattern in patterns if pattern not in self._negated]
        lines = {given: list(self._lines(given)) for given in as_list(space.exclude)}
        self._excluded = Patterns(chain.from_iterable(lines.values())) if lines else None
        self._unused = {given: Patterns(some) for given, some in lines.items()}

    def warnings(self) -> Iterator[str]:
        """About the exclusions that have matched nothing so far."""
        for pattern in self._unused:
            hint = "; as in .gitignore, a bracket in a name is written \\[" * ("[" in pattern)
            yield f"exclude: {documents.brief(pattern)} matches nothing{hint}"

    def nodes(self) -> tuple[tuple[str, ...], dict[str, str]]:
        """Files of any kind, or folders, and by name why others are left out. Stops one past the limit."""
        found: set[str] = set()
        causes = {}
        for each in self._candidates(open_folders=False):
            if each.cause:
                causes[each.name] = each.cause
            else:
                found.add(each.name)
            if len(found) > MAX_NODES:
                break
        return tuple(sorted(found)), {name: cause for name, cause in causes.items() if name not in found}

    def texts(self) -> Discovery:
        """The files that are worth reading. A folder stands for all that is below it."""
        return texts_among(self._candidates(open_folders=True))

    def _candidates(self, *, open_folders: bool) -> Iterator[Candidate]:
        for pattern in self._patterns:
            for match in self._matches(pattern):
                is_opened = open_folders and not match.cause and os.path.isdir(match.path)
                for each in walk(self._project, match.path, match.name) if is_opened else [match]:
                    yield each._replace(cause=EXCLUDED) if self._is_excluded(each) else each

    def _matches(self, pattern: str) -> Iterator[Candidate]:
        """The files that it matches; if there are none, the folders, as in maestro-flow."""
        from wcmatch import glob

        project, flags = self._project, glob.GLOBSTAR | glob.BRACE | glob.NEGATE | glob.GLOBTILDE
        is_named = os.path.exists(project.path_of(pattern))  # even with brackets, as in `app/[id]`
        patterns = [glob.escape(pattern, unix=True) if is_named else pattern, *self._negated]
        fixed = takewhile(lambda part: not glob.is_magic(part, flags=glob.BRACE), pattern.split("/")[:-1])
        base = project.path_of(os.path.expanduser("".join(f"{part}/" for part in fixed)))
        part = project.below(base) if os.path.isdir(base) else project
        for is_wanted in (os.path.isfile, os.path.isdir):
            has_any = False
            for found in glob.iglob(patterns, flags=flags, root_dir=project.root):
                name = posixpath.normpath(found.replace(os.sep, "/"))
                if is_wanted(path := project.path_of(name)):
                    has_any = True
                    yield self._vetted("" if name == "." else name, path, part, is_named)
            if has_any:
                return

    def _vetted(self, name: str, path: str, part: Project, is_named: bool) -> Candidate:
        name = documents.text(name)
        try:
            real = os.path.realpath(path) if is_named else part.locate(path)[1]
        except Unreadable as refusal:
            return Candidate(name, path, refusal.cause)
        leads_out = self._project.holds(path) and not self._project.holds(real)
        is_tracked = not is_named and part.ignores.status(real) == "tracked"
        return Candidate(name, real, OUTSIDE if leads_out else None, is_named, is_tracked)

    def _lines(self, given: str) -> Iterator[str]:
        """An exclusion as lines of a .gitignore at the root. It may have braces, or be spelt as a path."""
        import bracex

        for line in bracex.expand(re.sub(r"\\(?![][!#{} ])", "/", given), keep_escapes=True):
            yield line.removeprefix("./")
            if os.path.isabs(line):
                yield f"/{self._from_root(line)}"

    def _from_root(self, name: str) -> str:
        return posixpath.relpath(
            *(p.replace(os.sep, "/") for p in (self._project.path_of(name), self._project.root))
        )

    def _is_excluded(self, each: Candidate) -> bool:
        if not self._excluded:
            return False
        name, is_folder = self._from_root(each.name), os.path.isdir(each.path)
        for given, patterns in list(self._unused.items()):
            if set(patterns.verdicts(name, is_folder)) - {None}:
                del self._unused[given]
        return any(self._excluded.verdicts(name, is_folder))


def node_files(
    project: Project, space: Space, before: Mapping[str, tuple[str, int]]
) -> dict[str, Fingerprint]:
    """The nodes that are text files, and the files that nodes may have been renamed to."""
    now: dict[str, Fingerprint] = {}
    matching: dict[str, Fingerprint] = {}
    for name in _possible_files(project, space.nodes):
        with suppress(Unreadable):
            now[name] = fingerprint(project.locate(name)[1])
    lost = {digest for name, (digest, n_lines) in before.items() if name not in now and n_lines}
    if space.settings.auto_discover_from:
        # A file may be edited as it is renamed, or be renamed before it has a digest: any new match could be it.
        if lost or not (before or all(map(project.has, space.nodes))):
            matching = Globs(project, space.settings).texts().files
    elif lost:
        matching = {name: found for name, found in discover(project).files.items() if found.digest in lost}
    new = [name for name in matching if name not in now and space.find(name) is None]
    return now | {name: matching[name] for name in new[: MAX_NODES - len(space.nodes)]}


def _possible_files(project: Project, names: tuple[str, ...]) -> Iterator[str]:
    """Spares a space of topics a look at the disk for each of them."""
    entries = {"", ".", ".."}
    with suppress(OSError):
        entries.update(os.listdir(project.root))
    for name in names:
        if name.replace("\\", "/").partition("/")[0] in entries or not name.isascii() or name[1:2] == ":":
            yield name
