"""What git knows of the tree's past: where a change began, and what its files were then."""

import os

from swarm_es.domain.errors import InvalidInput
from swarm_es.source import git
from swarm_es.source.text import Text, decode


def merge_base(root: str, ref: str) -> str:
    """The commit at which the work in the tree parted from `ref`."""
    if not git.commit(root):
        message = f"--since needs a git repository with a commit, and git finds none at {root}."
        raise InvalidInput("no_repository", message, "git status")
    is_shallow = (git.run(root, "rev-parse", "--is-shallow-repository") or b"").strip() == b"true"
    other = (
        (git.run(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}") or b"")
        .decode()
        .strip()
    )
    if other and (base := git.run(root, "merge-base", "HEAD", other)):
        return base.decode().strip()
    fetch = "git fetch" + " --unshallow" * is_shallow + ' origin "+refs/heads/*:refs/remotes/origin/*"'
    if is_shallow:
        message = f"This clone is shallow, so where the change parted from {ref} is not in it. Run: {fetch}"
        raise InvalidInput("shallow_clone", message, fetch)
    problem = f"{ref} shares no history with HEAD" if other else f"There is no commit {ref} in this clone"
    raise InvalidInput("no_such_ref", f"{problem}.", fetch)


def changed_since(root: str, base: str) -> dict[str, str | None]:
    """Each file that differs in the working tree, committed or not, with its name at `base` if it was there."""
    listed = git.diff(root, "--name-status", "--find-renames", "--relative", "-z", base, "--")
    untracked = git.run(root, "ls-files", "--others", "--exclude-standard", "-z")
    if listed is None or untracked is None:
        raise InvalidInput("no_such_ref", f"git cannot compare the tree with commit {base}.", "git fetch")
    changed: dict[str, str | None] = dict.fromkeys(os.fsdecode(untracked).split("\0")[:-1])
    words = iter(os.fsdecode(listed).split("\0")[:-1])
    for status in words:
        old = next(words)
        changed[next(words) if status[0] in "RC" else old] = None if status[0] in "AC" else old
    return changed


def text_at(root: str, commit: str, name: str) -> Text | None:
    """None for what is no text."""
    data = git.run(root, "cat-file", "blob", f"{commit}:./{name}")
    content = None if data is None else decode(data)
    return None if content is None else Text(name, content)
