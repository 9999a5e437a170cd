"""Asking git about a tree that may be a stranger's."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

_RUN_NOTHING = {"core.hooksPath": os.devnull, "safe.bareRepository": "explicit"}
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")  # as a hook has them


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
