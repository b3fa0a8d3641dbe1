import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import BadInput
from agent.testing.junit.parser import NotJUnit
from agent.testing.junit.read import read_report, read_reports

PASS = '<testcase classname="A" name="größe"/>'
FAIL = '<testcase classname="A" name="größe"><failure message="1 &lt; 2">at src/a.js:3:1</failure></testcase>'
OTHER = '<testcase classname="A" name="other"/>'


def read(text):
    return read_report(io.BytesIO(text if isinstance(text, bytes) else text.encode()), "r.xml")


def suite(*cases, name="s"):
    return f'<testsuite name="{name}">{"".join(cases)}</testsuite>'


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        ("utf-8", "utf-8-sig"),
        ("utf-8", "utf-16"),
        ("utf-16", "utf-16-be"),
        ("utf-16", "utf-8"),
        ("ISO-8859-1", "latin-1"),
        ("utf-8", "cp1252"),
        ("no-such-encoding", "utf-8"),
    ],
)
def test_reads_the_same_however_it_was_saved(declared, actual):
    text = f'\r\n<?xml version="1.0" encoding="{declared}"?>\r\n{suite(FAIL, OTHER)}\r\n'
    assert read(text.encode(actual)) == read(suite(FAIL, OTHER))


def test_colours_and_control_characters_are_not_damage():
    report = read(suite('<testcase name="a"><failure message="\x1b[31mred&#27;[0m&#0;"/></testcase>'))
    assert (report.failures[0].message, report.problems) == ("red", [])


@given(st.integers(0, len(suite(PASS, OTHER).encode()) - 1))
def test_a_report_cut_anywhere_is_not_green(length):
    assert not read(suite(PASS, OTHER).encode()[:length]).green


@given(
    st.lists(
        st.sampled_from(
            [
                PASS,
                FAIL,
                "<testsuite>",
                "</testsuite>",
                "<testcase>",
                "</testcase>",
                "<error>",
                "</error>",
                "<![CDATA[",
                "]]>",
                "&",
                "<",
                '"',
            ]
        )
    )
)
def test_no_jumble_of_markup_crashes_the_reader_or_hides_damage(parts):
    report = read(f"<testsuites>{''.join(parts)}")
    assert report.problems
    assert not report.green


@pytest.mark.parametrize(
    "text",
    [
        suite('<testcase name="a < b & c"/>', FAIL),
        suite('<testcase name="a"><system-out>List<int> <![CDATA[<b> &]]></system-out></testcase>', FAIL),
        f'<?xml version="1.0"?>{suite(OTHER)}<?xml version="1.0"?>{suite(FAIL)}',
        f"Running tests...\n{suite(OTHER, FAIL)}",
    ],
)
def test_cases_after_the_damage_are_salvaged(text):
    report = read(text)
    assert (report.counts.cases, [case.name for case in report.failures]) == (2, ["größe"])
    assert "not well-formed" in report.problems[0]


def test_chunks_may_end_anywhere(monkeypatch):
    text = suite(FAIL, '<testcase name="x"><error>\x1b[1mbold\x1b[0m &amp; plain</error></testcase>')
    whole = read(text)
    for size in (3, 7, 50):
        monkeypatch.setattr("gates.text.CHUNK_BYTES", size)
        assert read(text) == whole


@pytest.mark.parametrize("entity", ['"lol"', 'SYSTEM "secret.txt"'])
def test_entities_are_refused(entity):
    report = read(f'<!DOCTYPE testsuite [<!ENTITY a {entity}>]><testsuite><testcase name="&a;"/></testsuite>')
    assert report.problems == ["r.xml is refused: it declares XML entities, which no test runner writes."]


def test_endless_nesting_is_refused():
    assert "nested more than 200 deep" in read("<testsuite>" * 10_000).problems[0]


def test_a_namespace_prefix_changes_nothing():
    report = read('<j:testsuite xmlns:j="urn:j"><j:testcase name="a"><j:failure/></j:testcase></j:testsuite>')
    assert report.counts.failed == 1


def test_the_last_attempt_of_a_retry_decides():
    assert [(case.status, case.flaky) for case in read(suite(FAIL, PASS)).cases] == [("passed", True)]
    assert [(case.status, case.flaky) for case in read(suite(PASS, FAIL)).cases] == [("failed", False)]


@pytest.mark.parametrize(
    "text",
    [
        f"<testsuites>{suite(FAIL, name='firefox')}{suite(PASS, name='chrome')}</testsuites>",
        f"<testsuites>{suite(FAIL)}{suite(PASS)}</testsuites>",
        f'<testsuites name="jest tests">{suite(FAIL, PASS)}</testsuites>',
        suite(FAIL, PASS, name="rspec"),
        suite(FAIL, PASS).replace("größe", "[1] true"),
        suite(FAIL, PASS).replace('classname="A"', 'classname="test"'),
    ],
)
def test_a_namesake_that_passes_is_no_retry(text):
    assert len(read(text).failures) == 1


def test_a_header_that_counts_a_failure_is_believed():
    assert not read(f'<testsuite tests="2" failures="1">{PASS}</testsuite>').green


def test_a_failure_in_one_leg_of_a_matrix_stays_one_failure(tmp_path):
    for name, text in {
        "a/1.xml": suite(FAIL),
        "b/2.xml": suite(PASS),
        "3.xml": suite(FAIL),
        "pom.xml": "<project/>",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    report = read_reports([tmp_path, tmp_path / "*/*.xml"])
    assert (report.counts.cases, len(report.failures)) == (3, 1)
    assert report.notes == [f"{tmp_path}/pom.xml is not a JUnit report: its root is <project>. Skipped."]


def test_says_what_is_not_a_report(tmp_path):
    with pytest.raises(BadInput, match="No report at"):
        read_reports([tmp_path / "*.xml"])
    with pytest.raises(NotJUnit):
        read("<coverage/>")


def test_a_report_that_is_quoted_unescaped_in_a_failure_hides_no_failure(tmp_path):
    inner = '<testsuite><testcase name="inner"/></testsuite>'
    (tmp_path / "r.xml").write_text(f'<testsuite><testcase name="a"><failure>{inner}</failure></testcase></testsuite>')
    assert [case.name for case in read_reports([tmp_path / "r.xml"]).failures] == ["a"]
