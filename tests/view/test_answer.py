"""The page that opens first."""

import gzip
import sys
from base64 import b64decode
from pathlib import Path

import pytest

import swarm_es
from swarm_es import ChoiceNeeded, Outcome, QuotaReached, Session
from swarm_es.projections.view import limits
from tests.findings import reader, sceptic
from tests.support import DATA, log_of, obey, play, result, start, write
from tests.view.support import END, HOSTILE, begin_audit, claim, facts, fits_a_phone, texts, tiles

PROGRAMS = Path(__file__).parents[1] / "programs"
SIZES = {"shop/cart.py": 40, "shop/pay/card.py": 30, "shop/pay/bank.py": 20, "tools/sync.py": 110}


@pytest.fixture
def audit():
    """Two ants that had room for part of the code, and findings in every state that they can reach."""
    session, assignments = begin_audit(SIZES, lines_per_ant=60, scoring={"mode": "llm"})
    lost = claim("An order is lost", "shop/cart.py", 12, severity="high", fix="Call `save()` first.")
    first = [
        claim("A typo in a log line", "tools/sync.py", 3, severity="low"),
        lost,
        claim("A card is charged twice", "shop/pay/card.py", 7, severity="critical"),
    ]
    second = [lost, claim("Invented", "shop/cart.py", 5, quote="drop_table()")]
    session.submit({"ant_id": "ANT-1-1", "findings": first})
    session.submit({"ant_id": "ANT-1-2", "findings": second})
    ids = {finding.title: finding.id for finding in session.findings().findings}
    verdicts = {
        ids["An order is lost"]: {"verdict": "confirmed", "reason": "Nothing saves it."},
        ids["A card is charged twice"]: {"verdict": "refuted", "reason": "The key is reused."},
    }
    session.update(findings=verdicts)
    return session, ids, assignments


def bills(page):
    """Each line's name, status, tokens and dollars."""
    cells = "lines => lines.map(line => [0, 1, 3, 4].map(index => line.children[index].textContent))"
    return page.locator("#bills li, #bills-total li").evaluate_all(cells)


# Findings


def test_the_first_screen_has_the_worst_open_finding_in_its_code(show, audit):
    page = show(audit[0])

    assert texts(page, ".card .title") == ["An order is lost", "A typo in a log line"]
    assert texts(page, ".card[open] .standing > *") == ["shop/cart.py:12", "confirmed", "found by 2 ants"]
    assert page.text_content(".code").split() == [f"step_{line}()" for line in range(8, 17)]
    assert (texts(page, ".code mark"), page.get_attribute(".code mark", "data-line")) == (
        ["step_12()\n"],
        "12",
    )
    told = facts(page, ".card[open]")
    assert (told["Fix"], told["Verdict"]) == ("Call save() first.", "confirmed Nothing saves it.")
    assert page.locator(".code mark").bounding_box()["y"] < page.viewport_size["height"]
    assert tiles(page)["Open findings"] == "2"
    assert page.is_hidden("#slider")
    assert fits_a_phone(page)

    page.click(".witness >> text=ANT-1-2")
    assert page.text_content("#ant-name") == "ANT-1-2" and page.is_visible("#slider")
    assert list(facts(page, "#ant-facts")) == ["Given", "Findings", "Cost"]
    assert not any(map(page.is_visible, ("#graph", "#scores", "#best-score")))
    page.go_back()
    assert page.is_visible(".code mark")


def test_findings_are_filtered_by_group_words_and_place_and_a_link_lifts_the_filters(show, audit):
    session, ids, _ = audit
    page = show(session)

    def listed():
        return texts(page, ".card .title")

    page.click(".chip[value=unsupported]")
    assert listed() == ["Invented"]
    assert "not matched to a file" in page.text_content(".card") and page.locator(".code").count() == 0

    page.click(".chip[value=open]")
    page.click("#branches >> text=tools/")
    assert listed() == ["A typo in a log line"]
    page.click("#findings-path button")

    page.keyboard.press("/")
    page.keyboard.type("STEP_12 ant-1-2")
    assert listed() == ["An order is lost"]
    page.keyboard.press("Enter")
    assert page.url.endswith(f"#{ids['An order is lost']}?words=STEP_12+ant-1-2")

    page.goto(page.url.replace(ids["An order is lost"], ids["A card is charged twice"]))
    assert facts(page, ".card[open]")["Verdict"] == "refuted The key is reused."


