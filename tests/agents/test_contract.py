"""What every adapter promises, held against what the real programs printed and the server billed."""

import json
import pickle
import random
import sys
from pathlib import Path

import jsonschema
import pytest

from swarm_es import InvalidInput, agents
from swarm_es.agents import model_call
from swarm_es.domain.work.results import answer_as_submission
from tests.agents import situations
from tests.agents.record import RECORDINGS, SCHEMA, cases, record
from tests.agents.setups import APIS, CLIS, SETUPS
from tests.faults.mutations import mangled, spoiled

EXPECTED_TROUBLE = situations.REFUSALS | {"limit-midway": "limit", "filtered": "cap"}
RESULT = situations.RESULT | {"ant_id": "ANT-1-1"}


def adapter_of(name):
    return agents.choose(SETUPS[name].agent, SETUPS[name].model, runs_here=False)


def recordings(name):
    return [json.loads(line) for line in (RECORDINGS / f"{name}.jsonl").read_text().splitlines()]


def recorded(name, situation):
    return next(case for case in recordings(name) if case["situation"] == situation)


def output_of(case):
    return case["stdout"].encode(), case["stderr"].encode()


def result_in(outcome):
    submission = answer_as_submission(outcome.answer, "ANT-1-1")
    return submission and submission.document


def check(outcome, case):
    situation = case["situation"]
    assert outcome.trouble == EXPECTED_TROUBLE.get(situation)
    if situation == "cut":
        assert outcome.answer == json.dumps(situations.RESULT)[:-20]
    elif situation in EXPECTED_TROUBLE:
        assert outcome.error and result_in(outcome) is None
    else:
        assert (result_in(outcome), outcome.error) == (RESULT, None)
        assert outcome.session_id and outcome.tokens and (outcome.usd or case["as_command"])
    if outcome.at_least:
        assert (outcome.tokens or 0) <= case["billed"]
    else:
        assert outcome.tokens == case["billed"]
    assert not (outcome.usd == 0 and case["billed"])


def test_every_cli_is_recorded_in_every_situation():
    assert set(CLIS) == set(agents.NAMES)
    for name, setup in SETUPS.items():
        assert [(case["situation"], case["as_command"]) for case in recordings(name)] == cases(setup)


@pytest.mark.parametrize("name", SETUPS)
def test_the_answer_the_cost_and_the_ending_are_read_with_or_without_the_adapter(name):
    for case in recordings(name):
        print(case["situation"])
        check(adapter_of(name).read(*output_of(case), case["exit_code"]), case)
        check(agents.read_output(*output_of(case), case["exit_code"]), case)
        check(agents.read_output(*output_of(case), None), case)  # As after a crash of the runner.
        as_on_windows = [printed.replace(b"\n", b"\r\n") for printed in output_of(case)]
        check(agents.read_output(*as_on_windows, case["exit_code"]), case)


@pytest.mark.parametrize("name", SETUPS)
def test_a_plain_answer_has_an_exact_cost_and_a_set_up_error_says_how_to_mend_it(name):
    adapter = adapter_of(name)
    good = adapter.read(*output_of(recorded(name, "good")), 0)
    assert good.model and not good.at_least
    assert adapter.advice in adapter.read(*output_of(recorded(name, "key")), 1).error


@pytest.mark.parametrize("name", SETUPS)
def test_only_what_had_to_be_ended_is_hopeless_and_only_the_whole_output_is_finished(name):
    for adapter in (adapter_of(name), agents.Command(("any",))):
        for case in recordings(name):
            if case["exit_code"] in (0, None):
                assert adapter.is_hopeless(*output_of(case)) == (case["exit_code"] is None)
                assert adapter.is_finished(output_of(case)[0]) == (case["exit_code"] == 0)


