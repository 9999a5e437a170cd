"""Given events, when the plan is asked, then this is due: for a coordinator and for a runner."""

from datetime import timedelta

import msgspec
import pytest

from swarm_es import SwarmConfig
from swarm_es.domain import events as e
from swarm_es.domain.evolve import evolve
from swarm_es.domain.plan import Ask, Close, Finish, Observed, Open, Policy, RunScript, Start, Wait, plan
from swarm_es.domain.records import Identity, Orders, Result, Score, Settings, Trail
from swarm_es.domain.search import rounds as search
from swarm_es.domain.search.pheromone import Deposited, Stats
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import Liveness
from tests.support import config

A, B, C = ANTS = ("ANT-1-1", "ANT-1-2", "ANT-1-3")
NOW = e.EPOCH + timedelta(hours=1)
COORDINATOR = Policy()
RUNNER = Policy(starts_workers=True, scorer=False, analyst=False, asks_about_over_claims=False)


def started(script=None, iterations=2, **sections):
    given = msgspec.convert(config(ants=3, iterations=iterations, **sections), SwarmConfig)
    identity = Identity(uid="u", run_id="r", run_id_generated=False, run_dir=None, has_run_file=False)
    settings = Settings(config=given, unknown_keys={}, script=script, file_digest="")
    return e.SessionStarted(
        format=e.FORMAT,
        identity=identity,
        skill="",
        task="",
        seed=1,
        settings=settings,
        discovered=(),
        roles={},
    )


def opened():
    orders = (Orders(ant_id=ant, suggested_path=("a",), why="", edge_preferences={}, text="") for ant in ANTS)
    return e.IterationOpened(iteration=1, orders=tuple(orders), briefing="")


def leased(*ants, minutes=10):
    return e.AntsLeased(ants=ants, until=NOW + timedelta(minutes=minutes), respawn=False)


def done(*ants, claim=0.5, tokens=0):
    result = Result(path=(0,), self_score=claim, self_confidence=1, digest="", body={})
    return [
        e.ResultAccepted(ant_id=ant, file=None, tokens=tokens, result=result, warnings=()) for ant in ants
    ]


def began(worker, number=1):
    return e.AttemptStarted(worker=worker, number=number, kind="call", note="")


def ended(worker, ending, number=1, **more):
    return e.AttemptEnded(
        worker=worker, number=number, ending=ending, reason="boom", **{"tokens": None} | more
    )


def failed_twice(worker):
    return [began(worker), ended(worker, "failed"), began(worker, 2), ended(worker, "failed", 2)]


def scored(value):
    return e.ScoresRecorded(
        iteration=1, scores=dict.fromkeys(ANTS, Score(value=value, source="verified_llm"))
    )


def closed():
    trail = Trail(
        ant_id=A, path=(0,), self_score=0, score=0, source="fallback_self", flagged=False, deposit=0
    )
    return e.IterationClosed(
        iteration=1,
        trails=(trail,),
        best=trail,
        elite_deposit=0,
        deposited=Deposited(edges=(), nodes=()),
        stats=Stats(mean=1, max=1, min=1, entropy=2, n_edges_active=6),
        mean_score=0,
        rejected=(),
        missing=(),
    )


def due(given, policy, **observed):
    state = State()
    evolve(state, given)
    seen = Liveness(now=NOW, runner_alive=policy.starts_workers, caller_is_runner=policy.starts_workers)
    found = plan(state, Observed(liveness=seen, **observed), policy, search.due)
    return found.code if isinstance(found, Ask) else found


ROUND = [started(), opened()]
LLM = [started(scoring={"mode": "llm"}), opened(), *done(*ANTS)]
SCRIPT = [started("score.py", scoring={"mode": "script"}), opened(), *done(*ANTS)]
BUDGET = [started(convergence={"budget_tokens": {"enabled": True, "max": 500}}), opened()]
LAST = [started(iterations=1), opened(), *done(*ANTS), closed()]
PAUSED = e.SessionImported(source="", status="paused", notes=())