def test_the_map_has_each_files_lines_and_what_was_read_of_them(show, audit):
    session, _, assignments = audit
    parts = [part for assignment in assignments for part in assignment.reading]
    read = {(part.file, line) for part in parts for line in range(part.first_line, part.last_line + 1)}
    page = show(session)

    assert 0 < len(read) < 200
    assert tiles(page)["Given to ants that answered"] == f"{len(read) // 2}%"
    assert f"{200 - len(read)} lines unread" in page.text_content("#tiles")
    assert page.text_content("#read-note").startswith(f"Unread: {200 - len(read)} of 200 lines.")
    cells = page.locator(".cell:not(.folder)").evaluate_all(
        "cells => cells.map(cell => [cell.title, cell.style.getPropertyValue('--read')])"
    )
    assert {title.split("\n")[0]: share for title, share in cells} == {
        Path(name).name: f"{100 * sum(file == name for file, _ in read) // n_lines}%"
        for name, n_lines in SIZES.items()
    }
    assert all(("unread: lines" in title) == (share not in ("0%", "100%")) for title, share in cells)
    tools, shop = (cell.bounding_box() for cell in page.locator(".cell.outermost").all())
    assert tools["width"] / shop["width"] == pytest.approx(110 / 90, rel=0.01)

    page.click(".cell.outermost[title^=shop]")
    assert texts(page, "#branches .node") == ["cart.py", "pay/"]
    assert texts(page, "#branches .badge") == ["1"]


def test_a_file_with_a_finding_that_no_ant_was_given_says_what_is_counted(show):
    session, assignments = begin_audit(dict.fromkeys(["a.py", "b.py", "c.py"], 60), lines_per_ant=60)
    name = min({"a.py", "b.py", "c.py"} - {part.file for part in assignments[0].reading})
    session.submit({"ant_id": "ANT-1-1", "findings": [claim("Seen in passing", name, 1)]})

    page = show(session, f"#read?in={name}")

    assert page.get_attribute(".cell.picked", "title").split("\n") == [
        name,
        "0% of 60 lines given to an ant that answered",
        "1 open finding",
    ]
    assert page.text_content("#read-note").startswith(
        f"Unread in {name}: 60 of 60 lines. An ant can still look"
    )


def test_after_a_second_pass_findings_are_new_known_or_dismissed(show):
    known = "a = 1  # BUG high: An old fault\nb = 2  # BUG low: A matter of taste\n"
    write("src/old.py", known)
    first = swarm_es.audit("Find faults.", "src", ant=reader)
    Session.open(first.run_dir).dismiss(first.findings[1].id, reason="It is meant.", actor="ops")
    write("src/new.py", "c = 3  # BUG medium: A fresh fault\n")

    page = show(Session.open(swarm_es.audit("Find faults.", "src", ant=reader, scorer=sceptic).run_dir))

    assert texts(page, ".standing > :last-child") == ["known", "new"]
    assert texts(page, ".tile .badge") == ["1 new in pass 2"]
    page.click(".chip[value=dismissed]")
    assert texts(page, ".standing .verdict") == ["dismissed by ops"]
    assert facts(page, ".card")["Verdict"] == "dismissed It is meant."
    page.click("#bills >> text=scorer-2")
    assert "is confirmed (medium). as the code shows" in page.text_content("#result")


def test_a_large_audit_is_listed_in_parts_and_says_what_it_left_out(show, monkeypatch):
    monkeypatch.setattr(limits, "FINDINGS", 45)
    monkeypatch.setattr(limits, "BRANCHES", limits.Allowance(total=6, least=1, most=100))
    sizes = {f"src/m{number}.py": 10 for number in range(50)}
    session, _ = begin_audit(sizes)
    session.submit({"ant_id": "ANT-1-1", "findings": [claim(f"Fault in {name}", name, 1) for name in sizes]})

    page = show(session)

    assert (tiles(page)["Open findings"], page.locator(".card").count()) == ("50", 25)
    page.click("#cards .more")
    assert page.locator(".card").count() == 45
    assert page.text_content("#findings-note").startswith("The last 5 are left out")
    page.click("#branches .more")
    assert texts(page, "#branches > :last-child > *")[:3] == ["44 more", "44", "440"]


