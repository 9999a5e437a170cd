"""The replay."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from threading import Event

import pytest

from swarm_es import ChoiceNeeded, InvalidInput, Refused, Session
from swarm_es.domain.lifecycle import machine
from swarm_es.projections.view import limits
from tests.support import (
    config,
    confirmed,
    log_of,
    obey,
    play,
    read,
    result,
    start,
    team,
    write,
)
from tests.view.support import END, HOSTILE, box, fits_a_phone, is_in_view, reload, texts, tiles

READ_PANELS = """() => {
  const all = (selector, read = (node) => node.textContent) => [...document.querySelectorAll(selector)].map(read);
  const one = (selector) => all(selector).join();
  return {
    seq: Number(document.querySelector("#seq").value),
    run_id: one("#run-id"),
    state: [one("#state"), one("#lifecycle .current")],
    health: one("#health"),
    iteration: one("#iteration"),
    cost: one("#spent"),
    best: [one("#best-score"), all("#best-path .node"), all("#graph .hop.best").length, one(".lane.best .name")],
    edges: all("#graph .edge title"),
    curve: document.querySelector("#scores .line.best:not(.future)").points.length,
    lanes: Object.fromEntries(all(".lane", (lane) => [lane.dataset.ant, lane.lastChild.textContent])),
    audit: all("#audit .link").map(Number),
  };
}"""


@pytest.fixture
def eventful(tmp_path, clock):
    """A rejection, a missing and late ant, a pause, a refusal, and a third iteration that is still open."""
    session = start(tmp_path / "run", "abcdef", ants=3, run_file=True, clock=clock, scoring={"mode": "llm"})
    session.select()
    clock.advance(minutes=1)
    session.submit(result("ANT-1-1", "abc", 0.5, cost_tokens=1200, candidate_solution={"summary": "a lead"}))
    session.submit(result("ANT-1-2", "de", 0.3))
    with pytest.raises(InvalidInput):
        session.submit(result("ANT-1-3", "az"))
    with pytest.raises(InvalidInput):  # A second answer must not hide the one that was taken.
        session.submit(result("ANT-1-1", "zz"))
    session.update(scores={"ANT-1-1": {"verified_score": 0.6, "rationale": "it holds"}, "ANT-1-2": 0.2})
    session.submit(result("ANT-1-3", "ef"))
    session.pause(reason="quota")
    with pytest.raises(Refused):
        session.abandon(reason="bored")
    session.resume()
    for assignment in session.select().assignments:
        clock.advance(minutes=1)
        session.submit(result(assignment.ant_id, "fbd", 0.7, cost_tokens=50))
    session.update(scores={"ANT-2-1": 0.5, "ANT-2-2": 0.8, "ANT-2-3": 0.7})
    session.submit(obey(session.select().assignments[1]))
    return session


def seq_shown(page):
    return int(page.input_value("#seq"))


def seqs_of(session, *types):
    return [event.seq for event in session.events(types=types)]


def assert_panels_match_replay(page, session, seq):
    shown, then = page.evaluate(READ_PANELS), session.at(seq)
    edges = (re.fullmatch(r"(.+) . (.+): (.+)", title).groups() for title in shown.pop("edges"))
    assert {f"{a}::{b}": float(tau) for a, b, tau in edges} == pytest.approx(then.tau, rel=1e-3)
    lanes, best = shown.pop("lanes"), then.best
    for name, trail in then.trails.items():
        assert lanes[name].endswith(f"{trail.verified_score:.4f}")
    for name, ant in then.ants.items():
        waiting = "leased" if ant.leased_until else "rejected" if ant.rejected else "waiting"
        answered = "returned" if ant.verified_score is None else f"{ant.verified_score:.4f}"
        assert lanes[name] == (answered if ant.path else waiting)
    assert all(bool(said) == (int(name.split("-")[1]) <= then.iteration) for name, said in lanes.items())
    assert shown == {
        "seq": seq,
        "run_id": then.run_id,
        "state": [then.state, then.state],
        "health": f"health: {then.health}",
        "iteration": f"{then.iteration} of {then.max_iterations}",
        "cost": str(then.cost),
        "best": [f"{best.score:.4f}", list(best.path), len(best.path) - 1, best.ant_id]
        if best
        else ["none", [], 0, ""],
        "curve": then.iterations_completed,
        "audit": [event.seq for event in session.events(audit=True) if event.seq <= then.seq][::-1],
    }


def assert_last_panels_match_replay(page, session):
    assert_panels_match_replay(page, session, session.at().seq)


# Moving through time


def test_the_arrow_keys_show_every_event_as_replay_gives_it(show, eventful):
    page = show(eventful, END)
    page.keyboard.press("Home")

    for seq in range(1, eventful.at().seq + 1):
        assert_panels_match_replay(page, eventful, seq)
        page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowLeft")
    assert_panels_match_replay(page, eventful, eventful.at().seq - 1)


def test_the_slider_the_address_and_the_event_box_drive_the_panels(show, eventful):
    paused = next(event.seq for event in eventful.events() if getattr(event, "target", "") == "paused")
    page = show(eventful, f"#{paused}")
    assert_panels_match_replay(page, eventful, paused)

    page.click("#slider", position={"x": page.locator("#slider").bounding_box()["width"] / 4, "y": 16})
    assert seq_shown(page) == pytest.approx(eventful.at().seq / 4, abs=1.5)
    assert_panels_match_replay(page, eventful, seq_shown(page))

    page.fill("#seq", "17")
    page.keyboard.press("Enter")
    assert_panels_match_replay(page, eventful, 17)
    assert page.url.endswith("#17")


def test_keys_jump_between_iterations_and_between_troubles(show, eventful):
    first, second = seqs_of(eventful, "iteration.closed")
    rejected, (late,) = seqs_of(eventful, "result.rejected"), seqs_of(eventful, "result.late")
    refused = next(event.seq for event in eventful.events(types=["transition"]) if not event.target)
    entropies = [f"{point.entropy:.4f} bits" for point in eventful.report().convergence_curve]
    page = show(eventful, END)

    def press(key):
        page.keyboard.press(key)
        return seq_shown(page)

    for seq, entropy in zip((second, first), reversed(entropies), strict=True):
        assert (press("Shift+ArrowLeft"), page.text_content("#curve-entropy")) == (seq, entropy)
    assert [press("Shift+ArrowRight"), press("End"), press("Home")] == [second, eventful.at().seq, 1]
    assert [press(key) for key in "nnnnnp"] == [*rejected, first, late, refused, late]


def test_a_link_keeps_its_ant_and_back_goes_to_the_event_before(show, eventful):
    page = show(eventful, "#3")
    page.keyboard.press("End")
    page.click(".lane[data-ant=ANT-1-2]")

    reload(page)
    assert (seq_shown(page), page.text_content("#ant-name")) == (eventful.at().seq, "ANT-1-2")

    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    page.go_back()
    assert seq_shown(page) == 1


def test_picking_an_event_shows_its_ant_even_if_another_was_pinned(show, tmp_path):
    session = start(tmp_path / "run", ants=37)
    session.select()
    session.submit(result("ANT-1-5"))
    page = show(session, "#1")

    for pin, pinned in [("text=Later", "ANT-1-37"), (".lane[data-ant=ANT-1-2]", "ANT-1-2")]:
        page.click(pin)
        assert page.text_content("#ant-name") == pinned
        page.click(".row:has-text('result.accepted')")
        assert page.text_content("#ant-name") == "ANT-1-5"


def test_next_trouble_shows_the_flagged_or_missing_ant_and_why(show, tmp_path):
    session = start(tmp_path / "run", scoring={"mode": "llm"})
    session.select()
    session.submit(result("ANT-1-1", "ab", 0.6))
    session.submit(result("ANT-1-2", "cd", 0.9))
    session.update(scores={"ANT-1-1": 0.6, "ANT-1-2": 0.1})
    session.select()
    session.submit(result("ANT-2-1", "ab", 0.7))
    session.update(scores={"ANT-2-1": 0.7})
    page = show(session, "#1/ANT-1-1")

    for ant, why in [("ANT-1-2", "claimed 0.9 and scored 0.1"), ("ANT-2-2", "had no valid result")]:
        page.click("#next-trouble")
        assert page.text_content("#ant-name") == ant
        assert why in page.text_content("#now") and why in page.text_content("#ant-steps")


def test_an_ant_that_claimed_too_little_is_told_from_one_that_claimed_too_much(show, tmp_path):
    session = start(tmp_path / "run", scoring={"mode": "llm"})
    session.select()
    session.submit(result("ANT-1-1", "ab", 0.1))
    session.submit(result("ANT-1-2", "cd", 0.9))
    session.update(scores={"ANT-1-1": 0.9, "ANT-1-2": 0.1})

    page = show(session, END)

    assert texts(page, ".lane .verdict") == ["▽ 0.9000", "▲ 0.1000"]
    assert texts(page, ".lane .trouble") == ["▲ 0.1000"]
    assert texts(page, "#ant-facts .badge.idle") == ["claimed too little"]
    page.keyboard.press("j")
    assert texts(page, "#ant-facts .badge.bad") == ["claimed too much"]


def test_home_and_end_scroll_a_text_that_has_the_focus(show, eventful):
    page = show(eventful, END)
    page.focus("#prompt")

    for key, has_scrolled in [("End", "> 0"), ("Home", "== 0")]:
        page.keyboard.press(key)
        page.wait_for_function(f"() => document.querySelector('#prompt').scrollTop {has_scrolled}")

    assert seq_shown(page) == eventful.at().seq


def test_enter_opens_a_filtered_row(show, eventful):
    page = show(eventful, END)
    page.keyboard.press("/")
    page.keyboard.type("result.rejected")
    opened = []

    for keys in (["Enter"], ["Tab", "Enter"]):
        for key in keys:
            page.keyboard.press(key)
        opened.append(seq_shown(page))

    assert opened == seqs_of(eventful, "result.rejected")


# The panels


def test_nodes_whose_names_end_alike_have_labels_that_differ_and_invent_no_name(show, tmp_path):
    nodes = [
        f"{service}/{folders}{file}.py"
        for service in ("mail", "authentication")
        for folders in ("src/handlers/", "src/old/handlers/", "")
        for file in ("response_handler", "a_name_that_is_too_long_for_any_label")
    ]

    page = show(start(tmp_path / "run", nodes), END)

    labels = page.eval_on_selector_all("#graph-key li", "lines => lines.map(line => line.lastChild.data)")
    assert len(set(labels)) == len(nodes)
    assert labels[0] == "mail/src/…/response_handler.py"
    for name, label in zip(nodes, labels, strict=True):
        pattern = re.sub(r" \(\d+\)$", "", label).replace("…", "*")
        assert fnmatchcase(name, pattern) or fnmatchcase(name, f"*/{pattern}")


def test_a_refusal_is_trouble_and_a_question_is_not(show, session):
    session.pause(reason="lunch")
    with pytest.raises(Refused):
        session.select()
    with pytest.raises(Refused):
        session.update()
    session.resume()
    play(session).complete(reason="enough")
    write(Path(session.run_dir, "run.json"), {"run_id": "run-1", "status": "completed"})
    with pytest.raises(ChoiceNeeded):
        session.cleanup()
    (refused,), (asked,) = seqs_of(session, "command.refused"), seqs_of(session, "confirmation.asked")

    page = show(session, END)

    refusal, question = (page.locator(f"#audit tr:has(a:text-is('{seq}'))") for seq in (refused, asked))
    assert refusal.locator("p.trouble").count() == 1 and refusal.locator(".badge.bad").count() > 0
    assert question.locator(".trouble, .badge.bad").count() == 0 < question.locator(".badge.good").count()


def test_an_ant_shows_its_prompt_and_no_more_of_its_result_than_was_known(show, eventful):
    page, told = show(eventful, END), eventful.why("ant", "ANT-1-1")

    page.click(".lane[data-ant=ANT-1-1]")
    assert page.text_content("#prompt") == told.assignment.prompt
    assert json.loads(page.text_content("#result")) == told.result
    assert page.text_content("#ant-score") == "0.6000"
    assert "it holds" in page.text_content("#ant-steps")

    page.click("#ant-steps .link >> nth=0")
    assert texts(page, "#ant-name, #ant-status, #result, #ant-score") == ["ANT-1-1", "leased", ""]

    for key in "jjn":
        page.keyboard.press(key)
    assert texts(page, "#ant-name, #ant-status, #result-title") == ["ANT-1-3", "rejected", "Rejected result"]

    for key in ("End", "Escape"):
        page.keyboard.press(key)
    assert page.text_content("#ant-name") == "ANT-3-2"


def test_the_audit_table_has_each_verdict_and_the_diagram_each_arrow(show, eventful):
    refused = next(event for event in eventful.events(types=["transition"]) if not event.target)

    page = show(eventful, f"#{refused.seq}")

    marks = [f"{'✓' if verdict.passed else '✗'} {verdict.guard}" for verdict in refused.guards]
    assert texts(page, "#audit tr:first-child .badge") == marks
    assert all(verdict.evidence in page.inner_text("#audit") for verdict in refused.guards)
    titles = (re.fullmatch(r"(\w+) to (\w+): (.+)", title) for title in texts(page, ".arrow title"))
    drawn = {(found[1], found[2], trigger) for found in titles for trigger in found[3].split(", ")}
    assert drawn == set(machine.arrows())
    assert texts(page, ".arrow.last text") == ["pause"]


def test_bars_are_as_long_as_the_ants_worked(show, session, clock):
    for assignment, minutes in zip(session.select().assignments, (1, 3), strict=True):
        clock.advance(minutes=minutes)
        session.submit(obey(assignment))

    bars = show(session, END).locator(".lane .working").all()

    short, long = (bar.bounding_box()["width"] for bar in bars)
    assert long / short == pytest.approx(4, rel=0.02)


def test_the_runners_attempts_and_its_scorer_have_their_lanes(show, tmp_path):
    tried = set()

    def flaky(assignment):
        if assignment.ant_id not in tried:
            tried.add(assignment.ant_id)
            raise RuntimeError("out of coffee" if assignment.ant_id == "ANT-1-1" else "out of tea")
        return obey(assignment)

    session = start(tmp_path / "run", iterations=1, scoring={"mode": "llm"})
    session.run(flaky, scorer=lambda brief: {"scores": {"ANT-1-1": 0.4, "ANT-1-2": 0.3}})

    page = show(session, END)

    assert texts(page, ".lane .name") == ["ANT-1-1", "ANT-1-2", "scorer-1"]
    statuses = [status for status, after in pairwise([*texts(page, "#ant-steps b"), ""]) if status != after]
    assert statuses == ["waiting", "running", "failed", "running", "returned", "scored", "counted"]
    assert "out of coffee" in page.text_content("#ant-steps")
    assert texts(page, "#stop-rules .fired b") == list(session.at().stop_reasons) == ["max_iterations"]


def test_other_writers_messages_are_in_the_timeline_and_can_be_filtered_for(show, session, clock):
    line = {"ts": (clock.now + timedelta(seconds=1)).isoformat(), "from": "scout", "summary": "over here"}
    with open(team(session) / ".msg" / "messages.jsonl", "a") as messages:
        messages.write(json.dumps(line) + "\n")
    clock.advance(seconds=2)
    page = show(play(session), END)
    assert texts(page, ".row b") == [event.type for event in session.log()]

    page.keyboard.press("/")
    page.keyboard.type("scout")
    page.click(".row")

    assert texts(page, ".row > :last-child") == ["scout to coordinator [message]: over here"]
    assert page.text_content("#iteration") == "0 of 5"


def test_it_is_light_or_dark(show, session):
    page = show(session)

    def is_dark():
        return (
            int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128
        )

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.keyboard.press("t")
    assert not is_dark()
    reload(page)
    assert not is_dark()
    page.emulate_media(color_scheme="light")
    page.click("#theme")
    reload(page)
    assert is_dark()


CONTRASTS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (...layers) => {
    for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => linear(byte / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const section = document.querySelector("#findings");
  const tones = ["critical", "high", "medium", "low", "good", "bad", "working", "idle", "best", "chosen"];
  return Object.fromEntries(tones.map((tone) => {
    const badge = Object.assign(document.createElement("span"), { className: `badge ${tone}` });
    const { color, backgroundColor } = getComputedStyle(section.appendChild(badge));
    const ratio = luminance(color) / luminance(getComputedStyle(section).backgroundColor, backgroundColor);
    return [tone, Math.max(ratio, 1 / ratio)];
  }));
}"""


