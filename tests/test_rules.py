"""The rules of docs/architecture.md. Each check is also shown a package that breaks its rule."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import swarm_es

ROOT = Path(swarm_es.__file__).parent
# These load numpy, asyncio, Dask or the MCP server, which most commands must not wait for.
HEAVY = (
    "swarm_es.colony",
    "swarm_es.source.prior",
    "swarm_es.audit.work.aiming",
    "swarm_es.runner.cluster",
    "swarm_es.runner.event_loops",
    "swarm_es.mcp",
)
LOG_INSIDES = tuple(f"swarm_es.log.{name}." for name in ("codec", "file", "reader", "snapshots", "chain"))
MAESTROS_FILES = re.compile(r"messages\.jsonl|members\.json|meta\.json|delegate-broker|\.workflow|wisdom/")


@pytest.fixture(scope="module")
def package():
    names = {
        path: ".".join(path.relative_to(ROOT.parent).with_suffix("").parts) for path in ROOT.rglob("*.py")
    }
    return {name.removesuffix(".__init__"): ast.parse(path.read_bytes()) for path, name in names.items()}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def outside(package, *owners):
    return [(name, tree) for name, tree in package.items() if not name.startswith(owners)]


def import_cycles(package):
    needs = {
        name: {module if module in package else module.rpartition(".")[0] for module in imported(tree)}
        - {name}
        for name, tree in package.items()
    }
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def imports_hidden_in_functions(package):
    return [
        f"{name}.{node.name} imports {module}"
        for name, tree in package.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for module in imported(node)
        if module.startswith("swarm_es") and not module.startswith(HEAVY)
    ]


def bytes_outside_the_log(package):
    found = []
    for name, tree in outside(package, "swarm_es.log"):
        modules = [module for module in imported(tree) if f"{module}.".startswith(LOG_INSIDES)]
        found += [f"{name} imports {module}" for module in modules if not module.endswith(".LogDamaged")]
        used = {ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        found += [
            f"{name} uses {one}" for one in used - {"wanted.offset"} if one.endswith((".offset", ".reader"))
        ]
    return found


def maestro_outside_its_package(package):
    found = []
    for name, tree in outside(package, "swarm_es.maestro"):
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
        found += [f"{name} names {text.value}" for text in texts if MAESTROS_FILES.search(str(text.value))]
    return found


BREACHES = [
    (import_cycles, "def late():\n    from swarm_es.engine import transaction"),
    (imports_hidden_in_functions, "def late():\n    from swarm_es.domain import views"),
    (bytes_outside_the_log, "from swarm_es.log import codec"),
    (bytes_outside_the_log, "history.end.offset"),
    (maestro_outside_its_package, "layout.path('members.json')"),
]


@pytest.mark.parametrize(("check", "breach"), BREACHES, ids=lambda value: getattr(value, "__name__", ""))
def test_the_rule_holds_and_a_breach_is_caught(package, check, breach):
    assert check(package) == []
    assert check(package | {"swarm_es.engine.journal": ast.parse(breach)}) != []


def test_the_command_line_starts_without_the_heavy_libraries():
    program = "import sys, swarm_es.cli.lifecycle; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"asyncio", "chardet", "importlib.metadata", "markdown_it", "numpy", "pathspec", "ssl", "wcmatch"}
    assert heavy.intersection(loaded) == set()
