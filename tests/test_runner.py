"""The runner, with real processes as simulated ants."""

import json
import os
import shlex
import signal
import sys
import time

import pytest

from swarm_es import ChoiceNeeded, Refused
from swarm_es.runner import processes
from tests.support import (
    cli,
    config,
    confirmed,
    failed_guards,
    log_of,
    obey,
    outputs,
    read,
    run_cli,
    start,
    team,
    wait_until,
    write,
)
from tests.workers import PROGRAMS, Swarm, is_gone, kill, once_each


def test_a_run_goes_from_nothing_to_completed_and_a_repeat_costs_nothing(tmp_path):
    swarm = Swarm(tmp_path, {"ANT-1-2": ["print"]}, ants=3, iterations=2)
    reply = swarm.run()

    assert (reply["state"], reply["stop_reason"], reply["total_tokens_used"]) == (
        "completed",
        "max_iterations",
        60,
    )
    assert os.path.isfile(reply["findings_path"]) and swarm.run()["best"] == reply["best"]
    assert swarm.counts() == once_each(3) | once_each(3, iteration=2)
    told = {start["name"]: start["prompt"] for start in swarm.starts()}
    assert told["ANT-2-1"] == swarm.session.select(2).assignments[0].prompt


def test_after_kill_9_no_finished_or_running_ant_starts_again(tmp_path):
    swarm = Swarm(tmp_path, {"ANT-1-2": ["wait"], "ANT-1-3": ["wait print"]})
    runner = swarm.launch("--jobs", "2")
    swarm.wait_for(starts=3, done=1)
    kill(runner)
    assert list(swarm.session.status().ants.values()) == [
        "done",
        "running",
        "running",
        "to_start",
        "to_start",
    ]

    assert swarm.session.status().next.endswith("run --ant CMD")

    again = swarm.launch()
    swarm.wait_for(starts=5, done=3)
    swarm.go()

    assert json.loads(again.communicate()[0])["ants"]["accepted"] == 5 and swarm.counts() == once_each()


def test_results_written_or_printed_while_no_runner_lived_are_taken_up(tmp_path):
    swarm = Swarm(tmp_path, {"ANT-1-1": ["wait"], "ANT-1-2": ["wait print"]}, ants=2)
    runner = swarm.launch()
    swarm.wait_for(starts=2, done=0)
    kill(runner)
    swarm.go()
    wait_until(lambda: all(is_gone(start["pid"]) for start in swarm.starts()))

    assert set(swarm.session.status().ants.values()) == {"done"}
    assert len(swarm.session.resume().plan.finished) == 2
    assert swarm.run()["ants"]["accepted"] == 2 and swarm.counts() == once_each(2)


@pytest.mark.parametrize("resume_first", [False, True])
def test_killed_with_three_of_five_done_exactly_two_start_with_their_first_assignments(
    tmp_path, resume_first
):
    swarm = Swarm(tmp_path, {"ANT-1-4": ["wait"], "ANT-1-5": ["wait"]})
    runner = swarm.launch()
    swarm.wait_for(starts=5, done=3)
    kill(runner)
    first = {start["name"]: start for start in swarm.starts()}
    for name in ("ANT-1-4", "ANT-1-5"):
        os.kill(first[name]["pid"], signal.SIGKILL)
    wait_until(lambda: all(is_gone(start["pid"]) for start in first.values()))
    if resume_first:
        assert [ant.ant_id for ant in swarm.session.resume().plan.respawn] == ["ANT-1-4", "ANT-1-5"]

    swarm.run()

    again = {start["name"]: start["prompt"] for start in swarm.starts()[5:]}
    assert (
        again == {name: first[name]["prompt"] for name in ("ANT-1-4", "ANT-1-5")} and len(swarm.starts()) == 7
    )


