"""The workflows of docs/ci.md. Their shell steps run as they are written, against a simulated model."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests import changes
from tests.agents.server import Refusal, Reply, Server
from tests.changes import QUESTION, STORE, add_a_defect, commit, edit, git
from tests.support import cli, write
from tests.test_docs import ROOT, examples, stand_ins

WORKFLOWS = {Path(name).stem: text for name, _, text in examples(ROOT / "docs" / "ci.md") if name}


def model(request):
    answer = (changes.judge if "You are the scorer" in request.text else changes.review)(request.text)
    if request.tools:
        return Reply(tool=request.tools[0], arguments=answer)
    return Reply(json.dumps(answer))


class Runner:
    """Plays GitHub's part: a fresh checkout for each job, its variables, the cache and the upload."""

    def __init__(self, folder, wheel, server):
        self.folder, self.server, self.caches, self.n_jobs = folder, server, {}, 0
        self.contexts = {"secrets.ANTHROPIC_API_KEY": "made-up-key", "vars.SWARM_ES_SOURCE": wheel.as_uri()}

    def run(self, workflow, job, *, attempt=1):
        """Returns the exit code of each step that failed. The job's checkout stays the working directory."""
        self.n_jobs += 1
        self.uploaded, self.temp = None, self.folder / f"temp-{self.n_jobs}"
        self.contexts |= {"github.run_id": str(self.n_jobs - attempt + 1), "github.run_attempt": str(attempt)}
        self.server.requests.clear()
        job, failed = yaml.safe_load(WORKFLOWS[workflow])["jobs"][job], {}
        for step in job["steps"]:
            if failed and "if" not in step:  # Each condition of a step says to run it after a failure too.
                continue
            if "uses" in step:
                self._act(step["uses"].partition("@")[0], self._filled(step.get("with", {})))
            elif code := self._shell(step["run"], self._filled(job.get("env", {}) | step.get("env", {}))):
                failed[step["name"]] = code
        return failed

    def _filled(self, values):
        return {
            key: re.sub(r"\$\{\{ (\S+) }}", lambda found: self.contexts[found[1]], str(value))
            for key, value in values.items()
        }

    def _shell(self, script, variables):
        env = stand_ins(self.temp / "bin") | variables
        write(self.temp / "bin" / "pip", f'#!/bin/sh\nexec "{sys.executable}" -m pip "$@"\n').chmod(0o755)
        env |= dict.fromkeys(["PIP_DRY_RUN", "PIP_NO_DEPS", "PIP_NO_INDEX"], "1")
        env |= {"RUNNER_TEMP": str(self.temp), "GITHUB_STEP_SUMMARY": str(self.temp / "summary.md")}
        env |= {"GITHUB_BASE_REF": "main", "ANTHROPIC_BASE_URL": self.server.url}
        return subprocess.run(["bash", "-e", "-c", script], env=env).returncode

    def _act(self, action, given):
        if action == "actions/checkout":
            checkout, depth = self.folder / f"checkout-{self.n_jobs}", given.get("fetch-depth", "1")
            git("clone", *[f"--depth={depth}"] * (depth != "0"), (self.folder / "origin").as_uri(), checkout)
            os.chdir(checkout)
        elif action == "actions/cache/save":
            assert given["key"] not in self.caches, "GitHub never overwrites a cache"
            self.caches[given["key"]] = shutil.copytree(given["path"], self.temp / "cache")
        elif action == "actions/cache/restore":
            if fits := [
                key for key in self.caches if key.startswith(given.get("restore-keys", given["key"]))
            ]:
                shutil.copytree(self.caches[fits[-1]], given["path"])
        elif action == "github/codeql-action/upload-sarif":
            (self.uploaded,) = json.loads(Path(given["sarif_file"]).read_bytes())["runs"]

    def push(self, change):
        os.chdir(self.folder / "origin")
        change()
        commit()

    @property
    def summary(self):
        return (self.temp / "summary.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    return next(folder.glob("*.whl"))


@pytest.fixture
def runner(tmp_path, wheel, monkeypatch):
    write("origin/src/store.py", STORE)
    monkeypatch.chdir(tmp_path / "origin")
    git("init", "--initial-branch", "main")
    commit()
    with Server(model) as server:
        yield Runner(tmp_path, wheel, server)


def dismiss_the_new_finding():
    ant = f'"{sys.executable}" "{changes.__file__}"'
    (new,) = (
        one for one in cli("audit", QUESTION, "--since", "main", "--ant", ant)["findings"] if one["new"]
    )
    cli("findings", "dismiss", new["id"], "--reason", "It is a queue")


def test_the_gate_passes_a_harmless_change_and_fails_a_defect_until_it_is_dismissed(runner):
    git("switch", "--create", "topic")
    runner.push(lambda: edit("Writes one", "Stores one"))
    assert runner.run("audit-change", "gate") == {}
    assert (
        "This change has no open finding" in runner.summary and "A failed write is ignored" in runner.summary
    )
    runner.push(add_a_defect)
    assert runner.run("audit-change", "gate") == {"Audit": 5}
    assert "| high | Reading destroys the record |" in runner.summary.partition("## Findings")[0]
    runner.push(dismiss_the_new_finding)
    assert runner.run("audit-change", "gate") == {} and not runner.caches


def test_the_weekly_audit_goes_on_from_its_cache_also_after_a_failed_attempt(runner):
    runner.server.script = lambda _: Refusal("key")
    assert list(runner.run("audit-weekly", "audit")) == ["Audit"]
    assert (
        "**Incomplete:**" in runner.summary and not runner.uploaded["invocations"][0]["executionSuccessful"]
    )
    runner.server.script = model
    assert runner.run("audit-weekly", "audit", attempt=2) == {"Audit": 5}
    assert len(runner.uploaded["results"]) == 1 and len(runner.caches) == 2
    runner.push(lambda: edit("    disk.write", "    guard(record)\n    disk.write"))
    assert runner.run("audit-weekly", "audit") == {} and runner.uploaded["results"] == []
    assert runner.server.requests and not any("def load" in one.text for one in runner.server.requests)
    os.chdir(runner.temp)
    assert runner.run("audit-weekly", "keep-the-cache") == {} and Path(".swarm-es/weekly").is_dir()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("name", ["audit-change", "audit-weekly"])
def test_actionlint_finds_no_fault(name):
    done = subprocess.run(["actionlint", "-"], input=WORKFLOWS[name], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
