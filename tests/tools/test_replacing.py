import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from agent.tools.replacing import replace_once
from agent.tools.textfile import TextFile
from agent.tools.tool import ToolError

prose = st.text(alphabet="ab é\t\n(.*\\", max_size=30)


def refusal(text, old, new="x"):
    with pytest.raises(ToolError) as caught:
        replace_once(text, old, new)
    return caught.value


@given(prose, prose, prose, prose, st.sampled_from(["\n", "\r\n"]))
def test_only_the_match_changes_and_line_ends_stay(before, middle, after, new, line_end):
    old = f"<{middle}>"
    text = f"{before}{old}{after}\n"
    edited = replace_once(text.replace("\n", line_end), old, new)
    assert edited == f"{before}{new}{after}\n".replace("\n", line_end)


@given(prose, st.text(alphabet="ab", min_size=1, max_size=3))
def test_text_that_occurs_twice_is_never_replaced(between, old):
    assert refusal(old + between + old, old).code == "ambiguous"


@given(st.binary(max_size=40), st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]))
def test_any_text_file_is_written_back_byte_for_byte(data, mark):
    file = TextFile.decode(mark + data)
    assume(file)
    assert file.encode() == mark + data


def test_overlapping_matches_are_two():
    assert "2 places (lines 1, 1)" in refusal("aaa", "aa").message


def test_mixed_line_ends_are_left_as_they_are():
    assert replace_once("a\r\nb\nc\r\n", "c", "c\nd") == "a\r\nb\nc\r\nd\r\n"


def test_a_block_given_without_its_indentation_is_indented_to_fit():
    text = "def f():\r\n    if a:\r\n        b()\r\n    c()\r\n"
    edited = replace_once(text, "if a:\n    b()\n", "if a:\n    b()\n\n    d()\n")
    assert edited == "def f():\r\n    if a:\r\n        b()\r\n\r\n        d()\r\n    c()\r\n"


def test_indentation_that_differs_unevenly_is_not_guessed_at():
    assert "indented differently" in refusal("if a:\n    b()\nc()\n", "if a:\n    b()\n    c()").message


def test_a_miss_shows_the_nearest_real_lines():
    message = refusal("one = 1\ntotal = price * count\nend()\n", "total = price * amount").message
    assert "2\ttotal = price * count" in message
