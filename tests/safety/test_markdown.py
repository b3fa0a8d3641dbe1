import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.safety.markdown import cell, code_block, code_span, inert
from tests.support.markdown import PARSER, effects

PIECES = [
    *("@octocat", "&#64;octocat", "\\@octocat", "Fixes #1", "closes: o/r#2", "![a](u)", "<img src=u>", "<!--"),
    *("::error::x", "##[group]", "`", "``", "```", "~~~", "\n", "\n\n", "\r", " ", "    ", "- ", "> ", "|", "\\"),
    *("[a](", ")", '"', "-|-", "x", "\x1b[0m", "\x07"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.mark.parametrize("piece", PIECES[:10])
def test_each_effect_is_taken_out_and_the_text_reads_the_same(piece):
    assert effects(piece)
    assert effects(inert(piece)) == []
    assert inert(piece).replace("\u200b", "") == piece


@settings(max_examples=500)
@given(hostile, st.sampled_from(["{}", "**Cause:** {}", "- {}"]))
def test_no_mixture_has_an_effect_wherever_it_lands(text, template):
    assert effects(template.format(inert(text))) == []


@pytest.mark.parametrize(
    "text",
    [
        "Use `@cache` on `List<T>`; see #12, or me@example.com.",
        "a < b & c, the prefix #1",
        "So:\n\n```py\n@cache\n```\n",
    ],
)
def test_harmless_text_and_code_stay_exact(text):
    assert inert(text) == text


def test_an_open_fence_cannot_swallow_what_follows():
    assert "<h1>Proof</h1>" in PARSER.render(inert("```\ncode") + "\n# Proof")


@given(hostile, hostile)
def test_code_stays_inside_its_block_or_span(text, language):
    assert [token.type for token in PARSER.parse(code_block(text, language))] == ["fence"]
    assert [token.type for token in PARSER.parseInline(code_span(text))[0].children] == ["code_inline"]
    assert effects(code_block(text, language)) == effects(code_span(text)) == []


@given(hostile)
def test_a_cell_stays_one_cell(text):
    table = f"|a|b|\n|-|-|\n| {cell(text)} | end |"
    assert "<td>end</td>" in PARSER.render(table)
    assert effects(table) == []
