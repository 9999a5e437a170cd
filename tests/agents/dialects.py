"""How the four model APIs write an answer, a stream and an error. The errors' wording is ours."""

import json
from typing import ClassVar, NamedTuple


class Bill(NamedTuple):
    """Tokens of one call. Each API groups these four in its own way."""

    fresh: int
    cached: int
    said: int
    thought: int

    @property
    def read(self):
        return self.fresh + self.cached

    @property
    def written(self):
        return self.said + self.thought


def _anthropic_error(status, kind, message):
    return status, {"type": "error", "error": {"type": kind, "message": message}}


def _openai_error(status, code, message):
    return status, {"error": {"type": code, "code": code, "message": message}}


def _google_error(status, name, message, *details):
    return status, {"error": {"code": status, "status": name, "message": message, "details": details}}


def _ending(reply, whole, cut_short, filtered):
    return filtered if reply.filtered else cut_short if reply.cut_short else whole


class Anthropic:
    paths = ("/messages",)
    errors: ClassVar = {
        "overload": _anthropic_error(529, "overloaded_error", "Overloaded"),
        "rate": _anthropic_error(429, "rate_limit_error", "Too many input tokens per minute."),
        "limit": _anthropic_error(400, "invalid_request_error", "Your credit balance is too low to go on."),
        "key": _anthropic_error(401, "authentication_error", "invalid x-api-key"),
        "model": _anthropic_error(404, "not_found_error", "model: no-such-model"),
        "context": _anthropic_error(
            400, "invalid_request_error", "prompt is too long: 9000000 tokens > 9000"
        ),
    }

    def tool_results(self, body):
        blocks = [b for m in body["messages"] if isinstance(m["content"], list) for b in m["content"]]
        return [block for block in blocks if block["type"] == "tool_result"]

    def whole(self, body, reply, bill, key):
        block = {"type": "text", "text": reply.text}
        if reply.tool:
            block = {"type": "tool_use", "id": f"toolu_{key}", "name": reply.tool, "input": reply.arguments}
        return {
            "type": "message",
            "id": f"msg_{key}",
            "role": "assistant",
            "model": body["model"],
            "content": [block],
            "stop_reason": _ending(reply, "tool_use" if reply.tool else "end_turn", "max_tokens", "refusal"),
            "usage": {
                "input_tokens": bill.fresh - 10,
                "cache_creation_input_tokens": 10,
                "cache_read_input_tokens": bill.cached,
                "output_tokens": bill.written,
            },
        }

    def stream(self, whole):
        (block,), usage = whole["content"], whole["usage"]
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = (
                {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        opening = whole | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        yield {"type": "content_block_start", "index": 0, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
        yield {"type": "message_stop"}


class Chat:
    paths = ("/chat/completions",)
    errors: ClassVar = {
        "overload": _openai_error(503, "server_is_overloaded", "The servers are overloaded."),
        "rate": _openai_error(429, "rate_limit_exceeded", "Rate limit reached on tokens per min."),
        "limit": _openai_error(429, "insufficient_quota", "You exceeded your current quota."),
        "key": _openai_error(401, "invalid_api_key", "Incorrect API key provided."),
        "model": _openai_error(404, "model_not_found", "The model `no-such-model` does not exist."),
        "context": _openai_error(400, "context_length_exceeded", "Your input exceeds the context window."),
        "schema": _openai_error(400, "invalid_request_error", "This response_format is not supported."),
    }

    def tool_results(self, body):
        return [message for message in body["messages"] if message["role"] == "tool"]

    def whole(self, body, reply, bill, key):
        message = {"role": "assistant", "content": reply.text}
        if reply.tool:
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            message["tool_calls"] = [{"index": 0, "id": key, "type": "function", "function": function}]
        reason = _ending(reply, "tool_calls" if reply.tool else "stop", "length", "content_filter")
        return {
            "id": key,
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": _openai_usage(bill, "prompt", "completion"),
        }

    def stream(self, whole):
        (choice,) = whole["choices"]
        piece = {"index": 0, "delta": choice["message"], "finish_reason": choice["finish_reason"]}
        return [whole | {"object": "chat.completion.chunk", "choices": [piece]}, "[DONE]"]


def _openai_usage(bill, read, written):
    return {
        f"{read}_tokens": bill.read,
        f"{read}_tokens_details": {"cached_tokens": bill.cached},
        f"{written}_tokens": bill.written,
        f"{written}_tokens_details": {"reasoning_tokens": bill.thought},
        "total_tokens": sum(bill),
    }


class Responses:
    paths = ("/responses",)
    errors = Chat.errors

    def tool_results(self, body):
        return [item for item in body["input"] if item.get("type", "").endswith("call_output")]

    def whole(self, body, reply, bill, key):
        call = {"call_id": key, "name": reply.tool, "namespace": reply.namespace}
        if not reply.tool:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            item = {"type": "message", "role": "assistant", "content": content}
        elif isinstance(reply.arguments, str):
            item = call | {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item = call | {"type": "function_call", "arguments": json.dumps(reply.arguments)}
        return {
            "id": f"resp_{key}",
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": _ending(reply, "completed", "incomplete", "incomplete"),
            "incomplete_details": _ending(
                reply, None, {"reason": "max_output_tokens"}, {"reason": "content_filter"}
            ),
            "output": [item | {"id": f"item_{key}"}],
            "usage": _openai_usage(bill, "input", "output"),
        }

    def stream(self, whole):
        yield {"type": "response.created", "response": whole | {"output": [], "usage": None}}
        for part in whole["output"][0].get("content", ()):
            place = {"item_id": whole["output"][0]["id"], "output_index": 0, "content_index": 0}
            yield {
                "type": "response.output_item.added",
                "output_index": 0,
                "item": whole["output"][0] | {"content": []},
            }
            yield {"type": "response.output_text.delta", "delta": part["text"], "logprobs": []} | place
        yield {"type": "response.output_item.done", "output_index": 0, "item": whole["output"][0]}
        yield {"type": f"response.{whole['status']}", "response": whole}


_DAILY = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
}


class Google:
    paths = (":generateContent", ":streamGenerateContent")
    errors: ClassVar = {
        "overload": _google_error(503, "UNAVAILABLE", "The model is overloaded."),
        "rate": _google_error(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
        "limit": _google_error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", _DAILY),
        "key": _google_error(400, "INVALID_ARGUMENT", "API key not valid."),
        "model": _google_error(404, "NOT_FOUND", "models/no-such-model is not found."),
        "context": _google_error(400, "INVALID_ARGUMENT", "The input token count exceeds the maximum."),
    }

    def tool_results(self, body):
        return [part for turn in body["contents"] for part in turn["parts"] if "functionResponse" in part]

    def whole(self, body, reply, bill, key):
        call = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
        content = {"role": "model", "parts": [call if reply.tool else {"text": reply.text}]}
        return {
            "responseId": key,
            "candidates": [
                {"content": content, "finishReason": _ending(reply, "STOP", "MAX_TOKENS", "SAFETY")}
            ],
            "usageMetadata": {
                "promptTokenCount": bill.read,
                "cachedContentTokenCount": bill.cached,
                "candidatesTokenCount": bill.said,
                "thoughtsTokenCount": bill.thought,
                "totalTokenCount": sum(bill),
            },
        }

    def stream(self, whole):
        return [whole]


DIALECTS = {"anthropic": Anthropic(), "chat": Chat(), "responses": Responses(), "google": Google()}
