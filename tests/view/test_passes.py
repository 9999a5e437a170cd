"""An audit with a past: its passes, what it owes, decisions, and each worker's story."""

import pytest

from swarm_es import ChoiceNeeded, Session
from tests.findings import project, reader
from tests.support import write
from tests.test_audit import audit, code, git
from tests.test_audit_history import coordinate, crashing, edit, live_through_three_passes, text
from tests.view.support import END, HOSTILE, claim, facts, fits_a_phone, texts, tiles


def go(page, fragment):
    page.goto(page.url.partition("#")[0] + fragment)


def story(page, worker):
    go(page, f"{END}/{worker}")
    return texts(page, "#ant-steps b")


def test_the_page_has_the_passes_the_mappers_choice_and_who_decided_what(show):
    session, ids = live_through_three_passes()
    page = show(session, f"#{ids['steady']}")

    assert texts(page, "#pass-lines a") == ["3", "2", "1"]
    assert texts(page, "#pass-lines li > :nth-child(4)") == ["0", "1", "4"]
    assert texts(page, "#pass-lines li:last-child > :nth-child(n+3)") == ["2,000", "4", "at least $0.50"]
    assert texts(page, ".tile .badge") == ["0 new in pass 3"] and not texts(page, "#owed")
    assert texts(page, "#parts li") == ["src/b.py:1-1000", "src/a.py:1-1000"]
    assert texts(page, "#decided a") == ["steady", "imagined", "accepted"]
    assert "dismissed by dev-1" in texts(page, "#decided p")[2]
    decided = facts(page, ".card[open]")["Decisions"]
    assert decided.startswith("rated low by dev-2") and decided.endswith("only in tests")
    assert fits_a_phone(page)


def test_each_worker_has_its_own_story(show):
    session, ids = live_through_three_passes()
    page = show(session)
    assert texts(page, "#bills li:first-child > *")[::4] == ["mapper-1", "$0.50"]

    assert story(page, "mapper-1") == ["waiting", "running", "running", "done"]
    assert texts(page, "#result") == ["src/b.py:1-1000\nsrc/a.py:1-1000"]
    assert story(page, "ANT-2-1")[-3:] == ["failed", "withdrawn", "withdrawn"]
    for scorer, title in (("scorer-2", "steady"), ("scorer-2-2", "added")):
        assert story(page, scorer)[-1] == "done"
        assert facts(page, "#ant-facts")["Given"] == ids[title]
        assert [line.split()[0] for line in texts(page, "#result")[0].splitlines()] == [ids[title]]
    assert texts(page, "#round, #iteration") == ["Pass", "3"]


def test_a_coordinators_mapper_and_scorer_have_stories_too(show):
    project({"src/a.py": code("a", 5000, lost=5), "src/b.py": code("b", 900, lost=5)})
    session = Session(audit(ants=1, start_only=True, ant=None, scorer=None).run_dir)
    write(session.next().output_path, '{"parts": [[{"file": "src/b.py"}]]}')
    coordinate(session)
    session.next(usd={"scorer-1": 0.25})
    page = show(session)

    assert story(page, "mapper-1") == ["waiting", "leased", "done"]
    assert story(page, "scorer-1")[-1] == "done" and facts(page, "#ant-facts")["Cost"].startswith("$0.25")


def test_what_is_owed_comes_first_and_a_finding_whose_code_changed_is_marked(show):
    project({"src/a.py": code("a", 9, touched=5), "src/b.py": code("b", 9, untouched=5)})
    session = Session(audit(scorer=None).run_dir)
    edit("src/a.py", "step(6)", "step(0)")
    with pytest.raises(ChoiceNeeded):
        audit(ant=crashing, scorer=None)
    page = show(session)

    assert texts(page, "#owed-summary") == ["9 lines to read; 1 finding whose code has changed"]
    assert texts(page, "#debts li > :last-child") == ["src/a.py:1-9", "touched"]
    page.click(".chip[value=changed]")
    assert page.url.endswith("code=changed") and texts(page, ".card .title") == ["touched"]
    assert "before its code changed" in facts(page, ".card[open]")["Verdict"]


def test_what_is_older_than_a_change_stands_apart_and_only_the_change_is_mapped(show):
    untouched = "def other():\n" + "    step()\n" * 200
    project(
        {"src/a.py": f"def save():\n    old()  # BUG critical: older\n\n\n{untouched}", "src/b.py": untouched}
    )
    for words in (["init"], ["add", "src"], ["commit", "-m", "first"]):
        git(*words)
    edit("src/a.py", "older\n", "older\n    new()  # BUG low: brought in\n")

    def reviewer(assignment):
        found = reader(assignment)["findings"]
        return {"findings": [one | {"introduced": one["title"] != "older"} for one in found]}

    done = audit(since="HEAD", ant=reviewer)
    page = show(Session(done.run_dir))

    assert tiles(page)[f"Brought in since {git('rev-parse', 'HEAD'):.7}"] == "1"
    listed = texts(page, "#cards :is(.title, h3)")
    assert listed == ["brought in", "Older than this change, and not counted by the gate", "older"]
    assert texts(page, "#branches button > :is(.node, small)") == ["a.py", str(done.coverage.lines)]


def test_copy_gives_what_findings_show_prints(show):
    write("a.py", "first()\n\tstep_2()  # \x1b[31m\nstep_3()\n")
    config = {"swarm": {"goal": "findings"}, "task_space": {"nodes": ["a.py"]}}
    session = Session.create("run", config)
    session.select()
    found = [claim(HOSTILE, "a.py", 2, detail=f"{HOSTILE}\n\n- b.py:9"), claim("Invented", "gone.py", 3)]
    session.submit({"ant_id": "ANT-1-1", "findings": [*found, claim("Accepted", "a.py", 3)]})
    ids = [finding.id for finding in session.findings(all=True).findings]
    session.dismiss(ids[1], reason="by design")
    page = show(session)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    assert len(ids) == 3
    for name in ids:
        go(page, f"#{name}")
        page.click(f"#{name} .copy")
        page.wait_for_selector(f"#{name} >> text=Copied.")
        assert page.evaluate("navigator.clipboard.readText()") == session.show(name).markdown
    assert session.show(name).markdown == text(session, "findings", "show", name)
