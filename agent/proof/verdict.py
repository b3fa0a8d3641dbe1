"""The verdict on the tests: a pure function of what was seen. Each reason tells the author what to fix."""

from collections.abc import Iterator, Sequence

from agent.domain.proof import Counts, Proof, ProofKind, RedToGreen
from agent.proof.claim import Claim
from agent.proof.comparison import Comparison
from agent.proof.evidence import Difference, Side, TreeRun
from agent.proof.names import any_named, is_named
from agent.text import listed

_DETAILED = 5


def conclude(claim: Claim, reasons: list[str], **fields: object) -> Proof:
    proven = not reasons and claim.kind is not ProofKind.UNTESTED
    head = {"proven": proven, "kind": claim.kind, "base": claim.before, "tree": claim.tree, "reasons": reasons}
    return Proof.model_validate(head | fields)


_UNFINISHED = "With the change, the tests give no complete result, which is never green."


def amend(proof: Proof, *, reasons: Sequence[str] = (), caveats: Sequence[str] = (), **fields: object) -> Proof:
    """The proof with more evidence. New reasons go first, because they explain the earlier ones."""
    update = {"reasons": [*reasons, *proof.reasons], "caveats": [*proof.caveats, *caveats]}
    return proof.model_copy(update=update | {"proven": proof.proven and not reasons} | fields)


def unfinished(run: TreeRun) -> str:
    """Why a run of the candidate shows nothing."""
    return f"{_UNFINISHED} {run.problem}\n{run.output}".strip()


def is_unfinished(proof: Proof) -> bool:
    """Tell whether all that speaks against the change is a run that did not end, which a busy machine can cause."""
    return bool(proof.reasons) and all(reason.startswith(_UNFINISHED) for reason in proof.reasons)


def judge(seen: Comparison) -> Proof:
    luck = seen.evidence.luck
    regressed = [one for one in seen.regressed if one not in luck.flaky]
    failing = [one for one in seen.new_failures if one not in luck.flaky]
    rows = [row for row in steady_rows(seen) if not _rests_on_config(seen, row.test)]
    counted = [row for row in rows if not row.weak or seen.claim.kind is not ProofKind.BUG]
    reasons = [
        *_regression_reasons(seen, regressed),
        *_failure_reasons(seen, failing),
        *_config_reasons(seen),
        *_exit_reasons(seen),
    ]
    reasons += _kind_reasons(seen, counted, explained=bool(failing or _config_reasons(seen)))
    flaky = sorted({one.test for one in luck.flaky})
    return conclude(
        seen.claim,
        reasons,
        fail_to_pass=[row.test for row in counted],
        red_to_green=counted,
        regressions=[one.test for one in regressed],
        flaky=flaky,
        changed_expectations=seen.changed_expectations,
        moved=seen.moved,
        already_red=[test for test in seen.candidate.failing if seen.base.failed(test)],
        counts=counts_of(seen.candidate),
        scope="partial" if seen.evidence.partial else "full",
        caveats=list(_caveats(seen, counted)),
    )


def counts_of(run: TreeRun) -> Counts:
    passed, failed = len(run.passing), len(run.failing)
    return Counts(passed=passed, failed=failed, skipped=len(run.cases) - passed - failed)


def failure_objections(seen: Comparison, steady: Sequence[Difference]) -> list[str]:
    """Word the objections to these failures alone, for a proof that ends before the whole suite has run."""
    still_red = [one.test for one in steady if one not in (*seen.regressed, *seen.new_failures)]
    return [
        *_regression_reasons(seen, [one for one in steady if one in seen.regressed]),
        *_failure_reasons(seen, [one for one in steady if one in seen.new_failures]),
        *filter(None, (_why_still_red(seen, test) for test in still_red[:1])),
    ]


def steady_rows(seen: Comparison) -> list[RedToGreen]:
    luck = seen.evidence.luck
    return [row for one, row in seen.turned_green.items() if one not in luck.flaky and one not in luck.unsettled]


def _regression_reasons(seen: Comparison, regressed: list[Difference]) -> list[str]:
    unloaded = [one.test for one in regressed if _only_old_file_is_unloadable(seen, one)]
    regressed = [one for one in regressed if not _only_old_file_is_unloadable(seen, one)]
    reasons = [_why_unloadable(seen, unloaded)] if unloaded else []
    reasons += [_why_regressed(seen, one) for one in regressed[:_DETAILED]]
    if rest := [one.test for one in regressed[_DETAILED:]]:
        reasons.append(f"These passed on the base too, and no longer do: {listed(rest)}.")
    return reasons