def test_every_badge_has_a_contrast_of_at_least_4_5_in_both_themes(show, session):
    page = show(session)

    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        assert {tone: ratio for tone, ratio in page.evaluate(CONTRASTS).items() if ratio < 4.5} == {}


def test_a_phone_shows_each_events_text_and_time(show, eventful):
    page = show(eventful, f"#{seqs_of(eventful, 'result.rejected')[0]}")

    assert fits_a_phone(page)

    is_whole = "node => node.scrollWidth <= node.clientWidth && node.scrollHeight <= node.clientHeight"
    for place in ("#now", ".row.current"):
        text = page.locator(f"{place} > span").last
        assert text.text_content().endswith("which is not a node") and text.evaluate(is_whole)
        assert page.is_visible(f"{place} time")


def test_a_phone_shows_an_ants_paths_and_steps_whole_and_labels_that_can_be_read(show, tmp_path):
    nodes = [f"services/mail/src/handlers/number_{number}_handler.py" for number in range(20)]
    session = start(tmp_path / "run", nodes, scoring={"mode": "llm"})
    session.select()
    session.submit(result("ANT-1-1", nodes[:5]))
    session.update(scores={"ANT-1-1": {"verified_score": 0.5, "rationale": "It holds. " * 30}})
    page = show(session, END)

    assert fits_a_phone(page)
    reload(page)

    overflows = "nodes => nodes.filter(node => node.scrollHeight > node.clientHeight + 1).length"
    assert page.eval_on_selector_all(".panels .path, #ant-steps", overflows) == 0
    sizes = """nodes => nodes.map(
      node => parseFloat(getComputedStyle(node).fontSize) * node.ownerSVGElement.getScreenCTM().a
    )"""
    assert min(page.eval_on_selector_all("#graph text, #lifecycle text", sizes)) >= 9
    assert texts(page, ".seat text") == texts(page, "#graph-key small")
    assert texts(page, "#graph-key li")[19] == "20number_19_handler.py"