THE_SAME_FOR_BOTH = {
    "a new session": ([started()], {}, Open()),
    "an iteration has opened": (ROUND, {}, Start(ANTS)),
    "one ant is done": ([*ROUND, *done(A)], {}, Start((B, C))),
    "ants are leased": ([*ROUND, *done(A), leased(B, C)], {}, Wait((B, C))),
    "a lease ran out": ([*ROUND, *done(A, B), leased(C, minutes=-1)], {}, "ants_overdue"),
    "one ant failed for good": ([*ROUND, *done(A, B), *failed_twice(C)], {}, Close()),
    "most failed": ([*ROUND, *failed_twice(A), *failed_twice(B)], {}, "ants_failed"),
    "the budget is spent": ([*BUDGET, *done(A, tokens=1000)], {}, Close()),
    "and nothing came of it": ([*BUDGET, began(A), ended(A, "failed", tokens=1000)], {}, "budget_tokens"),
    "the script is owed": (SCRIPT, {}, RunScript(ANTS)),
    "the script was tried": (SCRIPT, {"script_tried": frozenset(ANTS)}, Close()),
    "an iteration has closed": ([*ROUND, *done(*ANTS), closed()], {}, Open()),
    "the analyst has written": (LAST, {"has_analysis": True}, Finish()),
    "it is paused": ([*ROUND, PAUSED], {}, "not_active"),
}


@pytest.mark.parametrize("policy", [COORDINATOR, RUNNER], ids=["next", "run"])
@pytest.mark.parametrize("case", THE_SAME_FOR_BOTH)
def test_next_and_run_agree(case, policy):
    given, observed, then = THE_SAME_FOR_BOTH[case]
    assert due(given, policy, **observed) == then


def runner(**changes):
    return msgspec.structs.replace(RUNNER, **changes)


OVER_CLAIMS = [*ROUND, *done(*ANTS, claim=0.99), scored(0.05)]
BY_POLICY = {
    "a coordinator asks about over-claims": (OVER_CLAIMS, COORDINATOR, {}, "ants_over_claimed"),
    "a runner goes on": (OVER_CLAIMS, RUNNER, {}, Close()),
    "jobs": ([*ROUND, began(A)], runner(jobs=2), {"under_way": (A,)}, Start((B,))),
    "no room": ([*ROUND, began(A)], runner(jobs=1), {"under_way": (A,)}, Wait((A,))),
    "llm mode needs a scorer": (LLM, COORDINATOR, {}, Start(("scorer-1",))),
    "other modes do not": ([*ROUND, *done(*ANTS)], COORDINATOR, {}, Close()),
    "a given scorer is used": (
        [*ROUND, e.RunnerStarted(has_scorer=True), *done(*ANTS)],
        runner(scorer=True),
        {},
        Start(("scorer-1",)),
    ),
    "it failed twice": ([*LLM, *failed_twice("scorer-1")], runner(scorer=True), {}, "unverified"),
    "self scores will do": (
        [*LLM, *failed_twice("scorer-1")],
        runner(scorer=True, allow_unverified=True),
        {},
        Close(),
    ),
    "an analyst is offered": (LAST, COORDINATOR, {}, Start(("analyst-1",))),
    "once": ([*LAST, e.RoleRequested(role="analyst")], COORDINATOR, {}, Finish()),
    "a runner tries its own twice": ([*LAST, *failed_twice("analyst-1")], runner(analyst=True), {}, Finish()),
    "a limit": (ROUND, RUNNER, {"endings": (ended(A, "limit"),)}, "quota"),
    "Ctrl-C": (ROUND, RUNNER, {"interrupted": True}, "interrupted"),
    "the Run has ended": (ROUND, RUNNER, {"ended_run": "sealed"}, "run_ended"),
}


@pytest.mark.parametrize("case", BY_POLICY)
def test_what_depends_on_the_policy(case):
    given, policy, observed, then = BY_POLICY[case]
    assert due(given, policy, **observed) == then
