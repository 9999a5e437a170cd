"""Records what each real worker prints in each situation, for the contract tests. `real.py` starts it."""

import json
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path
from unittest import mock

from swarm_es import agents
from swarm_es.disk import attempt_files
from swarm_es.domain.replies import Brief
from swarm_es.runner import processes
from swarm_es.runner.jobs import Job
from tests.agents import situations
from tests.agents.real import CACHE, assert_isolated
from tests.agents.setups import SETUPS

RECORDINGS = Path(__file__).with_name("recordings")
_TEXT = {"type": "string", "maxLength": 200}
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "required": ["path", "self_score", "self_confidence"],
    "properties": {
        "path": {"type": "array", "items": _TEXT, "maxItems": 4},
        "candidate_solution": {"type": "object", "properties": dict.fromkeys(("summary", "content"), _TEXT)},
        "self_score": {"type": "number"},
        "self_confidence": {"type": "number"},
        "evidence": {"type": "array", "items": _TEXT, "maxItems": 4},
    },
}
_PROMPT = "You are ANT-1-1. Print a path, its evidence, self_score and self_confidence."
_PATIENCE_SECONDS = 120
_KEPT_OF_CLAUDES_OPENING = ("type", "subtype", "session_id", "model", "tools")


def cases(setup):
    """Each is a situation, and whether the worker is given as a plain command, which alone has subagents."""
    names = [*situations.ANSWERED, *situations.REFUSALS, "cut"]
    if not setup.agent:
        return [(name, False) for name in names]
    names += ["filtered", *situations.WITH_TOOLS]
    return [(name, False) for name in names] + [(name, True) for name in ("good", "limit", "delegate")]


def record(setup, situation, as_command, folder):
    adapter = agents.choose(setup.agent, setup.model, explore=situation in situations.WITH_TOOLS)
    if as_command:
        adapter = agents.Command(tuple(shlex.split(setup.as_command)))
    job = Job(
        work=Brief(role="scorer", iteration=1, output_path=str(folder / "output"), prompt=_PROMPT),
        worker="ANT-1-1",
        key="key",
        session="session",
        stem=str(folder / "attempt"),
        timeout=_PATIENCE_SECONDS,
        root=str(folder / "project"),
        schema=None if situation == "faulty" else SCHEMA,
        usd_left=5,
    )
    with (
        situations.world(folder, situations.Model(setup, situation)) as world,
        mock.patch.dict(os.environ, world.environment, clear=True),
    ):
        processes.spawn(adapter, job)()
    how, code = attempt_files.ending(job.stem)
    assert how in ("exited", "stopped"), how  # It is stopped where waiting is pointless.
    printed = {n: _scrubbed((folder / f"attempt.{n}").read_text(), folder) for n in ("stdout", "stderr")}
    about = {"situation": situation, "as_command": as_command, "billed": world.server.billed}
    return about | {"exit_code": int(code) if code else None} | printed


def _scrubbed(text, folder):
    """Without this machine's paths, and without the bulk that nothing reads."""
    for path, name in (
        (folder, "/case"),
        (CACHE, "/agents"),
        (sys.prefix, "/python"),
        (Path.cwd(), "/source"),
    ):
        text = text.replace(str(path), name)
    text = re.sub(r"(?m)^( +at .*\n)(?: +at .*\n)+", r"\1", text)
    text = re.sub(r"(?m)^timestamp=\S+ level=INFO (?!.* modelID=).*\n", "", text)
    return re.sub(r'(?m)^\{"type":"system","subtype":"init".*', _shorter_opening, text)


def _shorter_opening(found):
    opening = json.loads(found[0])
    return json.dumps({key: opening[key] for key in _KEPT_OF_CLAUDES_OPENING})


def main(names):
    assert_isolated()
    RECORDINGS.mkdir(exist_ok=True)
    for name in names or SETUPS:
        lines = []
        for situation, as_command in cases(SETUPS[name]):
            print(name, situation, flush=True)
            with tempfile.TemporaryDirectory() as folder:
                lines.append(json.dumps(record(SETUPS[name], situation, as_command, Path(folder))) + "\n")
        (RECORDINGS / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main(sys.argv[1:])
