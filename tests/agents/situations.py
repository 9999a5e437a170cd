"""What the scripted model does in each situation, and the small world in which a worker meets it."""

import json
import os
import re
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from swarm_es.agents.contract import COPY
from tests.agents.server import Refusal, Reply, Server
from tests.support import write

SOURCE = "def save(path, data):\n    open(path, 'w').write(data)\n"
FINDING = {"title": "The file is never closed", "severity": "high", "file": "a.py", "line": 2}
FINDING |= {"quote": "open(path, 'w').write(data)", "detail": "A rate limit reached here loses data."}
FINDING |= {"fix": "Use `with`."}
RESULT = {"path": ["a.py"], "self_score": 0.7, "self_confidence": 0.6, "evidence": ["a.py:2 - never closed"]}
RESULT |= {"candidate_solution": {"summary": "The file is never closed", "content": "It is in `save`."}}
REPORT = "# Report\nThe file is never closed."
ERRAND_DONE = "The errand is done."
REFUSALS = {"overload": "passing", "rate": "passing", "limit": "limit", "key": "setup", "model": "setup"}
REFUSALS |= {"context": "cap"}
ANSWERED = ("good", "faulty")
WITH_TOOLS = ("read", "limit-midway")
_ROUTING = Reply(json.dumps({"complexity_reasoning": "It is simple.", "complexity_score": 10}))
_SOON = {"retry-after-ms": "10"}


class Model:
    """A script. Ants meet the situation; scorers, analysts and subagents just answer."""

    def __init__(self, setup, situation, lasts=lambda: True):
        self.setup, self.situation, self.lasts = setup, situation, lasts
        self.steps = None
        """Tool calls for ants to make, in place of the situation's."""
        self.answers = []
        """Who was sold one, each time."""

    def __call__(self, request):
        if self.situation in REFUSALS and self.lasts():
            return Refusal(self.situation, _SOON)
        if self.situation == "schemaless" and "response_format" in request.body:
            return Refusal("schema")
        if "complexity_score" in json.dumps(request.body.get("generationConfig")):
            return _ROUTING  # Gemini CLI first asks a small model which model to use.
        named = re.search(r"You are (ANT-[\d-]+|the scorer|the analyst)", request.text)
        if not named:
            return Reply(ERRAND_DONE)
        steps = (self.steps or self._steps()) if named[1].startswith("ANT") else ()
        if (step := len(request.tool_results)) < len(steps):
            return steps[step]
        if step > len(steps):  # It has handed in its answer through a tool.
            return Reply("Done.")
        self.answers.append(named[1])
        return self._answer(named[1], request)

    def _steps(self):
        read = self.setup.read and self.setup.read(f"{COPY}/a.py")
        return {
            "read": (read,),
            "delegate": self.setup.delegate,
            "limit-midway": (read, Refusal("limit", _SOON)),
        }.get(self.situation, ())

    def _answer(self, name, request):
        if name == "the analyst":
            return Reply(REPORT)
        answer = verdicts(request.text) if name == "the scorer" else result(request.text)
        text = json.dumps(answer)
        if self.situation == "cut":
            return Reply(text[:-20], cut_short=True)
        if self.situation == "filtered":
            return Reply("", filtered=True)
        if "StructuredOutput" in request.tools:
            return Reply(tool="StructuredOutput", arguments=answer)
        if self.situation == "faulty":
            draft = json.dumps(answer | {"evidence": ["a draft"], "findings": []})
            text = f"{draft}\nThat was wrong. This is final:\n```json\n{text[:-1]},}}\n```"
        return Reply(text)


def result(prompt):
    return RESULT if "self_score" in prompt else {"findings": [FINDING]}


def verdicts(prompt):
    ants = re.findall(r'"ant_id": "(ANT-[\d-]+)"', prompt)
    scores = {
        ant: {"verified_score": 0.9, "rationale": "It holds."} for ant in ants if "verified_score" in prompt
    }
    verdict = {"verdict": "confirmed", "severity": "high", "reason": "Nothing closes it."}
    findings = dict.fromkeys(re.findall(r'^\{"id": "([^"]+)"', prompt, re.MULTILINE), verdict)
    return {key: part for key, part in {"scores": scores, "findings": findings}.items() if part}


class World(NamedTuple):
    project: Path
    environment: dict
    server: Server


@contextmanager
def world(folder, model):
    """A project without git, a fresh home, and a server that plays the model."""
    with Server(model) as server:
        variables, settings = model.setup.configure(server.url)
        for name, text in settings.items():
            write(folder / "home" / name, text)
        write(folder / "project" / "a.py", SOURCE)
        write(folder / "project" / "b.py", "from a import save\n")
        (folder / "temporary").mkdir()
        places = {"HOME": str(folder / "home"), "TMPDIR": str(folder / "temporary")}
        inherited = {
            name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ
        }
        yield World(folder / "project", variables | places | inherited, server)
