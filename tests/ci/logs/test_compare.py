import pytest

from agent.ci.logs.compare import agrees_with, findings_in, main_error, places_named, shows_same_error
from agent.ci.logs.installs import installed_in, releases_between, says_install_failed, says_lock_is_stale

HEAD = "Failed step: Run make lint\nCommand: make lint\n\n"
END = "make: *** [Makefile:2: lint] Error 1\n##[error]Process completed with exit code 2.\n"
UNUSED = "F401 [*] `os` imported but unused\n --> src/calc.py:1:8\n"


@pytest.mark.parametrize(
    ("log", "output", "same"),
    [
        ("##[error]/home/runner/work/a/a/src/calc.py:1:8: F401 `os` imported but unused\n", UNUSED, True),
        (UNUSED, "E711 Comparison to `None`\n --> src/calc.py:4:8\nFound 1 error.\n", False),
        ("Would reformat: a.py\n", "Would reformat: a.py\n", True),
        ("Would reformat: a.py\n", "error: Failed to parse pyproject.toml\n", False),
        ("the table of contents is stale\n", "the table of contents is stale\n", True),
        ("the table of contents is stale\n", "sh: 1: doctoc: not found\n", False),
        ("ValueError: bad <A at 0x7f12ab> in 0.31s\n", "ValueError: bad <A at 0x55c0de> in 2.10s\n", True),
        ("", "", True),
        (UNUSED, "", False),
        ("", "ImportError: no plugin called x\n", False),
    ],
)
def test_an_error_is_the_same_in_any_format_and_a_wrappers_last_words_count_for_nothing(log, output, same):
    assert shows_same_error(HEAD + log + END, output + END) is same


def test_a_tests_message_is_contradicted_only_by_another_error():
    log = "FAILED test_a.py::test_total\nE   AssertionError: the total is 3, and not 4\n"
    assert agrees_with(log, "AssertionError: the total is 3, and not 4")
    assert not agrees_with(log, "PermissionError: [Errno 13] cannot open the socket")
    assert agrees_with("FAILED test_a.py::test_total", "PermissionError: [Errno 13] cannot open the socket")


def test_findings_keep_their_file_and_lose_their_line():
    old = UNUSED.replace("calc.py", "old.py")
    assert findings_in(UNUSED) <= findings_in(old + UNUSED.replace(":1:", ":30:"))
    assert not findings_in(UNUSED) <= findings_in(old)


def test_the_log_points_at_new_lines_by_place_or_else_by_name():
    added = [("src/calc.py", 1, "import os"), ("src/calc.py", 9, "return s.removeprefix('v')")]
    error = "AttributeError: 'str' object has no attribute 'removeprefix'"
    assert (places_named(UNUSED, added), places_named(error, added)) == (["src/calc.py:1"], ["src/calc.py:9"])
    assert main_error(f"{HEAD}npm error\n{error}\n{END}") == error


@pytest.mark.parametrize(
    ("line", "versions"),
    [
        ("Successfully installed Jinja2-3.1.4 typing_extensions-4.1", {"jinja2": "3.1.4", "typing-extensions": "4.1"}),
        ("Requirement already satisfied: six>=1.5 in /opt/lib (from a->-r r.txt (line 1)) (1.16.0)", {"six": "1.16.0"}),
        (" + packaging==24.2", {"packaging": "24.2"}),
        ("py311: attrs==23.1.0,shop @ file:///w,six==1.16.0", {"attrs": "23.1.0", "six": "1.16.0"}),
        ("  - Updating click (8.0.0 -> 8.1.7)", {"click": "8.1.7"}),
        ("+ @types/node 20.1.0 (22.0.0 is available)", {"@types/node": "20.1.0"}),
        ("├─ ms@2.1.3", {"ms": "2.1.3"}),
        ("E   assert total==3", {}),
    ],
)
def test_installers_say_what_they_installed(line, versions):
    assert {name: version for (_, name), version in installed_in([line]).items()} == versions


def test_only_packages_that_both_runs_have_count_as_new_releases():
    green, red = (installed_in([f"Successfully installed {names}"]) for names in ("a-1 b-1 c-1", "a-1 b-2 d-1"))
    assert list(map(str, releases_between(green, red))) == ["b 1 → 2"]


def test_a_stale_lock_is_one_way_for_an_install_to_fail():
    stale = "error: The lockfile at `uv.lock` needs to be updated, but `--locked` was provided."
    conflict = "ERROR: ResolutionImpossible"
    assert [says_lock_is_stale(log) for log in (stale, conflict, UNUSED)] == [True, False, False]
    assert [says_install_failed(log) for log in (stale, conflict, UNUSED)] == [True, True, False]
