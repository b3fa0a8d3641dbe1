"""Which commands run the tests of a red run: the settings' if there are any, or else CI's own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.ci.workflow.script import as_line
from agent.config.settings import Settings
from agent.config.testing import SuiteKeys
from agent.domain.diagnosis import RedStep
from agent.domain.proof import Check
from agent.project.read import find_suites
from agent.testing.suites import Suite
from agent.workspace.repository import Repository
from gates.commands.programs import Purpose, classify
from gates.commands.shell import calls
from gates.commands.wrappers import purposes

_TEST_NAME = re.compile(r"\b(?:tests?|pytest|specs?)\b", re.IGNORECASE)


def runs_tests(step: RedStep, repo: Repository, tree: str) -> bool:
    if step.check is None:
        return bool(_TEST_NAME.search(step.name))
    command = step.check.command
    has_own_name = step.name.removeprefix("Run ") not in command
    if has_own_name and _TEST_NAME.search(step.name):
        return True
    # A task that is named for tests counts even where nothing in it is known.
    is_named = any(classify(call).purpose is Purpose.TEST for call in calls(command))
    return is_named or Purpose.TEST in purposes(command, step.check.folder, partial(repo.read, tree))


def suite_of(step: RedStep, repo: Repository, tree: str, settings: Settings) -> Suite | None:
    if step.check is None or settings.test_command or settings.suites:
        return None
    (suite,) = find_suites(repo, tree, running([step.check], settings))
    return replace(suite, name=f"CI's {step.name}")


def running(checks: Sequence[Check], settings: Settings) -> Settings:
    """The settings, with these commands as the way to run the tests."""
    lines = list(dict.fromkeys(map(as_line, checks)))
    if len(lines) == 1:
        return settings.model_copy(update={"test_command": lines[0]})
    suites = tuple(SuiteKeys(name=f"step {number}", command=line) for number, line in enumerate(lines, 1))
    return settings.model_copy(update={"suites": suites})
