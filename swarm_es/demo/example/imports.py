"""Reading Python files: what each imports from the same tree, and how much it branches."""

import ast
import math
import warnings
from functools import cache
from pathlib import Path

BRANCHES = (
    ast.If,
    ast.IfExp,
    ast.For,
    ast.AsyncFor,
    ast.While,
    ast.ExceptHandler,
    ast.BoolOp,
    ast.match_case,
)


@cache
def _syntax(path: Path) -> list[ast.AST]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(ast.walk(ast.parse(path.read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []  # A file that Python cannot read imports nothing.


def imports_of(tree: Path, name: str) -> dict[str, int]:
    """The files of the tree that this one imports, each with the first line that does."""
    found: dict[str, int] = {}
    for node in _syntax(tree / name):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for target in _targets(tree, tree / name, node):
                if target != name:
                    found[target] = min(node.lineno, found.get(target, node.lineno))
    return found


def _targets(tree: Path, file: Path, node: ast.Import | ast.ImportFrom) -> list[str]:
    roots = [tree.parent, tree, tree / "src"] if (tree / "__init__.py").exists() else [tree, tree / "src"]
    if isinstance(node, ast.Import):
        options = [[alias.name] for alias in node.names]
    else:
        module = node.module or ""
        options = [[f"{module}.{alias.name}", module] for alias in node.names]
        roots = list(file.parents)[node.level - 1 : node.level] if node.level else roots
    files = (
        next(filter(None, (_file_of(tree, root, m) for m in modules for root in roots)), None)
        for modules in options
    )
    return [file for file in files if file]


@cache
def _file_of(tree: Path, root: Path, module: str) -> str | None:
    stem = root.joinpath(*module.split("."))
    for path in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
        if path.is_relative_to(tree) and path.is_file():
            return path.relative_to(tree).as_posix()
    return None


def branches_of(tree: Path, name: str) -> int:
    return sum(isinstance(node, BRANCHES) for node in _syntax(tree / name))


def tangle(branches: int) -> float:
    """From 0 to 1, on a log scale that fits small packages and large ones."""
    return min(math.log1p(branches) / math.log1p(20_000), 1.0)