def test_on_a_phone_next_trouble_stays_where_it_is_and_brings_the_trouble_into_view(show, eventful):
    page = show(eventful, "#1")
    assert fits_a_phone(page)
    button = box(page, "#next-trouble")

    for selected in ["#ant-name"] * 4 + [".row.current"]:
        page.mouse.click(button["x"] + 20, button["y"] + 10)
        assert box(page, "#next-trouble") == button
        assert is_in_view(page, selected)
    assert "abandon" in page.text_content(".row.current")


# Safety


def test_hostile_text_stays_text(show, tmp_path):
    nodes = [f"{HOSTILE}1", f"{HOSTILE}2", "__proto__"]
    session = Session.create(
        tmp_path / "run", config(nodes), task=f"{HOSTILE}\x1b[31m\u202e", run_id=HOSTILE, actor=HOSTILE
    )
    session.select()
    session.submit(result("ANT-1-1", nodes, candidate_solution={"summary": HOSTILE}))
    session.update(scores={"ANT-1-1": {"verified_score": 0.5, "rationale": HOSTILE}})
    session.send(HOSTILE, HOSTILE)
    session.pause(reason=HOSTILE)

    page = show(session, END)

    places = "#run-id #task #now #reason #graph #best-path #ant-facts #ant-steps #prompt #result #log #audit"
    assert [place for place in places.split() if HOSTILE not in page.text_content(place)] == []
    assert page.text_content("#task") == HOSTILE + r"\x1b[31m\u202e"
    assert page.title() == f"{HOSTILE} · swarm-es"
    assert page.locator("img, #evil").count() == 0


