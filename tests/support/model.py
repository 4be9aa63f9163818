"""A scripted model on loopback: `model.py SCRIPT LOG` prints its port, then serves until killed.

It speaks OpenAI chat and Responses, Anthropic, Gemini and Ollama, streaming or not.
SCRIPT is a JSON list of turns, with the fields of `Turn`. A request gets the first turn whose
`when` it meets. The turns with no `when` answer all other requests, in order; the last repeats.
LOG gets a JSON line for each request: `api`, `path`, `last`, `tools` (their names) and `body`.
"""

import json
import sys
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# A reply as one object, and as a stream of events.
Reply = tuple[Json, list[Json]]


@dataclass
class Turn:
    text: str = ""
    # Native calls, each {"name": ..., "args": ...}. Args that are a string go out unparsed.
    calls: list[Json] = field(default_factory=list)
    status: int = 200
    delay: float = 0
    # Answer only once this file exists.
    hold: str = ""
    # Close the connection after the text, before the reply's end.
    drop: bool = False
    # A part of what was said since the model last spoke.
    when: str | None = None
    # Meet `when` one time only.
    once: bool = False
    # Meet `when` only if the request offers tools, as an agent's side requests seldom do.
    needs_tools: bool = False


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def arguments(call: Json) -> str:
    args = call.get("args", {})
    return args if isinstance(args, str) else json.dumps(args)


def chat(turn: Turn) -> Reply:
    calls = [
        {
            "index": index,
            "id": f"call_{new_id()}",
            "type": "function",
            "function": {"name": call["name"], "arguments": arguments(call)},
        }
        for index, call in enumerate(turn.calls)
    ]
    said: Json = {"content": turn.text, **({"tool_calls": calls} if calls else {})}
    finish = "tool_calls" if calls else "stop"
    head = {"id": new_id(), "created": 1, "model": "mock"}
    usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}

    def chunk(delta: Json, reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    choice = {"index": 0, "message": {"role": "assistant", **said}, "finish_reason": finish}
    whole = {**head, **usage, "object": "chat.completion", "choices": [choice]}
    return whole, [chunk({"role": "assistant"}), chunk(said), chunk({}, finish) | usage]


def responses(turn: Turn) -> Reply:
    items: list[Json] = []
    if turn.text or not turn.calls:
        part = {"type": "output_text", "text": turn.text, "annotations": []}
        items.append({"type": "message", "role": "assistant", "content": [part]})
    for call in turn.calls:
        function = {**{k: v for k, v in call.items() if k != "args"}, "arguments": arguments(call)}
        items.append({"type": "function_call", "call_id": f"call_{new_id()}", **function})
    events: list[Json] = []
    for index, item in enumerate(items):
        item |= {"id": new_id(), "status": "completed"}
        at = {"output_index": index, "item_id": item["id"], "content_index": 0}
        events.append({"type": "response.output_item.added", **at, "item": item | {"content": []}})
        if item["type"] == "message":
            events.append({"type": "response.output_text.delta", **at, "delta": turn.text})
        events.append({"type": "response.output_item.done", **at, "item": item})
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    whole = {"id": new_id(), "object": "response", "created_at": 1, "model": "mock"} | {
        "status": "completed",
        "output": items,
        "usage": usage,
    }
    return whole, [*events, {"type": "response.completed", "response": whole}]


def anthropic(turn: Turn) -> Reply:
    # Each block: whole, as it opens, and the rest of it.
    blocks: list[tuple[Json, Json, Json]] = []
    if turn.text or not turn.calls:
        text = {"type": "text", "text": turn.text}
        blocks.append((text, text | {"text": ""}, text | {"type": "text_delta"}))
    for call in turn.calls:
        use = {"type": "tool_use", "id": f"toolu_{new_id()}", "name": call["name"], "input": {}}
        rest = {"type": "input_json_delta", "partial_json": arguments(call)}
        blocks.append((use | {"input": call.get("args", {})}, use, rest))
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{new_id()}", "type": "message", "role": "assistant", "model": "mock"}
    stop = {"stop_reason": "tool_use" if turn.calls else "end_turn", "stop_sequence": None}
    events: list[Json] = [
        {"type": "message_start", "message": {**head, "content": [], "usage": usage}}
    ]
    for index, (_, start, rest) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": rest},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return {**head, **stop, "content": [block[0] for block in blocks], "usage": usage}, events


def gemini(turn: Turn) -> Reply:
    parts: list[Json] = [{"text": turn.text}] if turn.text else []
    parts += [{"functionCall": call} for call in turn.calls]
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}

    def chunk(parts: list[Json], **end: str) -> Json:
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **end}
        return {"candidates": [candidate], "usageMetadata": usage}

    last = chunk([{"text": ""}], finishReason="STOP")
    return chunk(parts, finishReason="STOP"), [chunk(parts), last]


