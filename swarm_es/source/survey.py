"""The nodes' files as they are now."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from swarm_es.domain.config import MAX_NODES
from swarm_es.domain.search.space import Space
from swarm_es.source.discovery import Fingerprint, discover, fingerprint
from swarm_es.source.globs import Globs
from swarm_es.source.project import Project, Unreadable


def survey(project: Project, space: Space, before: Mapping[str, tuple[str, int]]) -> dict[str, Fingerprint]:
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
