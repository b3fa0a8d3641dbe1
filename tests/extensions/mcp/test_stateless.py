"""The far end speaks only the revision that has no handshake, and checks each request as that revision demands."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agent.extensions.mcp.headers import has_valid_marks, request_headers

REGION = {"type": "string", "x-mcp-header": "Region"}
TOOLS = [
    {"name": "query", "inputSchema": {"properties": {"region": REGION}}},
    {"name": "ask", "inputSchema": {}},
    {"name": "broken", "inputSchema": {"properties": {"size": {"type": "number", "x-mcp-header": "Size"}}}},
]


class Stateless(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, params = request["method"], request["params"]
        version = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
        mirrored = [self.headers[name] for name in ("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name")]
        is_valid = version == self.server.version and mirrored == [version, method, params.get("name")]
        refusal = {"error": {"code": -32022, "message": f"Only {self.server.version}"}}
        self.send_response(200 if is_valid else 400)
        self.end_headers()
        answer = {"id": request["id"], "result": self.result(method, params)} if is_valid else refusal
        self.wfile.write(json.dumps(answer).encode())

    def result(self, method, params):
        if method != "tools/call":
            return {"resultType": "complete", "supportedVersions": [self.server.version], "tools": TOOLS}
        if params["name"] == "ask":
            return {"resultType": "input_required", "inputRequests": {"name": {"method": "elicitation/create"}}}
        if "requestState" not in params:
            return {"resultType": "input_required", "requestState": "half"}
        return {
            "resultType": "complete",
            "structuredContent": [params["requestState"], self.headers["Mcp-Param-Region"]],
        }

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Stateless) as http:
        http.version = "2026-07-28"
        http.settings = {"mcp_servers": [{"name": "db", "url": f"http://127.0.0.1:{http.server_port}"}]}
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def test_tools_are_called_with_no_handshake(extended, server):
    do = extended({}, permissions=["network"], **server.settings)
    assert do.offered == ["db__ask", "db__query"]
    assert '["half", "west"]' in do("db__query", region="west")
    assert "asks for more input" in do("db__ask")


def test_a_later_revision_is_named(extended, server):
    server.version = "2031-01-01"
    assert extended({}, permissions=["network"], **server.settings).warnings[0].endswith("HTTP 400: Only 2031-01-01")


@pytest.mark.parametrize(
    ("value", "header"),
    [("a b", "a b"), (True, "true"), (-7, "-7"), ("a\nb", "=?base64?YQpi?="), (" é", "=?base64?IMOp?="), (None, None)],
)
def test_a_parameter_becomes_a_safe_header(value, header):
    message = {"method": "tools/call", "params": {"name": "t", "arguments": {"place": {"region": value}}}}
    schema = {"properties": {"place": {"properties": {"region": REGION}}}}
    assert request_headers(message, schema).get("Mcp-Param-Region") == header


@pytest.mark.parametrize(
    "properties",
    [{"a": REGION, "b": REGION}, {"a": {"items": REGION}}, {"a": REGION | {"x-mcp-header": "A\r\nB"}}],
)
def test_a_mark_that_cannot_be_a_header_is_invalid(properties):
    assert not has_valid_marks({"properties": properties})
