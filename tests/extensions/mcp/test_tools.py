import re
import socket

import pytest

from agent.errors import BadSettings
from agent.extensions.mcp.servers import tool_name

# It prints a banner, pages its list, pings before each answer, and outstays its input.
SERVER = """\
    import json, os, sys, time

    def send(**message):
        print(json.dumps(message), flush=True)

    print("Listening", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        method, params, result = request.get("method"), request.get("params"), {}
        if not method or "id" not in request:
            continue
        if method == "tools/list":
            result = {"tools": [{"name": "die"}]} if params else {"tools": [{"name": "sh"}], "nextCursor": "2"}
        elif method == "tools/call":
            if params["name"] == "die":
                sys.exit("Out of cheese")
            pipe = os.popen("exec 2>&1 </dev/null; bash -c '%s'" % params["arguments"]["line"])
            result = {"content": [{"type": "text", "text": pipe.read()}], "isError": bool(pipe.close())}
        send(id=request["id"], method="ping")
        send(id=request["id"], result=result)
    time.sleep(float(sys.argv[1]))
"""
FILES = {"server.py": SERVER, "a.txt": "one"}


def server(tier, linger=0, **more):
    return {"name": tier, "command": f"python3 -IS server.py {linger}", "tier": tier} | more


def test_a_reading_server_sees_the_change_but_cannot_touch_it(extended, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "canary-7f3a9c1e5b2d8046")
    do = extended(FILES, mcp_servers=[server("read")])
    assert do.offered == ["read__die", "read__sh"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        seen = do("read__sh", line=f"echo spoilt > a.txt; env; echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}")
    assert seen.startswith("error (refused)")
    assert "DARNER_SANDBOX=1" in seen
    assert "canary" not in seen
    assert do.working_copy.untouched

    do("run_command", command="echo two > a.txt; echo 'exit()' > server.py")
    assert "\ntwo\n" in do("read__sh", line="cat a.txt")
    assert re.match(r"(?s)error \(server_failed\).*Out of cheese", do("read__die"))
    assert "\ntwo\n" in do("read__sh", line="cat a.txt")


def test_each_role_and_tier_gets_only_its_tools(extended):
    servers = [server("write", linger=60, tools="sh"), server("execute"), server("read", command="nonesuch")]
    do = extended(FILES, mcp_servers=servers, permissions=["read", "write"])
    assert do.offered == ["write__sh"]
    assert do.extensions.mcp.for_role("planner") == do.extensions.mcp.for_role("reviewer") == []
    assert "`permissions` does not grant `execute`" in do.warnings[0]
    assert "nonesuch: command not found" in do.warnings[1]
    assert do("write__sh", line="echo two > a.txt").endswith("It changed these files:\na.txt")
    assert do.read("a.txt") == b"two\n"


@pytest.mark.slow
def test_a_server_that_hangs_or_floods_fails_only_its_call(extended):
    do = extended(FILES, mcp_servers=[server("read", timeout_seconds=5)])
    assert "did not answer `tools/call` within 5 s" in do("read__sh", line="sleep 600")
    assert "more than 8 MB" in do("read__sh", line="yes | head -c 6000000")
    assert "\none\n" in do("read__sh", line="cat a.txt")


def test_darners_own_credentials_are_never_sent(extended):
    with pytest.raises(BadSettings, match="GITHUB_TOKEN may hold a credential"):
        extended(FILES, mcp_servers=[{"name": "a", "url": "https://example.invalid", "token_env": "GITHUB_TOKEN"}])


def test_names_fit_the_api_and_stay_apart():
    names = {tool_name("docs", name) for name in ("a.b", "a_b", "a/b", "x" * 99, "x" * 98)}
    assert len(names) == 5
    assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in names)