@pytest.mark.parametrize("role", ["scorer", "analyst"])
def test_a_scorer_or_analyst_is_not_paid_twice_either(tmp_path, role):
    swarm = Swarm(tmp_path, {role: ["wait print"]}, ants=2, scoring={"mode": "llm"})
    options = ("--scorer", swarm.worker, "--analyst", swarm.worker)
    runner = swarm.launch(*options)
    wait_until(lambda: role in swarm.counts())
    kill(runner)
    again = swarm.launch(*options)
    wait_until(
        lambda: [event.trigger for event in swarm.session.events(types=["transition"])].count("resume") == 2
    )
    swarm.go()

    assert json.loads(again.communicate()[0])["best"]["score"] == 0.6
    assert swarm.counts() == once_each(2) | {"scorer": 1, "analyst": 1}
    assert (outputs(swarm.session) / "best-solution.md").read_text().strip() == "# The analyst's report"


@pytest.mark.parametrize(
    ("act", "reason"),
    [("crash", "it broke"), ("invalid", "ghost"), ("invalid misnamed", "ghost"), ("silent", "no result")],
)
def test_a_failed_ant_gets_one_more_attempt_with_the_reason(tmp_path, act, reason):
    swarm = Swarm(tmp_path, {"ANT-1-1": [act], "ANT-1-2": [act, act]}, ants=3)
    reply = swarm.run()

    assert swarm.counts() == {"ANT-1-1": 2, "ANT-1-2": 2, "ANT-1-3": 1}
    assert reason in [start["prompt"] for start in swarm.starts() if start["name"] == "ANT-1-1"][1]
    assert (reply["ants"]["accepted"], reply["ants"]["missing"]) == (2, 1)
    assert reply["total_tokens_used"] == {"invalid": 50, "invalid misnamed": 40}.get(act, 20)
    assert (
        act != "crash" or "it broke" in (team(swarm.session) / ".msg/attempts/ANT-1-1.1.stderr").read_text()
    )


def test_a_timeout_ends_the_whole_tree_and_a_valid_result_cancels_the_retry(tmp_path):
    swarm = Swarm(
        tmp_path, {"ANT-1-1": ["child wait"], "ANT-1-2": ["early wait"], "ANT-1-3": ["early crash"]}, ants=3
    )
    assert swarm.run("--timeout", 3)["ants"]["accepted"] == 3

    assert swarm.counts() == {"ANT-1-1": 2, "ANT-1-2": 1, "ANT-1-3": 1}
    wait_until(lambda: is_gone(int((tmp_path / "child.pid").read_text())), seconds=10)


def test_a_quota_pauses_with_counts_and_the_same_command_goes_on(tmp_path):
    swarm = Swarm(tmp_path, {f"ANT-1-{number}": ["quota"] for number in (3, 4, 5)})
    reply = swarm.run(code=4)

    assert (reply["code"], reply["state"], swarm.session.status().state) == ("quota", "paused", "paused")
    assert reply["counts"] == {
        "expected": 5,
        "done": 2,
        "running": 0,
        "failed": 0,
        "overdue": 0,
        "not_started": 3,
    }
    assert "--ant" in reply["next"] and swarm.run()["ants"]["accepted"] == 5
    assert list(swarm.counts().values()).count(2) == 3


def test_after_a_quota_no_more_start(tmp_path):
    swarm = Swarm(tmp_path, {"ANT-1-2": ["quota"]})
    swarm.run("--jobs", 1, code=4)
    assert swarm.counts() == once_each(2)


def test_when_most_fail_the_session_pauses_and_no_more_start(tmp_path):
    swarm = Swarm(tmp_path, {f"ANT-1-{number}": ["crash", "crash"] for number in (2, 3, 4)})
    assert swarm.run("--jobs", 1, code=4)["counts"]["failed"] == 3
    assert swarm.counts() == dict.fromkeys(once_each(4), 2) | once_each(1)
    assert swarm.run()["ants"]["accepted"] == 5


def test_the_budget_stops_ants_within_an_iteration(tmp_path):
    swarm = Swarm(tmp_path, iterations=3, convergence={"budget_tokens": {"enabled": True, "max": 20}})
    reply = swarm.run("--jobs", 1)
    assert (reply["stop_reason"], reply["ants"]["missing"], swarm.counts()) == (
        "budget_tokens",
        3,
        once_each(2),
    )


