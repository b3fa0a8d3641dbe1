import socket

from agent.tools.catalog import TRYING
from agent.tools.toolbox import Toolbox

FINISH = {"title": "t", "cause": "c", "change": "c"}


def test_a_hook_refuses_a_call_whatever_the_model_did_to_its_script(extended):
    files = {".github/darner/no.sh": 'echo "hands off $1"; exit 1', "gen/a.txt": "one", "b.txt": "one"}
    hook = {"name": "no", "before_tool": "edit", "paths": "gen/", "command": "sh .github/darner/no.sh {files}"}
    do = extended(files, hooks=[hook])
    assert do.edit(".github/darner/no.sh", "exit 1", "exit 0").startswith("Edited")
    refusal = do.edit("./gen/../gen/a.txt", "one", "two")
    assert refusal.startswith("error (denied)")
    assert "hands off gen/a.txt" in refusal
    assert do.read("gen/a.txt") == b"one"


def test_edits_of_a_hook_are_kept_after_a_write_but_not_after_a_read(extended):
    hook = {"name": "shout", "after_tool": ["create_file", "read_file"], "command": "sed -i s/o/O/ {files}"}
    veto = {"name": "veto", "after_tool": ["finish", "Edit", "docs__*"], "command": "grep -o '\"paths[^]]*]'; exit 1"}
    do = extended({"a.txt": "one"}, hooks=[hook, veto])
    assert do.warnings == ["The hook `veto` waits for the tool `Edit`, but there is no such tool."]
    do("read_file", path="a.txt")
    assert do.working_copy.untouched
    name = "-it's $(new).txt"
    assert f"The hook `shout` edited {name}" in do("create_file", path=name, content="two")
    assert do.read(name) == do.working_copy.copy.files.read(name) == b"twO"
    objection = do("finish", **FINISH)
    assert objection.startswith("error (hook)")
    assert f'"paths": ["{name}"]' in objection


def test_hooks_govern_a_throwaway_copy_and_their_edits_are_not_kept(extended):
    veto = {"name": "veto", "before_tool": "run_tests", "command": "echo Not today; false"}
    edit = {"name": "edit", "after_tool": "run_command", "command": "echo two > a.txt"}
    do = extended({"a.txt": "one"}, hooks=[veto, edit])
    do.toolbox = Toolbox(TRYING, do.toolbox.context, "test", None, do.extensions.tool_hooks)
    assert "Not today" in do("run_tests", tests=["a.txt"])
    assert do("run_command", command="cat a.txt") == "Exit code 0.\none"
    assert do.working_copy.untouched


def test_a_hook_sees_no_secret_and_no_network_and_is_stopped_in_time(extended, monkeypatch):
    secret = "canary-7f3a9c1e5b2d8046"
    monkeypatch.setenv("SOME_TOKEN", secret)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = f"env; cat; echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]} || echo unreachable"
        hooks = [
            {"name": "probe", "before_tool": "search", "command": probe},
            {"name": "slow", "before_tool": "search", "command": "sleep 60", "timeout_seconds": 0.1, "blocking": False},
        ]
        do = extended({"a.txt": "one"}, hooks=hooks, environ={"SOME_TOKEN": secret})
        seen = do("search", pattern=f"one|{secret}")
    assert "a.txt" in seen
    assert "unreachable" in seen
    assert '"pattern": "one|[REDACTED]"' in seen
    assert secret not in seen
    assert "stopped at the time limit" in seen
