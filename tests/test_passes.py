"""An audit's answer stays true through edits, branches and failures, and costs only what has changed."""

import threading
from pathlib import Path

import pytest

import swarm_es
from swarm_es import ChoiceNeeded, Outcome, QuotaReached, Session
from tests.faults.histories import git, perfect_ant, perfect_scorer
from tests.findings import project, states
from tests.support import Clock, cli, confirmed, run_cli, write
from tests.workers import reviewer

QUESTION = "Where can this lose data?"
GUARD, LOST = "do_guard(a)", "store(a)  # BUG high: lost"


def function(name, *body):
    return "".join([f"def {name}(a):\n", *(f"    {line}\n" for line in body), "    return a\n\n\n"])


def filler(name, lines):
    return "".join(function(f"{name}_{n}", *[f"step({n})"] * 16) for n in range(lines // 20))


def audit(paths="src", **options):
    return swarm_es.audit(QUESTION, paths, **{"ant": perfect_ant, "scorer": perfect_scorer} | options)


def after(text, **options):
    """The findings' states, by title, once src/a.py has that text."""
    write("src/a.py", text)
    done = audit(**options)
    assert done.complete
    return states(Session(done.run_dir))


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "-m", "Work")


def crash(_):
    raise OSError("simulated")


def limit(_):
    raise QuotaReached("simulated")


with_and_without_a_scorer = pytest.mark.parametrize("scorer", [perfect_scorer, None], ids=["scorer", "none"])


def test_the_gate_fails_once_a_defect_is_added():
    project({"src/a.py": function("save", "store(a)")})
    first, gate = (
        ["--run-dir", "ci", "audit", QUESTION, "src"],
        ["--run-dir", "ci", "findings", "--fail-on", "high"],
    )
    cli(*first, "--ant", reviewer("calls"))
    cli(*gate)
    write("src/a.py", function("save", LOST))
    assert "src/a.py:1-" in run_cli(*gate).stderr.decode() and cli(*gate, code=6)["owed"]["to_read"]
    cli(*first, "--ant", reviewer("calls"))
    assert [one["title"] for one in cli(*gate, code=5)["findings"]] == ["lost"]
    assert cli(*first, "--ant", reviewer("calls"), "--fail-on", "high", code=5)["ants"] == 0


def test_what_was_refuted_for_its_guard_is_judged_again_without_it():
    def hasty(assignment):
        return {"findings": [{"title": "lost", "severity": "high", "file": "src/a.py", "quote": LOST}]}

    assert after(function("save", GUARD, LOST), ant=hasty) == {"lost": "refuted"}
    assert after(function("save", LOST), ant=lambda told: {"findings": []}) == {"lost": "confirmed"}


@with_and_without_a_scorer
def test_a_guard_above_the_quote_ends_a_finding_and_reverting_it_costs_nothing(scorer):
    before = after(function("save", LOST), scorer=scorer)
    assert after(function("save", GUARD, LOST), scorer=scorer) == {"lost": "gone"}
    assert after(function("save", LOST), ant=pytest.fail, scorer=scorer and pytest.fail) == before


@with_and_without_a_scorer
def test_a_dismissal_stays_with_its_function_and_outlasts_edits(scorer):
    write("src/a.py", function("save", LOST) + function("load", "read(a)"))
    done = audit(scorer=scorer)
    Session(done.run_dir).dismiss(done.findings[0].id, reason="Only tests call it")
    edited = function("save", "log(a)", LOST) + function("load", "read(a)")
    assert after(edited, scorer=scorer) == {"lost": "dismissed"}
    write("src/a.py", function("save", "log(a)") + function("load", LOST))
    (other,) = audit(scorer=scorer).findings
    assert other.id != done.findings[0].id and other.line == 7


def test_a_scorer_is_shown_a_dismissals_reason_and_may_say_that_it_no_longer_holds():
    write("src/a.py", function("save", LOST))
    done, told = audit(), []
    Session(done.run_dir).dismiss(done.findings[0].id, reason="Only tests call it")

    def scorer(brief):
        told.append(brief.prompt)
        return {
            "findings": {
                brief.findings[0]["id"]: {"verdict": "confirmed", "reopen": True, "reason": "Now public"}
            }
        }

    assert after(function("save", "publish(a)", LOST), scorer=scorer) == {"lost": "confirmed"}
    assert "Only tests call it" in told[0]
    assert after(function("save", LOST), ant=pytest.fail) == {"lost": "dismissed"}


def test_a_dismissal_comes_back_with_its_branch_and_no_ant_runs():
    git("init", "-b", "main")
    write("src/a.py", function("save", LOST))
    done = audit()
    Session(done.run_dir).dismiss(done.findings[0].id, reason="Accepted")
    commit()
    git("checkout", "-b", "other")
    assert after(function("other", "step(a)")) == {"lost": "gone"}
    commit()
    for branch, state in (("main", "dismissed"), ("other", "gone"), ("main", "dismissed")):
        git("checkout", branch)
        assert audit(ant=pytest.fail, scorer=pytest.fail).ants == 0
        assert [(one.id, one.state) for one in Session(done.run_dir).findings(all=True).findings] == [
            (done.findings[0].id, state)
        ]


@pytest.mark.parametrize(("between", "other_lines"), [(LOST, 6000), ("store(a)", 20)])
def test_what_comes_back_unread_is_read_if_it_has_a_findings_line_or_all_else_is_read(between, other_lines):
    project({"src/a.py": function("save", LOST), "src/b.py": filler("b", other_lines)})
    cli("audit", QUESTION, "src", "--ants", "2", "--start-only")
    after(function("keep", between), ants=2)
    write("src/a.py", function("save", LOST))
    assert [one.title for one in audit(ants=2).findings] == ["lost"]


def test_a_commit_that_is_made_during_a_pause_is_read():
    project({"src/a.py": filler("a", 100)})
    with pytest.raises(ChoiceNeeded):
        audit(ant=limit)
    write("src/b.py", function("save", LOST))
    done = audit()
    assert (done.complete, done.coverage.unread, [one.title for one in done.findings]) == (True, {}, ["lost"])


def test_an_audit_that_has_gone_stale_goes_on_and_the_log_says_why(monkeypatch):
    project({"src/a.py": function("save", LOST)})
    with pytest.raises(ChoiceNeeded):
        audit(ant=limit, run_dir="run")
    clock, opened = Clock(), swarm_es.commands.locator.open_journal
    clock.advance(days=2)
    assert Session("run", clock=clock).reconcile().state == "stale_candidate"
    module = __import__("sys").modules["swarm_es.audit.command.audit"]
    monkeypatch.setattr(module, "open_journal", lambda layout: opened(layout, clock=clock))
    assert audit(run_dir="run", actor="ops").complete
    resumed = [one for one in Session("run").events(types=["transition"]) if one.source == "stale_candidate"]
    assert [(one.actor, one.target, "typed again" in one.reason) for one in resumed] == [
        ("ops", "active", True)
    ]


def test_the_parts_of_ants_that_crashed_are_owed_and_then_read():
    project({f"src/{name}.py": filler(name, 1480) + function(name, LOST) for name in "abcd"})
    first = audit(ant=lambda told: (crash if told.ant_id[-1] in "24" else perfect_ant)(told))
    assert (first.gate, first.complete, len(first.findings)) == (6, False, 2)
    assert 2900 < first.owed.n_lines < 3100 and "incomplete" in first.message
    second = audit()
    assert (second.gate, second.ants, len(second.findings)) == (0, 2, 4)


@pytest.mark.parametrize(
    "answer", [Outcome(error="it refused", trouble="cap"), {"findings": [], "incomplete": True}]
)
def test_a_part_that_was_refused_or_cut_off_is_owed_and_not_bought_again_in_that_pass(answer):
    project({f"src/{name}.py": filler(name, 1500) for name in "abc"})
    done = audit(ant=lambda told: answer if told.ant_id == "ANT-1-2" else perfect_ant(told))
    assert (done.ants, done.gate, done.owed.n_lines) == (3, 6, 1500)


def test_when_every_ant_has_failed_the_gate_says_so():
    project({"src/a.py": function("save", LOST)})
    with pytest.raises(ChoiceNeeded):
        audit(ant=crash, run_dir="run")
    done = run_cli("--run-dir", "run", "findings", "--fail-on", "high", "--format", "sarif")
    assert done.returncode == 6 and b"nothing was read" in done.stderr


def test_allow_incomplete_is_on_the_audit_trail_and_what_was_owed_is_then_never_read():
    project({"src/a.py": filler("a", 100)})
    audit(run_dir="run")
    write("src/b.py", function("save", LOST))
    gate = ["--run-dir", "run", "--actor", "ops", "findings", "--fail-on", "high"]
    cli(*gate, code=6)
    waived = run_cli(*gate, "--allow-incomplete")
    assert waived.returncode == 0 and b"never read" in waived.stderr and b"5 lines" in waived.stderr
    assert [one.actor for one in Session("run").events(audit=True) if one.type == "owed.waived"] == ["ops"]
    assert audit(run_dir="run").ants == 0 and audit(run_dir="run", more=True).tally.open == 1


def test_more_ants_and_a_scorer_are_applied_to_a_finished_audit():
    project({"src/a.py": "".join(function(f"f{n}", LOST, *["step()"] * 15) for n in range(220))})
    found = audit(ants=1, scorer=None).tally.open
    assert audit(ants=1, scorer=None).ants == 0
    judged = audit(ants=1, ant=pytest.fail)
    assert judged.tally.by_state == {"confirmed": found}
    more = audit(ants=3)
    assert (more.ants, more.tally.by_state, more.coverage.unread) == (2, {"confirmed": 220}, {})


def test_what_git_tracks_and_a_notebooks_cells_are_read_and_a_worktree_is_not():
    git("init", "-b", "main")
    plot = {"output_type": "display_data", "data": {"image/png": "iVBOR" * 9000}}
    cell = {"cell_type": "code", "source": function("cell", "draw(a)  # BUG low: drawn"), "outputs": [plot]}
    project({"src/lib/store.py": function("save", LOST), "src/plot.ipynb": {"nbformat": 4, "cells": [cell]}})
    commit()
    write(".gitignore", "lib/\n")
    git("worktree", "add", "trees/one")
    done = audit(".")
    assert sorted(one.file for one in done.findings) == ["src/lib/store.py", "src/plot.ipynb"]
    assert done.coverage.files == 3 and any(name.startswith("trees/one") for name in done.left_out_files)


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("保存に失敗しても何も表示されません", "shift_jis"), ("Ошибка записи молча пропускается", "cp1251")],
)
def test_a_quote_from_a_file_in_an_older_encoding_stands(words, encoding):
    Path("src").mkdir()
    Path("src/a.py").write_bytes(
        function("save", f"# {words}", f"say('{words}')  # BUG high: lost").encode(encoding)
    )
    (finding,) = audit().findings
    assert words in finding.quote and finding.state == "confirmed"


