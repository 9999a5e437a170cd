"""Finding the answer in what a worker said."""

import argparse
import inspect
import json
import random
import re
import sys

import pytest

from swarm_es import agents
from swarm_es.domain.documents import NotJson
from swarm_es.domain.findings.claims import read_claims
from swarm_es.domain.work.agent_output import (
    MAX_OUTPUT_BYTES,
    looks_like_scores,
    parse_leniently,
    read_document,
)
from swarm_es.domain.work.results import answer_as_submission
from swarm_es.runner import processes
from tests.support import start

FINAL = {"ant_id": "ANT-1-1", "path": ["b"], "self_score": 0.5, "self_confidence": 1, "evidence": ["x\\d"]}
WHOLE = json.dumps(FINAL)
DRAFT = json.dumps(FINAL | {"path": ["a"]}) + "\nThat was wrong.\n"


def submitted(text):
    return answer_as_submission(text, "ANT-1-1")


@pytest.mark.parametrize(
    "final",
    [
        WHOLE,
        WHOLE[:-1] + ",}",
        WHOLE.replace('"b"]', '"b",\n]'),
        WHOLE.replace("\\\\d", "\\d"),
        WHOLE.replace(', "self_score"', ' // my choice\n "self_score"'),
        f"```json\n{WHOLE[:-1]},}}\n```\nDone {{}}.",
        f'{WHOLE}\nI used the form {{"findings": [...]}} and {{"self_score": <0 to 1>, "path": []}}.',
        f'{{"path": ["a"], "self_score": "oops\n{WHOLE}',
        f'{{"ant_id": "ANT-1-1", "path": ["a"\nLet me start again.\n{WHOLE}',
        json.dumps({"response": DRAFT + WHOLE[:-1] + ",}"}),
        json.dumps({"result": FINAL}),
        '{"a": oops}\n' * 2000 + WHOLE,
        WHOLE.replace("ANT-1-1", "ANT-1-2"),
    ],
    ids=lambda text: text[-30:],
)
def test_the_final_answer_counts_and_never_the_draft(final):
    assert submitted(DRAFT + final).document == FINAL


def test_an_answer_that_is_cut_short_anywhere_is_refused_and_the_draft_is_not_taken():
    nested = FINAL | {"candidate_solution": {"findings": [{"title": "a } b"}]}, "cost_tokens": 5}
    for text in (json.dumps(nested), json.dumps(nested, indent=1).replace("\\\\d", "\\d")):
        for length in range(1, len(text)):
            submission = submitted(DRAFT + text[:length])
            assert submission.document is None and "cut short" in submission.problem, text[:length]


def test_an_answer_that_could_be_mended_only_by_guessing_is_refused_with_the_fault():
    submission = submitted(DRAFT + WHOLE.replace("x\\\\d", 'it prints "no" twice'))
    assert submission.document is None and "Expecting ',' delimiter" in submission.problem


def test_mending_changes_no_quoted_code():
    lines, chance = inspect.getsource(argparse).splitlines(keepends=True), random.Random(1)
    for _ in range(300):
        answer = {
            "findings": [{"title": "t", "quote": "".join(chance.choices(lines, k=3))} for _ in range(3)]
        }
        assert parse_leniently(json.dumps(answer)[:-1].encode() + b",}") == answer


def test_findings_alone_are_a_result_and_verdicts_alone_are_scores():
    assert submitted('None: {"findings": []}').document == {"findings": [], "ant_id": "ANT-1-1"}
    verdicts = '{"findings": {"f1": {"verdict": "refuted"},}}'
    assert submitted(verdicts) is None
    assert read_document(verdicts, looks_like_scores) == {"findings": {"f1": {"verdict": "refuted"}}}


def test_a_file_is_mended_only_once_it_is_whole():
    faulty = WHOLE[:-1] + ",\r\n}"
    for saved in (faulty.encode("utf-8-sig"), faulty.encode("utf-16"), f"```json\n{faulty}\n```\n".encode()):
        assert parse_leniently(saved) == FINAL
    for unfinished in (faulty[:-1], WHOLE[:40], "", WHOLE + " and more"):
        with pytest.raises(NotJson):
            parse_leniently(unfinished.encode())


