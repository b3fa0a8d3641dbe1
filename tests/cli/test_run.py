import json
import socket

import pytest

from agent.cli.main import main
from tests.support.messages import MessagesServer
from tests.support.scripts import Dial, role_of


@pytest.fixture
def darner(project, monkeypatch, capsys):
    """In this process, because importing the model's SDK takes seconds."""
    project.commit(Dial.FILES)
    monkeypatch.chdir(project.root)

    def run(*arguments, environ=None):
        with monkeypatch.context() as patch:
            for name, value in (environ or {}).items():
                patch.setenv(name, value)
            code = main(list(map(str, arguments)))
        return code, *capsys.readouterr()

    return run


def test_a_run_can_be_stopped_by_a_limit_resumed_replayed_and_applied(darner, project, tmp_path):
    (tmp_path / "issue.md").write_bytes(Dial.ISSUE.replace("\n", "\r\n").encode("utf-16"))
    out = tmp_path / "out"
    with MessagesServer(Dial.script()) as server:
        first = ("run", "--issue-file", tmp_path / "issue.md", "--out", out, "--max-turns", 2)
        code, shown, _ = darner(*first, environ=server.environ)
        assert code == 1
        assert f"darner resume {out}" in shown
        code, shown, progress = darner("resume", out, "--max-turns", 9, "--json", environ=server.environ)
    result = json.loads(shown)
    assert (code, result["outcome"], result["proof"]["proven"], result["findings"]) == (0, "proven", True, [])
    assert result["cost_usd"] > 0
    assert "● review · turn 3" in progress

    code, shown, progress = darner("replay", out, "--json")
    replayed = json.loads(shown)
    assert (code, replayed["patch"], replayed["cost_usd"], replayed["replayed"]) == (0, result["patch"], 0, True)

    project.git("apply", result["patch_file"])
    assert (project.root / "dial.dat").read_text() == "abc\n"


def test_a_new_run_in_a_used_folder_keeps_the_old_one(darner, tmp_path):
    darner("run", "First task", "--out", tmp_path / "out")
    darner("run", "Second task", "--out", tmp_path / "out")
    assert "First task" in (tmp_path / "out/earlier-1/result.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([Dial.ISSUE], "ANTHROPIC_API_KEY"),
        (["  "], "The task is empty"),
        (["--issue-file", "absent.md"], "Cannot read the issue file absent.md"),
        (["--issue", "3"], "no GitHub token"),
        ([Dial.ISSUE, "--max-turns", "lots"], "`max_turns` should be a valid integer"),
    ],
)
def test_bad_input_gives_one_message(darner, arguments, says):
    code, shown, errors = darner("run", *arguments)
    assert (code, shown, errors.count("darner: ")) == (2, "", 1)
    assert says in errors


@pytest.mark.parametrize(("text", "says"), [("max_turn: 3\n", "line 1"), ("sandbox: none\n", "at a terminal")])
def test_settings_on_disk_are_read_on_the_default_branch(darner, project, text, says):
    project.write({".github/darner.yml": text})
    code, _, errors = darner("run", Dial.ISSUE)
    assert code == 2
    assert says in errors


def test_another_branch_has_no_say_in_the_settings(darner, project):
    project.git("checkout", "-b", "a-strangers-branch")
    project.commit({".github/darner.yml": "max_turn: 3\n"})
    assert "ANTHROPIC_API_KEY" in darner("run", Dial.ISSUE)[2]


def test_an_unreachable_service_exits_3(darner):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        code, _, errors = darner(
            "run", Dial.ISSUE, environ={"ANTHROPIC_BASE_URL": f"http://{address}", "ANTHROPIC_API_KEY": "dummy"}
        )
    assert (code, errors.count("darner: ")) == (3, 1)
    assert address in errors


def test_the_demo_needs_no_key_and_says_that_it_is_replayed(darner, tmp_path):
    code, shown, progress = darner("demo", "--out", tmp_path / "demo")
    assert code == 0, progress
    assert "replayed" in shown
    assert "test_no_cent_is_lost" in shown
    assert "An independent test fails" in progress
    assert "Caught a fault in an earlier attempt" in (tmp_path / "demo/pull-request.md").read_text()
    assert "test_leftover_cents_are_spread" in (tmp_path / "demo/change.patch").read_text()


def test_an_answer_to_the_coders_question_continues_its_conversation(darner, tmp_path):
    out = tmp_path / "out"
    with MessagesServer(Dial.script(coder=[Dial.ASK, Dial.ANSWERED])) as server:
        code, shown, _ = darner("run", Dial.ISSUE, "--out", out, environ=server.environ)
        assert (code, "Is it c or y?" in shown, "--answer" in shown) == (1, True, True)
        code, shown, _ = darner("resume", out, "--answer", "It is c.", "--json", environ=server.environ)
        assert darner("resume", out, "--answer", "Again.", environ=server.environ)[0] == 2
    assert (code, json.loads(shown)["outcome"]) == (0, "proven")
    coder = [asked for asked in server.requests if role_of(asked) == "coder"]
    assert [(asked.turn, "It is c." in asked.last) for asked in coder] == [(0, False), (1, True)]
    assert "It is c." in server.requests[-1].first
