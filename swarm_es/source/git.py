"""Asking git about a tree that may be a stranger's: where a change began, and what its files were then."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from swarm_es.domain.errors import InvalidInput
from swarm_es.source.text import Text, decode

_RUN_NOTHING = {"core.hooksPath": os.devnull, "safe.bareRepository": "explicit"}
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")  # as a hook has them
_SUBMODULE = "160000"


def top(folder: str) -> str | None:
    """The top of the work tree that holds a folder."""
    real = Path(os.path.realpath(folder))
    return next((str(up) for up in (real, *real.parents) if os.path.exists(up / ".git")), None)


def commit(folder: str) -> str | None:
    return (run(folder, "rev-parse", "--verify", "HEAD") or b"").decode().strip() or None


def is_linked_worktree(folder: str) -> bool:
    return len(set((run(folder, "rev-parse", "--git-dir", "--git-common-dir") or b"").splitlines())) > 1


def diff(folder: str, *words: str) -> bytes | None:
    """`git diff`, without the filters and converters that it would start."""
    filters = run(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or b""
    options = (
        "--no-ext-diff",
        "--no-textconv",
        "--no-color",
        "--submodule=short",
        "--ignore-submodules=dirty",
    )
    return run(folder, "diff", *options, *words, unset=os.fsdecode(filters).split("\0")[:-1])


def run(folder: str, *words: str, unset: Iterable[str] = ()) -> bytes | None:
    """What it prints, or None if it fails. It starts no hook or monitor, and fetches nothing."""
    env = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
    env |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
    settings = _RUN_NOTHING | dict.fromkeys(unset, "")
    for number, (key, value) in enumerate(settings.items(), int(env.get("GIT_CONFIG_COUNT") or 0)):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    # Not among the settings above, which a git older than 2.31 would not heed.
    command = ["git", "-C", folder, "-c", "core.fsmonitor=", *words]
    try:
        done = subprocess.run(command, env=env, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError:
        return None
    return None if done.returncode else done.stdout


def merge_base(root: str, ref: str) -> str:
    """The commit at which the work in the tree parted from `ref`. A merge that is under way counts as made."""
    if not (head := commit(root)):
        message = f"--since needs a git repository with a commit, and git finds none at {root}."
        raise InvalidInput("no_repository", message, "git status")
    other, ours = _commit(root, ref), filter(None, [head, _commit(root, "MERGE_HEAD")])
    if other and (base := _ask(root, "merge-base", other, *ours)):
        return base
    is_shallow = _ask(root, "rev-parse", "--is-shallow-repository") == "true"
    fetch = "git fetch" + " --unshallow" * is_shallow + ' origin "+refs/heads/*:refs/remotes/origin/*"'
    if is_shallow:
        message = f"This clone is shallow, so where the change parted from {ref} is not in it. Run: {fetch}"
        raise InvalidInput("shallow_clone", message, fetch)
    if other:
        raise InvalidInput("no_such_ref", f"{ref} shares no history with HEAD.", fetch)
    if _commit(root, f"origin/{ref}"):
        message = f"There is no commit {ref} in this clone. Did you mean origin/{ref}?"
        raise InvalidInput("no_such_ref", message, "git branch --all")
    raise InvalidInput("no_such_ref", f"There is no commit {ref} in this clone.", fetch)


def _ask(root: str, *words: str) -> str:
    return (run(root, *words) or b"").decode().strip()


def _commit(root: str, ref: str) -> str | None:
    found = _ask(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    return found if found.isalnum() else None  # ^main is an exclusion, and no commit.


def changed_since(root: str, base: str) -> dict[str, str | None]:
    """Each file that differs in the working tree, committed or not, with its name at `base` if it was there."""
    listed = diff(root, "--raw", "--find-renames", "--relative", "-z", base, "--")
    untracked = run(root, "ls-files", "--others", "--exclude-standard", "-z")
    if listed is None or untracked is None:
        raise _files_missing(base)
    changed: dict[str, str | None] = dict.fromkeys(os.fsdecode(untracked).split("\0")[:-1])
    words = iter(os.fsdecode(listed).split("\0")[:-1])
    for line in words:
        old_mode, *_, status = line.removeprefix(":").split()
        old = next(words)
        name = next(words) if status.startswith("R") else old
        changed[name] = None if status == "A" or old_mode == _SUBMODULE else old
    return changed


def text_at(root: str, commit: str, name: str) -> Text | None:
    """None for what is no text."""
    if (data := run(root, "cat-file", "blob", f"{commit}:./{name}")) is None:
        raise _files_missing(commit)
    return None if (content := decode(data)) is None else Text(name, content)


def _files_missing(commit: str) -> InvalidInput:
    """We fetch nothing, but the user's own `git diff` fetches what a partial clone lacks."""
    fetch = f"git diff --stat {commit}"
    message = f"git cannot read the files of commit {commit:.12}, as in a partial clone. Run: {fetch}"
    return InvalidInput("partial_clone", message, fetch)
