"""Verified scores: from a file, from the caller, and from a script."""

import json
import os

import pytest

from swarm_es import InvalidInput, RuntimeFailure
from tests.support import cli, outputs, read, result, run_cli, start, team, write


def with_results(tmp_path, script=None, **scoring):
    if script:
        scoring |= {"mode": "script", "script_path": str(write(tmp_path / "score.py", script))}
    session = start(tmp_path / "run", scoring={"mode": "llm"} | scoring)
    session.select()
    session.submit(result("ANT-1-1", "ab"))
    session.submit(result("ANT-1-2", "cd"))
    return session


def write_scores(session, scores, iteration=1):
    entries = {name: {"verified_score": value, "rationale": "checked"} for name, value in scores.items()}
    return write(team(session) / "scores/iter-1-scores.json", {"iteration": iteration, "scores": entries})


def used(session):
    return {name: (trail.verified_score, trail.source) for name, trail in session.at().trails.items()}


def test_a_given_score_comes_before_the_scripts(tmp_path):
    session = with_results(tmp_path, "def score(result): return 0.25")
    write_scores(session, {"ANT-1-1": 0.75})
    session.update()
    assert used(session) == {"ANT-1-1": (0.75, "verified_llm"), "ANT-1-2": (0.25, "verified_script")}


def test_what_a_script_prints_or_edits_does_no_harm(tmp_path):
    script = """
import os, numpy
def score(result):
    print('{"value": 1}'); os.write(1, b"noise"); result["path"].clear()
    return numpy.float32(1.0000001)
"""
    session = with_results(tmp_path, script)
    done = run_cli("--run-dir", session.run_dir, "update", "--iter", 1, "-v")

    assert json.loads(done.stdout)["best_score"] == 1 and b"noise" in done.stderr
    assert session.report().best.path == ("a", "b")


