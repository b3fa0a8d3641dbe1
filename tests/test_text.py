import pytest

from agent.text import listed, strip_ansi, truncate


@pytest.mark.parametrize("sequence", ["\x1b[1;31m", "\x1b[2K", "\x1b[?25l", "\x1b(B", "\x1b]8;;file:///a.rs\x1b\\"])
def test_every_kind_of_terminal_sequence_is_stripped(sequence):
    assert strip_ansi(f"error{sequence}: a.rs") == "error: a.rs"


def test_what_is_left_out_is_marked():
    assert listed(range(1205)) == "0, 1, 2, 3, 4 and 1,200 more"
    assert (truncate("abcd", 4), truncate("abcde", 4)) == ("abcd", "abc…")