def test_invented_evidence_is_flagged_wherever_it_is_shown(show, tmp_path):
    write("a.py", "pass\n")
    cited = "src/nope.py:999"
    session = start(tmp_path / "run", ["a.py", "b"], iterations=1)
    answer = result("ANT-1-1", ["a.py"], evidence=["a.py:1", cited], candidate_solution=f"see {cited}")
    session.run(
        lambda assignment: answer | {"ant_id": assignment.ant_id}, analyst=lambda _: f"It is at `{cited}`."
    )

    page = show(session)

    mark = f"[unsupported: {cited} not found]"
    assert [
        place
        for place in ("#best", "#report", ".card .title", ".card .body")
        if mark not in page.text_content(place)
    ] == []
    assert "a.py:1 [" not in page.text_content("#best")
    page.click("#best >> text=ANT-1-1")
    assert mark in page.text_content("#result")
    page.fill("#filter", f"see {cited}")
    assert {mark in text for text in texts(page, ".row")} == {True}
    assert facts(page, "#ant-facts")["Invented"] == cited


# The best path, and the analyst


def test_the_best_path_and_the_ranked_nodes_are_the_reports(show, tmp_path):
    session = start(tmp_path / "run", "abcdef", scoring={"mode": "llm"})
    session.select()
    session.submit(result("ANT-1-1", "ab", candidate_solution={"summary": "a dead end"}))
    session.submit(result("ANT-1-2", "cde", candidate_solution={"summary": "the way out"}))
    session.update(scores={"ANT-1-1": 0.3, "ANT-1-2": 0.8})

    page = show(session)

    assert (tiles(page)["Best score"], texts(page, "#winner .node")) == ("0.8000", list("cde"))
    assert facts(page, "#best")["Found"].strip() == "the way out"
    assert texts(page, "#other-paths .node") == list("ab")
    assert texts(page, "#ranking .node") == [found.node for found in session.report().nodes]
    assert page.text_content("#nodes-note") == "Never visited: 1 node."
    assert "unverified" not in page.text_content("#answer-page")
    assert fits_a_phone(page)


@pytest.mark.parametrize(("limit", "last"), [(12, "clue 12"), (8, "[The last 4 are left out")])
def test_the_best_path_has_its_content_and_all_its_evidence_or_a_note(
    show, session, monkeypatch, limit, last
):
    monkeypatch.setattr(limits, "EVIDENCE", limit)
    evidence = [f"clue {number}" for number in range(1, 13)]
    solution = {"summary": "the way out", "content": "left,\n  then right"}
    session.select()
    session.submit(result("ANT-1-1", evidence=evidence, candidate_solution=solution))
    session.submit(result("ANT-1-2", score=0.1))
    session.update()

    page = show(session)

    shown = texts(page, "#winner-facts p")
    assert shown[:limit] == evidence[:limit] and shown[-1].startswith(last)
    assert facts(page, "#best")["Content"] == solution["content"]


def test_a_self_score_is_unverified_and_an_unreported_cost_unknown(show, session):
    page = show(play(session))

    assert texts(page, ".tile .badge, #winner-facts .badge") == ["unverified"] * 2
    assert (tiles(page)["Cost"], bills(page)[-1][2:]) == ("unknown", ["unknown", "unknown"])
    page.click("#replay-tab")
    assert page.text_content("#spent") == "unknown"
    assert texts(page, "#best-mark, #ant-facts .badge") == ["unverified"] * 2


def test_the_analysts_report_is_on_the_first_page_and_in_its_own_story(show, tmp_path):
    report = f"""# Verdict

Fix **this** in __init__.py, as [the guide](javascript:alert(1)) and [docs](https://example.org/a) say.

3. `code`

![a picture](https://example.org/x.png) {HOSTILE}

| a | b |
|---|---|
| 1 | 2 |
"""
    session = start(tmp_path / "run", iterations=1)
    session.run(obey, analyst=lambda _: report)

    page = show(session)

    assert texts(page, "#report-text :is(h3, strong, ol[start='3'] code, td)") == [
        "Verdict",
        "this",
        "code",
        "1",
        "2",
    ]
    shown = page.text_content("#report-text")
    assert all(text in shown for text in (HOSTILE, "__init__.py", "docs (https://example.org/a)"))
    assert page.locator("#report-text a, img, #evil").count() == 0
    page.click("#replay-tab")
    page.click(".lane[data-ant=analyst-1]")
    assert (page.text_content("#result-title"), page.text_content("#result").strip()) == (
        "Report",
        report.strip(),
    )


# Cost