@pytest.mark.parametrize(
    ("misdeed", "cause"),
    [
        ("raise KeyError('x')", "KeyError"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(0)", "died"),
        ("time.sleep(600)", "time limit"),
        ("return float('nan')", "NaN"),
        ("return 12", "12"),
        ("return None", "null"),
        ("return True", "true"),
    ],
)
def test_a_misbehaving_script_gives_no_score(tmp_path, misdeed, cause):
    script = f"""
import os, sys, time
def score(result):
    if result["ant_id"] == "ANT-1-1":
        {misdeed}
    return 0.1
"""
    session = with_results(tmp_path, script, timeout_seconds=2 if "sleep" in misdeed else 60)

    reply = cli("--run-dir", session.run_dir, "update", "--iter", 1, code=1)

    assert reply["unverified"] == ["ANT-1-1"] and cause in reply["message"]
    now = session.at()
    assert now.iterations_completed == 0 and [ant.verified_score for ant in now.ants.values()] == [None, 0.1]


def test_a_mended_script_scores_only_what_is_owed(tmp_path):
    session = with_results(tmp_path, "def score(result): return {'c': 0.5}[result['path'][0]]")
    with pytest.raises(RuntimeFailure):
        session.update()
    write(tmp_path / "score.py", "def score(result): return 0.7")
    session.update()
    assert used(session) == {"ANT-1-1": (0.7, "verified_script"), "ANT-1-2": (0.5, "verified_script")}


@pytest.mark.parametrize("value", [85, -5, float("nan"), None, "good"])
def test_a_score_off_the_scale_is_rejected_by_name(tmp_path, value):
    session = with_results(tmp_path)
    write_scores(session, {"ANT-1-1": 0.5, "ANT-1-2": value})
    with pytest.raises(RuntimeFailure, match="ANT-1-2: `verified_score`"):
        session.update(allow_unverified=True)
    write_scores(session, {})
    with pytest.raises(InvalidInput, match="ANT-1-2"):
        session.update(scores={"ANT-1-2": value})


def test_scores_for_another_iteration_or_a_stranger_are_rejected(tmp_path):
    session = with_results(tmp_path)
    write_scores(session, {"ANT-1-1": 0.5, "ANT-1-2": 0.5}, iteration=2)
    with pytest.raises(RuntimeFailure, match=r"iter-1-scores\.json is for `iteration` 2"):
        session.update()
    write_scores(session, {"ANT-2-1": 0.5})
    with pytest.raises(RuntimeFailure, match="ANT-2-1"):
        session.update()


def test_an_unverified_ant_stops_update_and_never_outranks_a_verified_one(tmp_path):
    session = with_results(tmp_path)
    with pytest.raises(RuntimeFailure, match="ANT-1-1"):
        session.update(scores={"ANT-1-2": 0.15})
    session.update(allow_unverified=True)

    assert used(session) == {"ANT-1-1": (0.25, "fallback_self"), "ANT-1-2": (0.15, "verified_llm")}
    assert session.report().best.ant_id == session.report().top_k[0].ant_id == "ANT-1-2"


def test_an_unverified_ant_does_not_reach_the_target(tmp_path):
    session = start(tmp_path, scoring={"mode": "llm"}, convergence={"target_score": {"value": 0.1}})
    session.select()
    session.submit(result("ANT-1-1"))
    session.update(allow_unverified=True)
    assert not session.converged().converged


def test_only_an_over_claim_halves_the_deposit(tmp_path):
    session = with_results(tmp_path)
    reply = session.update(scores={"ANT-1-1": 0.08, "ANT-1-2": 0.95})

    assert reply.hallucinations_flagged == ("ANT-1-1", "ANT-1-2")
    assert session.at().tau == pytest.approx({"a::b": 0.8 + 0.04, "c::d": 0.8 + 0.95 + 0.95})
    assert "ANT-1-1 claimed 0.5" in (team(session) / "wisdom/issues.md").read_text()


@pytest.mark.parametrize("by_file", [True, False])
def test_a_correction_voids_the_score_of_what_it_replaces(tmp_path, by_file):
    session = start(tmp_path, scoring={"mode": "llm"})
    session.select()
    with pytest.raises(InvalidInput):
        session.submit(result("ANT-1-1", "aa"))
    scores = write_scores(session, {"ANT-1-1": 0.9})
    os.utime(scores, (1e9, 1e9))
    if by_file:
        write(outputs(session) / "ant-1-1.json", result("ANT-1-1"))
    else:
        session.submit(result("ANT-1-1"))

    with pytest.raises(RuntimeFailure, match="newer than the scores"):
        session.update()
    write_scores(session, {"ANT-1-1": 0.9})
    assert session.update().best_score == 0.9


def test_a_scripts_time_limit_can_be_raised_within_the_iteration(tmp_path):
    session = with_results(tmp_path, "def score(result): return 1", timeout_seconds=0.001)
    with pytest.raises(RuntimeFailure, match="timeout_seconds"):
        session.update()
    edited = read(team(session) / "swarm-config.json")
    edited["scoring"]["timeout_seconds"] = 60
    write(team(session) / "swarm-config.json", edited | {"aco": {"rho": 0.5}})

    assert session.update().best_score == 1 and session.at().tau_default == 0.8
    session.select()
    assert session.at().config["aco"]["rho"] == 0.5


def test_a_file_that_was_read_before_does_not_undo_a_correction(tmp_path):
    session = with_results(tmp_path)
    write_scores(session, {"ANT-1-1": 0.9})
    with pytest.raises(RuntimeFailure):
        session.update(scores={"ANT-1-1": 0.1})
    assert session.update(scores={"ANT-1-2": 0.2}).best_score == 0.2


def test_next_asks_again_after_an_invalid_scores_file_and_says_that_it_has_asked(tmp_path):
    session = with_results(tmp_path)
    assert "was asked" not in session.next().message
    write_scores(session, {"ANT-1-1": 85})
    step = session.next()
    assert step.action == "score" and "was asked" in step.message and "85" in step.prompt
