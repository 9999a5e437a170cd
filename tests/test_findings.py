"""The ledger: checking, merging, judging and dismissing findings, and what the goal `findings` changes."""

import json
import os
import re
import shutil
from pathlib import Path

import jsonschema
import pytest

from swarm_es import InvalidInput, RuntimeFailure, Session
from tests.findings import STORE, by_title, claim, project, reader, report, sceptic, states, swarm
from tests.support import DATA, cli, log_of, outputs, result, run_cli, start, team, write

IGNORED_WRITE = {
    "title": "save ignores a failed write",
    "detail": "When the disk is full, write raises OSError, the handler drops it, "
    "and the caller believes the record is stored.",
    "fix": "Let the error reach the caller.",
}
THE_SAME_AGAIN = {
    "title": "A write that fails is silently ignored",
    "detail": "An OSError from a full disk is dropped by the handler, "
    "so the record is not stored though the caller believes so.",
    "fix": "Raise the error.",
}
ANOTHER_AT_THAT_LINE = {
    "title": "A failed write leaves half a record behind",
    "detail": "Nothing truncates the file after a partial write, so the next load parses a torn record and crashes.",
    "fix": "Write to a temporary file, then rename it.",
}
NO_LINE = {"title": "No timeout", "line": None, "quote": None}


@pytest.fixture(autouse=True)
def files():
    project()


@pytest.mark.parametrize(
    ("given", "state", "line"),
    [
        ({}, "unchecked", 4),
        ({"line": 900}, "unchecked", 4),
        ({"line": "L2-3", "quote": "except   OSError :\r\n\tpass"}, "unchecked", 4),
        ({"quote": "```python\n4|     except OSError:\n5|         pass\n```"}, "unchecked", 4),
        ({"quote": "except OSError:\n    ...\nreturn data"}, "unchecked", 4),
        ({"quote": "except OSError:\n    ...\nreturn None"}, "unsupported", 4),
        ({"quote": "except OSError:\\n\\tpass"}, "unchecked", 4),
        ({"file": "store.py"}, "unchecked", 4),
        ({"file": ["src/store.py", "src/other.py"], "quote": "invented"}, "unsupported", 4),
        ({"quote": None, "line": -1}, "unchecked", None),
        ({"file": ".\\src\\store.py:9", "line": None, "quote": None}, "unchecked", 9),
        ({"quote": "except ValueError:"}, "unsupported", 4),
        ({"quote": None, "line": 11}, "unsupported", 11),
        ({"file": "src/nope.py"}, "unsupported", 4),
    ],
)
def test_a_claim_is_checked_against_the_file(given, state, line):
    session = swarm()
    receipt = report(session, "ANT-1-1", claim(**given))
    (found,) = session.findings(all=True).findings
    assert (found.state, found.line, bool(receipt.warnings)) == (state, line, state == "unsupported")
    assert found.file == "src/store.py" or state == "unsupported"


def test_nothing_is_read_outside_the_project_or_that_it_ignores(tmp_path_factory):
    secret = write(tmp_path_factory.mktemp("elsewhere") / "secret", "first line\nthe password\n")
    write(".gitignore", "private.txt\n")
    write("private.txt", secret.read_text())
    Path("src/link.txt").symlink_to(secret)
    names = [os.path.relpath(secret), str(secret), "src/link.txt", "private.txt"]
    session = swarm()
    report(session, "ANT-1-1", *(claim(name, file=name, line=1, quote="first line") for name in names))
    report(session, "ANT-1-2", findings=None, candidate_solution="a leak", evidence=["src/link.txt:1"])
    assert states(session) == dict.fromkeys([*names, "a leak"], "unsupported")
    assert b"password" not in log_of(session).read_bytes()


def test_one_bad_finding_spoils_no_other_and_only_the_title_is_needed():
    session = swarm()
    odd = {"title": "odd", "severity": ["high"], "line": {"a": 1}, "file": 7, "detail": {"cause": ["x", "y"]}}
    receipt = report(
        session, "ANT-1-1", 7, {"file": "src/store.py"}, {"title": "bare"}, odd, claim(severity="HIGH")
    )
    found = by_title(session)
    assert {title: one.severity for title, one in found.items()} == {
        "A failed write is ignored": "high",
        "bare": "medium",
        "odd": "medium",
    }
    assert found["odd"].detail == "- cause:\n  - x\n  - y" and len(receipt.warnings) == 3


