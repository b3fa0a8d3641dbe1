import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.publish.suggestions import MOST_LINES, suggestions_for
from gates.change import FileChange

WHOLE = {"a.py": "@@ -0,0 +1,99 @@" + "\n+a" * 99}
texts = st.lists(st.sampled_from(["a", "b", "", "  c", "```"]), min_size=1, max_size=8).map(
    lambda lines: "".join(f"{line}\n" for line in lines).encode()
)


def committed(old, suggestions):
    """What GitHub makes of the file when all the suggestions go in as one batch."""
    lines = old.decode().splitlines(keepends=True)
    for each in reversed(suggestions):
        (fence,) = MarkdownIt().parse(each.block)
        assert (fence.info, fence.content != "\n") == ("suggestion", True)
        lines[each.replaces[0] - 1 : each.replaces[-1]] = [fence.content]
    return "".join(lines).encode()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(texts, texts)
def test_the_suggestions_together_are_exactly_the_change(old, new):
    suggestions = suggestions_for([FileChange("a.py", "a.py", old, new)], WHOLE)
    assert not suggestions or committed(old, suggestions) == new


@pytest.mark.parametrize(
    ("old", "new", "ranges"),
    [
        (b"a\nb\nc\n", b"a\nB\nc\n", [range(2, 3)]),
        (b"a\nb\n", b"top\na\nb\nend\n", [range(1, 2), range(2, 3)]),
        (b"a\nb\nc\n", b"a\n", [range(2, 4)]),
        (b"a\n  \nc\n", b"a\n\nc\n", [range(1, 3)]),
        (b"a\r\n", b"b\r\n", []),
        (b"a", b"a\n", []),
        (b"caf\xe9\n", b"tea\n", []),
        (None, b"a\n", []),
        (b"a\n", None, []),
        (b"a\n", b"b\n" * (MOST_LINES + 1), []),
    ],
)
def test_what_a_comment_cannot_carry_is_not_suggested(old, new, ranges):
    assert [each.replaces for each in suggestions_for([FileChange("a.py", "a.py", old, new)], WHOLE)] == ranges


def test_one_line_outside_the_diff_means_no_suggestion_at_all():
    inside, outside = (FileChange(path, path, b"a\nb\nc\n", b"a\nb\nC\n") for path in ("a.py", "b.py"))
    assert len(suggestions_for([inside, outside], WHOLE | {"b.py": "@@ -3 +3 @@\n-x\n+c"})) == 2
    assert suggestions_for([inside, outside], WHOLE | {"b.py": "@@ -1,2 +1,2 @@\n-x\n+a\n b"}) == []
    assert suggestions_for([inside, outside], WHOLE | {"b.py": "@@ -1,3 +1,3 @@\n-cut off"}) == []
    assert suggestions_for([inside, outside], WHOLE) == []
