"""Where an agent CLI starts and what it is given. `live.py` shows that the real ones keep to it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from swarm_es import Session, SwarmError, agents
from swarm_es.agents.contract import COPY
from swarm_es.disk import attempt_files
from tests.agents.hostile import KEY_IN_THE_CODE
from tests.support import COMMAND, read, wait_until, write
from tests.workers import PROGRAMS

posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
CONFIG = {
    "swarm": {"n_ants": 2},
    "task_space": {"nodes": ["a.py", "built/chosen.py"]},
    "ant_prompt": {"objective": "Find bugs."},
    "convergence": {"max_iterations": 1},
}


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """We are in a project, and `claude` is a stand-in that leaves notes in the folder that this gives."""
    script = f'#!/bin/sh\nexec "{sys.executable}" -S "{PROGRAMS / "looking_cli.py"}" "$@"'
    write(tmp_path / "bin/claude", script).chmod(0o755)
    (tmp_path / "notes").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    project = tmp_path / "project"
    write(project / "a.py", f'x = 1\nTOKEN = "{KEY_IN_THE_CODE}"\n')
    write(project / ".gitignore", "built/\n")
    for name in (
        ".env",
        "lib/Agents.md",
        "lib/.claude/skill.md",
        "lib/b.py",
        "built/chosen.py",
        "built/other.py",
    ):
        write(project / name, "y = 2\n")
    (project / "link.py").symlink_to(write(tmp_path / "outside.py", "z = 3\n"))
    monkeypatch.chdir(project)
    return tmp_path / "notes"


def copied(note):
    return {name.removeprefix(f"{COPY}/"): text for name, text in note["files"].items() if COPY in name}


def folders_left():
    return list(Path.home().glob(".cache/*"))


def start_an_audit(*options):
    words = ["--run-dir", "../run", "audit", "Find bugs.", "a.py", "--ants", "1", *options]
    return subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, text=True)


@posix
@pytest.mark.parametrize("explore", [[], ["--explore"]])
def test_in_an_audit_an_agent_has_its_text_and_only_explore_gives_it_tools_and_files(notes, explore):
    start_an_audit("--agent", "claude", *explore).communicate()

    assert '"file": "a.py"' in subprocess.check_output(
        [*COMMAND, "--run-dir", "../run", "findings", "--format", "json"], text=True
    )
    assert "1| x = 1" in read(notes / "ANT-1-1.json")["prompt"]
    seen = [read(path) for path in notes.iterdir()]
    assert len(seen) > 1  # The scorer too.
    for note in seen:
        assert ("--tools=Read,Grep,Glob" if explore else "--tools=") in note["words"]
        assert bool(copied(note)) == bool(explore) and KEY_IN_THE_CODE not in str(note)
        assert not Path(note["folder"]).is_relative_to(Path.cwd())
    assert not folders_left()


@posix
@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor()], ids=["here", "elsewhere"])
def test_under_the_goal_best_it_explores_a_masked_copy_of_what_we_would_read(notes, executor):
    assert Session("../run").run(agents.Claude(), config=CONFIG, executor=executor).ants.accepted == 2

    files = copied(read(notes / "ANT-1-1.json"))
    assert sorted(files) == [".gitignore", "a.py", "built/chosen.py", "lib/b.py"]
    assert files["a.py"].startswith("x = 1\nTOKEN") and KEY_IN_THE_CODE not in files["a.py"]
    assert not folders_left()


@posix
@pytest.mark.parametrize("victim", ["runner", "supervisor"])
def test_the_copy_is_removed_after_kill_9(notes, victim):
    write(notes / "wait", "")
    runner = start_an_audit("--agent", "claude", "--explore")
    wait_until((notes / "ANT-1-1.json").exists)
    folder = Path(read(notes / "ANT-1-1.json")["folder"])
    assert (folder / COPY / "a.py").exists()
    if victim == "runner":
        runner.kill()
    else:
        (supervisor,) = psutil.Process(runner.pid).children()
        supervisor.kill()
    (notes / "wait").unlink()
    runner.communicate()
    wait_until(lambda: not folders_left())


def test_a_session_cannot_name_another_folder_for_removal(tmp_path):
    kept = write(tmp_path / "precious/file", "")
    write(tmp_path / "attempt.folder", str(kept.parent))
    attempt_files.tidy(str(tmp_path / "attempt"))
    assert kept.exists()


@posix
def test_no_agent_starts_without_its_copy(notes, monkeypatch, tmp_path):
    full_disk = (
        "import pathlib\ndef fail(*_): raise OSError(28, 'No space left')\npathlib.Path.write_bytes = fail"
    )
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "site/sitecustomize.py", full_disk).parent))
    with pytest.raises(SwarmError, match="the project could not be copied"):
        Session("../run").run(agents.Claude(), config=CONFIG, jobs=1)
    assert not list(notes.iterdir()) and not folders_left()


def test_explore_needs_an_agent():
    audit = start_an_audit("--ant", "any", "--explore")
    assert "needs --agent" in audit.communicate()[0] and audit.returncode == 2


def launch(name, **task):
    return agents.choose(name, None, runs_here=False).launch(agents.Task(role="ant", stem="a", **task))


@pytest.mark.parametrize(
    ("name", "switch"),
    [("claude", "Grep"), ("codex", "'deny'"), ("gemini", "read_file"), ("opencode", '"read": "allow"')],
)
def test_each_cli_gets_tools_only_where_they_are_needed(name, switch):
    alone, exploring = (launch(name, needs_tools=needs, off_limits="/project") for needs in (False, True))
    assert (alone.starts, exploring.starts) == ("alone", "beside a copy")
    for given, has_tools in ((alone, False), (exploring, True)):
        everything = [*given.words, *given.env.values(), *map(bytes.decode, given.files.values())]
        assert any(switch in part for part in everything) == has_tools


def test_what_the_users_settings_name_is_turned_off_and_their_model_is_kept(tmp_path, monkeypatch):
    monkeypatch.delenv("GEMINI_MODEL", raising=False)
    assert launch("gemini").env["GEMINI_MODEL"] == "pro"
    settings = '{"model": {"name": "flash"}, // Cheaper.\n "context": {"includeDirectories": ["//server"]}}'
    write(tmp_path / "home/.gemini/settings.json", settings)
    gemini = launch("gemini")
    assert gemini.env["GEMINI_MODEL"] == "flash"
    assert json.loads(gemini.files[".gemini/settings.json"])["context"] is None

    write(tmp_path / "home/config.toml", '[mcp_servers."my.own"]\ncommand = "any"')
    assert '--config=mcp_servers={"my.own"={enabled=false}}' in launch("codex").words
    write(tmp_path / "home/config.toml", "[broken")
    with pytest.raises(ValueError, match=r"config\.toml is not valid"):
        launch("codex")


@pytest.mark.parametrize("folder", [COPY, f"./{COPY}", f"/home/me/.cache/x-1/{COPY}", rf"C:\Users\me\{COPY}"])
def test_a_path_through_the_copy_becomes_the_projects_own(folder):
    slash = "\\" if "\\" in folder else "/"
    answer = {"evidence": [f"Line one.\n{folder}{slash}a.py:1"]}
    event = {"type": "result", "subtype": "success", "is_error": False, "structured_output": answer}
    assert agents.read_output(json.dumps(event).encode(), b"", 0).answer == {
        "evidence": ["Line one.\na.py:1"]
    }