def test_findings_may_come_as_json_in_a_string_and_with_loose_severities():
    session = swarm()
    listed = [claim(word, severity=word) for word in ("Critical!", "very high", "minor", "P1")]
    session.submit({"ant_id": "ANT-1-1", "findings": json.dumps(listed)})
    assert {title: one.severity for title, one in by_title(session).items()} == {
        "Critical!": "critical",
        "very high": "high",
        "minor": "low",
        "P1": "high",
    }


def test_an_ants_findings_with_one_title_are_one_only_if_they_say_the_same():
    session = swarm()
    report(session, "ANT-1-1", *(claim(**NO_LINE, detail=f"in {name}") for name in ("save", "load", "save")))
    assert sorted(one.detail for one in session.findings().findings) == ["in load", "in save"]


@pytest.mark.parametrize("answer", [{}, {"findings": "none"}, {"findings": [{"what": "no title"}]}])
def test_an_answer_without_findings_does_not_pass_for_clean_code(answer):
    session = swarm()
    with pytest.raises(InvalidInput, match="needs `findings`"):
        session.submit({"ant_id": "ANT-1-1", **answer})
    assert session.findings().coverage.lines_read == 0


@pytest.mark.parametrize(
    ("first", "second", "n_findings"),
    [
        (IGNORED_WRITE, THE_SAME_AGAIN | {"line": 5, "quote": "except OSError:\n pass"}, 1),
        ({"title": "A lost write"}, {"title": "a lost write."}, 1),
        (IGNORED_WRITE, ANOTHER_AT_THAT_LINE, 2),
        (IGNORED_WRITE, IGNORED_WRITE | {"quote": "return data"}, 2),
        (
            {"title": "Disk errors are ignored on reads"},
            {"title": "Disk errors are ignored on writes"},
            2,
        ),
        (IGNORED_WRITE, IGNORED_WRITE | {"title": "save ignores a failed flush"}, 2),
        (IGNORED_WRITE, IGNORED_WRITE | {"quote": "except KeyError:"}, 2),
        (NO_LINE | {"detail": "save has none"}, NO_LINE | {"detail": "when loading from a share"}, 2),
        (NO_LINE | {"detail": "save has none"}, NO_LINE, 1),
    ],
)
def test_only_what_is_plainly_the_same_is_merged(first, second, n_findings):
    session = swarm()
    report(session, "ANT-1-1", claim(**first))
    report(session, "ANT-1-2", claim(**second))
    found = session.findings(all=True).findings
    assert len(found) == n_findings and sum(len(one.reports) for one in found) == 2


def test_what_one_ant_lists_apart_stays_apart_and_ids_are_the_same_in_another_run():
    first, second = swarm("a"), swarm("b")
    report(first, "ANT-1-1", claim(**IGNORED_WRITE), claim(**THE_SAME_AGAIN))
    write("src/store.py", "import os\n\n" + STORE)
    report(second, "ANT-1-2", claim("In other words"))
    assert len(by_title(first)) == 2
    assert by_title(second)["In other words"].id == by_title(first)[IGNORED_WRITE["title"]].id


