"""Real `kill -9`s among processes that write to one session."""

import json
import os
import select
import signal
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

from swarm_es import Session
from tests.support import obey, projections, start

WRITERS = 4
_NEVER_STOP = {rule: {"enabled": False} for rule in ("stagnation", "entropy_floor", "target_score")}
_PATIENCE_SECONDS = 60


def write_until_killed(run_dir, name, report):
    """Reports each call once it has returned, in a line that is short enough to reach the pipe whole."""
    session, chance = Session.open(run_dir, actor=name), Random(name)
    for number in count():
        padding = "x" * chance.choice((0, 0, 0, 200, 20_000))  # Long ones make snapshots fall due.
        sent = session.send(name, str(number), data={"padding": padding})
        report(f"sent {sent.seq} {sent.id} {name} {number}")
        if chance.random() < 0.1:
            for message in session.read_mailbox("coordinator").messages:
                report(f"read {message.id}")
        if chance.random() < 0.1:
            for assignment in session.next().assignments:
                report(f"result {session.submit(obey(assignment)).ant_id}")


class Writer:
    def __init__(self, run_dir, name):
        self.output = b""
        self._pipe, inlet = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                write_until_killed(run_dir, name, lambda line: os.write(inlet, f"{line}\n".encode()))
            except BaseException as error:
                os.write(inlet, f"failed {error!r}\n".encode())
            finally:
                os._exit(1)
        os.close(inlet)

    def fileno(self):
        return self._pipe

    def listen(self):
        self.output += (data := os.read(self._pipe, 1 << 16))
        return data

    def kill(self):
        """Returns what it had reported."""
        os.kill(self.pid, signal.SIGKILL)
        _, status = os.waitpid(self.pid, 0)
        while self.listen():
            pass
        os.close(self._pipe)
        assert os.WIFSIGNALED(status), f"a writer ended by itself: {self.output[-2000:]}"
        return [line.split() for line in self.output.decode().splitlines()]


def kill_writers(run_dir, kills, seed):
    """Keeps WRITERS processes at work, and kills one after every few reports. Returns all reports."""
    chance, names, reports = Random(seed), (f"writer-{number}" for number in count()), []
    writers = [Writer(run_dir, next(names)) for _ in range(WRITERS)]
    try:
        for left in range(kills, 0, -1):
            for _ in range(chance.randint(1, 20)):
                ready, _, _ = select.select(writers, [], [], _PATIENCE_SECONDS)
                assert ready, "every writer is stuck"
                speaker = chance.choice(ready)
                speaker.listen()
            select.select([], [], [], chance.random() * 0.003)  # Or it would always die just after a call.
            victim = speaker if chance.random() < 0.5 else chance.choice(writers)
            writers.remove(victim)
            reports += victim.kill()
            if left > WRITERS:
                writers.append(Writer(run_dir, next(names)))
    finally:
        for writer in writers:
            os.kill(writer.pid, signal.SIGKILL)
            os.waitpid(writer.pid, 0)
    return reports


def check(session, reports):
    events = list(session.events())
    assert session.verify().events == len(events)
    sent = {event.seq: event for event in events if event.type == "message.sent"}
    assert len({event.number for event in sent.values()}) == len(sent), "two messages share an id"
    results = Counter(event.ant_id for event in events if event.type == "result.accepted")
    assert set(results.values()) <= {1}, "an ant was counted twice"
    reads = Counter(words[1] for words in reports if words[0] == "read")
    assert set(reads.values()) <= {1}, "a message was delivered twice"
    for kind, *words in reports:
        if kind == "sent":
            event = sent[int(words[0])]
            assert [f"MSG-{event.number:03}", event.sender, event.summary] == words[1:]
        elif kind == "result":
            assert words[0] in results
    session.send("ops", "The next write mends what a kill left behind.")
    before = projections(session.folder)
    session.rebuild()
    assert projections(session.folder) == before
    return len(events), len(sent)


def run(run_dir, kills, seed=0):
    session = start(Path(run_dir), "abcdefgh", iterations=1_000_000, convergence=_NEVER_STOP)
    session.next()  # The writers are forked, so what this imports is there for all of them.
    reports = kill_writers(run_dir, kills, seed)
    events, messages = check(session, reports)
    acknowledged = Counter(words[0] for words in reports)
    return {
        "kills": kills,
        "events": events,
        "acknowledged messages": acknowledged["sent"],
        "acknowledged results": acknowledged["result"],
        "iterations closed": session.status().iterations_completed,
        "messages committed by a writer that died before it could report": messages
        - 1
        - acknowledged["sent"],
        "torn tails set aside": len(list(Path(session.folder).glob(".msg/torn-*"))),
    }


def run_in_a_new_process(run_dir, kills):
    """Forking is only safe from a process without threads, which a test runner's may not be."""
    code = "import json, sys; from tests.faults import kills; print(json.dumps(kills.run(sys.argv[1], %d)))"
    command = [sys.executable, "-c", code % kills, str(run_dir)]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
