"""Makes the copy of the project that an agent explores: the files that we would read, with secrets masked.

The supervisor runs it before the agent, so that a large tree holds up no other worker.
"""

import contextlib
import json
import os
import re
import sys
from pathlib import Path

from swarm_es.agents.contract import COPY
from swarm_es.source.discovery import walk
from swarm_es.source.project import Project, Unreadable

# A CLI loads these as it comes near them, even below the folder where it started.
_OBEYED = re.compile(
    r"(?:^|/)(?:(?:agents|claude|gemini|context)(?:\.local|\.override)?\.md$"
    r"|\.(?:agents|claude|codex|gemini|opencode)/)",
    re.IGNORECASE,
)


def make(project: Project, named: list[str], copy: Path) -> None:
    found = [each.name for each in walk(project, project.root, "") if not each.cause]
    copy.mkdir()
    for name in dict.fromkeys([*found, *named]):
        path = project.path_of(name)
        name_in_copy = project.name_of(path)
        # A project that is the home folder holds the copies of other agents.
        if project.holds(path) and not _OBEYED.search(name_in_copy) and COPY not in name_in_copy:
            with contextlib.suppress(Unreadable):
                content = project.read(name).content
                os.makedirs((copy / name_in_copy).parent, exist_ok=True)
                (copy / name_in_copy).write_bytes(content.encode(errors="replace"))


def main(root: str, named_file: str) -> None:
    named = json.loads(Path(named_file).read_bytes())
    make(Project(root, set(named)), named, Path(COPY))


if __name__ == "__main__":
    main(*sys.argv[1:])
