"""`--model` against the scripted server: what is sent, how often, and what is put on record."""

import json
import re

import pytest

import swarm_es
from swarm_es import ChoiceNeeded
from swarm_es.agents import Model, model_call
from swarm_es.agents.usage import Usage, costing
from swarm_es.domain.work.results import answer_as_submission
from tests.agents.dialects import DIALECTS
from tests.agents.server import Refusal, Reply, Server
from tests.support import start, write

MODELS = {
    "anthropic": "anthropic:claude-sonnet-5-6",
    "chat": "openai-chat:gpt-6.2-sol",
    "responses": "openai:gpt-6.2-sol",
    "google": "google:gemini-3.8-flash",
}
SCHEMA = {"type": "object", "properties": {"findings": {"type": "array", "items": {"type": "string"}}}}
FINDINGS = [{"title": f"fault {number}"} for number in range(30)]
ANSWER = json.dumps({"findings": FINDINGS})


@pytest.fixture
def serve(monkeypatch):
    """Gives a server that makes these replies in turn. The last is repeated, and None drops the connection."""

    def serving(*replies):
        def script(request):
            if reply := replies[min(len(server.requests), len(replies) - 1)]:
                return reply
            server.requests.append(request)
            raise ConnectionAbortedError

        server = Server(script)
        server.handle_error = lambda *_: None
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        for name in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
            monkeypatch.setenv(name, server.url)
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
            monkeypatch.setenv(name, "made-up-key")
        return server

    return serving


def call(dialect):
    return model_call.call(MODELS[dialect], "Find faults.", SCHEMA)


def two_ants(folder):
    return start(folder / "run", iterations=1, swarm={"goal": "findings"})


def endings(session):
    return [event.ending for event in session.events(types=["attempt.ended"])]


def rewrite_stream(monkeypatch, dialect, change):
    """`change` is given the events as JSON text."""
    stream = DIALECTS[dialect].stream
    monkeypatch.setattr(
        DIALECTS[dialect], "stream", lambda whole: json.loads(change(json.dumps(list(stream(whole)))))
    )


def with_text_deltas(whole):
    (item,) = whole["output"]
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    yield {"type": "response.created", "response": whole | {"output": [], "usage": None}}
    yield {"type": "response.output_text.delta", "delta": item["content"][0]["text"], **place}
    yield {"type": "response.completed", "response": whole}


@pytest.mark.parametrize("dialect", MODELS)
def test_a_reply_is_streamed_and_has_its_exact_cost(serve, monkeypatch, dialect):
    monkeypatch.setattr(DIALECTS["responses"], "stream", with_text_deltas)
    with serve(Reply(ANSWER)) as server:
        outcome = call(dialect)
    (request,) = server.requests
    assert request.body.get("stream") or "stream" in request.path
    assert (outcome.answer, outcome.tokens, outcome.at_least) == (
        ANSWER,
        server.billed,
        False,
    ) and outcome.usd


@pytest.mark.parametrize("dialect", MODELS)
@pytest.mark.parametrize(("reply", "usd"), [(None, None), (Refusal("overload"), 0)])
def test_the_providers_library_retries_nothing(serve, dialect, reply, usd):
    with serve(reply) as server:
        outcome = call(dialect)
    assert (len(server.requests), outcome.trouble) == (1, "passing")
    assert (outcome.usd, outcome.at_least) == (usd, usd is None)


@pytest.mark.parametrize(("dialect", "kept"), [("anthropic", 3), ("responses", -1)])
def test_a_stream_that_ends_too_soon_has_no_exact_cost(serve, monkeypatch, dialect, kept):
    rewrite_stream(monkeypatch, dialect, lambda events: json.dumps(json.loads(events)[:kept]))
    with serve(Reply(ANSWER[:10])):
        outcome = call(dialect)
    assert (outcome.trouble, outcome.at_least) == ("passing", True)


def test_dropped_connections_are_each_on_record_and_make_the_cost_a_lower_bound(serve, tmp_path):
    session = two_ants(tmp_path)
    with serve(None, None, Reply(ANSWER)) as server:
        report = session.run(Model(MODELS["anthropic"]), max_usd=5, allow_unverified=True)
    assert (len(server.requests), endings(session)) == (4, ["passing", "passing", "done", "done"])
    assert report.cost.usd_at_least and report.cost.tokens == server.billed


