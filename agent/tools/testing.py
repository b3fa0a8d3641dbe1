"""The tool that runs tests, and tells the coder's failures from those that are not its doing."""

from collections.abc import Sequence

from agent.testing.describe import describe_run, error_signature
from agent.testing.journal_entry import journal_entry
from agent.testing.report import Case
from agent.testing.result import SuiteRun
from agent.testing.run import run_suite
from agent.testing.suites import Suite, suites_for
from agent.text import strip_ansi
from agent.tools.commands import describe_command
from agent.tools.cutting import cut_list
from agent.tools.observation import Observation, ObservedFailure
from agent.tools.textfile import relative_path
from agent.tools.tool import Tool, ToolContext, ToolError
from agent.tools.working_copy import WorkingCopy
from gates.paths import is_test_file

RELATED_FILES = 5
FLAKE_RERUNS = 2
# So many failures at once are no accident.
MAX_SUSPECTS = 5


class RunTests(Tool):
    """Run tests and get their failures, grouped by cause. With no `tests`, it runs the test files that you changed
    and those closest to the code that you changed. The whole suite runs by itself when you finish."""

    name = "run_tests"
    tier = "execute"

    tests: list[str] = []
    """Test files from the repository's root, or ids of single tests as failures name them."""

    def run(self, context: ToolContext) -> str:
        return self.run_in(context.working_copy)[0]

    def run_in(self, working_copy: WorkingCopy) -> tuple[str, list[tuple[Suite, SuiteRun]]]:
        """Run the tests. Returns the text for the model, and each suite's run."""
        if not working_copy.services.suites:
            raise ToolError("not_configured", "This repository has no tests that Darner knows how to run.")
        selection = [_from_root(working_copy, test) for test in self.tests] or _related(working_copy)
        if failed := working_copy.build():
            output = describe_command(failed)
            failure = ObservedFailure(error=f"the build failed: {output.splitlines()[-1]}", failed_to_load=True)
            working_copy.observations.append(
                Observation(tree=working_copy.tree, selection=selection, failed={"build": failure})
            )
            return f"The build failed, so no test ran. {output}", []

        shares = _shares(working_copy.services.suites, selection)
        runs = [(suite, _run(working_copy, suite, share)) for suite, share in shares]
        results = [run for _, run in runs]
        # What tests write is no part of the change.
        working_copy.discard_changes()
        working_copy.observations.append(_observe(working_copy, selection, results))
        heading = f"Ran {', '.join(selection)}.\n" if selection and not self.tests else ""
        bodies = [(f"Suite {suite.name}: " if len(runs) > 1 else "") + describe_run(run) for suite, run in runs]
        return strip_ansi(heading + "\n\n".join(filter(None, [*bodies, _not_yours(working_copy, results)]))), runs


def _from_root(working_copy: WorkingCopy, test: str) -> str:
    if test.startswith("-") or "\0" in test or not test.strip():
        raise ToolError("invalid_arguments", f"{test!r} is not a test. `tests` takes files and ids, not options.")
    path = relative_path(working_copy, test) if test.startswith(("/", "./")) else test
    if path.startswith("/"):
        raise ToolError("refused", f"{test} is outside the repository, so no suite has it. Use run_command.")
    return path


def _related(working_copy: WorkingCopy) -> list[str]:
    changed = working_copy.changed_paths()
    own = [path for path in changed if is_test_file(path) and working_copy.copy.files.exists(path)]
    return list(dict.fromkeys([*own, *working_copy.related_tests(changed)[:RELATED_FILES]]))


def _shares(suites: Sequence[Suite], selection: list[str]) -> list[tuple[Suite, list[str]]]:
    """Divide a selection among the suites. An id that names no file goes to all."""
    owners = {test: suites_for(suites, [test.partition("::")[0]]) or suites for test in selection}
    shares = [(suite, [test for test in selection if suite in owners[test]]) for suite in suites]
    return [(suite, share) for suite, share in shares if share or not selection]


def _run(working_copy: WorkingCopy, suite: Suite, selection: list[str]) -> SuiteRun:
    services = working_copy.services
    timeout = working_copy.timeout_for_tests()
    run = run_suite(working_copy.copy, suite, services.settings, select=selection, timeout=timeout)
    services.journal.append(journal_entry("attempt", suite.name, selection, run))
    _find_flakes(working_copy, suite, run.report.failures)
    return run


def _find_flakes(working_copy: WorkingCopy, suite: Suite, failures: Sequence[Case]) -> None:
    """Run again the failures in test files that the coder has not touched, the first time that each is seen."""
    services, tests = working_copy.services, working_copy.services.tests
    edited, known = set(working_copy.changed_paths()), tests.flaky | tests.red_at_start | tests.steady
    suspects = [case for case in failures if not (case.failed_to_load or case.file in edited or case.id in known)]
    for _ in range(FLAKE_RERUNS):
        if not 0 < len(suspects) <= MAX_SUSPECTS:
            break
        again = run_suite(
            working_copy.copy, suite, services.settings, select=suspects, timeout=working_copy.timeout_for_tests()
        ).report.by_id
        tests.note_reruns(
            flaky=[case.id for case in suspects if case.id in again and again[case.id].status == "passed"]
        )
        suspects = [case for case in suspects if case.id not in tests.flaky]
    tests.note_reruns(steady=[case.id for case in suspects])


def _observe(working_copy: WorkingCopy, selection: list[str], runs: list[SuiteRun]) -> Observation:
    cases = [case for run in runs for case in run.report.cases if case.id not in working_copy.services.tests.flaky]
    failed = {
        case.id: ObservedFailure(error=error_signature(case), file=case.file, failed_to_load=case.failed_to_load)
        for case in cases
        if case.broken and case.id not in working_copy.services.tests.red_at_start
    }
    for run in runs:
        if run.problem and (run.interrupted or not run.report.failures):
            failed["run"] = ObservedFailure(error=run.problem)
    passed = [case.id for case in cases if case.status == "passed"]
    return Observation(tree=working_copy.tree, selection=selection, passed=passed, failed=failed)


def _not_yours(working_copy: WorkingCopy, runs: list[SuiteRun]) -> str:
    failing = [case.id for run in runs for case in run.report.failures]
    tests = working_copy.services.tests
    groups = {
        "These passed when run again on the same code, so they are flaky. Leave them:": tests.flaky,
        "These already failed before your change:": tests.red_at_start,
    }
    return "\n".join(
        f"{heading}\n{cut_list(found, 10, 'The same goes for them.')}"
        for heading, known in groups.items()
        if (found := [test for test in failing if test in known])
    )
