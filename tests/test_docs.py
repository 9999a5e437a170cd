"""The manual's examples are run, and what it lists is complete."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from swarm_es import Event, SwarmConfig, events
from swarm_es.domain.evolve import AnyEvent
from swarm_es.domain.lifecycle import machine
from tests import api_page
from tests.support import COMMAND, write
from tests.workers import PROGRAMS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:Save\sas\s`([^`]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def examples(page):
    """Blocks that install or run make are left out: they are what started this test."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [block for block in blocks if not re.search(r"^(make|pip|git) |tests\.", block[2], re.MULTILINE)]


def stand_ins(folder):
    agent = [sys.executable, str(PROGRAMS / "agent_cli.py")]
    programs = {
        "swarm-es": COMMAND,
        "python3": [sys.executable],
        "claude": [*agent, "claude"],
        "codex": [*agent, "codex-json"],
    }
    for name, words in programs.items():
        write(folder / name, f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n').chmod(0o755)
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def save_examples(page, folder):
    """Writes the files that the page names, and returns its other blocks as one script for each language."""
    scripts = {"sh": "", "python": ""}
    for name, language, code in examples(page):
        if name:
            write(folder / name, code)
        elif language in scripts:
            scripts[language] += code
    return scripts


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    scripts = save_examples(page, tmp_path)
    for command in (
        ["bash", "-exo", "pipefail", "-c", scripts["sh"]],
        [sys.executable, "-c", scripts["python"]],
    ):
        done = subprocess.run(command, env=stand_ins(tmp_path / "bin"), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


MISTAKES = """\
from swarm_es import Session, audit, audit_async, events
Session("a").status().state == "pasued"
Session("a").status().health == "frsh"
Session.list(state="pasued")
Session("a").events(typ=["result"])
Session("a").events_async(typ=["result"])
Session.create("a", acter="me")
Session("a").msg("log", sumary="hi")
audit("Why?", ant="cmd", max_used=1)
unawaited = audit_async("Why?", max_used=1)
also_unawaited = Session("a").run_async("cmd", job=1)
[one.ending == "faild" for one in Session("a").events() if isinstance(one, events.AttemptEnded)]
"""
# Reading these libraries would take most of the time, and no public signature has a type of theirs.
MYPY_SETTINGS = """\
[mypy-numpy.*,pydantic_ai.*,distributed.*,dask.*,genai_prices.*,structlog.*,rich.*,markdown_it.*,psutil.*]
follow_imports = skip
follow_imports_for_stubs = True
[mypy]
"""


def test_the_manuals_python_passes_strict_mypy_against_the_wheel_and_mistakes_do_not(tmp_path):
    def run(*words, **options):
        return subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True, **options)

    run("hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT, check=True)
    install = ("install", "--no-deps", "--no-index", "--no-compile", "--target", "site")
    run("pip", *install, *tmp_path.glob("*.whl"), check=True)
    assert Path("site/swarm_es/py.typed").exists()
    for page in PAGES:
        folder = Path("manual", page.stem.replace("-", "_"))
        write(folder / "__init__.py", save_examples(page, folder)["python"])
    write("mypy.ini", MYPY_SETTINGS)
    write("mistakes.py", MISTAKES)
    ours = [path for path in Path("manual").rglob("*.py") if "swarm_es" in path.read_text(encoding="utf-8")]
    assert Path("manual/service/service.py") in ours  # The others are scripts and code to audit.
    found = run("mypy", "--strict", *ours, "mistakes.py", env=os.environ | {"PYTHONPATH": "site"}).stdout
    wanted = {f"mistakes.py:{number}" for number in range(2, MISTAKES.count("\n") + 1)}
    assert set(re.findall(r"^(\S+): error", found, re.MULTILINE)) == wanted, found


def test_the_python_reference_is_current():
    assert text_of("api.md") == api_page.page(), "run `make docs`"
    assert not re.search(r"\*\*\w+: Any", text_of("api.md"))


def test_every_event_is_exported():
    def family(kind):
        return {kind}.union(*map(family, kind.__subclasses__()))

    tagged = {kind for kind in family(Event) if "." in kind.__struct_config__.tag}
    assert tagged > set(get_args(AnyEvent))
    assert [kind for kind in tagged if getattr(events, kind.__name__, None) is not kind] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert all(f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8") for page in PAGES[1:])


def test_every_config_key_is_documented():
    for section in msgspec.structs.fields(SwarmConfig):
        for key in section.type.__struct_fields__:
            assert f"`{section.name}.{key}`" in text_of("config.md")


def test_every_event_is_documented_with_its_fields():
    for kind in get_args(AnyEvent):
        row = re.search(
            rf"^\| `{kind.__struct_config__.tag}` \|([^|]*)", text_of("log-format.md"), re.MULTILINE
        )
        assert re.findall(r"`(\w+)`", row[1]) == list(kind.__struct_encode_fields__[3:])


def test_the_lifecycle_page_has_the_tables_diagram_and_guards_and_names_real_tests():
    page, tests = (
        text_of("lifecycle.md"),
        "".join(path.read_text() for path in (ROOT / "tests").glob("test_*.py")),
    )
    assert machine.diagram() in page
    assert all(f"`{guard.__name__}`" in page for row in machine.TABLE for guard in row.guards)
    named = re.findall(r"`(test_\w+)`", page)
    assert len(named) > 10 and all(f"def {name}(" in tests for name in named)
