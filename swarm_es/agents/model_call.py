"""The process behind `Model`: a prompt on stdin, one call, and its outcome on stdout."""

import json
import sys
from datetime import date
from typing import Any
from urllib.parse import urljoin
from urllib.request import urlopen

import msgspec
from msgspec.structs import replace
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request_stream_sync
from pydantic_ai.messages import ModelRequest, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from swarm_es.agents import trouble
from swarm_es.agents.events import Fields
from swarm_es.agents.model import EVENT
from swarm_es.domain import documents
from swarm_es.domain.work.agent_output import find_document, looks_like_result
from swarm_es.domain.work.attempts import Outcome, Trouble

_SETTINGS = ModelSettings(max_retries=0, timeout=3600)
"""Every retry is the runner's, and so on record. The timeout is for silence, as while a model thinks."""
_TIMED_OUT = (408, 502, 504, 524)
"""Statuses by which a gateway gives up on a model that may have worked."""
_KINDS: dict[type[Exception], Trouble] = {
    exceptions.ModelQuotaExceededError: "limit",
    exceptions.ModelContextWindowExceededError: "cap",
    exceptions.ContentFilterError: "cap",
    exceptions.ModelAuthenticationError: "setup",
    exceptions.ModelNotFoundError: "setup",
    exceptions.ModelRateLimitError: "passing",
    exceptions.ModelUnavailableError: "passing",
    exceptions.ModelConnectionError: "passing",
    exceptions.ModelEmptyResponseError: "passing",
    exceptions.UserError: "setup",
    ImportError: "setup",
}
_STEPS = 20
_LONGEST_TEXT = 1500  # A bound of some thousand characters crashes the model's process.


def call(name: str, prompt: str, schema: dict[str, Any] | None) -> Outcome:
    try:
        model = infer_model(name)
    except (exceptions.UserError, ImportError) as error:
        return _failed(error)
    is_ollama = model.system == "ollama"
    try:
        response = _request(model, prompt, enforceable(schema) if is_ollama else schema)
    except (exceptions.AgentRunError, exceptions.UserError, ImportError) as error:
        return _naming_retirement(model, _failed(error))
    outcome, read = _answered(response, wants_json=schema is not None), response.usage.input_tokens
    if not is_ollama:
        return outcome
    if has_cut_prompt(model.base_url or "", model.model_name, read):
        message = (
            f"Ollama read only {read} tokens of the prompt. Start it with a larger OLLAMA_CONTEXT_LENGTH."
        )
        return trouble.failed(replace(outcome, answer=None), message, "setup")
    return replace(outcome, answer=without_repeats(outcome.answer)) if schema and outcome.answer else outcome


def _request(model: Model, prompt: str, schema: dict[str, Any] | None) -> ModelResponse:
    """The answer is not validated here: the library would buy a faulty one again, where we can mend it."""
    if schema is None or not model.profile.get("supports_json_schema_output"):
        return _stream(model, prompt)
    shape = ModelRequestParameters(
        output_mode="native", output_object=OutputObjectDefinition(schema, "answer")
    )
    try:
        return _stream(model, prompt, shape)
    except exceptions.ModelRequestRejectedError as error:
        if error.in_stream or _kind(error):
            raise
        # Not every server takes our schema, or names it as the cause. The prompt describes the answer too.
        return _stream(model, prompt)


def _stream(model: Model, prompt: str, shape: ModelRequestParameters | None = None) -> ModelResponse:
    """A long reply that is not streamed looks like a dead connection."""
    messages = [ModelRequest.user_text_prompt(prompt)]
    with model_request_stream_sync(
        model, messages, model_settings=_SETTINGS, model_request_parameters=shape
    ) as stream:
        for _ in stream:
            pass
        return stream.response