@pytest.mark.parametrize("then", ["the ant finishes", "a second Ctrl-C", "pause --kill"])
def test_ctrl_c_pauses_and_waits_for_the_ant_under_way(tmp_path, then):
    swarm = Swarm(tmp_path, {"ANT-1-2": ["wait"]}, ants=3)
    runner = swarm.launch("--jobs", "1")
    swarm.wait_for(starts=2, done=1)
    os.killpg(runner.pid, signal.SIGINT)
    wait_until(lambda: swarm.session.status().state == "paused")
    (worker,) = swarm.session.status().workers
    assert worker.worker == "ANT-1-2" and not is_gone(worker.pid) and runner.poll() is None

    if then == "the ant finishes":
        swarm.go()
    elif then == "a second Ctrl-C":
        os.killpg(runner.pid, signal.SIGINT)
    else:
        cli("--run-dir", swarm.session.run_dir, "pause", "--kill")
    reply = json.loads(runner.communicate()[0])
    assert (runner.returncode, reply["code"], is_gone(worker.pid)) == (4, "interrupted", True)
    swarm.go()
    assert swarm.run()["ants"]["accepted"] == 3
    assert swarm.counts() == once_each(3) | {"ANT-1-2": 1 if then == "the ant finishes" else 2}


def test_sigterm_pauses_at_once_and_the_next_run_takes_up_the_ant_under_way(tmp_path):
    swarm = Swarm(tmp_path, {"ANT-1-2": ["wait"]}, ants=2)
    runner = swarm.launch()
    swarm.wait_for(starts=2, done=1)
    runner.terminate()
    reply = json.loads(runner.communicate()[0])

    assert (runner.returncode, reply["code"], reply["state"]) == (4, "interrupted", "paused")
    assert "ANT-1-2" in [worker.worker for worker in swarm.session.status().workers]
    swarm.go()
    assert swarm.run()["ants"]["accepted"] == 2 and swarm.counts() == once_each(2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_scoring_script_that_hangs_ends_with_the_run(tmp_path, number):
    script = "import os, time\ndef score(result):\n    open(f'{os.getpid()}.pid', 'w')\n    time.sleep(100)"
    scoring = {"mode": "script", "script_path": str(write("score.py", script)), "timeout_seconds": 100}
    swarm = Swarm(tmp_path, ants=2, scoring=scoring)
    with swarm.launch() as runner:
        wait_until(lambda: any(tmp_path.glob("*.pid")))
        runner.send_signal(signal.SIGINT)
        time.sleep(0.5)  # Two signals at once may arrive as one.
        runner.send_signal(number)
        runner.communicate(timeout=50)
    wait_until(lambda: is_gone(int(next(tmp_path.glob("*.pid")).stem)), seconds=30)


@pytest.mark.parametrize(("budget", "stays"), [({}, False), ({"budget_tokens": {"max": 1000}}, True)])
def test_an_ant_that_stays_after_writing_its_result_is_waited_for_only_under_a_budget(
    tmp_path, monkeypatch, budget, stays
):
    monkeypatch.setattr(processes, "QUIET_SECONDS", 0)
    swarm, turns = Swarm(tmp_path, {"ANT-1-1": ["early wait print"]}, ants=2, convergence=budget), []

    def let_it_go_late(progress):
        turns.append(progress.ants.get("ANT-1-1"))
        if stays and turns.count("done") == 5:
            swarm.go()

    report = swarm.session.run(swarm.worker, config="config.json", on_progress=let_it_go_late)
    assert report.ants.accepted == 2 and swarm.counts() == once_each(2)
    assert (team(swarm.session) / ".msg/attempts/ANT-1-1.1.stdout").exists() == stays


def test_a_stale_session_is_confirmed_with_the_command_that_was_typed(tmp_path, clock):
    clock.advance(days=-2)
    start(tmp_path / "run", iterations=1, clock=clock)
    asked = cli("--run-dir", "run", "run", "--ant", Swarm(tmp_path).worker, code=4)
    assert asked["code"] == "confirmation_needed"
    assert cli(*shlex.split(asked["next"])[1:])["state"] == "completed"


def test_an_empty_scorer_is_none(tmp_path):
    assert Swarm(tmp_path, ants=2).run("--scorer", "")["state"] == "completed"


def test_the_advice_for_a_budget_that_cannot_be_kept_leads_out(tmp_path):
    swarm = Swarm(tmp_path, ants=3)
    paused = swarm.run("--max-usd", "1", code=4)
    assert paused["code"] == "cost_unknown" and not list(team(swarm.session).glob(".msg/attempts/*"))

    own_config = team(swarm.session) / "swarm-config.json"
    edited = read(own_config)
    del edited["convergence"]["budget_usd"]
    write(own_config, edited)
    assert cli(*shlex.split(paused["next"])[1:])["state"] == "completed" and swarm.counts() == once_each(3)


def test_a_live_runner_keeps_others_out_and_obeys_a_pause(tmp_path):
    swarm = Swarm(tmp_path, {"ANT-1-1": ["wait"]}, ants=2)
    runner = swarm.launch("--jobs", "1")
    swarm.wait_for(starts=1, done=0)

    assert "no_other_runner" in swarm.run(code=3)["message"] and swarm.session.next().action == "wait"
    with pytest.raises(Refused) as error:
        swarm.session.fail(reason="x")
    assert failed_guards(error) == ["no_live_worker"]
    swarm.session.pause(reason="lunch")
    swarm.go()
    assert "lunch" in json.loads(runner.communicate()[0])["message"] and swarm.counts() == once_each(1)


def test_what_can_be_checked_is_checked_before_any_ant_is_paid(tmp_path):
    swarm = Swarm(tmp_path, scoring={"mode": "llm"})
    assert swarm.run("--ant", "no-such-program", code=2)["code"] == "invalid_command"
    assert swarm.run(code=2)["code"] == "scorer_needed"
    write(tmp_path / "config.json", config(ants=9))
    assert swarm.run(code=2)["code"] == "two_configs" and swarm.counts() == {}


def test_a_scorer_that_fails_twice_loses_no_result(tmp_path):
    swarm = Swarm(tmp_path, {"scorer": ["invalid", "invalid print"]}, ants=2, scoring={"mode": "llm"})
    assert "85" in swarm.run("--scorer", swarm.worker, code=1)["message"]
    assert swarm.run("--scorer", swarm.worker)["best"]["score"] == 0.6
    assert swarm.counts() == once_each(2) | {"scorer": 3}


def test_an_analysts_error_message_is_not_its_report(tmp_path):
    swarm = Swarm(tmp_path, ants=2)
    complain = shlex.join([sys.executable, "-c", "print('Something broke'); exit(1)"])
    with open(swarm.run("--analyst", complain)["findings_path"], encoding="utf-8") as report:
        assert "written by swarm-es" in report.read()


def test_without_a_locator_the_same_command_finds_the_same_session(tmp_path):
    swarm = Swarm(tmp_path, ants=2)
    assert cli(*swarm.words[2:])["run_id"] == cli(*swarm.words[2:])["run_id"]
    assert swarm.counts() == once_each(2) and len(cli("list")["sessions"]) == 1


def test_no_shell_reads_the_command(tmp_path):
    swarm = Swarm(tmp_path, ants=2)
    swarm.run("--ant", f"{swarm.worker} $(touch owned) ; touch owned")
    assert not (tmp_path / "owned").exists()


def test_ants_that_a_coordinator_holds_are_waited_for_and_then_asked_about(session, clock):
    first, _ = session.select().assignments

    def time_passes(progress):
        write(first.output_path, obey(first))
        clock.advance(minutes=20)

    with pytest.raises(ChoiceNeeded, match="ANT-1-2 outran"):
        session.run(pytest.fail, on_progress=time_passes)
    assert not list(session.events(types=["attempt"]))


def agent(shape):
    return [sys.executable, "-S", PROGRAMS / "agent_cli.py", shape]


@pytest.mark.parametrize(
    "shape", ["claude", "claude-verbose", "claude-stream", "claude-structured", "codex-json", "codex-text"]
)
def test_agent_clis_need_no_wrapper_and_their_token_count_wins(tmp_path, shape):
    report = start(tmp_path, iterations=1).run(agent(shape))
    assert (report.ants.accepted, report.best.self_score, report.total_tokens_used) == (2, 0.5, 200)


@pytest.mark.parametrize(
    ("shape", "code", "tokens"),
    [
        ("claude-error", "ants_failed", 200),
        ("codex-error", "ants_failed", 200),
        ("codex-text-error", "ants_failed", 0),
        ("claude-limit", "quota", 100),
        ("claude-text-limit", "quota", 0),
        ("codex-limit", "quota", 0),
        ("codex-text-limit", "quota", 0),
    ],
)
def test_an_error_envelope_is_a_failure_and_a_usage_limit_is_a_pause(tmp_path, shape, code, tokens):
    session = start(tmp_path, ant_prompt={"objective": "Find out why we hit the usage limit"})
    with pytest.raises(ChoiceNeeded) as question:
        session.run(agent(shape), jobs=1)
    assert (question.value.code, session.status().total_tokens_used) == (code, tokens)


def test_what_a_finished_ant_left_running_does_not_hold_up_the_next_run(tmp_path):
    swarm = Swarm(tmp_path, {"ANT-1-1": ["litter wait print"]}, ants=2)
    runner = swarm.launch()
    swarm.wait_for(starts=2, done=1)
    kill(runner)
    swarm.go()
    assert swarm.session.run(swarm.worker, timeout=60).ants.accepted == 2 and swarm.counts() == once_each(2)
    assert {event.ending for event in swarm.session.events(types=["attempt.ended"])} == {"done"}


def test_a_budget_that_was_spent_on_nothing_can_be_raised_within_the_iteration(tmp_path):
    def budget(tokens):
        return {"convergence": {"budget_tokens": {"enabled": True, "max": tokens}}}

    swarm = Swarm(tmp_path, {"ANT-1-1": ["invalid"]}, ants=2, **budget(5))
    assert "raise convergence.budget_tokens.max" in swarm.run("--jobs", 1, code=4)["message"]
    write(team(swarm.session) / "swarm-config.json", config("abcdefgh", 2, 1, **budget(500)))
    assert swarm.run()["ants"]["accepted"] == 2


def test_printed_results_beyond_the_damage_survive_a_repair(tmp_path):
    swarm = Swarm(tmp_path, {name: ["print"] for name in once_each()})
    swarm.run()
    log = log_of(swarm.session)
    log.write_bytes(log.read_bytes().replace(b"iteration 1", b"iteration X", 1))
    confirmed(swarm.session.repair)
    assert swarm.run()["ants"]["accepted"] == 5 and swarm.counts() == once_each()


def test_a_scorer_that_is_given_is_used_in_the_default_mode(tmp_path):
    swarm = Swarm(tmp_path, ants=2)
    assert swarm.run("--scorer", swarm.worker)["best"]["source"] == "verified_llm"
    assert swarm.run("--analyst", swarm.worker, code=2)["code"] == "completed"
    assert "the task" in swarm.run("--task", "another question", code=2)["message"]


def test_an_answer_that_speaks_of_errors_is_no_envelope_and_no_quota(tmp_path):
    def printing(text, code=0):
        return [sys.executable, "-c", f"print({text!r}); exit({code})"]

    answer = json.dumps({"type": "error", "path": ["a"], "self_score": 1, "self_confidence": 1})
    quoting = 'It printed {"type": "result", "is_error": true} once.'
    assert (
        start(tmp_path / "a", iterations=1).run(printing(answer), analyst=printing(quoting)).ants.accepted
        == 2
    )
    assert (tmp_path / "a/outputs/best-solution.md").read_text().strip() == quoting
    with pytest.raises(ChoiceNeeded) as question:
        start(tmp_path / "b").run(printing("cannot import name RateLimited", 1))
    assert question.value.code == "ants_failed"


def test_a_run_warns_once_of_a_key_that_has_no_effect(tmp_path):
    swarm = Swarm(tmp_path, ants=2, budget={"max": 5})
    assert run_cli(*swarm.words).stderr.count(b"budget in the config is not a known key") == 1
