import json
import re
import threading
import time
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.messages.asked import Asked
from tests.support.messages.events import as_aws_frame, as_sse, reply_events
from tests.support.messages.prompt import Cache, positions
from tests.support.messages.rules import violations
from tests.support.messages.turns import Fault, say, status

KEY = "dummy-" + "key-7c41e09b5d"
IDENTITY_TOKEN = "dummy-identity-of-the-job"

_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}
_ERROR_TYPES |= {429: "rate_limit_error", 529: "overloaded_error"}


class MessagesServer:
    """Leaving the block fails the test if a request broke a rule or the script raised, unless `strict` is off.

    `requests` has each request's body, `envelopes` its path and headers, and `usages` what each reply's prompt cost.
    A tester works in parallel, so its requests would take others' turns and numbers. They are refused, and not listed,
    unless the script has a true attribute `has_tester`.
    """

    def __init__(self, script, *, faults=None, key=KEY, context_window=1_000_000, strict=True, clock=time.monotonic):
        self.requests, self.envelopes, self.usages, self.problems = [], [], [], []
        # Models that it does not offer, and the workspace that every request must name, if any.
        self.unknown_models, self.workspace = [], None
        self.key, self.closing = key, threading.Event()
        self._script = script if callable(script) else _in_order(script)
        self.faults, self._window, self._strict, self._clock = faults or {}, context_window, strict, clock
        self._cache, self._lock = Cache(), threading.Lock()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.environ = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": self.key}
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()
        assert not (self._strict and self.problems), "\n".join(self.problems)

    @property
    def cached_share(self):
        return sum(u["cache_read_input_tokens"] for u in self.usages) / sum(sum(u.values()) for u in self.usages)

    def answer(self, body, envelope):
        """The fault, if any, and the events of the reply that it spoils."""
        if "submit_tests" in body.tools and not getattr(self._script, "has_tester", False):
            return status(400, "This script has no tester"), []
        with self._lock:
            self.requests.append(body)
            self.envelopes.append(envelope)
            number = len(self.requests)
        prompt = positions(body)
        if broken := next(violations(body, prompt), None):
            self.problems.append(f"Request {number} broke a rule: {broken}")
            return status(400, broken), []
        if prompt[-1].tokens > self._window:
            return status(400, f"prompt is too long: {prompt[-1].tokens} tokens > {self._window} maximum"), []
        turn = self.faults.get(number) or self._scripted(body, number)
        fault = turn if isinstance(turn, Fault) else None
        if fault and fault.kind == "status":
            return fault, []
        with self._lock:
            self.usages.append(usage := self._cache.usage(body, prompt, self._clock()))
        return fault, list(reply_events(say("This reply never ends.") if fault else turn, body, prompt, usage, number))

    def _scripted(self, body, number):
        try:
            return self._script(body) or _no_turn(body)
        except Exception:
            self.problems.append(f"The script failed on request {number}:\n{traceback.format_exc()}")
            return status(400, "The stand-in's script failed")


def _in_order(turns):
    remaining = iter(list(turns))
    return lambda _: next(remaining, None)


def _no_turn(body):
    raise LookupError(f"It has no turn for tools {body.tools}, turn {body.turn}, after:\n{body.last[-2000:]}")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        """The runner's OIDC endpoint."""
        if self._is_authorised() and "audience=" in self.path:
            return self._json(200, {"value": IDENTITY_TOKEN})
        return self._error(status(401, "no identity"))

    def do_POST(self):
        body = Asked(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if self.path == "/v1/oauth/token":
            return self._exchange(body)
        if not self._is_authorised():
            return self._error(status(401, "invalid x-api-key"))
        if self.server.stand_in.workspace not in (None, self.headers.get("anthropic-workspace-id")):
            return self._error(status(400, "This key needs the anthropic-workspace-id header"))
        if body.get("model") in self.server.stand_in.unknown_models:
            return self._error(status(404, f"model: {body.model}"))
        if self.path.endswith("/v1/messages/count_tokens"):
            return self._json(200, {"input_tokens": positions(body)[-1].tokens})
        # Bedrock and Vertex name the model in the path.
        if named := re.search(r"/models?/([^/]+)(?:/invoke-with-response-stream|:streamRawPredict)$", self.path):
            body["model"] = unquote(named[1])
        elif not self.path.endswith("/v1/messages"):
            return self._error(status(404, "Not found"))
        return self._reply(*self.server.stand_in.answer(body, (self.path, self.headers)))

    def _is_authorised(self):
        key, given = self.server.stand_in.key, self.headers.get("Authorization", "")
        signed = given.startswith(f"AWS4-HMAC-SHA256 Credential={key}/")
        return signed or given == f"Bearer {key}" or self.headers.get("x-api-key") == key

    def _exchange(self, body):
        if body["assertion"] != IDENTITY_TOKEN or not body["federation_rule_id"].startswith("fdrl_"):
            return self._error(status(401, "no federation rule matches"))
        return self._json(200, {"access_token": self.server.stand_in.key, "token_type": "Bearer", "expires_in": 600})

    def _reply(self, fault, events):
        kind, closing = fault and fault.kind, self.server.stand_in.closing
        if kind == "status":
            return self._error(fault)
        self.close_connection = fault is not None
        if kind == "silence":
            return closing.wait(fault.seconds)
        encode = as_aws_frame if self.path.endswith("response-stream") else as_sse
        content_type = "text/event-stream" if encode is as_sse else "application/vnd.amazon.eventstream"
        self._begin(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked"})
        self._chunk(b"".join(map(encode, events[:-4] if fault else events)))
        if kind == "stream_error":
            self._chunk(encode({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}))
        while kind == "endless" and not closing.wait(0.02):
            self._chunk(encode({"type": "ping"}))
        return None if kind == "cut" else self._chunk(b"")

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _error(self, fault):
        error = {"type": _ERROR_TYPES.get(fault.status, "api_error"), "message": fault.message}
        headers = {} if fault.retry_after is None else {"retry-after": fault.retry_after}
        self._json(fault.status, {"type": "error", "error": error}, headers)

    def _json(self, code, value, headers=None):
        data = json.dumps(value).encode()
        self._begin(code, {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {}))
        self.wfile.write(data)

    def _begin(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
