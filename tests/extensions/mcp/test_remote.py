"""The far end is the official SDK's server, on loopback."""

import socket
import threading
from contextlib import contextmanager

import pytest

from agent.extensions.mcp.remote import events

TOKEN = "tracker-4c1f9a7e2b6d8035"


@contextmanager
def tracker(*, json_response):
    import uvicorn
    from mcp.server.fastmcp import Context, FastMCP
    from starlette.responses import Response

    mcp = FastMCP("tracker", json_response=json_response, log_level="ERROR")

    @mcp.tool()
    async def ticket(number: int, context: Context) -> str:
        await context.info("Looking")
        return f"Ticket {number} is open. You sent {context.request_context.request.headers['authorization']}"

    inner = mcp.streamable_http_app()

    async def app(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


@pytest.mark.slow
@pytest.mark.parametrize("json_response", [False, True])
def test_a_remote_server_needs_the_network_tier_its_token_and_a_yes(extended, json_response):
    asked = []
    with tracker(json_response=json_response) as url:
        servers = [{"name": name, "url": url, "token_env": name.upper()} for name in ("tracker", "wrong", "unset")]
        given = {"mcp_servers": servers, "environ": {"TRACKER": TOKEN, "WRONG": "x"}}
        assert extended({}, **given).offered == []
        do = extended({}, permissions=["network"], approve=lambda risk: not asked.append(risk), **given)
        assert do.offered == ["tracker__ticket"]
        assert "Ticket 7 is open. You sent Bearer [REDACTED]" in do("tracker__ticket", number=7)
        assert do("tracker__ticket", number="seven").startswith("error (refused)")
        do.extensions.mcp.close()
    assert asked[0] == f'`ticket` sends {{"number": 7}} to {url}'
    assert [each.rpartition(": ")[2] for each in do.warnings] == [
        "it answered HTTP 401",
        "the variable UNSET is not set",
    ]


def test_events_are_read_however_the_stream_is_cut():
    stream = b': hello\r\n\r\nevent: message\r\ndata: {"a":\r\ndata: 1}\r\n\r\ndata:2\n\n'
    for cut in range(len(stream)):
        assert list(events([stream[:cut], stream[cut:]])) == [b'{"a":\n1}', b"2"]
