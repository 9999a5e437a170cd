"""What attempts cost, budgets that hold, and what follows from each way in which an attempt can end."""

import json
import random
import sys
import threading
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import pytest

from swarm_es import ChoiceNeeded, InvalidInput, Outcome, Refused, Session
from swarm_es.agents import Command
from swarm_es.domain.work import backoff
from tests.support import cli, config, obey, outputs, read, result, run_cli, start, wait_until, write

LLM = {"mode": "llm"}


def costing(usd=None, tokens=None):
    return lambda assignment: Outcome(answer=obey(assignment), usd=usd, tokens=tokens)


def score_all(brief):
    return {one["ant_id"]: 0.5 for one in brief.results}


def overshoot(seed):
    """Simulated ants and scorers that cost 1 to 3 dollars. Returns the excess, and the results left unscored."""
    rng = random.Random(seed)
    budget, paid = rng.uniform(3, 40), []

    def priced(answer_to):
        def worker(work):
            paid.append(usd := random.Random(f"{seed} {work.output_path[-20:]}").uniform(1, 3))
            return Outcome(answer=answer_to(work), usd=usd)

        return worker

    settings = config("abcdef", ants=rng.randint(2, 12), iterations=50, scoring=LLM)
    session = Session(f"run-{seed}")
    report = session.run(priced(obey), scorer=priced(score_all), config=settings, max_usd=budget)
    assert report.cost.usd == pytest.approx(sum(paid)) and report.stop_reason == "budget_usd"
    verified = [trail for trail in session.at().trails.values() if trail.source == "verified_llm"]
    return sum(paid) - budget, report.ants.accepted - len(verified)


def test_a_dollar_budget_is_never_passed_by_more_than_one_ant_and_all_is_scored():
    excess, unscored = zip(*map(overshoot, range(15)), strict=True)
    assert max(excess) <= 3 and not any(unscored)
    assert sum(excess) / len(excess) > -3, "it leaves too much unspent"


def uneven_run(seed):
    """Simulated ants that cost 1 to 10 dollars, the cheapest first. Returns the excess, and the most at once."""
    rng = random.Random(seed)
    draw = rng.choice([lambda: 10, lambda: rng.choice([1, 10]), lambda: rng.uniform(1, 10)])
    ants, budget = rng.randint(4, 16), rng.uniform(2, 60)
    costs = [1, *(draw() for _ in range(ants - 2)), 10]
    costs = sorted(costs) if seed % 2 else costs

    def ant(assignment):
        return costing(costs[int(assignment.ant_id.split("-")[2]) - 1])(assignment)

    session = Session(f"uneven-{seed}")
    report = session.run(ant, config=config(ants=ants, iterations=1), max_usd=budget)
    steps = (1 if event.type == "attempt.started" else -1 for event in session.events(types=["attempt"]))
    return report.cost.usd - budget, max(accumulate(steps))


def test_where_costs_vary_tenfold_and_the_cheapest_comes_first_a_budget_is_passed_by_at_most_one_ant():
    excess, at_once = zip(*map(uneven_run, range(200)), strict=True)
    print(
        f"passed in {sum(usd > 0 for usd in excess)}, by at most {max(excess):.2f}; {Counter(at_once)} at once"
    )
    assert max(excess) <= 10
    assert sum(most > 1 for most in at_once) > 100


@dataclass(frozen=True)
class Priced(Command):
    """A simulated agent. Its first ant costs `first`, and the others $1.60. It notes its caps, and ignores them."""

    first: float = 0.15
    caps: list = field(default_factory=list)

    def launch(self, task):
        self.caps.append(task.usd_left)
        return super().launch(task)

    def read(self, stdout, stderr, exit_code):
        return Outcome(answer=result("any"), usd=self.first if len(self.caps) == 1 else 1.6)


@pytest.mark.parametrize("first", [0.15, 0])
def test_a_cheap_first_ant_does_not_let_all_the_others_start(tmp_path, first):
    agent = Priced((sys.executable, "-c", ""), first)
    report = start(tmp_path / "run", ants=4, iterations=1).run(agent, max_usd=2)
    assert report.ants.accepted > 1 and report.cost.usd <= 2 + 1.6


def test_ants_that_start_together_share_what_is_left(tmp_path):
    agent = Priced((sys.executable, "-c", ""))
    start(tmp_path / "run", ants=4, iterations=1).run(agent, max_usd=30.15)
    assert agent.caps == pytest.approx([30.15, 10, 10, 10])


def test_an_ant_that_times_out_with_no_cost_pauses_a_run_with_a_budget(tmp_path):
    session, sleeper = start(tmp_path / "run", ants=4), [sys.executable, "-c", "import time; time.sleep(60)"]
    with pytest.raises(
        ChoiceNeeded, match=r"ANT-1-1 reported no cost in usd \(it passed the time limit"
    ) as pause:
        session.run(sleeper, max_usd=0.5, timeout=0.2)
    assert (pause.value.code, endings(session)) == ("cost_unknown", {"failed": 1})


