"""Every runner that Darner recognises. Within an ecosystem, the first to detect a project gets it."""

from dataclasses import dataclass

from agent.testing.runners.ava import Ava
from agent.testing.runners.base import Runner
from agent.testing.runners.bats import Bats
from agent.testing.runners.bun import Bun
from agent.testing.runners.cargo import Cargo
from agent.testing.runners.ctest import CTest
from agent.testing.runners.deno import Deno
from agent.testing.runners.dotnet import DotnetTest
from agent.testing.runners.go import GoTest
from agent.testing.runners.gradle import Gradle
from agent.testing.runners.jest import Jest
from agent.testing.runners.maven import Maven
from agent.testing.runners.mocha import Mocha
from agent.testing.runners.nextest import Nextest
from agent.testing.runners.node_tap import NodeTap, Tape
from agent.testing.runners.node_test import Borp, NodeTest
from agent.testing.runners.phpunit import PhpUnit
from agent.testing.runners.playwright import Playwright
from agent.testing.runners.pytest_runner import Pytest
from agent.testing.runners.ruby import Minitest, RSpec
from agent.testing.runners.unittest_runner import Unittest
from agent.testing.runners.vitest import Vitest
from agent.testing.runners.wrapper import Wrapper
from gates.commands.shell import Call, calls
from gates.commands.wrappers import Read, expand

RUNNERS: tuple[Runner, ...] = (
    Pytest(),
    Unittest(),
    Vitest(),
    Jest(),
    NodeTest(),
    Mocha(),
    Ava(),
    NodeTap(),
    Tape(),
    Borp(),
    Bun(),
    Deno(),
    Playwright(),
    GoTest(),
    Cargo(),
    Nextest(),
    Maven(),
    Gradle(),
    RSpec(),
    Minitest(),
    PhpUnit(),
    CTest(),
    DotnetTest(),
    Bats(),
)


@dataclass(frozen=True)
class Use:
    """A place in a shell line where a runner is started."""

    runner: Runner
    call: Call
    arguments_start: int


def recognise(command: str, folder: str, read: Read) -> tuple[str, list[Use]]:
    """The line to run and the runners in it. Scripts are written out only if that brings a runner to light."""
    line = expand(command, folder, read)
    uses = [use for call in calls(line, folder) if (use := _use(call))]
    return (line, uses) if uses else (command, [])


def runners_of(uses: list[Use]) -> list[Runner]:
    return list(dict.fromkeys(use.runner for use in uses)) or [Wrapper()]


def _use(call: Call) -> Use | None:
    return next((Use(runner, call, start) for runner in RUNNERS if (start := runner.find(call)) is not None), None)