def test_the_scorer_confirms_refutes_merges_and_splits_and_sees_each_finding_once():
    session = swarm(mode="llm")
    wait = claim("load waits for ever", quote="timeout=None")
    report(session, "ANT-1-1", claim(**IGNORED_WRITE), wait, claim("imagined", quote="return data"))
    report(
        session,
        "ANT-1-2",
        claim(**THE_SAME_AGAIN),
        claim("No timeout", quote="def load"),
        claim("x", quote="no"),
    )
    ids = {title: one.id for title, one in by_title(session).items()}
    with pytest.raises(RuntimeFailure, match="No verdict"):
        session.update()

    step = session.next()
    assert (
        step.action == "score"
        and "3|         disk.write(record)" in step.prompt
        and ids["x"] not in step.prompt
    )
    verdicts = {
        ids["No timeout"]: {"verdict": "duplicate", "of": ids[wait["title"]]},
        ids[wait["title"]]: {"verdict": "confirmed", "severity": "critical", "reason": "it blocks"},
        ids["imagined"]: {"verdict": "refuted", "reason": "it is returned"},
        ids[IGNORED_WRITE["title"]]: {"verdict": "confirmed", "split": [2]},
        ids["x"]: {"verdict": "confirmed"},
        "F-000000": 7,
    }
    write(step.output_path, {"findings": verdicts})
    again = session.next()
    split = by_title(session)[THE_SAME_AGAIN["title"]]
    assert again.action == "score" and split.id in again.prompt and "it is returned" not in again.prompt
    write(again.output_path, {"findings": {split.id: "confirmed"}})

    later = session.next()
    assert states(session) == {
        wait["title"]: "confirmed",
        IGNORED_WRITE["title"]: "confirmed",
        THE_SAME_AGAIN["title"]: "confirmed",
        "imagined": "refuted",
        "x": "unsupported",
    }
    worst = session.why("finding", ids["No timeout"]).finding
    assert (worst.severity, worst.n_ants, worst.reason) == ("critical", 2, "it blocks")
    told = next(one.prompt for one in later.assignments if "src/store.py" in [p.file for p in one.reading])
    assert "load waits for ever" in told and "imagined (refuted: it is returned)" in told

    for one in later.assignments:
        report(session, one.ant_id, claim("imagined", quote="return data"))
    assert session.next().action == "analyse" and states(session)["imagined"] == "refuted"
    assert session.report().stop_reason == "nothing_new"


def test_duplicates_in_a_circle_leave_one_and_a_senseless_answer_is_refused():
    session = swarm(mode="llm")
    report(session, "ANT-1-1", claim("one"), claim("two"))
    a, b = (one.id for one in session.findings().findings)
    with pytest.raises(InvalidInput, match="verdict"):
        session.update(findings={a: "maybe"})
    session.update(findings={a: {"verdict": "duplicate", "of": b}, b: {"verdict": "duplicate", "of": a}})
    assert [len(one.reports) for one in session.findings().findings] == [2]


def test_verdicts_count_although_the_scorer_gave_no_scores():
    session = swarm(goal="best", mode="llm", iterations=1)
    for name in ("ANT-1-1", "ANT-1-2"):
        session.submit(result(name, ["src/store.py"], findings=[claim("imagined")]))
    assert session.run(pytest.fail, scorer=sceptic, allow_unverified=True).tally.by_state == {"refuted": 1}


def test_an_audits_ants_get_no_scores_and_a_path_or_a_self_score_is_ignored():
    session = swarm(ants=2)
    report(session, "ANT-1-1", claim("grave", severity="critical"), self_score=1, self_confidence=1)
    report(session, "ANT-1-2", claim("small", line=9, quote="disk.read("), path=["nonsense"] * 9)
    closed = session.update()
    assert (closed.n_ants_processed, closed.best_score, closed.stats) == (2, None, None)
    assert session.report().best is None and not session.converged().converged


def test_a_scorer_gets_many_findings_in_several_calls():
    project({"src/store.py": "".join(f"x{n} = {n}  # BUG low: defect {n}\n" for n in range(70))})
    sizes = []
    session = swarm(mode="llm", iterations=1)
    for one in session.select(1).assignments:
        report(session, one.ant_id, *reader(one)["findings"])
    done = session.run(reader, scorer=lambda brief: sizes.append(len(brief.findings)) or sceptic(brief))
    assert sizes == [60, 10] and done.tally.by_state == {"confirmed": 70}


def test_where_one_call_cannot_judge_all_it_gets_the_worst():
    session = swarm(goal="best", mode="llm")
    many = [*(claim(f"small {n}", severity="low") for n in range(60)), claim("grave", severity="critical")]
    session.submit(result("ANT-1-1", ["src/store.py"], findings=many))
    session.submit(result("ANT-1-2", ["src/store.py"], findings=[]))
    asked = session.next().prompt
    assert '"grave"' in asked and '"small 59"' not in asked


def test_findings_are_kept_from_a_late_result_and_from_one_whose_path_is_rejected():
    session = swarm(goal="best", ants=3, mode="llm", max_path_length=1)
    too_long = result("ANT-1-1", ["src/store.py", "src/other.py"], findings=[claim("kept")])
    write(outputs(session) / "ant-1-1.json", too_long)
    for name in ("ANT-1-2", "ANT-1-3"):
        session.submit(result(name, ["src/other.py"]))
    step = session.next()
    assert step.action == "score" and "over the limit of 1" in step.rejected[0].reason
    session.update(allow_unverified=True)
    session.submit(result("ANT-1-1", ["src/store.py"], findings=[claim("kept"), claim("late")]))
    assert {title: len(one.reports) for title, one in by_title(session).items()} == {"kept": 1, "late": 1}


