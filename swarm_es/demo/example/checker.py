"""An ant without a model, for the goal `findings`. Usage: python checker.py

It reads the lines that it is assigned, and reports where Python code can lose an error or a task. The contract
is the same for any ant: start in the project's root, read the assignment, and print one JSON result.
"""

import ast
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Finding = tuple[ast.stmt | ast.ExceptHandler, str, str, str]
"""Where, how severe, the title, and the fix."""


def check(function: ast.AST, name: str) -> Iterator[Finding]:
    for node in ast.iter_child_nodes(function):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from check(node, f"{node.name}()")
            continue
        if isinstance(node, ast.ExceptHandler):
            yield from check_handler(node, name)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            called = ast.unparse(node.value.func)
            if called.endswith(("create_task", "ensure_future")):
                title = f"{name} starts a task and keeps no reference, so its error can be lost"
                yield node, "medium", title, "Keep the task, and await it or read its exception."
        yield from check(node, name)


def check_handler(handler: ast.ExceptHandler, name: str) -> Iterator[Finding]:
    caught = ast.unparse(handler.type) if handler.type else "BaseException"
    is_silent = all(isinstance(step, ast.Pass | ast.Continue) for step in handler.body)
    if is_silent and caught in ("BaseException", "Exception"):
        severity = "high" if caught == "BaseException" else "medium"
        yield handler, severity, f"{name} swallows every {caught}", "Catch only what is expected, or log it."
    elif is_silent and caught == "OSError":
        yield handler, "low", f"{name} ignores any OSError", "Catch the subclass that is expected."


def read(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if not part["file"].endswith(".py"):
        return
    source = Path(part["file"]).read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):
            found = list(check(ast.parse(source), "the module"))
    except (SyntaxError, ValueError, RecursionError):
        return  # A file that Python cannot read has nothing for this checker.
    for node, severity, title, fix in found:
        if part["first_line"] <= node.lineno <= part["last_line"]:
            quote = b"\n".join(source.splitlines()[node.lineno - 1 : node.end_lineno]).decode(
                errors="replace"
            )
            place = {"file": part["file"], "line": node.lineno, "quote": quote}
            yield {"title": title, "severity": severity, **place, "fix": fix}


if __name__ == "__main__":
    assignment = json.loads(Path(os.environ["SWARM_ES_ASSIGNMENT"]).read_bytes())
    print(json.dumps({"findings": [finding for part in assignment["reading"] for finding in read(part)]}))
