"""`next`: one call a round."""

import pytest

from swarm_es import ChoiceNeeded, InvalidInput, Refused
from tests.support import contents, obey, outputs, play, read, result, start, team, write


def leave_results(step):
    for assignment in step.assignments:
        write(assignment.output_path, obey(assignment) | {"notes": "my self score is high"})


def test_a_whole_session_takes_one_call_a_round(tmp_path):
    session, actions = start(tmp_path, iterations=3), []
    while not actions or actions[-1] != "done":
        step = session.next()
        actions.append(step.action)
        leave_results(step)

    assert actions == ["dispatch"] * 3 + ["analyse", "done"] and session.status().state == "completed"
    assert read(tmp_path / "outputs/swarm-report.json")["best"]["ant_id"] == step.best.ant_id
    assert step.best.ant_id in (tmp_path / "outputs/best-solution.md").read_text()
    before = contents(tmp_path)
    assert session.next() == step and contents(tmp_path) == before


def test_a_coordinator_that_lost_its_place_is_told_who_is_out(session):
    first, second = session.next().assignments
    write(first.output_path, obey(first))
    write(second.output_path, '{"ant_id": ')
    step = session.next()

    assert (step.action, step.waiting_for, step.assignments) == ("wait", ("ANT-1-2",), (second,))
    write(second.output_path, obey(second))
    assert session.next().closed.rejected == ()


def test_the_scorer_sees_results_but_no_self_scores(tmp_path):
    session = start(tmp_path, scoring={"mode": "llm", "rubric": "be strict"})
    for assignment in session.next().assignments:
        solution = {"summary": "a leak", "self_score": 0.4321}
        session.submit(result(assignment.ant_id, score=0.4321, candidate_solution=solution, notes="0.4321"))
    step = session.next()

    assert step.action == "score" and "a leak" in step.prompt and "be strict" in step.prompt
    assert "0.4321" not in step.prompt and "self_" not in step.prompt
    write(
        step.output_path, {"iteration": 1, "scores": {f"ANT-1-{n}": {"verified_score": 0.6} for n in (1, 2)}}
    )
    assert session.next().closed.best_score == 0.6


def test_it_asks_about_an_overdue_ant_unless_that_has_a_heartbeat(session, clock):
    session.submit(obey(session.next().assignments[0]))
    clock.advance(minutes=29)
    session.heartbeat("ANT-1-2")
    clock.advance(minutes=29)
    session.send("ANT-1-2", "still here")
    clock.advance(minutes=29)
    assert session.next().action == "wait"

    clock.advance(minutes=2)
    with pytest.raises(ChoiceNeeded, match="ANT-1-2") as question:
        session.next()
    assert question.value.next.endswith("update --iter 1") and session.status().iterations_completed == 0


def test_it_asks_when_most_ants_failed(tmp_path):
    session = start(tmp_path, ants=3)
    session.submit(obey(session.next().assignments[0]))
    for name in ("ANT-1-2", "ANT-1-3"):
        with pytest.raises(InvalidInput):
            session.submit(result(name, ["ghost"]))

    with pytest.raises(ChoiceNeeded, match="2 of 3 ants failed"):
        session.next()
    assert [ant.ant_id for ant in session.resume(respawn=True).plan.respawn] == ["ANT-1-2", "ANT-1-3"]
    assert session.next().action == "wait"


def test_it_asks_when_most_ants_over_claimed(tmp_path):
    script = write("score.py", "def score(result): return 0.1")
    session = start(tmp_path, scoring={"mode": "script", "script_path": str(script)})
    for assignment in session.next().assignments:
        session.submit(result(assignment.ant_id, score=0.9))

    with pytest.raises(ChoiceNeeded, match="over-claimed"):
        session.next()
    session.update()
    assert session.next().iteration == 2


def test_it_does_nothing_for_a_paused_or_failed_session(session):
    session.pause()
    with pytest.raises(ChoiceNeeded) as question:
        session.next()
    assert question.value.next.endswith("resume")
    session.fail(reason="no")
    with pytest.raises(Refused):
        session.next()
    assert read(team(session) / "team-session.json")["iteration"] == 0


def test_an_analysts_report_stands_until_later_iterations_outdate_it(tmp_path):
    session = play(start(tmp_path, iterations=1))
    step = session.next()
    assert "ANT-1-1" in step.prompt
    path = write(step.output_path, "the analyst's words")
    session.next()
    session.report(markdown=True)
    assert path.read_text() == "the analyst's words"

    session.extend(1)
    play(session)
    assert [session.next().action, session.next().action] == ["analyse", "done"]
    assert "ANT-2-1" in path.read_text()
    assert next(session.events(types=["report"])).analysis == "the analyst's words"


def test_the_markdown_report_has_every_finding_by_node_and_keeps_text_as_text(tmp_path):
    session = start(tmp_path, ants=3)
    session.select()
    session.submit(
        result("ANT-1-1", "ab", 0.9, candidate_solution={"summary": "winner"}, evidence=["a.py:7"])
    )
    session.submit(
        result("ANT-1-2", "bc", 0.1, candidate_solution={"summary": "</script>\n# [x](y) \x1b[31m|"})
    )
    session.update()
    text = session.report(markdown=True).markdown

    under_b = text.split("### b\n")[1].split("\n##")[0]
    assert "winner" in under_b and r"&lt;/script&gt; # \[x\](y) \\x1b\[31m\|" in under_b
    assert all(
        part in text for part in ("a.py:7", "Unverified scores", "no valid result: ANT-1-3", "nodes: d.")
    )
    assert (outputs(session) / "best-solution.md").read_text(encoding="utf-8") == text


def test_an_edited_report_is_outdated_too_and_nobodys_work_is_overwritten(tmp_path):
    session = start(tmp_path, iterations=1)
    write(tmp_path / "outputs/swarm-report.json", {"by": "a coordinator"})
    session.run(obey)
    path = tmp_path / "outputs/best-solution.md"
    path.write_bytes(edited := path.read_bytes() + b"my note")
    session.extend(1)
    session.run(obey)

    assert b"ANT-2-1" in path.read_bytes()
    kept = {data for name, data in contents(tmp_path / "outputs").items() if ".earlier-" in name}
    assert kept == {edited, b'{"by": "a coordinator"}'}