def test_a_path_may_be_spelt_as_absolute_or_with_lines_and_may_stray_into_another_file():
    write("README.md", "words\n")
    session = swarm(goal="best", ants=3)
    session.submit(result("ANT-1-1", [os.path.abspath("src/store.py"), "src/other.py:1", "src/other.py:2"]))
    assert "not a node" in session.submit(result("ANT-1-2", ["README.md", "src/other.py"])).warnings[0]
    with pytest.raises(InvalidInput, match="not a node"):
        session.submit(result("ANT-1-3", ["src/other.py", "src/nope.py"]))
    paths = [ant.path for ant in session.at().ants.values()]
    assert paths == [("src/store.py", "src/other.py"), ("src/other.py",), None]


def test_a_result_file_cannot_pass_for_another_ants():
    session = swarm()
    write(outputs(session) / "ant-1-2.json", {"ant_id": "ANT-1-1", "findings": [claim("forged")]})
    assert "came from ANT-1-2" in session.next().rejected[0].reason
    assert report(session, "ANT-1-1", claim("its own")).outcome == "accepted"
    assert list(by_title(session)) == ["its own"]


def test_a_summary_is_a_finding_and_invented_evidence_is_flagged_wherever_it_is_shown():
    session = swarm(goal="best", mode="llm")
    evidence = ["src/nope.py:999 - made up", "see src/store.py:4, and https://example.com:8080/a.py:1"]
    session.submit(
        result("ANT-1-1", ["src/store.py"], candidate_solution={"summary": "lost"}, evidence=evidence)
    )
    session.submit(
        result("ANT-1-2", ["src/store.py"], candidate_solution="false", evidence=["src/store.py:99"])
    )
    scorer = session.next().prompt
    session.update(scores={"ANT-1-1": 0.9, "ANT-1-2": 0.1})

    assert states(session) == {"lost": "unchecked", "false": "unsupported"}
    assert by_title(session)["lost"].place == "src/store.py:4"
    assert session.report().unsupported_evidence == {
        "ANT-1-1": ("src/nope.py:999",),
        "ANT-1-2": ("src/store.py:99",),
    }
    assert "src/nope.py:999 not found" in session.why("ant", "ANT-1-1").summary
    terminal = run_cli("--run-dir", "run", "--text", "report").stdout.decode()
    best = (team(session) / "best.json").read_text(), session.report().best.evidence[0]
    for text in (scorer, session.report(markdown=True).markdown, terminal, *best):
        shown = [line for line in text.splitlines() if "made up" in line]
        assert shown and all(line.count("src/nope.py:999 not found") == 1 for line in shown)


def test_a_dismissal_is_audited_and_reaches_the_report_files():
    project({"src/store.py": "x = 1  # BUG high: first\ny = 2  # BUG low: second\n"})
    session = swarm(iterations=1)
    for one in session.select(1).assignments:
        report(session, one.ant_id, *reader(one)["findings"])
    session.run(reader)
    place, first = ("--run-dir", "run"), by_title(session)["first"].id
    assert cli(*place, "findings", "--fail-on", "high", "--severity", "critical", code=5)["findings"] == []
    assert cli(*place, "findings", "dismiss", first, code=2)["code"] == "reason_needed"
    with pytest.raises(InvalidInput, match="no finding"):
        session.dismiss("F-000000", reason="none")

    cli(*place, "--actor", "release manager", "findings", "dismiss", first.upper(), "--reason", "by design")
    assert [one["title"] for one in cli(*place, "findings", "--fail-on", "medium")["findings"]] == ["second"]
    *_, event = session.events(audit=True)
    assert (event.type, event.actor, event.reason) == ("finding.dismissed", "release manager", "by design")
    assert "Dismissed by release manager" in (outputs(session) / "best-solution.md").read_text(
        encoding="utf-8"
    )
    assert session.at(event.seq - 1).findings[first] == "unchecked"