def test_the_policy_would_stop_markup_and_fetches_even_if_the_script_slipped(show, tab, session):
    page, complaints = show(session), tab[2]

    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>bold</b>'")
    with pytest.raises(Exception, match="Failed to fetch"):
        page.evaluate("fetch('data:,text')")

    page.evaluate("new Promise(requestAnimationFrame)")
    assert any("Content Security Policy" in complaint for complaint in complaints)
    complaints.clear()


# Every kind of session


def test_a_session_with_no_iteration_has_no_answer_and_takes_every_key(show, session):
    page = show(session)
    assert texts(page, ".tile:first-child b, #findings-none") == ["none", "No open findings."]
    page.click("#replay-tab")

    for key in ("Home", "n", "p", "j", "k", "Shift+ArrowLeft", "ArrowLeft", "Shift+ArrowRight", "ArrowRight"):
        page.keyboard.press(key)

    assert_last_panels_match_replay(page, session)


def test_a_live_session_shows_the_ant_that_is_at_work(show, tmp_path):
    session, working, seen = start(tmp_path / "run", iterations=1), Event(), Event()

    def ant(assignment):
        working.set()
        seen.wait()
        return obey(assignment)

    with ThreadPoolExecutor() as threads:
        running = threads.submit(session.run, ant)
        try:
            assert working.wait(60)
            page = show(Session.open(session.run_dir))
        finally:
            seen.set()
        running.result()

    assert tiles(page)["State"] == "active" and "running" in page.text_content("#bills")
    page.click("#bills a")
    assert texts(page, "#ant-name, #ant-status") == ["ANT-1-1", "running"]


