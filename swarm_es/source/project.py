"""Reading a project's files by names that may come from a model."""

import os
import re
import stat
import unicodedata
from collections.abc import Collection
from functools import cached_property, lru_cache

from swarm_es.disk import files
from swarm_es.disk.layout import LOG, SESSION_FILE, Layout, is_within
from swarm_es.source import git
from swarm_es.source.ignores import Ignores
from swarm_es.source.text import Text, decode

MAX_FILE_BYTES = 16 << 20
_MOST_REMEMBERED = 1 << 19  # bytes of one file

# Why a file is not read.
MISSING, OUTSIDE, UNREADABLE = "missing", "outside the project", "unreadable"
IGNORED, SECRET, INSTALLED, OWN = "ignored", "secret", "installed", "a swarm's own"
BINARY, TOO_LARGE, WORKTREE = "binary", "too large", "another worktree"

VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".jj"})
_NOT_PLAIN = re.compile(r"^/|\./|//|[\\:]")
_SECRET = (
    r"(?i)/(\.env(rc)?([._-](?!example|sample|template|dist)[^/]*)?|[^/]*(?<!example)(?<!sample)\.env|\.dev\.vars"
    r"|\.(netrc|npmrc|pypirc|pgpass|git-credentials|htpasswd)|\.aws/credentials|\.kube/config|\.docker/config\.json"
    r"|id_(rsa|dsa|ecdsa|ed25519)|[^/]*\.(pem|key|tfstate(\.\d+)?(\.backup)?))\Z"
)


class Unreadable(Exception):
    """A name that leads to no text that may be read."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name} is {cause}")
        self.cause = cause


class Project:
    """The files below a root. `named` are those that the user chose, which are read even if ignored."""

    def __init__(self, root: str, named: Collection[str] = ()) -> None:
        self._given_root = os.path.abspath(root)
        self.root = os.path.realpath(root)
        self._named = named
        self.look_again()

    def look_again(self) -> None:
        """Forgets what it has learnt of folders, and from git."""
        self.ignores = Ignores(self.root, self.root)
        self._folder_causes: dict[str, str | None] = {self.root: None}
        self._real_folders: dict[str, str] = {}

    def commit(self) -> str | None:
        return git.commit(self.root)

    def read(self, spelling: str) -> Text:
        """The text that a name means, under its name in the project. Raises `Unreadable`."""
        return load(*self.locate(spelling))

    def locate(self, spelling: str) -> tuple[str, str]:
        """The name in the project and the real path of what may be read. Raises `Unreadable`."""
        plain = spelling.strip().replace("\\", "/")
        forms = (spelling, plain, unicodedata.normalize("NFC", plain), unicodedata.normalize("NFD", plain))
        for path in map(self.path_of, dict.fromkeys(forms)):
            is_inside, named = self.holds(path), self._as_named(path)
            if not (is_inside or named):
                raise Unreadable(spelling, OUTSIDE)
            if os.path.lexists(path):
                break
        else:
            raise Unreadable(spelling, MISSING)
        entry = self._in_real_folder(path)
        real = os.path.realpath(entry) if os.path.islink(entry) or os.path.isdir(entry) else entry
        # The user may name a file elsewhere, but a link never leads there.
        if not self.holds(real) and (is_inside or os.path.islink(path)):
            raise Unreadable(spelling, OUTSIDE)
        steps = {real} if named else {entry, real}
        unchosen = sorted(step for step in steps if self.holds(step) and not self._as_named(step))
        cause = next(filter(None, map(self.why_left_out, unchosen)), None)
        if cause:
            raise Unreadable(spelling, cause)
        return named or self.name_of(path), real

    def _as_named(self, path: str) -> str | None:
        """How the user spelt this path, if they chose it."""
        name = self.name_of(path)
        return name if name in self._named and self.holds(path) else self._named_otherwise.get(path)

    def _in_real_folder(self, path: str) -> str:
        folder, name = os.path.split(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)

    def below(self, folder: str) -> "Project":
        """A folder that the user named. It counts even if it is ignored; the rules hold for what is in it."""
        part = Project(folder)
        if part.root == self.root:
            return self
        part.ignores = Ignores(part.root, self.root)
        return part

    def path_of(self, name: str) -> str:
        """Absolute, and spelt from the real root. No other link is resolved."""
        path = os.path.normpath(os.path.join(self.root, name))
        if not self.holds(path) and is_within(path, self._given_root):
            return self.root + path[len(self._given_root) :]
        return path

    def name_of(self, path: str) -> str:
        return path[len(self.root) :].replace(os.sep, "/").lstrip("/")

    def has(self, name: str) -> bool:
        return os.path.lexists(self.path_of(name.replace("\\", "/")))

    def holds(self, path: str) -> bool:
        return is_within(path, self.root)

    def why_left_out(self, path: str) -> str | None:
        """The cause for which this path within the root, or a folder above it, is none of the project's."""
        if path in self._folder_causes:
            return self._folder_causes[path]
        is_folder = os.path.isdir(path)
        cause = self.why_left_out(os.path.dirname(path)) or judge(path, is_folder, self.ignores)
        if is_folder:
            self._folder_causes[path] = cause
        return cause

    @cached_property
    def _named_otherwise(self) -> dict[str, str]:
        """By path, the chosen names that are not plainly from the root. There may be a million others."""
        return {
            self.path_of(name.replace("\\", "/")): name for name in filter(_NOT_PLAIN.search, self._named)
        }


def judge(path: str, is_folder: bool, ignores: Ignores) -> str | None:
    """The cause for which one entry of a folder is left out, if any."""
    name = os.path.basename(path)
    # Anyone can commit a mark, so none hides what git tracks.
    heeds_marks = is_folder and ignores.status(path) in (None, "untracked")
    if heeds_marks and _is_a_swarms(path):
        return OWN
    if name.lower() in VERSION_CONTROL or ignores.hides(path, is_folder):
        return IGNORED
    if not is_folder:
        return SECRET if is_secret(path) else None
    if name == "node_modules" or (heeds_marks and os.path.exists(os.path.join(path, "pyvenv.cfg"))):
        return INSTALLED
    is_worktree = os.path.isfile(os.path.join(path, ".git")) and git.is_linked_worktree(path)
    return WORKTREE if is_worktree else None


def is_secret(path: str) -> bool:
    return bool(re.search(_SECRET, path.replace(os.sep, "/")))


def _is_a_swarms(folder: str) -> bool:
    """A run's folder may be the project's own, so only the parts that a session writes count."""
    parent, name = os.path.split(folder)
    if name == ".swarm-es" or any(os.path.exists(os.path.join(folder, mark)) for mark in (LOG, SESSION_FILE)):
        return True
    if name not in ("outputs", "work"):
        return False
    run = Layout.of_run(parent)
    return os.path.isdir(run.path(".msg")) or os.path.exists(run.archive)


def load(name: str, path: str) -> Text:
    """The text at a path that has been vetted."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise Unreadable(name, MISSING)
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable(name, TOO_LARGE)
        data = files.read(path) or b""
    except OSError as error:
        raise Unreadable(name, MISSING if isinstance(error, FileNotFoundError) else UNREADABLE) from None
    return _remembered(name, data) if len(data) < _MOST_REMEMBERED else _as_text(name, data)


def _as_text(name: str, data: bytes) -> Text:
    if (content := decode(data)) is None:
        raise Unreadable(name, BINARY)
    return Text(name, content)


# A file is read several times for each worker. While its bytes stay the same, they are decoded and masked once.
_remembered = lru_cache(maxsize=128)(_as_text)
