"""`audit`: from one command to the findings, again next week, and after a crash."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import swarm_es
from swarm_es import ChoiceNeeded, InvalidInput, Outcome, QuotaReached, RuntimeFailure, Session
from swarm_es.agents import Model
from tests.faults import audit_kills
from tests.findings import by_title, project, reader, sceptic, states
from tests.support import cli, confirmed, run_cli, write

QUESTION = "Where can this lose data?"


def code(name, lines, **bugs):
    """`bugs` gives the line of each marked defect, by its title."""
    marks = {line: f"  # BUG high: {title}" for title, line in bugs.items()}
    return "".join(f"if {name}_{n}: step({n}){marks.get(n, '')}\n" for n in range(1, lines + 1))


def audit(paths="src", **options):
    return swarm_es.audit(QUESTION, paths, **{"ant": reader, "scorer": sceptic} | options)


def git(*words):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *who, *words], check=True, capture_output=True, text=True).stdout.strip()


def test_next_weeks_audit_carries_verdicts_over_and_reads_what_changed_first():
    kept, moved = code("a", 900, accepted=5, imagined=800), code("b", 900, shifted=20, mended=400)
    project(
        {"src/a.py": kept, "src/b.py": moved, "src/c.py": code("c", 2000, steady=7), "src/poetry.lock": "x\n"}
    )
    git("init")
    git("add", "src")
    git("commit", "-m", "first")
    first = audit()
    assert (first.ants, first.coverage.lines_read, first.left_out) == (3, 3800, {"lock file": 1})
    assert Session(first.run_dir).findings().commit == git("rev-parse", "HEAD")
    Session(first.run_dir).dismiss(by_title(Session(first.run_dir))["accepted"].id, reason="by design")

    same = audit(ant=pytest.fail)
    assert (same.ants, same.run_dir, len(same.findings)) == (
        0,
        first.run_dir,
        3,
    ) and "No ant ran" in same.message

    git("mv", "src/a.py", "src/renamed.py")
    write("src/b.py", "fresh = 1  # BUG low: added\n\n" + moved.replace("(400)  # BUG high: mended", "(0)"))
    judged = []
    second = audit(scorer=lambda brief: judged.extend(brief.findings) or sceptic(brief))
    session, ids = Session(second.run_dir), {one.title: one.id for one in first.findings}
    assert {title: (one.state, one.place, one.new) for title, one in by_title(session).items()} == {
        "added": ("confirmed", "src/b.py:1", True),
        "shifted": ("confirmed", "src/b.py:22", False),
        "steady": ("confirmed", "src/c.py:7", False),
        "accepted": ("dismissed", "src/renamed.py:5", False),
        "imagined": ("refuted", "src/renamed.py:800", False),
        "mended": ("gone", "src/b.py:400", False),
    }
    assert (second.ants, [one["title"] for one in judged], second.coverage.unread) == (
        1,
        ["shifted", "added"],
        {},
    )
    assert {part.file for part in session.select(2).assignments[0].reading} == {"src/b.py"}
    assert second.run_dir == first.run_dir
    assert by_title(session)["shifted"].id == ids["shifted"]

    write("src/moved.py", "# a new head\n" + Path("src/renamed.py").read_text())
    os.remove("src/renamed.py")
    third = Session(audit().run_dir)
    assert states(third)["mended"] == "gone" and by_title(third)["accepted"].place == "src/moved.py:6"
    assert by_title(third)["accepted"].reason == "by design"


def test_of_two_equal_lines_the_one_that_was_mended_is_gone():
    bug = "    pass  # BUG high: swallowed\n"
    project({"src/a.py": code("a", 5) + bug + code("b", 5) + bug + code("c", 5)})
    first = audit()
    Session(first.run_dir).dismiss(first.findings[0].id, reason="harmless")
    write("src/a.py", code("a", 5) + "    raise\n" + code("b", 5) + bug + code("c", 5))
    found = Session(audit().run_dir).findings(all=True).findings
    assert [(one.state, one.line, one.new) for one in found] == [("confirmed", 12, False), ("gone", 6, False)]


def test_an_audit_with_too_few_ants_gives_the_command_that_reads_on():
    project({f"src/{name}.py": code(name, 1500, **{f"in_{name}": 9}) for name in "abcdef"})
    first = audit(ants=5)
    assert first.ants == 5 and 7000 < first.coverage.lines_read <= 7500
    assert "--more" in first.next and "## Not read" in Path(first.report_path).read_text(encoding="utf-8")
    second = audit(more=True)
    assert second.ants <= 2 and second.coverage.unread == {}
    assert (second.tally.open, second.tally.new) == (6, 6 - first.tally.open)
    assert audit(baseline=first.run_dir).ants == audit().ants == 0
    other = swarm_es.audit("Is it fast?", "src", baseline=second.run_dir, dry_run=True)
    assert other.ants == 6


def test_the_command_that_read_on_keeps_its_dismissals_and_its_reading_when_it_comes_again():
    project({f"src/{name}.py": code(name, 1500, **{f"in_{name}": 9}) for name in "abc"})
    first = audit(ants=1, mapper=lambda brief: {"parts": [[{"file": "src/a.py"}]]}).run_dir
    second = audit(baseline=first)
    Session(second.run_dir).dismiss(next(one.id for one in second.findings if one.new), reason="by design")
    write("src/new.py", "x = 1\n")
    third = audit(baseline=first)
    assert (third.ants, third.tally.by_state) == (1, {"confirmed": 2, "dismissed": 1})
    assert audit(baseline=first).ants == 0


def test_a_branch_is_compared_with_the_main_line_each_time():
    project({"src/a.py": code("a", 9)})
    audit(run_dir="main")
    for lines in (10, 11):
        write("src/a.py", code("a", lines, added=3))
        assert audit(run_dir="branch", baseline="main").tally.new == 1


def test_the_same_call_resumes_and_pays_for_no_ant_twice():
    project({"src/a.py": code("a", 3000, lost=2999)})
    ants = []

    def ant(assignment):
        ants.append(assignment.ant_id)
        if len(ants) == 2:
            raise QuotaReached("later")
        return reader(assignment)

    with pytest.raises(ChoiceNeeded):
        audit(ant=ant, jobs=1)
    assert audit(dry_run=True).ants == 1
    done = audit(ant=ant)
    assert ants == ["ANT-1-1", "ANT-1-2", "ANT-1-2"] and [one.title for one in done.findings] == ["lost"]
    assert len(os.listdir(".swarm-es/runs")) == 1


def test_an_audit_that_is_killed_goes_on_and_pays_for_nothing_twice(tmp_path):
    assert audit_kills.trial(tmp_path, seed=1) > 2


def test_files_saved_anew_have_not_changed_and_a_cleaned_up_audit_still_counts():
    project({"src/[id]/a.py": code("a", 9, kept=3), "notes.txt": "words\n", "empty.py": ""})
    first = audit(".")
    Path("notes.txt").write_bytes(b"\xef\xbb\xbfwords\r\n")
    confirmed(Session(first.run_dir).cleanup)
    assert audit(".").ants == 0
    write("notes.txt", "other words\n")
    assert [one.new for one in audit(".").findings] == [False]


def paid(worker):
    return lambda work: Outcome(answer=worker(work), usd=1, tokens=10)


def test_a_budget_ends_an_audit_with_its_findings_judged_and_prices_the_rest():
    project({f"src/{name}.py": code(name, 1400, **{f"in_{name}": 9}) for name in "abcdef"})
    done = audit(ant=paid(reader), scorer=paid(sceptic), max_usd=3)
    assert (done.ants, done.cost.usd, list(done.tally.by_state)) == (2, 3, ["confirmed"])
    assert "budget" in done.warnings[-1] and "--max-usd 3 --more" in done.next
    rest = audit(baseline=done.run_dir, dry_run=True)
    assert rest.cost.usd == 1.5 * rest.ants


@pytest.mark.parametrize("names", ["abc", "abcdef"])
def test_a_higher_budget_goes_on_with_the_same_audit_and_the_same_one_buys_nothing(names):
    project({f"src/{name}.py": code(name, 1400, **{f"in_{name}": 9}) for name in names})
    tiny, same, some, enough, more = (
        audit(ant=paid(reader), scorer=paid(sceptic), max_usd=limit) for limit in (0.01, 0.01, 4, 20, 30)
    )
    assert [done.ants for done in (tiny, same, some, enough, more)] == [1, 0, 1, len(names) - 2, 0]
    assert (tiny.stop_reason, some.cost.usd, enough.warnings) == ("budget_usd", 4, ())
    assert (enough.run_dir, enough.coverage.unread) == (tiny.run_dir, {})
    assert enough.tally.by_state == {"confirmed": len(names)}


def test_scorers_for_many_findings_keep_to_the_budget():
    many = {f"defect_{n}": n for n in range(1, 242)}
    project({f"src/{name}.py": code(name, 1400, **many) for name in "abc"})
    workers = {"ant": paid(reader), "scorer": paid(sceptic)}
    with pytest.raises(ChoiceNeeded, match=r"61 findings had no scorer, and \$4.00 of \$4.00 are spent"):
        audit(**workers, max_usd=4)
    done = audit(**workers, max_usd=6)
    assert (done.cost.usd, done.tally.by_state) == (6, {"confirmed": 241})


def test_an_audit_says_when_its_budget_saw_no_cost_and_reads_what_changed_meanwhile():
    project()
    done = audit(ant=lambda told: write("src/other.py", "x = 3\n") and reader(told), max_usd=1)
    assert "none is known for ANT-1-1" in done.warnings[0]
    assert (done.complete, audit().complete) == (False, True)


def test_a_coordinator_can_finish_a_paused_audit():
    project({"src/a.py": code("a", 9, real=3)})
    with pytest.raises(ChoiceNeeded):
        audit(ant=lambda told: Outcome(error="later", trouble="limit"), scorer=None, run_dir="run")
    Session("run").resume()
    (told,) = Session("run").next().assignments
    assert told.prompt.endswith(f"{told.output_path}\n")
    write(told.output_path, reader(told))
    assert Session("run").next().findings.open == 1


def test_a_finding_that_was_mended_while_its_audit_ran_is_gone_from_the_next():
    project({f"src/{name}.py": code(name, 1500, **{f"in_{name}": 9}) for name in "abcde"})
    mended = []

    def scorer(brief):
        if not mended:
            mended.append(brief.findings[0]["title"])
            path = Path(brief.findings[0]["file"])
            path.write_text(path.read_text().replace("BUG", "was"))
        return sceptic(brief)

    audit(scorer=scorer)
    write("src/new.py", "x = 1\n")
    assert [title for title, state in states(Session(audit().run_dir)).items() if state == "gone"] == mended


def test_a_scorer_that_fails_is_named_with_its_cause_and_no_ant_is_paid_again():
    project({"src/a.py": code("a", 9, real=3)})
    with pytest.raises(RuntimeFailure, match=r"No verdict for F-\w+ \(the scorer failed twice.*F-unknown"):
        audit(scorer=lambda brief: {"findings": {"F-unknown": "confirmed"}})
    assert audit(ant=pytest.fail).tally.by_state == {"confirmed": 1}


@pytest.mark.parametrize(
    "form", [lambda id_: {id_: "refuted"}, lambda id_: {"findings": [{"id": id_, "verdict": "Refuted"}]}]
)
def test_a_scorer_may_print_its_verdicts_bare_or_as_a_list(form):
    project({"src/a.py": code("a", 9, doubtful=3)})
    done = audit(scorer=lambda brief: f"My verdicts:\n{json.dumps(form(brief.findings[0]['id']))}")
    assert done.tally.by_state == {"refuted": 1}


def test_a_dry_run_writes_nothing_and_estimates_the_cost():
    project({"src/a.py": code("a", 30_000)})
    done = audit(ant=Model("openai:gpt-4o"), scorer=None, dry_run=True)
    assert done.ants == 12 and 100_000 < done.cost.tokens < 400_000 and 0.3 < done.cost.usd < 3
    assert "--model openai:gpt-4o" in done.next and not os.path.exists(".swarm-es")
    assert cli("audit", QUESTION, "--dry-run")["cost"] is None


@pytest.mark.parametrize(
    ("objective", "paths", "options", "cause"),
    [
        ("src", ".", {}, "objective comes first"),
        (" ", "src", {}, "needs an objective"),
        (QUESTION, "nowhere", {}, "no nowhere"),
        (QUESTION, "assets", {}, 'no text to read in "assets". Left out: 1 binary'),
        (QUESTION, "src", {"ants": 0}, "from 1"),
        (QUESTION, "src", {"baseline": "src"}, "holds no session"),
        (QUESTION, "src", {"ant": None}, "who reads"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(objective, paths, options, cause):
    project({"src/a.py": "x = 1\n", "assets/logo.png": "\0"})
    with pytest.raises(InvalidInput, match=cause):
        swarm_es.audit(objective, paths, **{"ant": reader} | options)
    assert not os.path.exists(".swarm-es")


def test_a_run_dir_holds_one_question_and_a_start_that_failed_binds_nothing():
    project()
    with pytest.raises(InvalidInput):
        audit(run_dir="mine", ant=["no-such-program"])
    assert audit(run_dir="mine", scorer=None).run_dir == os.path.abspath("mine")
    with pytest.raises(InvalidInput, match="another objective"):
        swarm_es.audit("Is it fast?", "src", ant=reader, run_dir="mine")
    swarm_es.audit("Is it fast?", "src", ant=reader, run_dir="yours-2026")
    assert audit(run_dir="yours").run_dir == os.path.abspath("yours")


def test_the_demo_audits_a_tree_elsewhere_and_its_commands_work(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    write(tree / "pkg/io.py", "def close(f):\n    try:\n        f.close()\n    except:\n        pass\n")
    shown = run_cli("--text", "--run-dir", "run", "demo", "--goal", "findings", tree).stdout.decode()
    for part in (
        "HIGH      close() swallows every BaseException",
        "pkg/io.py:4",
        "4 | except:",
        "100% of 5 lines",
        "findings    1 open: 1 high",
    ):
        assert part in shown
    assert "swarm-es --run-dir run findings" in shown and os.listdir(tree) == ["pkg"]

    checker = f'"{sys.executable}" "{os.path.abspath("run/example/checker.py")}"'
    again = cli("audit", "Is an error lost?", "pkg", "--ant", checker, "--ants", 1, cwd=tree)
    assert [one["id"] for one in again["findings"]] == [one.id for one in Session("run").findings().findings]


def test_the_demo_does_not_audit_its_own_checker():
    project()
    assert Session("run").demo(".", goal="findings").coverage.files == 2
