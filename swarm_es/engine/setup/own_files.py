"""The files in a session's folder that belong to it."""

import os
import re
from collections.abc import Iterator

from swarm_es.disk import files
from swarm_es.disk.layout import Layout

# Folder by folder, deepest first: the names that are ours. A number in brackets must be an iteration.
OWN_FILES = {
    ".msg/attempts": r"(?:ANT|scorer|mapper|analyst)-[\d-]+\.\d+\.[a-z]+",
    ".msg/snapshots": r"\d+",
    "pheromone/history": r"(\d+)\.json",
    "pheromone": r"(?:init|current)\.json",
    "trails": r"(\d+)\.jsonl",
    "scores": r"iter-(\d+)-(?:\d+-)?(?:scores|map)\.json",
    "": r"(?:swarm-config|role-binding|task-space|team-session|best)\.json",
    ".msg": r"\.gitattributes|(?:runner|mailbox-[0-9a-f]{8})\.lock"
    r"|(?:events|(?:torn|damaged)-\d+-[0-9a-f]{8})\.jsonl",
}
_LEFT_BY_A_CRASH = re.compile(r"\.(.+)\.\d+-\d+\.tmp")


def own_files(layout: Layout, iterations: int, shared: dict[str, str]) -> Iterator[str]:
    """Regular files only, and none that is reached through a link."""
    for folder, pattern in (*shared.items(), *OWN_FILES.items()):
        for name in sorted(files.names_in(layout.path(folder))):
            entry, temporary = f"{folder}/{name}".lstrip("/"), _LEFT_BY_A_CRASH.fullmatch(name)
            found = re.fullmatch(pattern, temporary[1] if temporary else name)
            if found and all(int(number) <= iterations for number in found.groups() if number):
                path = layout.path(entry)
                if os.path.isfile(path) and not os.path.islink(path) and not layout.behind_link(entry):
                    yield entry