def test_a_fork_shows_its_parents_past_and_drops_its_leases(show, eventful, tmp_path):
    eventful.fork(tmp_path / "fork", run_id="second-try")
    fork = Session.open(tmp_path / "fork")

    page = show(fork, END)

    assert_last_panels_match_replay(page, fork)
    page.keyboard.press("Shift+ArrowLeft")
    assert_panels_match_replay(page, fork, seqs_of(fork, "iteration.closed")[-1])
    page.click("#answer-tab")
    assert texts(page, "#run-id, #winner .node") == ["second-try", *fork.report().best.path]


def test_a_repaired_and_then_archived_session_can_be_viewed(show, tmp_path):
    log = log_of(play(start(tmp_path / "run"), 2))
    log.write_bytes(log.read_bytes().replace(b'"ant_id":"ANT-2-2","file"', b'"ant_id":"ANT-2-9","file"'))
    session = Session.open(tmp_path / "run")
    confirmed(session.repair)
    session.submit(result("ANT-2-2"))
    session.update()
    session.complete(reason="enough")
    confirmed(session.cleanup)

    page = show(session, END)

    assert_last_panels_match_replay(page, session)
    assert page.text_content("#state") == "archived"
    assert "lines were set aside" in page.text_content("#audit")
    page.click("#answer-tab")
    assert tiles(page)["State"] == "archived"


