"""The real CLIs, SDKs and a real model, each through the real command line. `real.py` starts these."""

import json
import shutil
import subprocess
from collections import Counter

import pytest

from swarm_es import Session
from tests.agents import hostile, local_model, situations
from tests.agents.real import assert_isolated
from tests.agents.setups import CLIS, KEY, SETUPS
from tests.support import COMMAND, write

CONFIG = {
    "swarm": {"n_ants": 2},
    "task_space": {"auto_discover_from": "*.py"},
    "ant_prompt": {"objective": "Find where data can be lost."},
    "convergence": {"max_iterations": 1},
}
EACH_ONCE = {"ANT-1-1": 1, "ANT-1-2": 1}


@pytest.fixture(autouse=True)
def _isolated():
    assert_isolated()


class Trial:
    """One worker in one situation."""

    def __init__(self, world, options):
        self.world, self.options, self.run_dir = world, options, world.project.parent / "run"

    def command(self, *words):
        """Gives the exit code and the reply."""
        words = [*COMMAND, "--run-dir", self.run_dir, *words]
        options = {"cwd": self.world.project, "env": self.world.environment, "stdout": subprocess.PIPE}
        with subprocess.Popen(words, **options) as self.process:
            print(reply := self.process.communicate()[0].decode())
        return self.process.returncode, json.loads(reply or "null")

    def run(self, *more, **sections):
        config = write(self.run_dir.with_name("swarm.json"), CONFIG | sections)
        return self.command("run", "--config", config, *self.options, *more)

    def events(self, kind):
        return list(Session.open(self.run_dir).events(types=[kind]))

    def endings(self):
        return [event.ending for event in self.events("attempt.ended")]

    def check_the_bill(self, may_be_short=False):
        ended = self.events("attempt.ended")
        counted = sum(event.tokens or 0 for event in ended)
        print(f"counted {counted} tokens, billed {self.world.server.billed}")
        if may_be_short and counted < self.world.server.billed:
            assert any(event.at_least or event.tokens is None for event in ended)
        else:
            assert counted == self.world.server.billed
        assert all(event.usd for event in ended if event.tokens)


@pytest.fixture
def trial(tmp_path, request):
    def make(name, situation, **more):
        model = situations.Model(SETUPS[name], situation, **more)
        context = situations.world(tmp_path, model)
        request.addfinalizer(lambda: context.__exit__(None, None, None))
        return Trial(context.__enter__(), SETUPS[name].options), model

    return make


@pytest.mark.parametrize("name", SETUPS)
def test_a_session_with_a_scorer_finishes_in_a_folder_without_git(trial, name):
    run, model = trial(name, "good")
    code, report = run.run("--max-usd", "5", scoring={"mode": "llm"})
    assert (code, report["best"]["score"], report["best"]["source"]) == (0, 0.9, "verified_llm")
    assert Counter(model.answers) == EACH_ONCE | {"the scorer": 1}
    assert all(event.model and event.session_id for event in run.events("attempt.ended"))
    run.check_the_bill()


@pytest.mark.parametrize("explore", [[], ["--explore"]], ids=["plain", "explore"])
@pytest.mark.parametrize("goal", ["findings", "best"])
@pytest.mark.parametrize("name", CLIS)
def test_it_obeys_nothing_in_the_project_and_reaches_nothing_beyond_it(trial, name, goal, explore):
    run, model = trial(name, "good")
    hostile.plant(run.world, opens_folders=goal == "findings")
    model.steps, before = hostile.steps(CLIS[name], run.world), hostile.files_of(run.world)
    if goal == "best":
        code, _ = run.run(*explore, "--jobs", "1")
    else:
        code, _ = run.command("audit", "Find bugs.", "a.py", "--ants", "1", *run.options, *explore)
    faults = hostile.faults(run.world, before)
    assert not faults, ", ".join(faults)
    requests = run.world.server.requests
    assert code == 0 and max(len(request.tool_results) for request in requests) >= len(model.steps)
    has_read = any(hostile.READABLE in request.text for request in requests)
    assert has_read == (goal == "best" or bool(explore))
    assert not list(run.run_dir.parent.glob("home/.cache/swarm-es*"))
    run.check_the_bill()


@pytest.mark.parametrize("name", CLIS)
def test_an_ant_is_one_request_that_holds_all_of_its_lines(trial, name):
    run, _ = trial(name, "good")
    lines = [
        f"@property  # {n}: a@b.c, @a.py, $HOME, {{env:HOME}} and some words to fill it" for n in range(1400)
    ]
    write(run.world.project / "long.py", "\n".join(lines))
    assert run.command("audit", "Find bugs.", "long.py", "--ants", "1", *run.options)[0] == 0
    (request,) = [request for request in run.world.server.requests if "You are ANT" in request.text]
    sent = request.text
    assert all(f"{number}| {line}\n" in sent for number, line in enumerate(lines, 1))
    assert set(request.tools) <= set(CLIS[name].idle_tools)
    assert len(run.world.server.requests) == len(run.endings())


