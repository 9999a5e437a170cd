"""A scripted model server on the loopback interface. It keeps the bill, which is what our counts are held to."""

import json
import sys
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agents.dialects import DIALECTS, Bill


@dataclass(frozen=True)
class Reply:
    """What the model says, or the tool that it calls."""

    text: str | None = None
    tool: str | None = None
    arguments: dict | str | None = None
    namespace: str | None = None
    cut_short: bool = False
    filtered: bool = False


@dataclass(frozen=True)
class Refusal:
    """`kind` is a key of each dialect's `errors`."""

    kind: str
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    dialect: str
    path: str
    body: dict
    reply: Reply | Refusal | None = None
    billed: int = 0

    @property
    def text(self):
        """Every string in the request, unescaped."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self):
        """The names of those that the model is offered."""
        offered = [item.get("tools") for item in [self.body, *self.body.get("input", ())]]
        return list(_tool_names(offered))

    @property
    def tool_results(self):
        return DIALECTS[self.dialect].tool_results(self.body)


def _tool_names(tools):
    for tool in filter(None, tools):
        if isinstance(tool, list):
            yield from _tool_names(tool)
        elif (group := tool.get("tools", tool.get("functionDeclarations"))) is not None:
            yield from _tool_names(group)
        else:
            yield tool.get("function", tool).get("name") or tool.get("type") or next(iter(tool))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Server(ThreadingHTTPServer):
    """`script` turns each request into a reply or a refusal."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.turn = script, [], threading.Lock()
        self.paths = []
        """Of every request, also those that are not for a model."""
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def billed(self):
        return sum(request.billed for request in self.requests)

    def handle_error(self, *_):
        if not isinstance(sys.exception(), ConnectionError):  # A CLI that is done just hangs up.
            super().handle_error(*_)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        # 426 sends a client that tries a WebSocket first straight to plain HTTP.
        self.answer(426 if self.headers["upgrade"] else 404, {})

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["content-length"] or 0))
        path = self.path.partition("?")[0]
        name = next((name for name, dialect in DIALECTS.items() if path.endswith(dialect.paths)), None)
        if name is None:
            return self.answer(404, {})
        dialect, request = DIALECTS[name], Request(name, path, json.loads(sent))
        with self.server.turn:
            request.reply = reply = self.server.script(request)
            self.server.requests.append(request)
        if isinstance(reply, Refusal):
            return self.answer(*dialect.errors[reply.kind], reply.headers)
        bill = Bill(fresh=len(sent) // 4, cached=200, said=30, thought=20)
        request.billed = sum(bill)
        whole = dialect.whole(request.body, reply, bill, uuid.uuid4().hex)
        if not (request.body.get("stream") or "stream" in path):
            return self.answer(200, whole)
        events = "".join(map(_as_event, dialect.stream(whole)))
        return self.answer(200, events, {"content-type": "text/event-stream"})

    def answer(self, status, body, headers=None):
        self.server.paths.append(self.path)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in ({"content-type": "application/json"} | (headers or {})).items():
            self.send_header(name, value)
        self.send_header("content-length", len(data))
        self.end_headers()
        self.wfile.write(data)


def _as_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