def test_an_imported_ant_has_no_prompt_and_one_lane_even_if_it_was_counted_twice(show, tmp_path):
    old = team(play(start(tmp_path / "old")))
    shutil.rmtree(old / ".msg")
    write(old / "team-session.json", read(old / "team-session.json") | {"head": None})
    trails = (old / "trails" / "1.jsonl").read_text()
    write(old / "trails" / "1.jsonl", trails + trails)
    session = Session(tmp_path / "new")
    assert "ANT-1-1 was counted twice in iteration 1" in session.import_from(old).notes

    page = show(session, END)

    assert_last_panels_match_replay(page, session)
    assert texts(page, ".lane .name") == ["ANT-1-1", "ANT-1-2"]
    assert texts(page, "#ant-steps b").count("counted") == page.locator(".one-ant").count() / 2 == 1
    assert page.text_content("#prompt") == "Its prompt was not recorded."
    page.click("#answer-tab")
    assert texts(page, "#winner .node") == list(session.report().best.path)


# Large sessions


def test_routine_dispatches_do_not_crowd_a_pause_out_of_the_audit_table(show, tmp_path):
    session = start(tmp_path / "run", iterations=12)
    session.pause(reason="lunch")
    session.resume()

    page = show(play(session, 12), END)

    assert "lunch" in page.text_content("#audit")
    assert page.text_content("#audit").count("dispatch: active") == 10
    assert page.text_content("#audit-note").startswith("2 older ones are left out")


def test_a_large_session_draws_what_matters_and_says_what_it_left_out(show, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHATTER", 3)
    monkeypatch.setattr(limits, "CHARACTERS", limits.Allowance(total=40_000, least=10, most=5000))
    nodes = [f"n{number}" for number in range(10_000)]
    session = start(tmp_path / "run", nodes, ants=40)
    session.select()
    for number in range(1, 41):
        path = nodes[number * 200 :][:3]
        session.submit(result(f"ANT-1-{number}", path, number / 50, notes="x" * 2000))
    session.update()
    for number in range(5):
        session.send("scout", f"note {number}")

    page = show(session, END)

    strongest = {name for number in range(25, 41) for name in nodes[number * 200 :][:3]}
    assert set(texts(page, ".seat text")) == strongest
    assert page.text_content("#graph-note").startswith("Drawn: 48 of 10,000 nodes and 32 of 80 walked edges")
    assert page.text_content("#log-note").startswith("The oldest 3 messages and heartbeats are left out")
    assert page.locator(".row").count() <= 20
    assert page.text_content("#bars-note").startswith("37 to 40 of 40 are drawn.")
    assert json.loads(page.text_content("#result")) == session.why("ant", "ANT-1-40").result

    page.click("text=Earlier")
    assert texts(page, "#shown-path > *") == [
        "ANT-1-1",
        "n200",
        "n201",
        "n202",
        "(3 of its 3 nodes not drawn)",
    ]
    assert page.locator(".lane").count() == 36
    assert page.text_content("#result").endswith("characters are left out; see swarm-es why ant ANT-1-1]\n")