def _answered(response: ModelResponse, *, wants_json: bool) -> Outcome:
    text, tokens = documents.text(response.text or ""), response.usage.total_tokens or None
    outcome = Outcome(
        answer=text,
        tokens=tokens,
        usd=_price(response) if tokens and response.model_name else None,
        model=response.model_name,
        session_id=response.provider_response_id,
    )
    details = Fields(response.provider_details)
    if not (response.finish_reason or details["finish_reason"]):
        return trouble.failed(replace(outcome, at_least=True), "its reply broke off", "passing")
    if response.finish_reason == "length":
        return trouble.failed(outcome, "its answer was cut short at the model's limit of tokens", None)
    if response.finish_reason == "content_filter":
        why = (details["refusal"] or details["block_reason"] or details["finish_reason"]).text
        # The findings from before a filter stepped in are paid for. Anything else could pass for "no findings".
        kept = text if Fields(find_document(text, looks_like_result))["incomplete"] else None
        return trouble.failed(replace(outcome, answer=kept), f"the model or its filter refused: {why}", "cap")
    if wants_json and trouble.declines(text):
        return trouble.failed(outcome, f"the model refused: {text}", "cap")
    return outcome


def _price(response: ModelResponse) -> float | None:
    try:
        return float(response.usage.cost or response.cost().total_price) or None
    except (LookupError, ValueError):
        return None


def _kind(error: Exception) -> Trouble | None:
    kind = next((kind for known, kind in _KINDS.items() if isinstance(error, known)), None)
    if kind in (None, "passing"):
        return trouble.of_provider(str(error), getattr(error, "status_code", 0)) or kind
    return kind


def _failed(error: Exception) -> Outcome:
    status, kind = getattr(error, "status_code", 0), _kind(error)
    if kind is None and isinstance(error, exceptions.ModelRequestRejectedError):
        kind = "cap"  # The same request would be rejected again.
    # A request that was turned away, or never sent, is not billed. One that broke off may be.
    was_turned_away = status and status not in _TIMED_OUT and not getattr(error, "in_stream", False)
    is_free = was_turned_away or kind == "setup" or getattr(error, "phase", None) == "connect"
    outcome = Outcome(tokens=0, usd=0) if is_free else Outcome(at_least=True)
    body = Fields(getattr(error, "body", None))
    said = (body["message"] or body["error"]["message"]).text
    message = f"the API answered {status}: {said}" if status and said else str(error)
    return trouble.failed(outcome, message, kind, getattr(error, "retry_after", None))


def _naming_retirement(model: Model, outcome: Outcome) -> Outcome:
    """Only once the request has failed: a compatible server may still answer to the name."""
    notice = model.profile.get("deprecation")
    if outcome.trouble != "setup" or not notice or (notice.retirement_date or date.max) > date.today():
        return outcome
    successor = f", and its provider recommends {notice.replacement}" if notice.replacement else ""
    message = f"{model.model_name} was retired on {notice.retirement_date}{successor}; {outcome.error}"
    return trouble.failed(outcome, message, "setup")


def main(name: str, schema_path: str | None = None) -> None:
    schema = None
    if schema_path:
        with open(schema_path, "rb") as file:
            schema = json.load(file)
    outcome = call(name, sys.stdin.buffer.read().decode(), schema)
    outcome = replace(outcome, model=outcome.model or name)
    print(json.dumps({"type": EVENT, "outcome": msgspec.to_builtins(outcome)}))


def enforceable(schema: Any) -> Any:
    """It enforces a list of values but no range of fractions, and a small model gives 60 for a score of 0 to 1."""
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "number" and {"minimum", "maximum"} <= schema.keys():
        low, span = schema["minimum"], schema["maximum"] - schema["minimum"]
        return {"enum": [round(low + span * step / _STEPS, 6) for step in range(_STEPS + 1)]}
    if "maxLength" in schema:
        return schema | {"maxLength": min(schema["maxLength"], _LONGEST_TEXT)}
    return {key: enforceable(value) for key, value in schema.items()}


def without_repeats(answer: str) -> str:
    """It cannot enforce that a path's nodes differ, and a small model repeats itself."""
    result = Fields(find_document(answer, looks_like_result))
    path = [node.text for node in result["path"].items]
    return json.dumps(result.value | {"path": list(dict.fromkeys(path))}) if path else answer


def has_cut_prompt(base_url: str, model: str, tokens_read: int) -> bool:
    """It drops what does not fit its context, and answers as if it had read it all."""
    try:
        with urlopen(urljoin(base_url, "../api/ps"), timeout=10) as reply:
            loaded = Fields(json.load(reply))["models"].items
    except (OSError, ValueError):  # Only Ollama itself has this page, and not every proxy before it.
        return False
    return any(
        0 < found["context_length"].count <= tokens_read
        for found in loaded
        if found["name"].text in (model, f"{model}:latest")
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
