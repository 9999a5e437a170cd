"""Running a scoring script in a child process, with a time limit for each result."""

import contextlib
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from swarm_es.disk import platform
from swarm_es.domain import documents
from swarm_es.domain.records import Score
from swarm_es.domain.search.scoring import to_score
from swarm_es.engine import diagnostics

_CHILD = os.path.join(os.path.dirname(os.path.abspath(__file__)), "script_child.py")
_MAX_TIMEOUTS = 2


def run_script(script: str, results: dict[str, dict[str, Any]], timeout: float) -> dict[str, Score | str]:
    """For each ant a score, or why there is none. A child that hangs or dies is replaced for the rest."""
    outcomes: dict[str, Score | str] = {}
    too_slow = f"the script passed its time limit of {timeout:g} s (scoring.timeout_seconds)"
    while pending := [name for name in results if name not in outcomes]:
        if list(outcomes.values()).count(too_slow) >= _MAX_TIMEOUTS:
            return outcomes | dict.fromkeys(pending, "the script was not tried, having hung twice")
        with _child(script, [results[name] for name in pending]) as verdicts:
            for name in pending:
                try:
                    line = verdicts.get(timeout=timeout)
                except queue.Empty:
                    line = None
                if not line:
                    outcomes[name] = too_slow if line is None else "the script's process died"
                    break
                outcomes[name] = _to_outcome(documents.parse(line))
    return outcomes


def _to_outcome(verdict: dict[str, Any]) -> Score | str:
    try:
        return verdict.get("error") or to_score(verdict["value"], "verified_script")
    except documents.Unusable as error:
        return f"the script's answer {error}"


@contextlib.contextmanager
def _child(script: str, results: list[dict[str, Any]]) -> Iterator["queue.SimpleQueue[bytes]"]:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(msgspec.json.Encoder().encode_lines(results))
        given.seek(0)
        command = [sys.executable, "-P", _CHILD, script]
        options = {**platform.detached(given.fileno()), "env": os.environ}
        process = subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, stderr=printed, **options)
        verdicts: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(process.stdout, verdicts), daemon=True).start()
        try:
            yield verdicts
        finally:
            platform.kill_group(process.pid)
            process.kill()
            process.wait()
            printed.seek(0)
            if output := printed.read(1 << 16):
                diagnostics.info("script.printed", script=script, output=output.decode(errors="replace"))


def _relay(pipe: IO[bytes], verdicts: "queue.SimpleQueue[bytes]") -> None:
    with pipe:
        for line in pipe:
            verdicts.put(line if line.endswith(b"\n") else b"")
    verdicts.put(b"")
