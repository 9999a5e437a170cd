"""Where a session keeps its files, which of them are its own, and keeping git from harming them."""

import os
import re
from collections.abc import Iterator

from swarm_es.disk import files
from swarm_es.disk.platform import join_command
from swarm_es.domain.records import Identity

OWN_FOLDER = ".swarm-es"
DEFAULT_RUNS = os.path.join(OWN_FOLDER, "runs")
FOLDERS = ("pheromone/history", "trails", "scores", "artifacts", ".msg")
ARCHIVES = "team-archive"
BEFORE_IMPORT = "-before-import-"
"""In the name of an archive that holds the originals of an imported session."""
LOG = ".msg/events.jsonl"
SESSION_FILE = "team-session.json"
CONFIG = "swarm-config.json"
ANALYSIS = "best-solution.md"
REPORT = "swarm-report.json"
_WITHIN_RUN = os.path.join("work", "team")

StrPath = str | os.PathLike[str]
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


def is_within(path: str, folder: str) -> bool:
    return os.path.join(os.path.normcase(path), "").startswith(os.path.join(os.path.normcase(folder), ""))


def from_root(path: str, root: str) -> str:
    """A path as the log keeps it: from the project's root if it lies there. `os.path.join` undoes it."""
    return os.path.relpath(path, root).replace(os.sep, "/") if is_within(path, root) else path


class Layout:
    """Paths are plain strings: `list` builds thousands of them, and pathlib would be most of its cost."""

    def __init__(self, session: StrPath) -> None:
        self.session = os.path.abspath(session)
        within_run = self.session.endswith(os.sep + _WITHIN_RUN)
        self.run_dir = os.path.dirname(os.path.dirname(self.session)) if within_run else None
        self.outputs = os.path.join(self.run_dir, "outputs") if self.run_dir else self.path("artifacts")
        self.log = self.path(LOG)
        self.session_file = self.path(SESSION_FILE)

    @classmethod
    def of_run(cls, run_dir: StrPath) -> "Layout":
        return cls(os.path.join(run_dir, _WITHIN_RUN))

    def path(self, name: str) -> str:
        return self.session + os.sep + name.replace("/", os.sep)

    @property
    def run_file(self) -> str | None:
        return os.path.join(self.run_dir, "run.json") if self.run_dir else None

    @property
    def archive(self) -> str:
        parent, name = os.path.split(self.session)
        return os.path.join(parent, ARCHIVES, f"{name}.zip")

    @property
    def result_folders(self) -> list[str]:
        return list(dict.fromkeys([self.outputs, self.path("artifacts")]))

    @property
    def runner_lock(self) -> str:
        return self.path(".msg/runner.lock")

    def output(self, name: str) -> str:
        return os.path.join(self.outputs, name)

    def scores_file(self, iteration: int) -> str:
        return self.path(f"scores/iter-{iteration}-scores.json")

    def answer_file(self, worker: str) -> str:
        """Of a scorer or a mapper. That of an iteration's first scorer is its `scores_file`."""
        role, _, numbers = worker.partition("-")
        return self.path(f"scores/iter-{numbers}-{'map' if role == 'mapper' else 'scores'}.json")

    def attempt_stem(self, worker: str, number: int) -> str:
        """An attempt's files are this path plus a suffix, such as `.prompt` or `.stdout`."""
        return self.path(f".msg/attempts/{worker}.{number}")

    def record_root(self, root: str) -> str:
        """The project's folder, as the log keeps it: if the session lies within it, the two can move together."""
        session = os.path.realpath(self.session)
        return os.path.relpath(root, session).replace(os.sep, "/") if is_within(session, root) else root

    def root(self, identity: Identity) -> str:
        """The project's folder. A session that recorded none takes the working directory."""
        if not identity.root:
            return os.getcwd()
        around = os.path.realpath(os.path.join(self.session, identity.root))
        if identity.run_dir in (None, self.run_dir) or around == os.getcwd():
            return around
        first_place, depth = os.path.join(identity.run_dir or "", _WITHIN_RUN), identity.root.count("..")
        if first_place.split(os.sep)[-depth:] == self.session.split(os.sep)[-depth:]:
            return around
        # Its place within the project has changed, so it was moved alone, and may lie at another depth.
        first_root = os.path.realpath(os.path.join(first_place, identity.root))
        return first_root if os.path.isdir(first_root) else around

    def behind_link(self, name: str) -> bool:
        """Whether the way from the session to this entry passes through a symbolic link."""
        parts = name.split("/")
        return any(os.path.islink(self.path("/".join(parts[:depth]))) for depth in range(1, len(parts)))

    def command(self, *words: str) -> str:
        """A command line for this session, safe to paste into a shell."""
        option, place = ("--run-dir", self.run_dir) if self.run_dir else ("--session", self.session)
        return join_command(["swarm-es", option, place, *words])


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


def protect_from_git(layout: Layout) -> None:
    """Git must not convert the log's line endings. A run dir that the user chose is theirs to commit or ignore."""
    _write_once(layout.path(".msg/.gitattributes"), b"* -text\n")
    above, found, _ = layout.session.rpartition(os.sep + OWN_FOLDER + os.sep)
    if found:
        ignore_in_git(above + found)


def ignore_in_git(folder: str) -> None:
    """`git clean -fd` and `git stash -u` take untracked files, and leave ignored ones."""
    _write_once(os.path.abspath(os.path.join(folder, ".gitignore")), b"*\n")


def _write_once(path: str, data: bytes) -> None:
    if not os.path.lexists(path):
        files.replace(path, [data], durable=True)
