from html.parser import HTMLParser

import pytest

from agent.cli.main import main
from tests.support.scripts import Dial
from tests.support.solving import solve_in


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not {"src", "href", "onerror"} & set(dict(attributes))

    def handle_data(self, data):
        self.text += data


def traced(journal):
    assert main(["trace", str(journal)]) == 0
    return Page(journal.with_name("trace.html"))


def test_a_run_leaves_a_page_with_the_verdict_first(project):
    project.commit(Dial.FILES)
    text = Page(solve_in(project, Dial.ISSUE, Dial.script()).folder.trace_path).text
    parts = ["The change is proven", "test_ends_with_c", "+abc", "Timeline", "Why these files", "You plan a change"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_markup_stays_text(journal_of):
    page = traced(journal_of(2))
    assert (page.tags.count("script"), page.tags.count("img")) == (1, 0)
    assert journal_of.markup in page.text
    assert "$0.02 · 2 turns" in page.text


def test_characters_that_hide_or_cannot_be_written_are_spelled_out(journal_of):
    assert "a\\u202eb\\u0000" in traced(journal_of(1, "a\u202eb\0")).text


def test_a_run_that_was_killed_is_shown_as_far_as_it_got(journal_of):
    journal = journal_of(2)
    journal.write_bytes(journal.read_bytes()[:-20])
    assert "unfinished" in traced(journal).text


@pytest.mark.parametrize(("content", "said"), [("", "holds no run"), ("{}\n", "line 1"), (None, "Cannot read")])
def test_what_is_no_journal_is_refused(tmp_path, capsys, content, said):
    if content is not None:
        (tmp_path / "journal.jsonl").write_text(content)
    assert main(["trace", str(tmp_path)]) == 2
    assert said in capsys.readouterr().err