@pytest.mark.parametrize("name", CLIS)
def test_an_agent_that_is_killed_midway_has_no_exact_cost_and_no_final_word(name):
    adapter, (stdout, stderr) = adapter_of(name), output_of(recorded(name, "read"))
    lines = stdout.splitlines(keepends=True)
    for count in range(1, len(lines)):
        so_far = b"".join(lines[:count]) + lines[count][:30]
        outcome = adapter.read(so_far, stderr, None)
        assert outcome.at_least and outcome.trouble == "lost" and result_in(outcome) in (None, RESULT)
        assert not adapter.is_finished(so_far) and not adapter.is_hopeless(so_far, stderr)
    assert result_in(outcome) == RESULT  # Only its last line is missing.


@pytest.mark.parametrize("name", SETUPS)
def test_no_output_makes_an_adapter_raise(name):
    chance, adapter = random.Random(name), adapter_of(name)
    for case in recordings(name) * 3:
        stdout, stderr = output_of(case)
        events = [json.loads(line) for line in stdout.splitlines() if line.startswith(b'{"')]
        for printed in (mangled(stdout or b"{}", chance), b"\n".join(spoiled(e, chance) for e in events)):
            outcome = adapter.read(printed, stderr, 1)
            assert (outcome.tokens or 0) >= 0 and (outcome.usd or 0) >= 0


@pytest.mark.parametrize("name", SETUPS)
def test_it_can_be_sent_to_a_cluster_and_started_on_any_platform(name, tmp_path):
    adapter = pickle.loads(pickle.dumps(adapter_of(name)))
    assert adapter == adapter_of(name)
    wide = {"type": "object", "properties": {f"key{n}": {"type": "string"} for n in range(1000)}}
    for schema in (None, SCHEMA, wide):
        launch = adapter.launch(agents.Task(role="ant", stem=str(tmp_path / "a"), schema=schema, usd_left=1))
        line = " ".join(launch.words)
        assert launch.words[0] == adapter.program and len(line) < 8000 and "\n" not in line
        for path in map(Path, launch.files):
            assert path.stem == "a" if path.is_absolute() else launch.starts != "in the project"


@pytest.mark.parametrize("name", CLIS)
def test_a_flag_that_the_installed_version_lacks_is_a_set_up_error(name):
    for complaint in (
        "error: unknown option '--x'",
        "Unknown argument: x\nUsage: it [options]\n\n  -h  help",
    ):
        outcome = adapter_of(name).read(b"", complaint.encode(), 1)
        assert outcome.trouble == "setup" and complaint.splitlines()[0] in outcome.error


def test_a_model_call_needs_no_schema_support_and_imports_nothing_of_the_project(tmp_path):
    situations.write(tmp_path / "project" / "msgspec.py", "raise SystemExit('imported')")
    case = record(APIS["openai-chat"], "schemaless", False, tmp_path)
    check(agents.read_output(*output_of(case), case["exit_code"]), case)


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def claude_result(text, **more):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text} | more


def test_claudes_answer_counts_before_a_remark_and_in_a_write_that_was_denied():
    remark = claude_result("The subagent agrees.")
    denial = {"tool_name": "Write", "tool_input": {"content": json.dumps(RESULT)}}
    for printed in (
        lines(claude_result(json.dumps(RESULT)), remark),
        lines(claude_result("May I write the file?", permission_denials=[denial])),
    ):
        assert result_in(agents.read_output(printed, b"", 0)) == RESULT


def test_claude_is_given_what_is_left_of_the_budget_and_stops_there():
    assert (
        "--max-budget-usd=0.2500"
        in agents.Claude().launch(agents.Task(role="ant", stem="a", usd_left=0.25)).words
    )
    stopped = claude_result("", subtype="error_max_budget_usd", is_error=True, total_cost_usd=0.3)
    outcome = agents.read_output(lines(stopped), b"", 1)
    assert (outcome.trouble, outcome.usd) == ("cap", 0.3)


def codex_said(text):
    return {"type": "item.completed", "item": {"type": "agent_message", "text": text}}