def test_an_ant_is_shown_at_what_it_was_counted_and_not_at_its_claim(show, tmp_path):
    session = start(tmp_path / "run", iterations=1)
    session.run([sys.executable, str(PROGRAMS / "agent_cli.py"), "claude"])

    page = show(session)

    assert [line[2] for line in bills(page)] == ["100", "100", "200"]
    page.click("#bills >> text=ANT-1-2")
    assert '"cost_tokens": 1,' in page.text_content("#result")
    assert page.text_content("#ant-cost") == "$0.01, 100 tokens"


def test_an_unknown_cost_is_never_zero_and_makes_a_total_at_least(show, tmp_path):
    tried = set()

    def ant(assignment):
        if assignment.ant_id == "ANT-1-2" and not tried:
            tried.add(assignment.ant_id)
            raise RuntimeError("out of coffee")
        return Outcome(answer=obey(assignment), tokens=1500, usd=0.25)

    session = start(tmp_path / "run", iterations=1)
    session.run(ant)

    page = show(session)

    assert bills(page) == [
        ["ANT-1-1", "done", "1,500", "$0.25"],
        ["ANT-1-2", "done", "at least 1,500", "at least $0.25"],
        ["attempt 1", "failed", "unknown", "unknown"],
        ["attempt 2", "done", "1,500", "$0.25"],
        ["Total", "", "at least 3,000", "at least $0.50"],
    ]
    assert tiles(page)["Cost"] == "at least $0.50"
    assert fits_a_phone(page)


def test_the_dearest_is_first_and_an_attempt_that_met_a_limit_is_listed(show, tmp_path):
    prices, refusals = {"ANT-1-1": 0.2, "ANT-1-2": 10.0, "ANT-1-3": 3.0}, {"ANT-1-3": QuotaReached("no more")}

    def ant(assignment):
        if refusal := refusals.pop(assignment.ant_id, None):
            raise refusal
        return Outcome(answer=obey(assignment), tokens=10, usd=prices[assignment.ant_id])

    session = start(tmp_path / "run", ants=3, iterations=1)
    with pytest.raises(ChoiceNeeded):
        session.run(ant)
    session.resume()
    session.run(ant)

    assert bills(show(session)) == [
        ["ANT-1-2", "done", "10", "$10.00"],
        ["ANT-1-3", "done", "10", "$3.00"],
        ["attempt 1", "limit", "0", "$0.00"],
        ["attempt 2", "done", "10", "$3.00"],
        ["ANT-1-1", "done", "10", "$0.20"],
        ["Total", "", "30", "$13.20"],
    ]


# Safety, and other sessions

NODE_CRASH = """\
/app/ant.js:3
  throw new Error(`no access with ${key}`);
  ^

Error: no access with KEY
    at Object.<anonymous> (/app/ant.js:3:9)
    at node:internal/main/run_main_module:28:49

Node.js v20.20.2"""


def test_a_crash_shows_its_error_and_not_the_secret_in_it(show, tmp_path, monkeypatch):
    secret = "hunter2-0123456789"
    monkeypatch.setenv("MY_API_KEY", secret)
    crash = f"import os, sys; sys.exit({NODE_CRASH!r}.replace('KEY', os.environ['MY_API_KEY']))"
    session = start(tmp_path / "run", iterations=1)
    with pytest.raises(ChoiceNeeded):
        session.run([sys.executable, str(write("ant.py", crash))])

    page = show(session, END)

    page.keyboard.press("n")
    assert all("Error: no access with" in page.text_content(place) for place in ("#now", "#ant-steps"))
    everything = gzip.decompress(b64decode(page.text_content("#data"))).decode()
    assert "no access with" in everything and secret not in everything


def test_hostile_findings_stay_text(show):
    session, _ = begin_audit({"a.py": 1})
    write("a.py", f"{HOSTILE}\n")
    words = dict.fromkeys(["title", "quote", "detail", "fix"], f"{HOSTILE}\u202e") | {"quote": HOSTILE}
    session.submit({"ant_id": "ANT-1-1", "findings": [{"file": "a.py", **words}]})

    page = show(session)

    assert all(HOSTILE in page.text_content(place) for place in (".title", ".code", ".detail", ".card dd"))
    assert page.locator("img, #evil").count() == 0
    assert "\u202e" not in page.text_content("#findings")


def test_a_session_of_the_first_format_has_its_answer(show):
    session = Session("run")
    write(log_of(session), "").write_bytes((DATA / "format-1" / "events.jsonl").read_bytes())

    page = show(session)

    assert texts(page, "#winner .node") == list(session.report().best.path)
    assert texts(page, ".card .title") == [finding.title for finding in session.findings().findings]
