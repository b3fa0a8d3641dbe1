"""Weighs what the sandbox showed against what GitHub knows. A verdict claims only what one of them has shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.domain.diagnosis import Failure, Kind, OnBase, PackageChange, Reproduction, StepHistory
from agent.text import listed


@dataclass(frozen=True)
class Circumstances:
    """What is known of a failure apart from its own runs."""

    history: StepHistory = StepHistory()  # noqa: RUF009 (it is frozen)
    differences: Sequence[str] = ()
    """How the sandbox differs from the job that failed."""
    bumps: Sequence[PackageChange] = ()
    """The dependencies that the commits since the base change."""
    base_lacks: Sequence[str] = ()
    """Why the base could not be run with its own dependencies."""
    hint: str = ""
    """What the log says, for a failure that could not be repeated."""


def weigh(found: Failure, known: Circumstances) -> Failure:
    """Turn the verdict of the experiments alone into the one that is reported."""
    found = found.model_copy(update={"differences": list(known.differences)})
    if found.kind is Kind.NOT_REPRODUCED:
        return _not_reproduced(found, known)
    if found.kind is Kind.PREEXISTING:
        return _fails_on_both(found, known)
    if found.kind is Kind.REGRESSION and known.base_lacks and found.on_base is not OnBase.PASSED:
        return _without_the_base(found, known, known.base_lacks[0])
    if found.kind is Kind.REGRESSION and found.on_base is OnBase.OTHER_ERRORS and _was_green(known):
        why = "The base was green in CI, so the command is stricter here, and no fix could be shown to pass it."
        return _amended(found, f"{found.why} {why}", here=Reproduction.OTHER_SETTING)
    return found


def weigh_stale_lock(on_base: OnBase, history: StepHistory) -> tuple[Kind, str]:
    """Say whose doing a stale lock file is. It is a fact of each tree, whatever is installed."""
    if on_base is OnBase.PASSED:
        return Kind.REGRESSION, "It did not on the base."
    if history.is_new or history.on_base == "green":
        return Kind.REGRESSION, _from_github(history)[-1]
    if on_base is OnBase.FAILED:
        return Kind.PREEXISTING, "It does on the base too."
    return Kind.UNDETERMINED, "The base's cannot be checked here."


def may_pass_next_time(failure: Failure) -> bool:
    """Tell whether something shows that a re-run can be green with no change to the code."""
    passed = failure.kind is Kind.NOT_REPRODUCED and failure.here is Reproduction.PASSED
    return passed or failure.kind in (Kind.INFRASTRUCTURE, Kind.FLAKY)


def _not_reproduced(found: Failure, known: Circumstances) -> Failure:
    if found.here is Reproduction.PASSED and not (known.differences or known.history.failed_before):
        return found
    sentences, here = [found.why], found.here
    if here is Reproduction.PASSED:
        here = Reproduction.OTHER_SETTING
        reason = "; ".join(known.differences) or "in CI it failed in two attempts in a row"
        sentences.append(f"That clears nothing: {reason}.")
    return _amended(found, " ".join(filter(None, [*sentences, *_from_github(known.history), known.hint])), here=here)


def _fails_on_both(found: Failure, known: Circumstances) -> Failure:
    """The base fails in the sandbox too. That makes it red only if it ran as its own CI would, with CI's error."""
    history = known.history
    if history.on_base == "red":
        return _amended(found, f"{_steadily(found)}, and the base's own run failed in the same step.")
    if history.is_new:
        why = "The workflow has gained the step or changed how it runs since the base, and the code does not pass it."
        return _amended(found, f"{_steadily(found)}. {why}", kind=Kind.REGRESSION)
    if known.base_lacks:
        return _without_the_base(found, known, known.base_lacks[0])
    if found.on_base is not OnBase.FAILED:
        return _without_the_base(found, known, "It does not build there.")
    if not found.same_error:
        return _undetermined(found, known, "It fails here on the base too, but nothing shows that this is CI's error.")
    if not _was_green(known):
        return found
    why = (
        f"{_steadily(found)}, and fails with the same error on the base, which was green in CI. "
        "No commit did it: a dependency, a tool or something else in the environment has changed since."
    )
    return _amended(found, why, kind=Kind.ENVIRONMENT)


def _without_the_base(found: Failure, known: Circumstances, obstacle: str) -> Failure:
    """The sandbox says nothing about the base, so only the base's own run can."""
    opening = f"{_steadily(found)}. The base cannot be tested here. {obstacle}"
    if _was_green(known):
        changes = f", and the commits since change {listed(known.bumps)}" if known.bumps else ""
        why = f"{opening} Its own run was green in CI{changes}."
        return _amended(found, why, kind=Kind.REGRESSION, culprit=None, suspects=[], packages=list(known.bumps))
    return _undetermined(found, known, opening)


def _undetermined(found: Failure, known: Circumstances, why: str) -> Failure:
    why = " ".join([why, *_from_github(known.history)])
    return _amended(found, why, kind=Kind.UNDETERMINED, culprit=None, suspects=[])


def _from_github(history: StepHistory) -> list[str]:
    sentences = [f"It passed in {listed(history.passed_in)}."] if history.passed_in else []
    if history.is_new:
        sentences.append("The workflow has gained the step or changed how it runs since the base.")
    elif history.on_base == "red":
        sentences.append("The base's own run failed in the same step.")
    elif history.on_base == "green":
        newer = f" This run installed other versions: {listed(history.releases)}." if history.releases else ""
        sentences.append(f"The base's own run was green.{newer}")
    return sentences


def _was_green(known: Circumstances) -> bool:
    return known.history.on_base == "green" and not known.history.is_new


def _steadily(found: Failure) -> str:
    return f"It failed {found.failed_runs} of {found.runs} runs"


def _amended(found: Failure, why: str, **fields: object) -> Failure:
    return found.model_copy(update={"why": why, **fields})