def test_no_ant_reads_our_own_page_or_reports():
    project({"src/a.py": function("save", LOST)})
    session = Session(audit(".").run_dir)
    session.view("page.html")
    for form in ("sarif", "markdown", "json", "text"):
        Path(f"findings.{form}").write_bytes(run_cli("findings", "--format", form).stdout)
    assert audit(".", ant=pytest.fail).ants == 0


def test_typed_in_a_folder_of_the_repository_it_is_the_same_audit(monkeypatch):
    git("init", "-b", "main")
    project({"src/a.py": function("save", LOST)})
    first = audit()
    monkeypatch.chdir("src")
    second = audit(".", ant=pytest.fail)
    assert (second.run_dir, second.findings[0].place) == (first.run_dir, "src/a.py:2")
    assert second.findings[0].id == first.findings[0].id


def test_a_result_that_comes_while_the_scorer_works_is_judged():
    project({f"src/{name}.py": filler(name, 1480) + function(name, LOST) for name in "ab"})
    session = Session(swarm_es.audit(QUESTION, "src", start_only=True).run_dir)
    prompt, slow = session.next().assignments
    session.submit({"ant_id": prompt.ant_id, **perfect_ant(prompt)})
    with pytest.raises(swarm_es.RuntimeFailure, match="next offers the scorer"):
        session.update()
    for late in (True, False):
        step = session.next()
        if late:
            session.submit({"ant_id": slow.ant_id, **perfect_ant(slow)})
        asked = [
            one.id
            for one in session.findings().findings
            if one.id in step.prompt and one.state == "unchecked"
        ]
        assert step.action == "score" and len(asked) == 1
        write(step.output_path, {"findings": {asked[0]: {"verdict": "confirmed"}}})
    assert session.next().findings.by_state == {"confirmed": 2}


