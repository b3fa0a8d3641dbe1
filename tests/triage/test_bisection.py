"""Real histories. The "test" exists where the file `test` does, and fails where a file named `bug...` does."""

from hypothesis import given
from hypothesis import strategies as st

from agent.triage.blame import Bisection, first_failing
from agent.triage.probes import CaseState
from agent.workspace.repository import open_repository


@given(st.integers(0, 63), st.sets(st.integers(0, 62), max_size=4))
def test_the_first_failing_commit_is_found_in_few_runs_or_is_among_the_suspects(culprit, unusable):
    asked = []

    def state_in(commit):
        asked.append(commit)
        return CaseState.UNUSABLE if commit in unusable else CaseState.FAILED if commit >= culprit else CaseState.PASSED

    found = first_failing(range(64), state_in)
    assert culprit in [*found.suspects, found.commit]
    assert set(found.suspects) <= unusable
    assert len(asked) <= 7 + len(unusable)


def culprit_of(project, base, fails=lambda files: any(name.startswith("bug") for name in files)):
    with open_repository(project.root) as repo:

        def state_in(tree):
            files = repo.list_files(tree)
            if "unbuildable" in files or "test" not in files:
                return CaseState.UNUSABLE if "unbuildable" in files else CaseState.ABSENT
            return CaseState.FAILED if fails(files) else CaseState.PASSED

        return Bisection(repo, base, state_in, on_base=state_in(base)).culprit(repo.resolve("HEAD")).commit


def merge(project, branch):
    project.git("switch", "--quiet", "main")
    project.git("merge", "--no-ff", "--no-edit", branch)
    return project.git("rev-parse", "HEAD")


def test_a_merged_branch_is_searched_though_it_is_older_than_the_test_and_than_an_earlier_fix(project):
    root = project.commit({"bug-old": "old"})
    base = project.commit({"test": "t", "bug-old": None})
    project.git("switch", "--quiet", "--create", "side", root)
    project.commit({"a": "a"})
    culprit = project.commit({"bug": "new"})
    project.commit({"b": "b"})
    merge(project, "side")
    project.commit({"c": "c"})
    assert culprit_of(project, base) == culprit


def test_a_merge_of_two_green_sides_is_the_culprit(project):
    base = project.commit({"test": "t"})
    project.commit({"left": "l"})
    project.git("switch", "--quiet", "--create", "side", base)
    project.commit({"right": "r"})
    culprit = merge(project, "side")
    assert culprit_of(project, base, lambda files: {"left", "right"} <= set(files)) == culprit


def test_a_test_that_broke_twice_is_blamed_on_the_later_commit(project):
    base = project.commit({"test": "t"})
    for change in ({"a": "a"}, {"bug": "1"}, {"b": "b"}, {"bug": None}):
        project.commit(change)
    culprit = project.commit({"bug-again": "2"})
    assert culprit_of(project, base) == culprit


def test_a_commit_that_only_makes_it_build_again_is_cleared(project):
    base = project.commit({"test": "t"})
    culprit = project.commit({"unbuildable": "u", "bug": "b"})
    project.commit({"unbuildable": None})
    assert culprit_of(project, base) == culprit
