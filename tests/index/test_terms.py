import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.index.facts import FileFacts
from agent.index.languages.registry import LANGUAGES
from agent.index.syntax import analyse
from agent.index.terms import count_terms, term_of_name, terms_of


@pytest.mark.parametrize(
    ("code", "prose"),
    [
        ("parseHTTPHeaders", "parsing HTTP header"),
        ("MAX_RETRIES", "max retry"),
        ("größe", "Größe"),
        ("请求超时了", "超时"),
    ],
)
def test_code_meets_prose(code, prose):
    assert set(terms_of(prose)) <= set(terms_of(code))


def test_a_whole_name_is_one_term_in_any_style():
    assert term_of_name("get_user") == term_of_name("GetUser")
    assert term_of_name("get_user") in terms_of("x.getUser()")


@given(st.sampled_from([None, *LANGUAGES]), st.binary() | st.text().map(str.encode))
def test_any_content_gives_facts_that_survive_storage(language, data):
    facts = analyse(language, data)

    assert b"\n" not in facts.encode()
    assert FileFacts.decode(facts.encode()) == facts


@given(st.text(alphabet="abAB_ 1é.\n"))
def test_stored_counts_are_the_counted_ones(text):
    counts = count_terms(text.encode())

    assert analyse(None, text.encode()).counts(counts) == counts
