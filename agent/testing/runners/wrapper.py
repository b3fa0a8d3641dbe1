"""Any command that Darner does not recognise, such as a script or a make target."""

from agent.testing.runners.base import Job, Runner
from agent.testing.runners.pytest_runner import Pytest
from agent.testing.runners.unittest_runner import Unittest


class Wrapper(Runner):
    """Leaves the command alone, but offers the Python reporters in case it starts pytest or unittest."""

    name = "command"
    ecosystem = "any"

    def setup(self, job: Job) -> list[str]:
        return list(dict.fromkeys([*Pytest().setup(job), *Unittest().setup(job)]))