def ollama(turn: Turn) -> Reply:
    def chunk(text: str, done: bool) -> Json:
        message = {"role": "assistant", "content": text}
        return {"model": "mock", "response": text, "message": message, "done": done}

    return chunk(turn.text, True), [chunk(turn.text, False), chunk("", True)]


APIS: dict[str, Callable[[Turn], Reply]] = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
    "/api/generate": ollama,
    "/api/chat": ollama,
}
# What agents ask for besides replies: token counts, lists of models, details of one.
OTHER = {"input_tokens": 1, "totalTokens": 1, "data": [], "models": [], "capabilities": []}


def strings(value: object) -> list[str]:
    """All the text in a message, whatever its API."""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in ("role", "type", "id")]
    if isinstance(value, list):
        return [text for inner in value for text in strings(inner)]
    return [value] if isinstance(value, str) else []


def last_said(body: Json) -> str:
    messages = body.get("messages") or body.get("contents") or body.get("input")
    if not isinstance(messages, list):
        return str(messages or body.get("prompt", ""))
    said: list[str] = []
    for message in messages:
        if message.get("role") in ("assistant", "model") or message.get("type") == "function_call":
            said = []
        elif message.get("role") not in ("system", "developer"):
            said += strings(message)
    return "\n".join(said)


def tool_names(tools: list[Json]) -> list[str]:
    names: list[str] = []
    for tool in tools:
        if (inner := tool.get("functionDeclarations", tool.get("tools"))) is not None:
            names += tool_names(inner)
        else:
            names.append(tool.get("function", tool).get("name") or tool.get("type") or str(tool))
    return names


class Script:
    def __init__(self, script: Path, log: Path) -> None:
        turns = [Turn(**turn) for turn in json.loads(script.read_text())]
        self.rules = [turn for turn in turns if turn.when is not None]
        self.rest = [turn for turn in turns if turn.when is None] or [Turn("Unscripted.")]
        self.log = log.open("a")
        self.lock = threading.Lock()

    def play(self, api: str, path: str, body: Json) -> Turn:
        last, tools = last_said(body), tool_names(body.get("tools") or [])
        entry = {"api": api, "path": path, "last": last, "tools": tools, "body": body}
        with self.lock:
            print(json.dumps(entry), file=self.log, flush=True)
            for turn in self.rules:
                if (turn.when or "") in last and (tools or not turn.needs_tools):
                    if turn.once:
                        self.rules.remove(turn)
                    return turn
            return self.rest.pop(0) if len(self.rest) > 1 else self.rest[0]


class Handler(BaseHTTPRequestHandler):
    script: Script

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_HEAD(self) -> None:
        self.send(200, "text/plain", "")

    def do_GET(self) -> None:
        self.send(200, "application/json", json.dumps(OTHER))

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        api = next((api for end, api in APIS.items() if path.endswith(end)), None)
        if api is None:
            return self.do_GET()
        body = json.loads(sent)
        turn = self.script.play(api.__name__, self.path, body)
        time.sleep(turn.delay)
        while turn.hold and not Path(turn.hold).exists():
            time.sleep(0.02)
        if turn.status != 200:
            error = {"message": "scripted refusal", "type": "scripted", "code": turn.status}
            refusal = {"type": "error", "error": error["message"] if api is ollama else error}
            return self.send(turn.status, "application/json", json.dumps(refusal))
        whole, events = api(turn)
        if not body.get("stream", api is ollama or ":stream" in path):
            text = json.dumps(whole)
            return self.send(200, "application/json", text, len(text) // 2 if turn.drop else None)
        if api is ollama:
            kind, lines = "application/x-ndjson", [f"{json.dumps(event)}\n" for event in events]
        else:
            kind, lines = "text/event-stream", [server_sent(event) for event in events]
        cut = len("".join(lines[:-1])) if turn.drop else None
        self.send(200, kind, "".join(lines) + ("data: [DONE]\n\n" if api is chat else ""), cut)

    def send(self, status: int, kind: str, text: str, cut: int | None = None) -> None:
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text[:cut].encode("ascii"))
        except ConnectionError:
            pass  # The agent was ended while it waited.


def server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


if __name__ == "__main__":
    Handler.script = Script(Path(sys.argv[1]), Path(sys.argv[2]))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
