"""Any command that Darner does not recognise, such as a script or a make target."""

from agent.testing.runners.base import Runner, RunnerJob
from agent.testing.runners.pytest_runner import Pytest
from agent.testing.runners.ruby import Minitest
from agent.testing.runners.unittest_runner import Unittest


class Wrapper(Runner):
    """Leaves the command alone, but offers the reporters for Python and Ruby in case it starts their tests."""

    name = "command"
    ecosystem = "any"

    def setup(self, job: RunnerJob) -> list[str]:
        is_ruby = any(job.text(f"{job.folder}/{name}") for name in ("Gemfile", "Rakefile"))
        runners = [Pytest(), Unittest(), *([Minitest()] if is_ruby else [])]
        return list(dict.fromkeys(line for runner in runners for line in runner.setup(job)))
