"""The calls for asyncio."""

import asyncio
import contextvars
import gc
import shutil
import threading
import weakref

import pytest

import swarm_es
from swarm_es import ChoiceNeeded, InvalidInput, QuotaReached, RuntimeFailure, Session, events
from tests.benchmarks.one_loop import crowd
from tests.support import log_of, obey, start, wait_until, write

TENANT = contextvars.ContextVar("tenant")


class SlowAnt:
    def __init__(self, answer=obey):
        self.started, self.go, self.answer = asyncio.Queue(), asyncio.Event(), answer

    async def __call__(self, job):
        self.started.put_nowait(job.ant_id)
        await self.go.wait()
        return self.answer(job)


def accepted(session):
    return [event.ant_id for event in session.events(types=["result.accepted"])]


@pytest.mark.parametrize("kind", ["async", "lambda", "thread"])
def test_workers_and_progress_run_on_the_callers_loop_in_its_context(session, kind):
    seen = set()

    async def main():
        TENANT.set("acme")
        loop, limit = asyncio.get_running_loop(), asyncio.Semaphore(1)

        def note(_):
            seen.add((TENANT.get(), asyncio.get_running_loop() is loop))

        async def ant(job):
            async with limit:
                await asyncio.sleep(0.01)
                return note(job) or obey(job)

        ants = {
            "async": ant,
            "lambda": lambda job: ant(job),
            "thread": lambda job: TENANT.get() and obey(job),
        }
        return await session.run_async(ants[kind], on_progress=note)

    assert asyncio.run(main()).ants.accepted == 10 and seen == {("acme", True)}
    assert {event.ending for event in session.events(types=["attempt.ended"])} == {"done"}


def test_a_cancelled_run_is_freed_without_a_garbage_collection(tmp_path):
    start(tmp_path)

    async def main():
        ant, session = SlowAnt(), Session(tmp_path)
        task = asyncio.create_task(session.run_async(ant, jobs=1))
        await ant.started.get()
        task.cancel()
        await asyncio.sleep(0.01)
        ant.go.set()
        await asyncio.wait([task])
        return weakref.ref(session)

    gc.disable()
    try:
        used = asyncio.run(main())
        wait_until(lambda: used() is None)
    finally:
        gc.enable()


@pytest.mark.parametrize("times", [1, 2])
def test_cancelling_starts_no_more_keeps_what_is_paid_for_and_pauses(session, times):
    async def main():
        ant = SlowAnt()
        task = asyncio.create_task(session.run_async(ant, jobs=1))
        await ant.started.get()
        task.cancel()
        await anext(event async for event in session.events_async(follow=True) if is_pause(event))
        assert not task.done()
        if times == 2:
            task.cancel()
            await asyncio.wait([task])
        ant.go.set()
        await asyncio.wait([task])
        await asyncio.to_thread(wait_until, lambda: session.status().resumable)
        assert task.cancelled() and ant.started.empty()

    asyncio.run(main())
    assert (session.status().state, accepted(session)) == ("paused", ["ANT-1-1"])
    assert Session(session.run_dir, actor="another").run(obey).ants_run == 9


def is_pause(event):
    return isinstance(event, events.TransitionAttempted) and event.target == "paused"


def test_an_audit_is_cancelled_and_goes_on():
    write("src/a.py", "a = 1\n")

    async def main():
        ant = SlowAnt(lambda job: {"findings": []})
        task = asyncio.create_task(swarm_es.audit_async("Any defects?", "src", ant=ant, run_dir="run"))
        await ant.started.get()
        task.cancel()
        ant.go.set()
        await asyncio.wait([task])
        assert task.cancelled() and Session("run").status().state == "paused"
        await swarm_es.audit_async("Any defects?", "src", ant=ant, run_dir="run")
        assert ant.started.empty() and Session("run").status().state == "completed"

    asyncio.run(main())


def test_a_run_that_waits_holds_up_neither_the_loop_nor_another_run(tmp_path):
    asked, answer = threading.Event(), threading.Event()

    def slow(attempt):
        asked.set()
        return answer.wait(), "at last"

    start(tmp_path / "a", lifecycle={"guards": {"resume": ["slow"]}})

    async def main():
        waiting = asyncio.create_task(Session("a", guards={"slow": slow}).run_async(obey))
        await asyncio.to_thread(asked.wait)
        await start(tmp_path / "b").run_async(obey)
        answer.set()
        assert (await waiting).state == "completed"

    asyncio.run(main())


def test_errors_are_those_of_the_plain_calls(session):
    async def ant(job):
        raise QuotaReached

    async def main():
        with pytest.raises(ChoiceNeeded, match="met a limit"):
            await session.run_async(ant)
        with pytest.raises(InvalidInput, match="No event type"):
            await anext(session.events_async(types=["nonsense"]))
        following = session.events_async(follow=True, last=1)
        await anext(following)
        log_of(session).unlink()
        with pytest.raises(RuntimeFailure, match="is gone"):
            await anext(following)

    asyncio.run(main())


def test_the_streams_give_what_the_plain_ones_do_and_follow(session, tmp_path):
    for number in range(450):
        session.send("ant", str(number))

    async def main():
        assert [event async for event in session.events_async()] == list(session.events())
        items = [item async for item in swarm_es.watch_async(".")]
        assert items == list(swarm_es.watch("."))
        coming = asyncio.ensure_future(anext(swarm_es.watch_async(".", cursor=items[-1].cursor, follow=True)))
        await asyncio.sleep(0.2)
        shutil.move(start(tmp_path / ".git/new").run_dir, "new")
        assert isinstance((await coming).event, events.SessionStarted)

    asyncio.run(main())


def test_cancelling_at_random_points_loses_no_result_and_buys_none_twice(tmp_path):
    assert asyncio.run(crowd(tmp_path, sessions=12, ant_seconds=0.05)) >= 12