def test_a_budget_bears_two_dropped_connections_of_unknown_cost_and_no_third(tmp_path):
    session = start(tmp_path / "run")
    with pytest.raises(ChoiceNeeded, match="reported no cost"):
        session.run(lambda assignment: Outcome(error="dropped", trouble="passing", at_least=True), max_usd=1)
    assert endings(session) == {"passing": 3}


def test_one_ant_runs_alone_until_a_cost_is_known_and_then_the_rest_together(tmp_path):
    session, together = start(tmp_path / "run", ants=4, iterations=1), threading.Barrier(3, timeout=30)

    def ant(assignment):
        if assignment.ant_id != "ANT-1-1":
            together.wait()
        return Outcome(answer=obey(assignment), usd=1)

    assert session.run(ant, max_usd=100).ants.accepted == 4
    order = [event.type for event in session.events(types=["attempt"])]
    assert order[:3] == ["attempt.started", "attempt.ended", "attempt.started"]


def test_a_budget_that_is_given_is_on_unless_it_says_otherwise(tmp_path):
    def spent(name, **budget):
        return start(tmp_path / name, iterations=3, convergence=budget).run(costing(1, 400)).cost.tokens

    assert spent("a", budget_tokens={"max": 1000}) == spent("b", budget_usd={"max": 2.5}) == 800
    assert spent("c", budget_tokens={"max": 1000, "enabled": False}) == 2400
    assert spent("d", budget_usd={"max": 2, "enabled": False}) == 2400


def test_raising_max_usd_goes_on_and_repeating_it_buys_nothing(tmp_path):
    session, settings = Session("run"), config(iterations=9)
    spent = [session.run(costing(1), config=settings, max_usd=limit).cost.usd for limit in (2, 2, 5)]
    assert spent == [2, 2, 5]


def test_ants_that_report_no_cost_pause_a_run_with_a_budget_after_the_first(tmp_path):
    session = start(tmp_path / "run", ants=4)
    with pytest.raises(ChoiceNeeded, match="ANT-1-1 reported no cost in usd") as pause:
        session.run(costing(tokens=10), max_usd=5)
    assert pause.value.code == "cost_unknown" and len(list(session.events(types=["attempt.started"]))) == 1


def test_unknown_is_never_shown_as_zero(tmp_path):
    session = start(tmp_path / "run", iterations=1)
    assert str(session.run(obey).cost) == "unknown"
    assert cli("--run-dir", "run", "status")["cost"]["tokens"] is None
    session.extend(1)
    session.run(costing(0.25, 100))
    assert b"at least $0.50, at least 200 tokens" in run_cli("--run-dir", "run", "status", "--text").stdout


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_a_scorers_own_tokens_count(tmp_path, form):
    session = start(tmp_path / "run", iterations=1, scoring=LLM)
    report = session.run(
        costing(tokens=1), scorer=lambda brief: form({"scores": score_all(brief), "cost_tokens": 50})
    )
    assert report.total_tokens_used == 52


def test_under_next_every_scorer_counts_and_an_analyst_is_not_taken_to_be_free(tmp_path):
    session = start(tmp_path / "run", iterations=1, swarm={"goal": "findings"}, scoring=LLM)
    for one in session.next().assignments:
        session.submit({"ant_id": one.ant_id, "findings": [f"{one.ant_id} {n}" for n in range(70)]}, tokens=1)
    step = session.next()
    for claimed, reported in [(10, {}), (999, {"scorer-1": 100}), (0, {"scorer-1": 1000})]:
        write(step.output_path, {"findings": {}, "cost_tokens": claimed})
        step = session.next(tokens=reported)
    assert (step.action, step.cost.token_count) == ("analyse", "1,112")
    write(step.output_path, "My report.")
    assert session.next().cost.token_count == "at least 1,112"
    session.next(tokens={"analyst-1": 10_000})
    assert read(outputs(session) / "swarm-report.json")["total_tokens_used"] == 11_112


def test_a_coordinator_is_warned_until_it_reports_usage(tmp_path):
    session = start(tmp_path / "run", ants=4, convergence={"budget_tokens": {"max": 1000}})
    first = session.next()
    assert len(first.assignments) == 1 and "next --tokens ANT=N" in first.warnings[0]
    assert "ANT-1-1" in session.submit(result("ANT-1-1")).warnings[-1]

    step = cli("--run-dir", "run", "next", "--tokens", "ANT-1-1=400")
    assert ([one["ant_id"] for one in step["assignments"]], step["warnings"]) == (["ANT-1-2"], [])
    cli("--run-dir", "run", "submit", write("r.json", result("ANT-1-2", cost_tokens=7)), "--tokens", 450)
    assert session.next().action == "done"
    assert (session.status().cost.tokens, session.status().stop_reason) == (850, "budget_tokens")
    assert cli("--run-dir", "run", "next", "--tokens", "ANT-9-9=1", code=2)["code"] == "no_such_ant"