def _only_old_file_is_unloadable(seen: Comparison, one: Difference) -> bool:
    is_absent = one.red is Side.OLD_TESTS and one.test not in seen.old_tests.cases
    return is_absent and bool(seen.old_tests.load_failures) and seen.candidate.passed(one.test)


def _why_unloadable(seen: Comparison, tests: Sequence[str]) -> str:
    edited = [test for test in tests if seen.versions.is_edited(seen.base.cases[test])]
    files = [file.path for file in seen.layers.tests if file.old is not None]
    return (
        "The base's tests no longer load with the new source, so they cannot show that nothing regressed. "
        f"Keep what they use. If it really has to change, {listed(edited or files or tests)} must be "
        f"named beforehand, by the plan or --expect-change.\n{seen.how_it_fails(seen.old_tests, tests[0])}"
    )


def _why_regressed(seen: Comparison, one: Difference) -> str:
    test, run = one.test, seen.evidence.runs[one.red]
    message = seen.how_it_fails(run, test)
    if one.red is Side.OLD_TESTS and (run.failed(test) or (message and test not in run.cases)):
        if seen.candidate.passed(test):
            hidden = "only the change's own tests or test configuration make it pass"
        else:
            hidden = "the change skips it" if test in seen.candidate.cases else "the change removes or deselects it"
        return (
            f"{test} passed on the base, but that version of it fails on the new source; {hidden}. Fix the source. "
            f"An expectation that really changes must be named beforehand, by the plan or --expect-change.\n{message}"
        )
    if run.failed(test):
        return f"{test} passed on the base and now fails. Fix the source, not the test.\n{message}"
    if test in run.cases:
        return f"{test} passed on the base and is now skipped, which is not passed. Let it run again."
    if message:
        return f"{test} passed on the base and now cannot be loaded. Fix the error.\n{message}"
    return (
        f"{test} passed on the base and no longer runs: it was deleted, hidden or deselected. Put it back. "
        "A test that must go has to be named beforehand, by the plan or --expect-change."
    )


def _failure_reasons(seen: Comparison, failing: list[Difference]) -> list[str]:
    reasons = [
        f"{one.test} fails on the {one.red}. Every test that the change brings must pass.\n"
        + seen.how_it_fails(seen.evidence.runs[one.red], one.test)
        for one in failing[:_DETAILED]
    ]
    if rest := [one.test for one in failing[_DETAILED:]]:
        reasons.append(f"These fail too: {listed(rest)}.")
    if seen.base.problem and seen.old_tests.problem and any(file.old for file in seen.layers.tests):
        reasons.append(f"The base's tests give no result on the base, nor on the new source. {seen.old_tests.problem}")
    return reasons


def _exit_reasons(seen: Comparison) -> list[str]:
    """A report is not green when its runner says otherwise, as it does for a coverage floor or an unhandled error."""
    run = seen.candidate
    if (
        run.exit_code
        and not run.failing
        and not seen.evidence.partial
        and (seen.base.failing or not seen.base.exit_code)
    ):
        return [f"No test fails, but the test command now exits with {run.exit_code}. Fix the cause.\n{run.output}"]
    return []


def _rests_on_config(seen: Comparison, test: str) -> bool:
    return _is_red_by_config(seen, test) or _is_green_by_config(seen, test)


def _is_red_by_config(seen: Comparison, test: str) -> bool:
    return seen.evidence.harmless is not None and seen.evidence.harmless[0].passed(test)


def _is_green_by_config(seen: Comparison, test: str) -> bool:
    if seen.evidence.harmless is None or seen.evidence.harmless[1].passed(test):
        return False
    # Settings may honestly be what lets a runner find or compile a test. Code that runs beside the tests may not.
    return bool(seen.layers.config_runs_code) or test in seen.evidence.harmless[1].cases


def _config_reasons(seen: Comparison) -> list[str]:
    tests = [row.test for row in steady_rows(seen)]
    files = listed([*seen.layers.harmless_candidate.taken, *seen.layers.harmless_candidate.written])
    advice = "Leave out hooks and code that runs unasked; a test may ask for a plain fixture by name."
    reasons = []
    if green := [test for test in tests if _is_green_by_config(seen, test)]:
        reasons.append(f"The change to {files}, not the fix, is what makes this pass: {listed(green)}. {advice}")
    if red := [test for test in tests if _is_red_by_config(seen, test)]:
        reasons.append(f"The change to {files}, not the old source, is what makes this fail: {listed(red)}. {advice}")
    return reasons