def test_what_codex_says_on_the_way_is_neither_its_result_nor_its_report():
    started, tool = {"type": "turn.started"}, {"type": "item.started", "item": {"type": "command_execution"}}
    failure = {"type": "turn.failed", "error": {"message": "Quota exceeded."}}
    broken_off = agents.read_output(lines(started, codex_said('{"findings": []}'), tool, failure), b"", 1)
    assert (broken_off.answer, broken_off.trouble) == (None, "limit")
    report = lines(
        started, codex_said("I will read."), tool, codex_said("# Report"), {"type": "turn.completed"}
    )
    assert agents.read_output(report, b"", 0).answer == "# Report"


def test_opencodes_logged_error_stands_while_it_retries_and_until_the_model_answers():
    stdout, stderr = output_of(recorded("opencode", "limit-midway"))
    retrying = stderr + stderr.splitlines(keepends=True)[0]
    assert agents.OpenCode().read(stdout, retrying, None).trouble == "limit"
    latest = json.loads(stdout.splitlines()[-1])
    answered = stdout + lines(latest | {"type": "step_start", "timestamp": latest["timestamp"] + 600_000})
    assert not agents.OpenCode().is_hopeless(answered, retrying)


def test_codex_is_not_left_to_wait_for_a_dead_network():
    waiting = {"type": "error", "message": "Reconnecting... waiting for network (Connection failed)"}
    assert not agents.Codex().is_hopeless(lines(waiting), b"")
    assert agents.Codex().is_hopeless(lines(*[waiting] * 3), b"")
    assert agents.Codex().read(lines(*[waiting] * 3), b"", None).trouble == "passing"


def test_codex_gets_a_strict_schema_whose_nulls_do_not_reach_the_result():
    written = agents.Codex().launch(agents.Task(role="ant", stem="a", schema=SCHEMA)).files["schema.json"]
    schema, answer = json.loads(written), situations.RESULT | {"evidence": None}
    jsonschema.validate(answer, schema)
    assert schema["required"] == list(SCHEMA["properties"]) and schema["additionalProperties"] is False
    outcome = agents.Codex().read(lines(codex_said(json.dumps(answer)), {"type": "turn.completed"}), b"", 0)
    assert outcome.answer.keys() == answer.keys() - {"evidence"}


def test_a_price_is_unknown_for_an_unknown_model_and_many_short_calls_are_not_priced_as_one_long_one():
    def cost(model, tokens):
        return agents.Codex(model).read(
            lines({"type": "turn.completed", "usage": {"input_tokens": tokens}}), b"", 0
        )

    assert (cost("home-made", 1000).tokens, cost("home-made", 1000).usd) == (1000, None)
    assert cost("gemini-2.5-pro", 1_000_000).usd == pytest.approx(1000 * cost("gemini-2.5-pro", 1000).usd)


@pytest.mark.parametrize(
    ("agent", "model", "code"),
    [
        ("clawed", None, "unknown_agent"),
        ("claude", None, "agent_not_installed"),
        (None, "gpt-5", "invalid_model"),
        (None, "openai:gpt-5", "missing_extra"),
    ],
)
def test_a_worker_that_cannot_be_had_is_refused_with_the_cause(agent, model, code, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(InvalidInput) as refusal:
        agents.choose(agent, model)
    assert refusal.value.code == code


def test_ollama_gets_only_bounds_that_it_can_enforce_and_its_repeats_are_dropped():
    score, text = {"type": "number", "minimum": 0, "maximum": 1}, {"type": "string", "maxLength": 4000}
    given = model_call.enforceable({"type": "object", "properties": {"score": score, "text": text}})[
        "properties"
    ]
    assert given["score"]["enum"][::10] == [0, 0.5, 1] and given["text"]["maxLength"] == 1500
    repeated = json.dumps({"path": ["b", "a", "b"], "self_score": 1})
    assert json.loads(model_call.without_repeats(repeated)) == {"path": ["b", "a"], "self_score": 1}
