"""Finds out whether a test that always fails was red on the base, and if not, which commit broke it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from agent.domain.diagnosis import Kind, OnBase
from agent.triage.probes import CaseState
from agent.triage.reproduce import Company, HeadExperiments, HistoryRuns
from agent.triage.suspect import RUNS, FailureUnderTest
from agent.workspace.repository import DEEPENING_STEPS, Repository
from gates.git import GitFailed

# The test's state in a commit or a tree.
StateIn = Callable[[str], CaseState]

_MOST_SECOND_LOOKS = 3


@dataclass(frozen=True)
class Culprit:
    commit: str
    suspects: Sequence[str] = ()
    """The commits just before it, which could not be tested."""
    follows_good: bool = True
    """False if nothing before it could be tested, back to the base."""


def first_failing(commits: Sequence[str], state_in: StateIn) -> Culprit:
    """`commits` are oldest first. The last one fails, and what comes before the first does not."""
    good, bad = -1, len(commits) - 1
    untried = list(range(bad))
    while untried:
        index = untried.pop(len(untried) // 2)
        state = state_in(commits[index])
        if state is not CaseState.UNUSABLE:
            good, bad = (good, index) if state is CaseState.FAILED else (index, bad)
            untried = [other for other in untried if good < other < bad]
    return Culprit(commits[bad], commits[good + 1 : bad], follows_good=good >= 0)


def fetch_range(repo: Repository, base: str, head: str) -> None:
    """A shallow checkout gets the commits between the two, if its remote can be reached."""
    for step in DEEPENING_STEPS:
        ends = set(repo.shallow_commits())
        if not (ends and ends & set(_rev_list(repo, head, f"^{base}")) and repo.deepen(step)):
            return


class Bisection:
    """Finds the commit that broke a test, through merges, commits that do not build and commits that lack the test."""

    def __init__(self, repo: Repository, base: str, state_in: StateIn, *, on_base: CaseState) -> None:
        self._repo = repo
        self._base = base
        self._state_in = state_in
        self._on_base = on_base

    def culprit(self, head: str) -> Culprit | None:
        """None if the history between the base and `head` is not here."""
        found = self._along(self._line(head, self._base), self._base)
        return found if found and found.commit not in self._repo.shallow_commits() else None

    def _along(self, line: list[str], onto: str) -> Culprit | None:
        """Searches one line of first parents, and then the branch that its culprit merges."""
        if not line:
            return None
        found = first_failing(line, lambda commit: self._state(commit, onto))
        if fixed := self._fixed_after(found.commit, line, onto):
            later = self._along(line[line.index(fixed) + 1 :], onto)
            return later and replace(later, follows_good=True)
        main, *sides = self._parents(found.commit) or [""]
        for side in sides:
            branch = self._line(side, main)
            if branch and self._state(side, main) is CaseState.FAILED and (inner := self._along(branch, main)):
                return replace(inner, follows_good=found.follows_good or inner.follows_good)
        return self._among_unbuildable(found)

    def _state(self, commit: str, onto: str) -> CaseState:
        """A commit of an older branch may lack the test, or a fix that `onto` has. Their merge shows its own doing."""
        state = self._state_in(commit)
        if state is CaseState.PASSED or (state is CaseState.ABSENT and self._on_base is not CaseState.PASSED):
            return state
        with suppress(GitFailed):
            if _rev_list(self._repo, "--max-count=1", onto, f"^{commit}"):
                return self._state_in(self._repo.git("merge-tree", "--write-tree", onto, commit).decode().strip())
        return state

    def _fixed_after(self, culprit: str, line: list[str], onto: str) -> str | None:
        """A test may break, be fixed and break again. The fix would most likely touch the same files."""
        paths = self._paths(culprit)[:100]
        span = ("--first-parent", "--reverse", line[-1], f"^{culprit}")
        later = _rev_list(self._repo, *span, "--", *(f":(literal){path}" for path in paths)) if paths else []
        candidates = [commit for commit in later if commit != line[-1]][:_MOST_SECOND_LOOKS]
        return next((commit for commit in candidates if self._state(commit, onto) is CaseState.PASSED), None)

    def _among_unbuildable(self, found: Culprit) -> Culprit:
        """Lays the failing commit's files over the last good one. If the test passes there, that commit is cleared."""
        parents = self._parents(found.suspects[0]) if found.suspects else []
        if not parents:
            return found
        tree = self._repo.graft(parents[0], found.commit, self._paths(found.commit))
        if self._state_in(tree) is CaseState.PASSED:
            return replace(found, commit=found.suspects[-1], suspects=found.suspects[:-1])
        return found

    def _line(self, tip: str, other: str) -> list[str]:
        return _rev_list(self._repo, "--first-parent", "--reverse", tip, f"^{other}", f"^{self._base}")

    def _parents(self, commit: str) -> list[str]:
        return _rev_list(self._repo, "--parents", "--max-count=1", commit)[1:]

    def _paths(self, commit: str) -> list[str]:
        changes = (change for parent in self._parents(commit)[:1] for change in self._repo.changes(parent, commit))
        return [path for change in changes for path in (change.path, change.old_path) if path]


def _rev_list(repo: Repository, *arguments: str) -> list[str]:
    return repo.git("rev-list", *arguments).decode().split()


def explain_failing(present: HeadExperiments, base: str) -> None:
    failing = [suspect for suspect in present.open if all(suspect.alone or suspect.among)]
    for suspect in failing:
        if not all(suspect.among):
            _conclude_needy(suspect)
    steady = [suspect for suspect in failing if suspect.verdict is None]
    _compare(present, base, [suspect for suspect in steady if suspect.selectable], "none")
    _compare(present, base, [suspect for suspect in steady if not suspect.selectable], "all")


