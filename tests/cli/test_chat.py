"""`darner` with one task, or with piped input."""

import io
import json
import sys

import pytest

from agent.cli.main import main
from tests.support.messages import MessagesServer
from tests.support.scripts import Dial


@pytest.fixture
def pipe(project, monkeypatch, capsys):
    def run(data, *arguments):
        monkeypatch.chdir(project.root)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return main(arguments), json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("data", "arguments", "error"),
    [
        (b"", [], "The input is empty"),
        (b"\xef\xbb\xbf \r\n\x1b[0m", [], "The input is empty"),
        (b"\x7fELF\0\1binary", [], "it is not text"),
        (b"x" * 10_000_001, [], "larger than 10 MB"),
        (b"", ["--json", "run"], "See `darner run --help`"),
        (b"Go on", ["--continue"], "has no session yet"),
        (b"Go on", ["--session", "../x"], "has no session '../x'"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_input_fails_in_json(pipe, data, arguments, error):
    code, answer = pipe(data, *arguments)
    assert code == answer["exit_code"] == 2
    assert error in answer["error"]


def test_piped_input_is_plain_text_whatever_it_starts_with(project, pipe):
    project.commit(Dial.FILES)
    code, answer = pipe("/help \x1b[31mme\x1b[0m\r\n".encode("utf-16"))
    assert (code, answer["outcome"], answer["task"]["title"]) == (2, "failed", "/help me")
    assert "ANTHROPIC_API_KEY" in answer["message"]
    assert [each["first_message"] for each in pipe(b"", "--sessions", "--json")[1]["sessions"]] == ["/help me"]


@pytest.mark.slow
def test_a_piped_failure_of_uncommitted_work_becomes_a_patch_for_it(project):
    project.commit(Dial.FILES | {"dial.dat": "abc\n"})
    project.write({"dial.dat": "abx\n"})
    with MessagesServer(Dial.script()) as server:
        ran = project.darner("Fix this", stdin="FAIL: test_ends_with_c\n", env=server.environ)
    assert (ran.returncode, ran.json["outcome"]) == (0, "proven")
    assert "Fix this\n\nFAIL: test_ends_with_c" in server.requests[0].first
    assert project.git("status", "--short") == "M dial.dat"
    project.git("apply", ran.json["patch_file"])
    assert project.git("status", "--short") == ""
