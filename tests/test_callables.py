"""`Session.run` with Python callables as simulated ants."""

import asyncio
import json
import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pydantic
import pytest

from swarm_es import ChoiceNeeded, QuotaReached, SwarmError
from swarm_es.domain.work.attempts import Outcome
from tests.support import obey, start, wait_until, write
from tests.workers import Swarm, once_each


def test_sync_ants_run_at_once_and_may_use_the_session(tmp_path):
    session, everyone = start(tmp_path, ants=5, iterations=2), threading.Barrier(5, timeout=30)

    def ant(assignment):
        everyone.wait()
        session.heartbeat(assignment.ant_id)
        return obey(assignment)

    assert session.run(ant).ants.accepted == 10


def test_async_ants_run_at_once_on_one_loop_even_from_inside_another(tmp_path):
    everyone = asyncio.Barrier(200)

    async def ant(assignment):
        await asyncio.wait_for(everyone.wait(), 30)
        return obey(assignment)

    async def main():
        return start(tmp_path, ants=200, iterations=1).run(ant)

    assert asyncio.run(main()).ants.accepted == 200


def test_an_answer_may_be_prose_and_need_not_name_its_ant(tmp_path):
    answer = json.dumps({"path": ["a"], "self_score": 1, "self_confidence": 1})
    assert start(tmp_path, iterations=1).run(lambda _: f"Here it is: {answer}.").ants.accepted == 2


def test_an_ant_cannot_answer_for_another(tmp_path):
    report = start(tmp_path, iterations=1).run(lambda job: obey(job) | {"ant_id": "ANT-1-2"})
    assert (report.ants.accepted, report.ants.rejected) == (2, 0)


def test_a_callable_may_return_an_outcome_with_its_usage(tmp_path):
    report = start(tmp_path / "a", iterations=1).run(
        lambda job: Outcome(answer=obey(job), tokens=70, usd=0.5)
    )
    assert (report.ants.accepted, report.total_tokens_used) == (2, 140)
    with pytest.raises(SwarmError, match=r"Outcome is invalid.*tokens"):
        start(tmp_path / "b").run(lambda job: Outcome(tokens="many"))


def test_an_exception_is_retried_and_a_quota_pauses(tmp_path):
    prompts = []

    def ant(assignment):
        prompts.append(assignment.prompt)
        if len(prompts) in (1, 3):
            raise KeyError("oops") if len(prompts) == 1 else QuotaReached("later")
        return obey(assignment)

    session = start(tmp_path, iterations=1)
    with pytest.raises(ChoiceNeeded, match="later"):
        session.run(ant, jobs=1)
    assert "KeyError: 'oops'" in prompts[1] and session.run(ant).ants.accepted == 2 and len(prompts) == 4


def test_an_async_ant_is_cancelled_at_its_timeout(tmp_path):
    cancelled = []

    async def ant(assignment):
        try:
            await asyncio.sleep(
                0 if "time limit" in assignment.prompt or assignment.ant_id == "ANT-1-1" else 100
            )
        except asyncio.CancelledError:
            cancelled.append(assignment.ant_id)
            raise
        return obey(assignment)

    assert start(tmp_path, iterations=1).run(ant, timeout=1).ants.accepted == 2
    assert cancelled == ["ANT-1-2"]


def test_a_thread_that_outran_its_timeout_still_counts_if_it_answers_first(tmp_path):
    session, retried = start(tmp_path, iterations=1), threading.Event()

    def ant(assignment):
        if assignment.ant_id == "ANT-1-1" and "time limit" in assignment.prompt:
            retried.set()
            wait_until(lambda: session.status().ants["ANT-1-1"] == "done")
            raise RuntimeError("too late")
        if assignment.ant_id == "ANT-1-1":
            retried.wait()
        return obey(assignment)

    assert session.run(ant, timeout=1).ants.accepted == 2


def test_callable_scorers_and_analysts(tmp_path):
    def scorer(brief):
        assert all("self_score" not in found for found in brief.results)
        return {found["ant_id"]: 0.7 for found in brief.results}

    async def analyst(brief):
        return f"# Seen: {'ANT-1-2' in brief.prompt}"

    report = start(tmp_path, iterations=1, scoring={"mode": "llm"}).run(obey, scorer=scorer, analyst=analyst)
    assert report.best.score == 0.7 and (tmp_path / "outputs/best-solution.md").read_text() == "# Seen: True"


def test_any_executor_will_do(tmp_path):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert start(tmp_path / "a", iterations=2).run(obey, executor=processes).ants.accepted == 4
    swarm = Swarm(tmp_path, {"ANT-1-1": ["print"]})
    with ThreadPoolExecutor(2) as threads:
        assert (
            swarm.session.run(swarm.worker, config=tmp_path / "config.json", executor=threads).ants.accepted
            == 5
        )
    assert swarm.counts() == once_each()
    assert not any(str(tmp_path / "run/outputs") in start["prompt"] for start in swarm.starts())


def test_time_in_an_executors_queue_does_not_count(tmp_path):
    calls = []
    with ThreadPoolExecutor(1) as shared:
        shared.submit(time.sleep, 1.5)  # Someone else's work.
        session = start(tmp_path, iterations=1)
        session.run(lambda job: calls.append(job.ant_id) or obey(job), executor=shared, jobs=2, timeout=1)
    assert calls == ["ANT-1-1", "ANT-1-2"]


def test_no_ant_starts_once_the_run_is_cancelled(session):
    def ant(assignment):
        write("run/run.json", {"run_id": "run-1", "status": "cancelled"})
        return obey(assignment)

    with pytest.raises(ChoiceNeeded, match="cancelled"):
        session.run(ant, jobs=1)
    assert session.status().ants == {"ANT-1-1": "done", "ANT-1-2": "to_start"}


def test_a_pause_for_another_cause_gives_a_failed_ant_no_more_attempts(tmp_path):
    calls = []

    def ant(assignment):
        calls.append(assignment.ant_id)
        if len(calls) <= 3:
            raise KeyError(len(calls)) if assignment.ant_id == "ANT-1-1" else QuotaReached
        return obey(assignment)

    session = start(tmp_path, ants=3, iterations=1)
    with pytest.raises(ChoiceNeeded):
        session.run(ant, jobs=1)
    assert session.run(ant).ants.missing == 1 and calls.count("ANT-1-1") == 2


def test_an_answer_is_not_refused_for_its_wrapping(tmp_path):
    class Answer(pydantic.BaseModel):
        path: list[str] = ["a"]
        self_score: float = 1
        self_confidence: float = 1

    def ant(assignment):
        if assignment.ant_id == "ANT-1-3":
            write(assignment.output_path, Answer().model_dump())
            return None
        return Answer() if assignment.ant_id == "ANT-1-1" else obey(assignment) | {"notes": object()}

    def scorer(brief):
        return json.dumps({found["ant_id"]: 0.5 for found in brief.results})

    report = start(tmp_path, ants=3, iterations=1).run(ant, scorer=scorer)
    assert (report.ants.accepted, report.ants.rejected, report.best.source) == (3, 0, "verified_llm")


def test_the_tokens_that_a_scorer_writes_into_its_file_count(tmp_path):
    def scorer(brief):
        scores = {found["ant_id"]: {"verified_score": 0.5} for found in brief.results}
        write(brief.output_path, {"scores": scores, "cost_tokens": 900})

    assert start(tmp_path, iterations=1).run(obey, scorer=scorer).total_tokens_used == 900
