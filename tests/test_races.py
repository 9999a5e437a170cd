"""Real processes that race for one session."""

import multiprocessing
import random
import time

import pytest

from swarm_es import ChoiceNeeded, Session, SwarmError
from tests.support import Clock, config, start

PROCESSES = multiprocessing.get_context("spawn")


def contend(orders, answers, barrier):
    for run_dir, command, arguments, delay in iter(orders.get, None):
        barrier.wait()
        time.sleep(delay)
        session = Session(run_dir)
        try:
            try:
                reply = getattr(session, command)(**arguments)
            except ChoiceNeeded as question:
                if command != "cleanup":
                    raise
                reply = session.cleanup(confirm=question.confirm)
        except SwarmError:
            reply = None
        answers.put((command, reply))


@pytest.fixture(scope="module")
def race():
    orders, answers, barrier = PROCESSES.Queue(), PROCESSES.Queue(), PROCESSES.Barrier(4)
    racers = [
        PROCESSES.Process(target=contend, args=(orders, answers, barrier), daemon=True) for _ in range(4)
    ]
    rng = random.Random(1)
    for racer in racers:
        racer.start()

    def run(run_dir, *commands):
        for command, arguments in commands:
            orders.put((run_dir, command, arguments, rng.random() * 0.01))
        return [(command, reply) for command, reply in (answers.get(timeout=60) for _ in commands) if reply]

    yield run
    for racer in racers:
        racer.kill()


def stale_session(folder):
    clock = Clock()
    clock.advance(days=-2)
    start(folder, clock=clock).select()
    return Session.open(folder)


def token_for(method):
    with pytest.raises(ChoiceNeeded) as question:
        method(reason="racing")
    return {"reason": "racing", "confirm": question.value.confirm}


def test_resume_abandon_cleanup_and_a_heartbeat_give_one_consistent_outcome(tmp_path, race):
    outcomes = {
        frozenset({"heartbeat"}): "active",
        frozenset({"resume", "heartbeat"}): "active",
        frozenset({"abandon"}): "abandoned",
        frozenset({"abandon", "cleanup"}): "archived",
    }
    for number in range(25):
        session = stale_session(tmp_path / str(number))
        commands = {"resume": token_for(session.resume), "abandon": token_for(session.abandon)}
        winners = race(
            session.run_dir, *commands.items(), ("cleanup", {}), ("heartbeat", {"ant_id": "ANT-1-1"})
        )

        assert session.status().state == outcomes[frozenset(command for command, _ in winners)]
        assert session.status().health in ("fresh", "idle") and session.verify().torn_bytes == 0


def test_of_racing_resumes_only_one_gets_the_ants(tmp_path, race, clock):
    clock.advance(hours=-1)
    start(tmp_path, clock=clock).select()
    replies = race(tmp_path, *[("resume", {"respawn": True})] * 4)
    assert sorted(len(reply.plan.respawn) for _, reply in replies) == [0, 0, 0, 2]


def test_of_racing_nexts_only_one_dispatches_and_of_racing_inits_only_one_starts(tmp_path, race):
    for number in range(5):
        started = race(
            tmp_path / str(number), *[("init", {"config": config(ants=ants)}) for ants in (2, 3, 4, 5)]
        )
        steps = race(tmp_path / str(number), *[("next", {})] * 4)

        assert len(started) == 1 and sorted(step.action for _, step in steps) == [
            "dispatch",
            "wait",
            "wait",
            "wait",
        ]
        assert len(steps[0][1].assignments) * 5 == started[0][1].max_ants
