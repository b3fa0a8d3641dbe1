from hypothesis import given, settings
from hypothesis import strategies as st

from agent.domain.diagnosis import Failure, Kind, PackageChange
from agent.domain.proof import Check
from agent.triage.packages import clues_in, fewest_to_revert
from agent.triage.release_diff import CHARACTERS, what_changed

CHANGES = [PackageChange(ecosystem="python", name=f"p{number}", old="1", new="2") for number in range(9)]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sets(st.integers(0, 9), min_size=1, max_size=3), st.sampled_from(["", "p3 raised", "p0 p1 p2"]))
def test_packages_are_named_only_if_their_old_versions_end_the_failure(guilty, error):
    names = {f"p{number}" for number in guilty}
    found = fewest_to_revert(CHANGES, lambda reverted: names <= {each.name for each in reverted}, error)
    named = {each.name for each in found}
    if "p9" in names:
        assert named == set()
    else:
        assert named == names if len(names) == 1 else named >= names


def test_the_tool_that_a_check_runs_is_tried_first():
    failure = Failure(name="Lint", kind=Kind.REGRESSION, check=Check(command="p7 src"), message="a.py:1: p77 is odd")
    tried = []
    fewest_to_revert(CHANGES, lambda reverted: not tried.append(reverted), clues_in(failure))
    assert tried == [(CHANGES[7],)]


def test_the_changelog_and_the_part_that_failed_come_before_the_rest():
    old = {f"other{number}.py": "def helper(): ...\n" * 99 for number in range(30)}
    old |= {"version.py": "def parse_loosely(): ...\n", "CHANGES.md": "1.0\n"}
    new = {path: text.replace("...", "pass") for path, text in old.items()} | {"CHANGES.md": "2.0 is strict\n1.0\n"}
    shown = what_changed(old, new, "in helper: module has no attribute 'parse_loosely'")
    assert [line for line in shown.splitlines() if line.startswith("--- ")][:2] == ["--- CHANGES.md", "--- version.py"]
    assert len(shown) <= CHARACTERS