def size_of(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def test_an_edit_costs_one_small_ant_and_the_record_grows_only_by_what_changed():
    files = {
        f"src/m{n}.py": filler(f"m{n}", 500) + "".join(function(f"f{n}_{k}", LOST) for k in range(5))
        for n in range(20)
    }
    project(files)
    run_dir = audit().run_dir
    first = size_of(run_dir)
    for number in range(5):
        write(f"src/m{number}.py", files[f"src/m{number}.py"].replace("step(7)", "step(70)", 1))
        told = []
        done = audit(ant=lambda one, told=told: told.append(one) or perfect_ant(one), scorer=pytest.fail)
        assert [[part.last_line - part.first_line + 1 for part in one.reading] for one in told] == [[20]]
        assert (done.tally.open, done.run_dir) == (100, run_dir)
    assert size_of(run_dir) < 1.25 * first


def test_text_that_has_only_moved_is_not_read_and_a_copy_is():
    save, load = function("save", LOST), function("load", "read(a)")
    write("src/a.py", save + load)
    (first,) = audit().findings
    project({"src/a.py": load.replace("    ", "\t"), "src/b.py": save})
    (moved,) = audit(ant=pytest.fail, scorer=pytest.fail).findings
    assert (moved.id, moved.place) == (first.id, "src/b.py:2")
    write("src/c.py", save)
    done = audit()
    assert (done.ants, sorted(one.file for one in done.findings)) == (1, ["src/b.py", "src/c.py"])


def test_an_edit_under_a_working_ant_is_read_again():
    project({"src/a.py": function("save", "store(a)")})
    edited = threading.Event()

    def ant(assignment):
        if not edited.is_set():
            edited.set()
            write("src/a.py", function("save", LOST))
        return perfect_ant(assignment)

    assert audit(ant=ant).gate == 6
    done = audit(ant=ant)
    assert (done.complete, done.ants, done.tally.by_state) == (True, 1, {"confirmed": 1})


@pytest.mark.parametrize("ending", ["fail", "cleanup"])
def test_after_a_session_was_ended_a_new_one_starts_from_it(ending):
    project({"src/a.py": function("save", LOST)})
    first = audit()
    if ending == "fail":
        write("src/b.py", function("load", "read(a)"))
        with pytest.raises(ChoiceNeeded):
            audit(ant=limit)
        Session(first.run_dir).fail(reason="Given up")
    else:
        confirmed(Session(first.run_dir).cleanup)
    second = audit()
    assert (second.run_dir, second.ants) == (f"{first.run_dir}-2", ending == "fail")
    assert [one.id for one in second.findings] == [first.findings[0].id] and audit().run_dir == second.run_dir


def test_exclude_leaves_out_more_and_context_reaches_every_worker():
    project(
        {
            "src/a.py": function("save", LOST),
            "src/gen/b.py": function("made", LOST),
            "AGENTS.md": "Disks are mirrored.\n",
        }
    )
    told = []
    done = audit(
        ant=lambda one: told.append(one.prompt) or perfect_ant(one),
        scorer=lambda one: told.append(one.prompt) or perfect_scorer(one),
        exclude="gen/",
        context="AGENTS.md",
    )
    assert [one.file for one in done.findings] == ["src/a.py"] and list(done.left_out) == ["excluded"]
    assert len(told) == 2 and all("Disks are mirrored." in prompt for prompt in told)
    assert audit().tally.open == 2


@pytest.mark.parametrize("pattern", ["gne/", "src/[gen", "src/gen/b.pyy"])
def test_an_exclusion_that_matches_nothing_is_named_also_in_a_dry_run(pattern):
    project({"src/a.py": function("save", LOST), "src/gen/b.py": function("made", LOST)})
    for dry_run in (True, False):
        (warning,) = audit(exclude=["a.py", pattern], dry_run=dry_run).warnings
        assert pattern in warning and "matches nothing" in warning


def test_init_warns_of_more_ants_than_the_text_needs():
    project({"src/a.py": filler("a", 2000)})
    config = {"swarm": {"goal": "findings"}, "task_space": {"auto_discover_from": "src"}}
    (warning,) = Session("run").init(config, dry_run=True).warnings
    assert "set swarm.max_ants to 2" in warning
    config["swarm"]["max_ants"] = 2
    assert Session("run").init(config, dry_run=True).warnings == ()


def test_a_baseline_whose_name_differs_by_a_number_does_not_make_every_repeat_read_on():
    project({"src/a.py": filler("a", 6000)})
    audit(run_dir="runs/pr-12", ants=1)
    options = {"run_dir": "runs/pr-13", "baseline": "runs/pr-12", "ants": 1}

    assert [audit(**options).ants, audit(**options).ants] == [1, 0]


SCRIPT = """\
function save(rows) {
    /* It's
       one row. */
    if (rows) {
        run(`INSERT
            INTO t`)
    }
}
"""


@pytest.mark.parametrize(
    ("name", "objective", "keeps_it"),
    [("a.js", QUESTION, False), ("a.js", "Is any indentation misleading?", True), ("a.yaml", QUESTION, True)],
)
def test_indentation_is_shown_only_where_it_matters(name, objective, keeps_it):
    project({f"src/{name}": SCRIPT})
    told = []

    def ant(assignment):
        told.append(assignment.prompt)
        return {"findings": [{"title": "Lost", "file": f"src/{name}", "quote": "if (rows) {\nrun(`INSERT"}]}

    done = swarm_es.audit(objective, "src", ant=ant)
    lines = [line if keeps_it or "INTO" in line else line.lstrip() for line in SCRIPT.splitlines()]
    assert "\n".join(f"{number}| {line}" for number, line in enumerate(lines, 1)) in told[0]
    assert [(one.line, one.last_line) for one in done.findings] == [(4, 5)]