def test_replay_and_fork_read_no_source_file():
    session = swarm()
    report(session, "ANT-1-1", claim())
    write(outputs(session) / "ant-1-2.json", {"findings": [claim("on disk")]})
    session.fork("copy")
    assert states(Session("copy")) == {"A failed write is ignored": "unchecked", "on disk": "unchecked"}
    before = session.findings()
    shutil.rmtree("src")
    assert Session("run").findings() == before and before.findings[0].quote == "except OSError:"


def test_an_old_log_has_its_findings_and_its_prompts_as_they_were():
    log = Path("old/work/team/.msg/events.jsonl")
    log.parent.mkdir(parents=True)
    shutil.copyfile(DATA / "format-1/events.jsonl", log)
    opened = next(json.loads(line) for line in log.read_bytes().splitlines() if b'"iteration.opened"' in line)
    told = Session("old").why("ant", "ANT-1-1").assignment
    assert told.prompt == f"{opened['orders'][0]['text']}{opened['briefing']}{told.output_path}\n"

    write("old/run.json", {"run_id": "run-1", "status": "running"})
    first = Session("old").findings().findings[0]
    assert Session("old").next().findings == Session("old").findings().tally
    Session("old").dismiss(first.id, reason="long mended")
    assert states(Session("old"))[first.title] == "dismissed"


@pytest.mark.parametrize("goal", ["best", "findings"])
def test_a_prompt_has_no_waste_and_under_the_runner_needs_no_file_of_the_session(goal):
    project({f"src/part_{n}/module_{n}.py": "if x:\n    raise Y\n" * 60 for n in range(80)})
    config = {"swarm": {"goal": goal}, "task_space": {"auto_discover_from": "src/**/*.py"}}
    session, told = Session.create("run", config | {"convergence": {"max_iterations": 1}}), []

    def ant(assignment):
        told.append(re.sub(r"(?m)^( *\d+\|.*|### .*)\n+", "", assignment.prompt))
        return result(assignment.ant_id, assignment.suggested_path, findings=[])

    session.run(ant)
    shared = told[0].partition("You are ANT")[0]
    assert max(map(len, told)) < 2000 and len(shared) > 800 and "Change nothing" in shared
    assert all(one.startswith(shared) for one in told)
    assert "module_" not in shared and all(session.run_dir not in one and "Print" in one for one in told)


@pytest.mark.parametrize("goal", ["best", "findings"])
def test_an_answer_that_fits_its_schema_is_accepted(goal):
    session = swarm(goal=goal, mode="llm")
    answer = {"findings": [claim(severity="low", detail="", fix="")]}

    def schema_for(worker):
        return session._journal.goals[goal].schema(session._journal.state, worker)

    if goal == "best":
        answer |= {"path": ["src/store.py"], "evidence": [], "self_score": 0.5, "self_confidence": 1}
        answer |= {"candidate_solution": {"summary": "a loss", "content": ""}}
    jsonschema.validate(answer, schema_for("ANT-1-1"))
    session.submit(answer | {"ant_id": "ANT-1-1"})
    session.submit(answer | {"ant_id": "ANT-1-2"})

    verdict = {"verdict": "refuted", "reason": "no", "severity": "low"}
    scores = (
        {"scores": {f"ANT-1-{n}": {"verified_score": 0, "rationale": "no"} for n in (1, 2)}}
        if goal == "best"
        else {}
    )
    judged = scores | {"findings": {session.findings().findings[0].id: verdict}}
    jsonschema.validate(judged, schema_for(session.next().worker))
    write(team(session) / "scores/iter-1-scores.json", judged)
    session.update()
    assert list(states(session).values()) == ["refuted"]


def test_max_ants_ends_the_search_and_a_script_cannot_score_it(tmp_path):
    session = start(tmp_path / "run", "abcdefgh", swarm={"goal": "findings", "max_ants": 3})
    done = session.run(lambda told: {"findings": [told.ant_id]})
    assert (done.ants.expected, done.stop_reason) == (3, "max_ants")
    session.extend(1)
    assert len(session.select().assignments) == 2
    with pytest.raises(InvalidInput, match=r"scoring\.mode"):
        swarm("other", mode="script")


def test_findings_may_be_of_topics(tmp_path):
    session = start(tmp_path / "run", swarm={"goal": "findings"})
    done = session.run(
        lambda told: {"findings": [{"title": "thin", "node": node} for node in told.suggested_path]}
    )
    assert sorted(one.node for one in done.findings) == list("abcd") and done.stop_reason == "nothing_new"
