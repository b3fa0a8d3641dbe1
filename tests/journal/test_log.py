import pytest

from agent.errors import BadInput
from agent.journal.events import Notice
from agent.journal.log import Journal, read_journal
from agent.journal.narration import narrate
from agent.safety.redaction import Redactor


def note(text):
    return Notice(topic="test", text=text)


def texts(path):
    return [entry.event.text for entry in read_journal(path)]


def test_events_come_back_as_written(tmp_path):
    path = tmp_path / "journal.jsonl"
    Journal(path).append(note("naïve \udcff\nname"))
    assert texts(path) == ["naïve \udcff\nname"]


def test_a_line_torn_by_a_kill_is_dropped_and_the_journal_goes_on(tmp_path):
    path = tmp_path / "journal.jsonl"
    Journal(path).append(note("one"))
    path.write_bytes(path.read_bytes() + b'{"format": 1, "at"')
    assert texts(path) == ["one"]
    Journal(path).append(note("two"))
    assert texts(path) == ["one", "two"]


def test_secrets_reach_neither_the_file_nor_a_listener(tmp_path):
    path, heard = tmp_path / "journal.jsonl", []
    Journal(path, listeners=[heard.append], redactor=Redactor(["canary-8f3a1c9d2e"])).append(note("canary-8f3a1c9d2e"))
    assert len(heard) == 1
    assert "8f3a1c9d2e" not in path.read_text() + repr(heard)


@pytest.mark.parametrize(
    ("line", "says"), [('{"format": 9}\n', "Upgrade Darner"), ("hello\n", "line 1 is not an event")]
)
def test_a_foreign_line_is_named(tmp_path, line, says):
    (tmp_path / "journal.jsonl").write_text(line)
    with pytest.raises(BadInput, match=says):
        read_journal(tmp_path / "journal.jsonl")


def test_narration_is_one_plain_line():
    assert narrate(note("a\n::error::\x1b[2Jb")) == "a ::error:: [2Jb"
