"""What git knows of the tree's past: where a change began, and what its files were then."""

import os

from swarm_es.domain.errors import InvalidInput
from swarm_es.source import git
from swarm_es.source.text import Text, decode

_SUBMODULE = "160000"


def merge_base(root: str, ref: str) -> str:
    """The commit at which the work in the tree parted from `ref`. A merge that is under way counts as made."""
    if not (head := git.commit(root)):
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
    return (git.run(root, *words) or b"").decode().strip()


def _commit(root: str, ref: str) -> str | None:
    found = _ask(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    return found if found.isalnum() else None  # ^main is an exclusion, and no commit.


def changed_since(root: str, base: str) -> dict[str, str | None]:
    """Each file that differs in the working tree, committed or not, with its name at `base` if it was there."""
    listed = git.diff(root, "--raw", "--find-renames", "--relative", "-z", base, "--")
    untracked = git.run(root, "ls-files", "--others", "--exclude-standard", "-z")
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
    if (data := git.run(root, "cat-file", "blob", f"{commit}:./{name}")) is None:
        raise _files_missing(commit)
    return None if (content := decode(data)) is None else Text(name, content)


def _files_missing(commit: str) -> InvalidInput:
    """We fetch nothing, but the user's own `git diff` fetches what a partial clone lacks."""
    fetch = f"git diff --stat {commit}"
    message = f"git cannot read the files of commit {commit:.12}, as in a partial clone. Run: {fetch}"
    return InvalidInput("partial_clone", message, fetch)
