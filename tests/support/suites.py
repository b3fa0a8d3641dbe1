"""A project's suites, run in the real sandbox."""

from contextlib import contextmanager
from dataclasses import dataclass

from agent.config.settings import Settings
from agent.project.read import find_suites
from agent.testing.run import run_suite
from agent.testing.suites import Suite
from agent.workspace.copy import Copy
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace


@dataclass
class Bench:
    copy: Copy
    suites: list[Suite]
    settings: Settings

    def run(self, *select, suite=0, **options):
        return run_suite(self.copy, self.suites[suite], self.settings, select=select, **options)


@contextmanager
def open_bench(project, files, **keys):
    """Commits the files and opens a copy of them. `keys` are settings."""
    head, settings = project.commit(files), Settings(**keys)
    with (
        open_repository(project.root) as repo,
        open_workspace(repo, settings) as workspace,
        workspace.copy(head) as copy,
    ):
        yield Bench(copy, find_suites(repo, head, settings), settings)


def outcomes(run):
    """Each test's status by its id, for a run that had no problem."""
    assert run.problem is None, f"{run.problem}\n{run.completed.output}"
    return {case.id: "unloadable" if case.failed_to_load else case.status for case in run.report.cases}