@pytest.mark.parametrize("unit", ['{"', '{"a":1}', '{"findings":[', '{"findings":[1,]}', '"\\', "{\n "])
def test_an_answer_is_found_after_the_most_hostile_output_that_is_allowed(unit):
    printed = unit * ((MAX_OUTPUT_BYTES - 1000) // len(unit)) + f"\nAt last:\n{WHOLE}"
    submission = submitted(agents.read_output(printed.encode(), b"", 0).answer)
    assert submission.document == FINAL or "too many pieces" in submission.problem


FINDINGS = [{"title": f"fault {n}", "quote": 'x = {"a": [1]}\\d', "line": [n, 40]} for n in range(30)]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("slip", [False, True])
def test_an_answer_that_is_cut_short_anywhere_keeps_its_whole_findings(indent, slip):
    text = json.dumps({"findings": FINDINGS[:3], "leads": [{"file": "a"}]}, indent=indent)
    text = text.replace("\\\\d", "\\d") if slip else text
    ends = [found.end() for found in re.finditer(r"40\s*]\s*}", text)]
    for length in range(1, len(text)):
        whole = FINDINGS[: sum(end <= length for end in ends)]
        salvaged = {"findings": whole, "incomplete": True, "ant_id": "ANT-1-1"}
        assert submitted(DRAFT + text[:length]).document == (salvaged if whole else None), text[:length]


def test_an_answer_that_is_begun_again_replaces_the_one_that_was_cut_short():
    cut = json.dumps({"findings": FINDINGS})[:-2]
    for again in ({"findings": FINDINGS[:1]}, {"summary": "one", "findings": FINDINGS[:1]}):
        assert submitted(f"{cut}\nOnce more:\n{json.dumps(again)}").document == again | {"ant_id": "ANT-1-1"}


def test_neither_verdicts_nor_a_file_are_salvaged():
    cut = json.dumps({"findings": FINDINGS})[:-2]
    with pytest.raises(NotJson, match="cut short"):
        read_document('{"scores": {}}' + cut, looks_like_scores)
    with pytest.raises(NotJson):
        parse_leniently(cut.encode())


def seeking_findings(folder):
    return start(folder / "run", iterations=1, swarm={"goal": "findings"})


def results(session):
    return [event.result.body for event in session.events(types=["result.accepted"])]


def test_29_whole_findings_of_a_cut_answer_are_kept_and_not_bought_again(tmp_path):
    session = seeking_findings(tmp_path)
    session.run(lambda assignment: json.dumps({"findings": FINDINGS})[:-20])
    assert [(body["findings"], body["incomplete"]) for body in results(session)] == [
        (FINDINGS[:29], True)
    ] * 2
    assert len(list(session.events(types=["attempt.started"]))) == 2


def test_a_plain_command_that_prints_an_answer_and_works_on_in_silence_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "QUIET_SECONDS", 0)
    session, final = seeking_findings(tmp_path), json.dumps({"findings": ["at last"]})
    draft = 'Nothing so far: {"findings": []}'
    program = f"import time; print({draft!r}, flush=True); time.sleep(2); print({final!r})"
    session.run([sys.executable, "-c", program])
    assert [body["findings"] for body in results(session)] == [["at last"]] * 2


@pytest.mark.parametrize(("exit_code", "counts"), [(0, True), (1, False), (None, False)])
def test_no_findings_count_only_from_a_command_that_came_to_a_good_end(exit_code, counts):
    assert bool(agents.read_output(b'{"findings": []}', b"", exit_code).answer) == counts
    assert agents.read_output(b'{"findings": ["one"]}', b"", exit_code).answer


def test_a_severity_is_read_as_meant_and_an_unknown_one_is_a_warning(tmp_path):
    meant = {
        "P0": "critical",
        "p1": "high",
        "Major": "high",
        "error": "high",
        "warning": "medium",
        "P3": "low",
    }
    meant |= {"spicy": "medium", "not critical": "medium", "non-blocking nit": "low"}
    session = seeking_findings(tmp_path)
    assignment = session.next().assignments[0]
    findings = [{"title": word, "severity": word} for word in meant]
    assert {claim.title: claim.severity for claim in read_claims({"findings": findings})[0]} == meant
    reply = session.submit({"ant_id": assignment.ant_id, "findings": findings})
    assert 'an unknown severity was taken as medium: "spicy", "not critical"' in reply.warnings
