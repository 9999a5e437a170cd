"""What people and tools read: the Markdown report and the terminal."""

import json

import pytest
from markdown_it import MarkdownIt

from swarm_es import Session, audit
from tests.findings import by_title, claim, project, reader, report, swarm
from tests.support import obey, outputs, read, result, run_cli, start, team, write


@pytest.fixture
def judged():
    """One finding in each state that a single run can give."""
    project()
    session = swarm(mode="llm", iterations=1)
    real = claim(severity="high", detail="It calls `save_all()`.", fix="Raise it.")
    report(
        session, "ANT-1-1", real, claim("imagined", quote="return data"), claim("invented", quote="nothing")
    )
    report(
        session,
        "ANT-1-2",
        real,
        claim("by design", quote="timeout=None"),
        {"title": "vague", "severity": "low"},
    )
    ids = {title: one.id for title, one in by_title(session).items()}
    session.update(
        findings={ids[real["title"]]: "confirmed", ids["imagined"]: {"verdict": "refuted", "reason": "no"}}
    )
    session.dismiss(ids["by design"], reason="it must wait")
    return session


def test_the_report_opens_with_the_open_findings_and_the_analyst_gets_the_verdicts(judged):
    text = judged.report(markdown=True).markdown
    answer, rest = text.split("## Refuted")
    assert answer.startswith("# Where can this lose data?\n\n**2 open findings: 1 high, 1 low.**")
    for part in (
        "`src/store.py:4` · confirmed · found by 2 ants",
        "```\nexcept OSError:\n```",
        "`save_all()`",
    ):
        assert answer.count(part) == 1
    assert not any(title in answer for title in ("imagined", "by design")) and "invented" not in text
    assert "“imagined” no" in rest and text.rpartition("<!--")[0] in judged.next().prompt
    assert "vague" not in judged.findings(severity="high", format="markdown").markdown


def test_the_report_opens_with_what_was_not_read_and_a_row_for_each_of_many_findings():
    marks = (
        f"def f{n}():\n    g{n}()  # BUG high: a | b {f'word{n} ' * 12}\n" + "\n" * 8 for n in range(200)
    )
    write("a.py", "".join(marks))
    done = audit("Where can this lose data?", ant=reader, ants=1)
    opening = Session(done.run_dir).findings(format="markdown").markdown.partition("\n## Findings")[0]
    assert f"**Never read: {done.owed.never_read:,} lines.**" in opening[:300] and done.tally.open > 100
    assert MarkdownIt().enable("table").render(opening).count("<td>F-") == done.tally.open


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_winner_whose_claim_was_refuted_is_not_given_as_the_answer(is_listed):
    project()
    session = swarm(goal="best", mode="llm", iterations=2)
    for name in ("ANT-1-1", "ANT-1-2"):
        solution = {"summary": f"the theory of {name}", "content": f"the proof of {name}"}
        listed = [{"title": solution["summary"]}, claim()] if is_listed else None
        session.submit(result(name, ["src/store.py"], candidate_solution=solution, findings=listed))
    fallen = by_title(session)["the theory of ANT-1-1"].id
    session.update(scores={"ANT-1-1": 0.6, "ANT-1-2": 0.5}, findings={fallen: "refuted"})
    lines = [line for line in session.report(markdown=True).markdown.splitlines() if "of ANT-1-1" in line]
    assert len(lines) == 1 and lines[0].startswith("- Refuted")
    assert "theory of ANT-1-1" not in session.select().assignments[0].prompt.split("You are ANT")[0]


def test_best_json_says_when_the_winners_claim_is_dismissed(tmp_path):
    session = start(tmp_path, iterations=1)
    best = session.run(lambda told: obey(told) | {"candidate_solution": told.ant_id}).best
    assert "standing" not in read(team(session) / "best.json")
    session.dismiss(by_title(session)[best.ant_id].id, reason="known")
    assert read(team(session) / "best.json")["standing"] == session.next().best.standing == "dismissed"


@pytest.mark.parametrize("as_file", [False, True])
def test_a_result_that_comes_after_completion_reaches_the_report_files(as_file):
    project()
    session = swarm(iterations=1)
    report(session, "ANT-1-1")
    session.update()
    session.run(pytest.fail)
    if as_file:
        write(outputs(session) / "ant-1-2.json", {"findings": [claim("late")]})
        session.next()
    else:
        report(session, "ANT-1-2", claim("late"))
    assert [one["title"] for one in read(outputs(session) / "swarm-report.json")["findings"]] == ["late"]
    assert "### 1. late" in (outputs(session) / "best-solution.md").read_text(encoding="utf-8")
    assert session.next().action == "done" and len(list(session.events(types=["report.written"]))) == 2


def test_a_findings_text_stays_text():
    nasty = "# <img src=x> [a](http://b) `<b>` \x1b[31m"
    project({"src/store.py": f"fence = '```'  {nasty}\n"})
    session = swarm()
    report(session, "ANT-1-1", claim(nasty, quote="fence", detail=f"{nasty}\n```\n- {nasty}", fix=nasty))
    before, code, after = session.findings(format="markdown").markdown.split("````")
    assert "fence = '```'" in code and not any(
        part in before + after for part in ("<img", "<b>", "[a](", "\n```")
    )
    terminal = run_cli("--run-dir", "run", "findings", "--format", "text").stdout
    assert b"<img" in terminal and b"\x1b" not in terminal and "\x1b" not in before + code + after


def test_nested_content_is_a_list_and_not_json(tmp_path):
    session = start(tmp_path)
    session.select()
    content = json.dumps({"issues": [{"where": "the parser", "steps": ["read", "drop"]}]})
    session.submit(
        result("ANT-1-1", candidate_solution={"summary": "two", "content": content}, evidence=[{"a": [1]}])
    )
    session.update()
    text = session.report(markdown=True).markdown
    assert (
        "- issues:\n  - item 1:\n    - where: the parser\n    - steps:\n      - read\n" in text
        and "{" not in text
    )


def test_a_report_is_at_most_200_kb_and_says_where_the_rest_is(tmp_path):
    session = start(tmp_path, ants=3)
    for one in session.select().assignments:
        many = [{"title": f"{one.ant_id} {n} " + "é" * 200, "detail": "<" * 3000} for n in range(200)]
        session.submit(obey(one) | {"findings": many, "evidence": ["x" * 500] * 200})
    session.update()
    text = session.report(markdown=True).markdown
    assert 150_000 < len(text.encode()) <= 200_000 and "more: `swarm-es findings --format json`" in text
    assert "## Cost" in text and len(session.findings().findings) == 600


def test_a_run_on_a_completed_session_says_that_no_ant_ran_and_what_has_changed():
    project()
    config = {"task_space": {"auto_discover_from": "src/*.py"}, "convergence": {"max_iterations": 1}}
    assert Session("run").run(obey, config=config).warnings == ()
    write("src/other.py", "x = 3\n")
    again = Session("run").run(obey, config=config)
    assert (
        again.ants_run == 0
        and "No ant ran" in again.warnings[0]
        and "1 file has changed" in again.warnings[0]
    )


def test_the_report_files_are_set_aside_while_an_extended_session_goes_on(tmp_path):
    session = start(tmp_path, iterations=1)
    session.run(obey)
    session.extend(1)
    assert not (outputs(session) / "swarm-report.json").exists()
    session.rebuild()
    assert not (outputs(session) / "swarm-report.json").exists()
    session.run(obey)
    assert read(outputs(session) / "swarm-report.json")["iterations_completed"] == 2