def _compare(present: HeadExperiments, base: str, suspects: Sequence[FailureUnderTest], company: Company) -> None:
    if not suspects:
        return
    past = HistoryRuns(present.lab, present.probe, present.head, [suspect.case for suspect in suspects], company)
    past.errors = suspects[0].errors
    on_base = {suspect: past.state(suspect.case, base, any_failure=True) for suspect in suspects}
    hung = any(seen.completed.timed_out for seen in past.latest)
    if past.latest and not hung:
        past.limit = 30 + 5 * max(seen.completed.seconds for seen in past.latest)
    for suspect, state in on_base.items():
        _conclude(suspect, state, hung=hung)
    red = [suspect for suspect, state in on_base.items() if state is CaseState.FAILED]
    if company == "none" and not hung:
        _look_again_in_company(present, base, [suspect for suspect in red if not suspect.case.failed_to_load])

    broken = [suspect for suspect in suspects if suspect not in red and suspect.kind is Kind.REGRESSION]
    if broken:
        present.lab.say(f"bisecting {base[:12]}..{present.head[:12]}")
        fetch_range(present.lab.repo, base, present.head)
    for index, suspect in enumerate(broken):
        past.tests = [other.case for other in broken[index:]]
        bisection = Bisection(present.lab.repo, base, partial(past.state, suspect.case), on_base=on_base[suspect])
        _name_culprit(present, suspect, on_base[suspect], bisection.culprit(present.head))


def _conclude(suspect: FailureUnderTest, on_base: CaseState, *, hung: bool) -> None:
    """A sign of an outage gives way only to a test that steadily fails here and passes on the base."""
    outage = suspect.outage
    # The sandbox has no network, so a test that asserts there is one fails on every commit.
    is_meant = outage and (outage.certain or (outage.finds_no_network and on_base is CaseState.FAILED))
    if outage and is_meant and on_base is not CaseState.PASSED:
        suspect.conclude_outage(outage)
    elif hung and on_base is not CaseState.PASSED:
        suspect.conclude(Kind.UNDETERMINED, "It does not end in time on the base either. Raise `triage_minutes`.")
    elif on_base is CaseState.FAILED and suspect.selectable and suspect.outage_here:
        suspect.conclude_unreachable(suspect.outage_here)
    elif on_base is CaseState.FAILED:
        suspect.conclude(Kind.PREEXISTING, f"{_steadily(suspect)}, and fails on the base too.", on_base=OnBase.FAILED)
    else:
        why = f"{_contrast(suspect, on_base)} The time ran out before the commit was found."
        suspect.conclude(Kind.REGRESSION, why, on_base=OnBase[on_base.name])


def _look_again_in_company(present: HeadExperiments, base: str, suspects: Sequence[FailureUnderTest]) -> None:
    """A test that needs an earlier one fails alone on every commit, which does not make it red on the base."""
    company: Company = "all" if present.wholes else "file"
    suspects = [suspect for suspect in suspects if suspect.kind is Kind.PREEXISTING]
    past = HistoryRuns(present.lab, present.probe, present.head, [suspect.case for suspect in suspects], company)
    needy = [suspect for suspect in suspects if past.state(suspect.case, base, any_failure=True) is CaseState.PASSED]
    if needy and company == "file":
        seen = present.run([*dict.fromkeys(suspect.case.file or suspect.case for suspect in needy)])
        for suspect in needy:
            suspect.record(seen, alone=False)
            if not all(suspect.among):
                _conclude_needy(suspect)
    _compare(present, base, [suspect for suspect in needy if all(suspect.among)], company)


def _name_culprit(
    present: HeadExperiments, suspect: FailureUnderTest, on_base: CaseState, culprit: Culprit | None
) -> None:
    contrast, conclude = _contrast(suspect, on_base), partial(suspect.conclude, on_base=OnBase[on_base.name])
    if culprit is None:
        conclude(Kind.REGRESSION, f"{contrast} The commits in between are not in this checkout.")
    elif on_base is CaseState.UNUSABLE and not culprit.follows_good:
        conclude(Kind.PREEXISTING, f"{_steadily(suspect)}, and has not built or passed since the base.")
    else:
        subject = present.lab.repo.git("log", "-1", "--format=%s", culprit.commit).decode(errors="replace").strip()
        doubt = ", or with one just before it that does not build" if culprit.suspects else ""
        why = f'{contrast} It broke with the commit "{subject[:200]}"{doubt}.'
        conclude(Kind.REGRESSION, why, culprit=culprit.commit, suspects=culprit.suspects)


def _conclude_needy(suspect: FailureUnderTest) -> None:
    suspect.conclude(Kind.ORDER_DEPENDENT, "It fails alone and passes among the other tests, so it needs one of them.")


def _contrast(suspect: FailureUnderTest, on_base: CaseState) -> str:
    words = {
        CaseState.PASSED: "passes on the base",
        CaseState.ABSENT: "does not run on the base",
        CaseState.OTHER_ERRORS: "has errors that the base lacks, though the base fails here too",
    }
    return f"{_steadily(suspect)}, and {words.get(on_base, 'the base does not build')}."


def _steadily(suspect: FailureUnderTest) -> str:
    runs = len(suspect.outcomes)
    few = " (too few to rule out a flake)" if runs < RUNS and suspect.selectable else ""
    return f"It failed {runs} of {runs} runs{few}"