def _kind_reasons(seen: Comparison, counted: list[RedToGreen], *, explained: bool) -> list[str]:
    match seen.claim.kind:
        case ProofKind.BUG | ProofKind.FEATURE:
            return [] if counted or explained else [why_nothing_turned_green(seen)]
        case ProofKind.RED_TEST:
            return list(_red_test_reasons(seen, counted))
        case ProofKind.REFACTOR | ProofKind.DEPENDENCY if not any(
            map(seen.base.passed, [*seen.candidate.passing, *seen.moved])
        ):
            return ["No test passes both before and after, so nothing shows that behaviour is kept. Add tests first."]
    return []


def why_nothing_turned_green(seen: Comparison) -> str:
    luck, without_fix = seen.evidence.luck, seen.without_fix
    if weak := steady_rows(seen):
        return (
            f"Without the fix, {listed([row.test for row in weak])} cannot be imported or compiled. A bug needs a test "
            f"that runs on the old source and fails: use only names that the base has.\n{weak[0].message}"
        )
    if late := [one.test for one in seen.turned_green if one in luck.unsettled]:
        return f"There was no time to repeat {listed(late)}, so luck is not ruled out. Write a quicker test."
    written = seen.written
    if lucky := sorted({one.test for one in luck.flaky if one.test in written or not written}):
        return f"{listed(lucky)} gave mixed results when repeated, and luck counts for nothing. Write a steady test."
    if anyway := [test for test in written if without_fix.passed(test)]:
        return f"{listed(anyway)} passes without the fix too, so it shows nothing. Write a test that fails on the base."
    if idle := [test for test in written if not without_fix.failed(test) or not seen.candidate.passed(test)]:
        return (
            f"{listed(idle)} does not both fail without the fix and pass with it; skipped and missing are neither. "
            f"Make it run on both. {without_fix.problem or ''}"
        ).strip()
    return "No test fails without the change and passes with it. Add one, where the test command finds it."


def _red_test_reasons(seen: Comparison, counted: list[RedToGreen]) -> Iterator[str]:
    base, wanted = seen.base, seen.claim.red_tests
    red = [test for test in base.failing if not wanted or any_named(wanted, test, base.cases[test])]
    if absent := [name for name in wanted if not any(is_named(name, test, base.cases[test]) for test in red)]:
        yield f"{listed(absent)} is not red before the change, so the change cannot be shown to fix it."
    flaky = {one.test for one in seen.evidence.luck.flaky}
    approved = {one.test for one in seen.changed_expectations}
    for test in [test for test in red if test not in flaky | approved][: _DETAILED * 4]:
        if reason := _why_still_red(seen, test):
            yield reason
            return
    if not absent and not counted and not approved.intersection(red):
        mixed = f" {listed(sorted(flaky))} gave mixed results, and luck counts for nothing." if flaky else ""
        yield f"No test that is red before the change is green after it.{mixed}"


def _why_still_red(seen: Comparison, test: str) -> str | None:
    runs = {"": seen.candidate, ", as it was written, ": seen.old_tests}
    for version, run in runs.items():
        # A file that failed to load is replaced by its tests once it loads.
        is_loaded = seen.base.cases[test].failed_to_load and test not in run.cases and not _fails_anew(seen, run)
        if not run.passed(test) and not is_loaded:
            state = "still fails" if run.failed(test) else "is skipped or gone, which is not green"
            return (
                f"{test}{version or ' '}{state}. Fix the source. If the test itself is wrong, it must be named "
                f"beforehand, by the plan or --expect-change.\n{seen.how_it_fails(run, test)}"
            ).strip()
    return None


def _fails_anew(seen: Comparison, run: TreeRun) -> bool:
    return any(test not in seen.base.cases for test in run.failing)


def _caveats(seen: Comparison, counted: list[RedToGreen]) -> Iterator[str]:
    if counted and all(row.weak for row in counted):
        yield "Without the change the tests cannot be imported or compiled, so no assertion was seen to fail."
    if seen.evidence.partial:
        yield "The whole suite did not fit in the time, so a regression in the rest of it would go unseen."
    if seen.base.problem:
        yield f"The base's tests gave no complete result, so every test had to pass. {seen.base.problem}"
    if seen.evidence.harmless and any(not seen.evidence.harmless[1].passed(row.test) for row in counted):
        yield f"The new tests run only with the changed settings in {listed(seen.layers.config)}."
    used = [*seen.changed_expectations]
    for name in seen.claim.expect_changes:
        if not any(is_named(name, one.test, seen.base.cases[one.test]) for one in used):
            yield f"{name} was named as a changed expectation, but no test of that name changed its expectation."