@pytest.mark.parametrize(
    ("dialect", "usual", "reason"),
    [("anthropic", "end_turn", "refusal"), ("chat", "stop", "content_filter"), ("google", "STOP", "SAFETY")],
)
def test_a_filter_gives_its_reason_and_never_an_empty_result(serve, monkeypatch, dialect, usual, reason):
    rewrite_stream(monkeypatch, dialect, lambda events: events.replace(f'"{usual}"', f'"{reason}"'))
    with serve(Reply('{"findings": []}'), Reply(ANSWER[:-5])):
        empty, stopped = call(dialect), call(dialect)
    assert (empty.trouble, empty.answer) == ("cap", None) and empty.error.endswith(reason) and empty.usd
    assert answer_as_submission(stopped.answer, "ANT-1-1").document["findings"] == FINDINGS[:29]


def test_a_refusal_is_not_bought_again(serve, tmp_path):
    session = two_ants(tmp_path)
    with serve(Reply("Sorry, I can't help with that.")), pytest.raises(ChoiceNeeded, match="refused: Sorry"):
        session.run(Model(MODELS["chat"]))
    assert endings(session) == ["cap", "cap"]


def test_the_findings_before_the_limit_of_tokens_are_kept(serve, tmp_path):
    session = two_ants(tmp_path)
    with serve(Reply(ANSWER[:-5], cut_short=True)):
        session.run(Model(MODELS["chat"]))
    event, _ = session.events(types=["result.accepted"])
    assert (event.result.body["findings"], event.result.body["incomplete"]) == (FINDINGS[:29], True)
    assert endings(session) == ["done", "done"]


@pytest.mark.parametrize(("then", "trouble"), [(Reply(ANSWER), None), (Refusal("bare"), "cap")])
def test_a_bare_400_gets_one_try_without_the_schema(serve, monkeypatch, then, trouble):
    error = {"code": 400, "status": "INVALID_ARGUMENT", "message": "Request contains an invalid argument."}
    monkeypatch.setitem(DIALECTS["google"].errors, "bare", (400, {"error": error}))
    with serve(Refusal("bare"), then) as server:
        assert call("google").trouble == trouble
    assert ["findings" in json.dumps(request.body) for request in server.requests] == [True, False]


@pytest.mark.parametrize("kind", ["key", "context", "model", "limit"])
def test_a_rejection_with_a_known_cause_is_not_tried_without_the_schema(serve, kind):
    with serve(Refusal(kind)) as server:
        assert "retired" not in call("google").error
    assert len(server.requests) == 1


@pytest.mark.filterwarnings("ignore:Model .* is deprecated")
def test_a_retired_model_is_named_as_such_unless_the_server_still_has_it(serve):
    with serve(Refusal("model"), Reply(ANSWER)):
        gone, served = (model_call.call("anthropic:claude-3-opus-20240229", "Hi.", None) for _ in range(2))
    assert gone.trouble == "setup" and "claude-3-opus-20240229 was retired on 2026-01-05" in gone.error
    assert (served.answer, served.error) == (ANSWER, None)


def test_a_dry_run_is_within_a_third_of_what_is_sent_and_answered(serve):
    """The sizes are those of a real model: 12 findings in 5 KB for 1,500 lines of 43 bytes."""
    lines = [f"value_{number:04} = compute(value_{number:04}, 'of it all')" for number in range(1500)]
    write("src/a.py", "\n".join(lines) + "\n")
    findings = [
        {
            "title": f"fault{n} " * 8,
            "file": "src/a.py",
            "line": n + 1,
            "quote": lines[n],
            "detail": f"why{n} " * 30,
        }
        for n in range(0, 1440, 120)
    ]
    read, written = [], []

    def answering(text_for):
        def worker(work):
            read.append(len(work.prompt))
            written.append(len(text := json.dumps(text_for(work))))
            return text

        return worker

    estimate = swarm_es.audit("Find bugs.", "src", ant=Model(MODELS["anthropic"]), dry_run=True).cost
    with serve(Reply(json.dumps({"findings": findings}))) as server:
        verdict = {"verdict": "confirmed", "severity": "high"}
        scorer = answering(
            lambda brief: {"findings": dict.fromkeys(re.findall(r"F-\w+", brief.prompt), verdict)}
        )
        swarm_es.audit("Find bugs.", "src", ant=Model(MODELS["anthropic"]), scorer=scorer)
    (request,) = server.requests
    read, written = sum(read) + len(request.text), sum(written) + len(request.reply.text)
    price = costing([Usage("claude-sonnet-5-6", round(read / 3.3), round(written / 3.3))])
    assert estimate.usd == pytest.approx(price.usd, rel=1 / 3)
