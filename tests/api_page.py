"""`make docs`: docs/api.md, from the source and the docstrings of what `swarm_es` exports."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

import swarm_es
from swarm_es import session

PAGE = Path(__file__).parents[1] / "docs/api.md"
HEADING = """# Python reference

`make docs` makes this page from the docstrings. For examples, see [Control a session from a program](python.md).
The classes in `swarm_es.events` have the fields of [the log's events](log-format.md#events), and [Agents](agents.md)
covers `swarm_es.agents`. A `Command` is a command line, as text or as words, or one of those agents."""


def tree(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def plainly(code):
    """Without the quotes around a type, and the short names of modules."""
    code = re.sub(r"(: |-> )'([^']*)'", r"\1\2", code)
    return re.sub(r"\b[rd]\.(?=[A-Z])", "", code).replace("'", '"')


def entry(name, thing, code):
    if not thing.__doc__:
        raise ValueError(f"{name} has no docstring")
    block = f"```py\n{code}\n```\n\n" if code else ""
    return f"### `{name}`\n\n{block}{inspect.cleandoc(thing.__doc__)}"


def function(name, thing):
    thing = thing.fget if isinstance(thing, property) else thing
    node = tree(thing)
    arguments = plainly(re.sub(r"^(self|cls)(, /)?(, |$)", "", ast.unparse(node.args)))
    arguments = arguments.replace("=", " = ")
    head, result = name.rpartition(".")[2], plainly(f" -> {ast.unparse(node.returns)}")
    if inspect.iscoroutinefunction(thing):
        return entry(name, thing, f"await {head}(...){result}  # The arguments of {node.name}.")
    if "property" in map(ast.unparse, node.decorator_list):
        return entry(name, thing, head + result.replace(" ->", ":"))
    code = f"{head}({arguments}){result}"
    if len(code) > 110:
        lines = re.sub(r", (?=\w+: |\*)", ",\n    ", arguments)
        code = f"{head}(\n    {lines},\n){result}"
    return entry(name, thing, code)


def record(name, kind):
    family = [one for one in reversed(kind.__mro__) if one.__module__.startswith("swarm_es")]
    fields = (node for one in family for node in tree(one).body if isinstance(node, ast.AnnAssign))
    types = {field.target.id: ast.unparse(field.annotation) for field in fields}
    lines = [plainly(f"{field}: {kind}") for field, kind in types.items() if "ClassVar" not in kind]
    return entry(name, kind, "\n".join(lines))


def page():
    exported = {name: getattr(swarm_es, name) for name in swarm_es.__all__ if name != "Session"}
    methods = [name for name in vars(swarm_es.Session) if not name.startswith("_")]
    options = (session.SessionOptions, session.EventFilters, session.MessageParameters)
    parts = [
        HEADING,
        "## Functions",
        *(function(name, thing) for name, thing in exported.items() if inspect.isfunction(thing)),
        "## Sessions",
        function("Session", swarm_es.Session.__init__),
        *(function(f"Session.{name}", getattr(swarm_es.Session, name)) for name in methods),
        "## Keyword arguments",
        *(record(kind.__name__, kind) for kind in options),
        "## Classes",
        *(record(name, thing) for name, thing in exported.items() if inspect.isclass(thing)),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
