"""The kinds of proof that a model may choose. Its tools describe exactly the ones that they accept."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from pydantic import Field, create_model

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.domain.task import Task
from agent.tools.packages import AddPackage
from agent.tools.tool import Tool

ToolWithKind = TypeVar("ToolWithKind", bound=Tool)

_PROOFS = {
    ProofKind.BUG: "a new test runs and fails without the fix, and passes with it",
    ProofKind.FEATURE: "the same, but the test may fail by not importing or compiling",
    ProofKind.RED_TEST: "tests that exist, and fail now, pass",
    ProofKind.RED_CHECK: "the check that fails now passes, and nothing is silenced",
    ProofKind.REFACTOR: "behaviour is the same, and the same tests pass before and after",
    ProofKind.DOCS: "no code changes",
    ProofKind.TESTS: "only tests change; they pass, and fail when the code that they cover is broken",
    ProofKind.DEPENDENCY: "only versions of dependencies and what they force change, and all passes with the new ones",
    ProofKind.UNTESTED: "a last resort where no test can reasonably show it: a script, configuration, a message",
}
# Only the task or the settings open these.
_RESTRICTED = {ProofKind.RED_CHECK, ProofKind.UNTESTED}


def planned_kinds(task: Task) -> list[ProofKind]:
    """List what a plan may give. A kind that the task fixes is among them, and replaces any other that is given.

    `untested` is offered even where it is not allowed: the run then stops at the plan. A planner that had to give
    another kind would have the change coded, and then refused.
    """
    closed = _RESTRICTED if task.red_run else {ProofKind.RED_CHECK}
    return [kind for kind in _PROOFS if kind is task.kind or kind not in closed]


def allows_untested(task: Task, settings: Settings) -> bool:
    return task.kind is ProofKind.UNTESTED or (settings.allow_untested and not task.red_run)


def describe_packages(settings: Settings) -> str:
    """Tell the planner which changes to dependencies this run can prove."""
    if AddPackage.tier in settings.permissions:
        return "Python and npm packages can be added or changed in a manifest. Darner renews the lock file."
    return (
        "This run can fetch no package and renew no lock file. If the task needs either, call `ask`, and say that a "
        "maintainer must add `network` to `permissions` in Darner's settings."
    )


def late_kinds(task: Task) -> list[ProofKind]:
    """List what the coder may give in place of the plan's. `untested` is never a way out of a proof that failed."""
    return [] if task.kind or not task.allows_late_changes else [kind for kind in _PROOFS if kind not in _RESTRICTED]


def with_kinds(
    tool: type[ToolWithKind], kinds: Sequence[ProofKind], opening: str, *, required: bool
) -> type[ToolWithKind]:
    """Derive a tool whose argument `kind` takes these kinds, and explains each."""
    description = "\n".join([opening, *(f"{kind}: {_PROOFS[kind]}" for kind in kinds)])
    choice: Any = Literal[tuple(kind.value for kind in kinds)]
    field = (
        (choice, Field(description=description)) if required else (choice | None, Field(None, description=description))
    )
    return create_model(tool.__name__, __base__=tool, __doc__=tool.__doc__, kind=field)
