import re

import pytest

from agent.errors import BadInput
from agent.triggers.text import MAX_CHARACTERS, task_from_text


def test_the_first_line_is_the_title(repo):
    task = task_from_text("\ufeff\r\n# Fix area:x / total!\r\n\r\nIt skips\r\none.\r\n", repo)
    assert (task.title, task.body, task.target) == ("Fix area:x / total!", "It skips\none.", "main")
    assert task.start == task.base == repo.resolve("HEAD")
    assert re.fullmatch(r"task-fix-area-x-total-[0-9a-f]{8}", task.key)


def test_the_key_follows_the_whole_text(repo):
    keys = [task_from_text(text, repo).key for text in ("合计\na", "合计\r\na\n", "合计\nb")]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize("text", ["word " * 50 + "end", "x" * 500])
def test_a_long_first_line_loses_nothing(repo, text):
    task = task_from_text(text, repo)
    assert (len(task.title) <= 100, task.body) == (True, text)


@pytest.mark.parametrize(
    ("text", "message"), [(" \n\t", "empty"), ("x" * (MAX_CHARACTERS + 1), "limit")], ids=["", "x"]
)
def test_no_text_and_too_much_are_refused(repo, text, message):
    with pytest.raises(BadInput, match=message):
        task_from_text(text, repo)
