"""What the doctor says about the recipe: its parts, and what came of running them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.project.causes import find_cause
from agent.project.recipe import RecipeCheck
from agent.project.trial import TriedRecipe
from agent.testing.exit_code import EXIT_CODE, takes_files
from agent.testing.result import RunState, SuiteRun
from agent.testing.run import inferred_build
from agent.testing.suites import Suite
from agent.text import shorten
from agent.workspace.workspace import Workspace

Status = Literal["ok", "failed", "unknown"]
Answer = tuple[Status, str]

_WORST_FIRST: tuple[Status, ...] = ("failed", "unknown", "ok")
_OUTPUT_CHARACTERS = 600
_FAILURES_READ = 20
_USUAL_CAUSES = "If they pass in CI, they need the network, a variable (`sandbox_env`) or a service (`sandbox_ports`)."


@dataclass(frozen=True)
class RecipeLine:
    """One part of the recipe, for a person."""

    part: Literal["install", "build", "check", "tests"]
    command: str
    origin: str
    used: bool = True
    note: str = ""


def recipe_lines(tried: TriedRecipe, checks: Sequence[tuple[RecipeCheck, str | None]] = ()) -> Iterator[RecipeLine]:
    recipe = tried.recipe
    for install in recipe.install:
        yield RecipeLine("install", str(install), str(install.origin))
    # The recipe's steps are those of its first candidate, and another candidate may have a build of its own.
    build = inferred_build(tried.suites)
    steps = [step for step in recipe.build if step.origin.kind == "settings" or step.command in build]
    for step in steps:
        yield RecipeLine("build", step.command, str(step.origin))
    if build and not steps:
        yield RecipeLine("build", build, str(tried.origin))
    for found, objection in checks:
        command = _in_folder(found.check.command, found.check.folder)
        yield RecipeLine("check", command, str(found.origin), not objection, objection or "")
    for suite in tried.suites:
        yield RecipeLine("tests", _in_folder(suite.command, suite.folder), str(tried.origin))
    for candidate, outcome in tried.passed_over:
        commands = "; ".join(_in_folder(suite.command, suite.folder) for suite in candidate.suites)
        yield RecipeLine("tests", commands, str(candidate.origin), used=False, note=outcome)


def judge_tests(workspace: Workspace, tried: TriedRecipe) -> Answer:
    """Only suites that ran to their end with nothing red are `ok`."""
    if not tried.runs:
        return "failed", "The build failed once, and succeeded when it was run again."
    answers = [_judge_suite(workspace, tried.tree, suite, tried.runs[suite.name]) for suite in tried.suites]
    answers += [("unknown", note) for note in tried.left_out]
    return min((status for status, _ in answers), key=_WORST_FIRST.index), " ".join(text for _, text in answers)


def judge_checks(checks: Sequence[tuple[RecipeCheck, str | None]]) -> Answer:
    left_out = [f"`{found.check.command}`" for found, objection in checks if objection]
    summary = f"{len(checks) - len(left_out)} of {len(checks)} pass in the sandbox."
    return ("unknown", f"{summary} Left out: {', '.join(left_out)}.") if left_out else ("ok", summary)


def _judge_suite(workspace: Workspace, tree: str, suite: Suite, run: SuiteRun) -> Answer:
    failures, done = run.report.failures, run.completed
    counts = f"{run.passed} passed and {len(failures)} failed"
    summary = f"`{suite.command}`: {counts} in the sandbox."
    if suite.runner == EXIT_CODE:
        unit = "each test file is" if takes_files(suite) else "it is one test,"
        summary += f" It gives no report, so {unit} judged by its exit code, and proofs are weaker."
    if run.state is RunState.PASSED:
        return ("ok", summary) if run.passed else ("unknown", f"{summary} All were skipped.")
    if run.found_no_tests:
        return "unknown", f"`{suite.command}` found no tests."
    unfinished = f"`{suite.command}` {run.state}, after {counts}. {run.problem or ''}".strip()
    if run.state is RunState.CUT_OFF:
        setting = "test_timeout_seconds" if done.timed_out else f"sandbox_{_limit_key(run)}"
        return "unknown", f"{unfinished} Raise `{setting}`, or give a smaller `test_command`."
    if run.state is RunState.FAILED and failures:
        cause = find_cause(workspace, tree, "\n".join(case.message for case in failures[:_FAILURES_READ]))
        first = f"The first is {failures[0].id}. {cause.advice if cause else _USUAL_CAUSES}"
        return "unknown" if run.passed else "failed", f"{summary} {first}"
    cause = find_cause(workspace, tree, done.output)
    details = f"{cause.advice if cause else ''}\n{shorten(done.output.strip(), _OUTPUT_CHARACTERS)}".rstrip()
    if run.state is RunState.FAILED:
        return "unknown", f"{summary} {run.problem} {details}".strip()
    return "failed", f"{unfinished} {details}".strip()


def _limit_key(run: SuiteRun) -> str:
    return "processes" if run.completed.limit == "processes" else f"{run.completed.limit}_mb"


def _in_folder(command: str, folder: str) -> str:
    return command if folder == "." else f"{command} (in {folder})"