def test_a_brief_next_gives_prompts_as_files_and_stays_small(tmp_path):
    session = start(tmp_path / "run", [f"src/package/module_{n}.py" for n in range(500)], ants=10)
    printed = run_cli("--run-dir", "run", "next", "--brief").stdout
    assert len(printed) < 8000
    for brief, whole in zip(json.loads(printed)["assignments"], session.select().assignments, strict=True):
        assert Path(brief["prompt_path"]).read_text() == whole.prompt == session.prompt(whole.ant_id).prompt
    with pytest.raises(InvalidInput):
        session.prompt("../../secret")


def test_the_very_next_reply_says_why_a_result_was_rejected(tmp_path):
    session = start(tmp_path / "run", "abcde", ants=3, task_space={"max_path_length": 4})
    for assignment, path in zip(session.next().assignments, ("abcde", "ab", "cd"), strict=True):
        write(outputs(session) / f"{assignment.ant_id.lower()}.json", result(assignment.ant_id, path))
    step = session.next()
    assert step.action == "dispatch" and ["over the limit of 4" in one.reason for one in step.rejected] == [
        True
    ]


def test_verification_does_not_lapse(tmp_path):
    session = start(tmp_path / "run")

    def stop(brief):
        raise KeyboardInterrupt

    with pytest.raises(ChoiceNeeded):
        session.run(obey, scorer=stop)
    with pytest.raises(Refused, match="last run with a scorer"):
        session.run(obey)
    assert cli("--run-dir", "run", "run", "--ant", "true", code=3)["next"].endswith("--ant true --scorer CMD")
    assert session.run(obey, allow_unverified=True).state == "completed"


def endings(session):
    return Counter(event.ending for event in session.events(types=["attempt.ended"]))


def test_passing_trouble_is_waited_out_with_fewer_at_once_and_uses_up_no_attempt(tmp_path):
    session, calls = start(tmp_path / "run", ants=4, iterations=1), Counter()

    def ant(assignment):
        calls[assignment.ant_id] += 1
        overloaded = calls[assignment.ant_id] <= (2 if assignment.ant_id == "ANT-1-1" else 1)
        return Outcome(error="529", trouble="passing") if overloaded else costing(1)(assignment)

    report = session.run(ant)
    assert (report.ants.accepted, endings(session), report.cost.usd_at_least) == (
        4,
        {"passing": 5, "done": 4},
        False,
    )
    later = [event.type for event in session.events(types=["attempt"])][8:12]
    assert later == ["attempt.started", "attempt.ended"] * 2


def unheard_of(assignment):
    request = random.Random(assignment.prompt).getrandbits(64)
    return Outcome(error=f"Out of beans, {assignment.ant_id} (req_{request}); see {assignment.output_path}")


@pytest.mark.parametrize(("jobs", "attempts"), [(1, {2}), (4, {4, 5})])
def test_the_same_failure_twice_with_nothing_answered_pauses(tmp_path, jobs, attempts):
    session = start(tmp_path / "run", ants=12, iterations=1)
    with pytest.raises(ChoiceNeeded, match=r"the same failure came twice .*Out of beans"):
        session.run(unheard_of, jobs=jobs)
    assert endings(session)["failed"] in attempts
    assert session.run(obey).state == "completed"


def test_ants_that_fail_alike_do_not_pause_a_run_in_which_another_answers(tmp_path):
    session = start(tmp_path / "run", ants=4, iterations=1)

    def ant(assignment):
        if assignment.ant_id in ("ANT-1-1", "ANT-1-2"):
            return unheard_of(assignment)
        wait_until(lambda: endings(Session(session.run_dir))["failed"] >= 2)
        return obey(assignment)

    assert session.run(ant).ants.accepted == 2 and endings(session) == {"failed": 4, "done": 2}


def test_failures_that_differ_do_not_pause(tmp_path):
    session, errors = start(tmp_path / "run", ants=3, iterations=1), ["exit code 3", "exit code 4"]
    report = session.run(lambda work: Outcome(error=errors.pop()) if errors else obey(work), jobs=1)
    assert report.ants.accepted == 2


def test_trouble_that_does_not_pass_pauses(tmp_path, monkeypatch):
    monkeypatch.setattr(backoff, "MAX_TRIES", 2)
    with pytest.raises(ChoiceNeeded, match="has not passed in 2 tries: 529"):
        start(tmp_path / "run").run(lambda assignment: Outcome(error="529", trouble="passing"))


@pytest.mark.parametrize(
    ("outcome", "code", "told", "attempts"),
    [
        (Outcome(error="daily limit", trouble="limit", wait_seconds=3600), "quota", "It resets at 20", 1),
        (Outcome(error="bad key", trouble="setup"), "setup", "bad key", 1),
        (Outcome(error="context too long", trouble="cap"), "ants_failed", "context too long", 2),
        (Outcome(error="a crash"), "ants_failed", "a crash", 2),
        (Outcome(error="its machine died", trouble="lost"), "lost", "lost 3 times", 3),
    ],
)
def test_what_follows_each_ending(tmp_path, outcome, code, told, attempts):
    session = start(tmp_path / "run")
    with pytest.raises(ChoiceNeeded, match=told) as pause:
        session.run(lambda assignment: outcome, jobs=1)
    assert (pause.value.code, endings(session)) == (code, {outcome.trouble or "failed": attempts})