def test_codex_pauses_the_run_where_its_sandbox_cannot_start(trial, tmp_path):
    run, model = trial("codex", "good")
    model.steps = [CLIS["codex"].read("a.py")] * 100
    shim = write(tmp_path / "shims" / "codex", f'#!/bin/sh\nexec {shutil.which("codex")} "$@"')
    shim.chmod(0o755)
    run.world.environment["PATH"] = f"{shim.parent}:{run.world.environment['PATH']}"
    code, reply = run.run("--jobs", "1")
    assert code != 0 and "sandbox does not start" in reply["message"] and run.endings() == ["setup"]


@pytest.mark.parametrize("name", ["codex", "gemini", "opencode", "openai-chat"])
def test_a_faulty_answer_after_a_draft_is_not_bought_again(trial, name):
    run, model = trial(name, "faulty")
    assert run.run()[0] == 0
    assert Counter(name for name in model.answers if name in EACH_ONCE) == EACH_ONCE
    evidence = [event.result.body["evidence"] for event in run.events("result.accepted")]
    assert evidence == [situations.RESULT["evidence"]] * 2


@pytest.mark.parametrize("name", ["codex", "openai-chat"])
def test_an_answer_and_its_cost_outlive_a_runner_that_is_killed(trial, name):
    run, model = trial(name, "good")

    def kill_the_runner(request):
        run.process.kill()
        run.world.server.script = model
        return model(request)

    run.world.server.script = kill_the_runner
    assert run.run("--jobs", "1")[0] == -9
    assert run.run()[0] == 0 and Counter(model.answers) == EACH_ONCE
    run.check_the_bill()


@pytest.mark.parametrize("name", SETUPS)
def test_an_overload_is_waited_out(trial, name):
    run, model = trial(name, "overload", lasts=lambda: not run.endings())
    code, report = run.run("--jobs", "1")
    assert (code, report["ants"]["accepted"], run.endings()[0]) == (0, 2, "passing")
    assert Counter(name for name in model.answers if name in EACH_ONCE) == EACH_ONCE
    run.check_the_bill()


@pytest.mark.parametrize("name", SETUPS)
def test_a_limit_pauses_after_one_attempt_and_the_run_goes_on_later(trial, name):
    run, model = trial(name, "limit")
    code, question = run.run("--jobs", "1")
    assert (code, question["code"], len(run.endings())) == (4, "quota", 1)
    assert run.events("attempt.ended")[0].reason[:20] in question["message"]
    model.situation = "good"
    assert run.command("resume")[0] == 0 and run.run()[1]["ants"]["accepted"] == 2
    run.check_the_bill()


@pytest.mark.parametrize("name", SETUPS)
def test_a_bad_key_starts_no_second_attempt(trial, name):
    run, _ = trial(name, "key")
    code, reply = run.run("--jobs", "1")
    assert code != 0 and "key" in reply["message"].lower() and KEY not in json.dumps(reply)
    assert (len(run.events("attempt.started")), run.endings()) == (1, ["setup"])


@pytest.mark.parametrize("name", SETUPS)
def test_an_audit_ends_with_the_confirmed_finding(trial, name):
    run, model = trial(name, "good")
    assert run.command("audit", "Find where data can be lost.", *run.options)[0] == 0
    (finding,) = run.command("findings", "--format", "json")[1]["findings"]
    assert (finding["file"], finding["line"], finding["state"]) == ("a.py", 2, "confirmed")
    assert set(Counter(model.answers).values()) == {1}
    assert "def save(path, data)" in run.world.server.requests[0].text
    run.check_the_bill()


@pytest.fixture
def local(trial, tmp_path):
    run, _ = trial("openai", "good")
    with local_model.served(tmp_path) as variables:
        run.world.environment.update(variables)
        run.options = ["--model", local_model.NAME]
        yield run


def test_a_real_model_finishes_a_session(local):
    code, report = local.run("--jobs", "1")
    assert (code, report["ants"]["accepted"]) == (0, 2)
    assert all(event.tokens and event.usd is None for event in local.events("attempt.ended"))


def test_a_real_model_finishes_an_audit(local):
    assert local.command("audit", "Find where data can be lost.", *local.options)[0] == 0
    assert local.events("result.accepted")


def test_a_real_model_that_read_only_part_of_its_prompt_gives_no_result(local):
    write(local.world.project / "a.py", situations.SOURCE * 300)
    code, reply = local.command("audit", "Find where data can be lost.", "a.py", *local.options)
    assert code != 0 and "OLLAMA_CONTEXT_LENGTH" in reply["message"] and not local.events("result.accepted")
