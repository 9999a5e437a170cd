"""The command line as such: options, output, errors, the terminal, the demo and the skill."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import swarm_es
from swarm_es import Refused, Session
from swarm_es.cli import cli as group
from tests.support import COMMAND, cli, config, contents, play, result, run_cli, start, write

NAMES = list(group.commands)
HOSTILE = "\x1b]0;x\x07\x9b31m[bold]$(x)</script>\u202e"


def on_terminal(*words, typed=""):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, *map(str, words)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        try:
            while data := os.read(ours, 65536):
                shown += data
        except OSError:  # That is how a pseudo-terminal ends.
            pass
    os.close(ours)
    return process.returncode, shown.decode()


def parses(line):
    """Raises unless the words are a real command with real options."""
    context = group.make_context(
        "swarm-es", words := shlex.split(line.partition(" <")[0])[1:], resilient_parsing=True
    )
    name = next(word for word in words if word in NAMES)
    rest = words[words.index(name) + 1 :]
    group.get_command(context, name).make_context(name, rest, parent=context).close()
    return name


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_with_an_example_that_parses_and_a_method(name):
    command = group.get_command(click.Context(group), name)
    examples = re.findall(r"swarm-es .*", command.epilog)

    assert command.help and {parses(example) for example in examples} == {name}
    method = {"import": "import_from", "skill": "install_skill"}.get(name, name)
    assert name == "mcp" or hasattr(Session, method) or hasattr(swarm_es, method)


def test_options_work_before_and_after_the_command_and_as_variables(session):
    replies = [
        cli("--run-dir", "run", "status"),
        cli("status", "--session", "run/work/team", "--run-id", "run-1"),
        cli("status", env={"SWARM_ES_RUN_DIR": "run"}),
        cli("status", "--run-dir", "run", env={"SWARM_ES_SESSION": "elsewhere"}),
    ]
    assert {(reply["session"], reply["evidence"]["run_status"]) for reply in replies} == {
        (session.folder, "running")
    }
    cli("pause", env={"SWARM_ES_SESSION": session.folder, "SWARM_ES_ACTOR": "night shift"})
    assert list(session.events())[-1].actor == "night shift"


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("stauts", "invalid_usage"),
        ("status --nope", "invalid_usage"),
        ("--run-dir x select --iter one", "invalid_usage"),
        ("status", "no_locator"),
        ("--run-dir nowhere status", "no_session"),
        ("--run-dir nowhere pause", "no_session"),
        ("--run-dir x init --config absent.json", "invalid_config"),
    ],
)
def test_a_usage_error_is_one_json_object_with_a_way_out(tmp_path, words, code):
    reply = cli(*words.split(), code=2)
    assert (reply["status"], reply["code"]) == ("error", code) and reply["message"] and "command" in reply
    assert reply["next"].startswith("swarm-es") and not list(tmp_path.iterdir())


def test_diagnostics_go_to_stderr_and_only_on_request(session):
    assert run_cli("--run-dir", "run", "select").stderr == b""
    done = run_cli("--run-dir", "run", "pause", "--log-json")
    line = json.loads(done.stderr)
    assert (line["event"], line["run_id"], line["seq"]) == ("transition.attempted", "run-1", session.at().seq)


def test_light_commands_load_no_heavy_library(session):
    session.select()
    write("r.json", result("ANT-1-1", evidence=["a.py:1"]))
    for words in (
        ["status"],
        ["heartbeat", "ANT-1-1"],
        ["submit", "r.json"],
        ["msg", "log", "--from", "ant"],
    ):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *COMMAND[1:], "--run-dir", "run", *words],
            capture_output=True,
            check=True,
        )
        assert not re.search(rb"\| +(numpy|rich|structlog|psutil|distributed|pydantic)\n", done.stderr)


def test_a_terminal_gets_text_in_which_users_text_stays_text(tmp_path):
    session = start(tmp_path / "run", ["a", HOSTILE])
    session.select()
    session.submit(result("ANT-1-1", ["a", HOSTILE], candidate_solution={"summary": HOSTILE}))
    session.update()
    session.select()
    session.send(HOSTILE, HOSTILE)
    session.pause(actor=HOSTILE, reason=HOSTILE)
    commands = [
        "status",
        "log --audit",
        "log",
        "msg list",
        "replay",
        "diff 2",
        "why ant ANT-1-1",
        "why state",
        "next",
    ]
    for words in [*commands, "report --text", "report", "select"]:
        _, shown = on_terminal("--run-dir", "run", *words.split())
        assert "[bold]$(x)" in shown.replace("\r\n", "") or words == "diff 2", shown
        assert not re.search("\x1b]|\x07|\x9b|\u202e|Traceback", shown)
        assert shown.startswith("{") == (words in ("report", "select"))


def test_status_answers_on_one_screen(session, clock):
    play(session).submit(result(session.select().assignments[0].ant_id, cost_tokens=1234))
    shown = run_cli("--run-dir", "run", "status", "--text").stdout.decode()

    assert len(shown.splitlines()) < 15 and shown.endswith(f"swarm-es --run-dir {session.run_dir} next\n")
    for part in (
        "active",
        "fresh",
        "leased to ops",
        "done ANT-2-1",
        "running ANT-2-2",
        "2 of 5",
        "1,234",
        "best",
    ):
        assert part in shown


@pytest.mark.parametrize(("typed", "code", "state"), [("n\n", 4, "failed"), ("y\n", 0, "archived")])
def test_on_a_terminal_a_confirmation_is_a_prompt(session, typed, code, state):
    session.fail(reason="x")
    exit_code, shown = on_terminal("--run-dir", "run", "cleanup", typed=typed)
    assert "team-session.json" in shown and (exit_code, session.status().state) == (code, state)


def test_ctrl_c_at_a_prompt_changes_nothing_and_advises_the_same_command(session):
    session.fail(reason="x")
    code, shown = on_terminal("--run-dir", "run", "cleanup", typed="\x04")  # To a prompt, the same as Ctrl-C.
    assert (code, session.status().state) == (1, "failed") and "swarm-es --run-dir run cleanup" in shown


def test_shell_completion():
    def complete(line):
        words = {
            "COMP_WORDS": line,
            "COMP_CWORD": str(len(line.split()) - 1),
            "_SWARM_ES_COMPLETE": "bash_complete",
        }
        return run_cli(env=words).stdout.decode().split()

    assert complete("swarm-es res") == ["plain,resume"] and complete("swarm-es run --sch") == [
        "plain,--scheduler"
    ]


def test_the_demo_finds_the_tangled_chain_and_cites_it(tmp_path):
    branching = "".join(f"if x == {number}: pass\n" for number in range(50))
    files = {
        "__init__.py": "",
        "app.py": f"import os\nfrom . import core, tiny\n{branching}",
        "core.py": f"\n\nfrom pkg.sub.deep import thing\n{branching}",
        "sub/deep.py": branching,
        "tiny.py": "from .sub import deep",
        "broken.py": "def (",
    }
    for name, text in files.items():
        write(tmp_path / "my pkg/pkg" / name, text)
    before = contents("my pkg")

    code, shown = on_terminal("demo", "my pkg/pkg")

    assert code == 0 and "iteration" in shown and "app.py > core.py > sub/deep.py" in shown
    assert "app.py:2 imports core.py" in shown and "core.py:3 imports sub/deep.py" in shown
    assert contents("my pkg") == before and cli("list")["sessions"][0]["lifecycle"] == "completed"
    assert cli("demo", "my pkg/pkg/sub", code=2)["code"] == "no_imports"


def test_each_command_in_the_skill_exists_and_its_config_is_valid():
    folder = Path(cli("skill", "install")["folder"])
    texts = [path.read_text() for path in folder.rglob("*.md")]
    lines = [line for text in texts for line in re.findall(r"(?:^|`)(swarm-es [^`\n]+)", text, re.MULTILINE)]

    assert len(texts) == 5 and {"init", "next", "submit"} <= {
        parses(line.replace(" N", " 1")) for line in lines
    }
    assert re.match(r"---\nname: team-swarm\ndescription: .+\n---\n", (folder / "SKILL.md").read_text())
    write("src/a.py", "")
    example = re.search(r"```json\n(.*?)```", (folder / "roles/coordinator/role.md").read_text(), re.DOTALL)[
        1
    ]
    assert Session("run").init(json.loads(example), dry_run=True).warnings == ()


def test_the_skill_overwrites_no_file_that_it_did_not_write(tmp_path):
    folder = Path(swarm_es.install_skill("project").folder)
    assert swarm_es.install_skill(folder).written == ()
    write(folder / "roles/ant/role.md", "mine now")
    (folder / "SKILL.md").unlink()
    before = contents(folder)

    with pytest.raises(Refused, match=r"roles/ant/role\.md"):
        swarm_es.install_skill("project")
    assert contents(folder) == before


@pytest.mark.parametrize("words", ["log", "msg read_mailbox --role coordinator", "cleanup"])
def test_a_closed_pipe_is_no_traceback(tmp_path, words):
    session = Session.create("run", config())
    for _ in range(5):
        session.send("ant", "x" * 50_000)
    with subprocess.Popen(
        [*COMMAND, "--run-dir", "run", *words.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n  // the nodes\n  "task_space": {"nodes": ["a"]}\n}', "line 2 has a comment"),
        ('{"task_space": {"nodes": ["a", "b",]}}', "trailing comma"),
        ('{"task_space": {"nodes": ["a"]},\n}', "trailing comma"),
    ],
)
def test_a_configs_comment_or_trailing_comma_is_named(text, cause):
    assert cause in cli("init", "--config", write("swarm.json", text), code=2)["message"]
