from contextlib import ExitStack, closing

import pytest

from agent.config.load import load_settings
from agent.index.index import Index
from agent.journal.log import Journal
from agent.llm.model import ToolCall
from agent.pipeline.coder_tools import Finish
from agent.project.checks import find_lint
from agent.project.read import find_suites
from agent.tools.catalog import CODING
from agent.tools.guides import Guides
from agent.tools.tool import ToolContext
from agent.tools.toolbox import Toolbox
from agent.tools.working_copy import RunServices, WorkingCopy
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace


class Hands:
    """Calls tools as a model does, and returns what it would read."""

    def __init__(self, working_copy, approve):
        self.working_copy = working_copy
        self.toolbox = Toolbox((*CODING, Finish), ToolContext(working_copy), "test", approve)
        self.events = []
        working_copy.services.journal.subscribe(lambda entry: self.events.append(entry.event))

    def use(self, tools, **context):
        self.toolbox = Toolbox(tools, ToolContext(self.working_copy, **context), "test", None)
        return self

    def __call__(self, tool, **arguments):
        return self.turn((tool, arguments))[0].text

    def turn(self, *calls):
        return self.toolbox.answer([ToolCall(str(number), *call) for number, call in enumerate(calls)])

    def edit(self, path, old, new, **more):
        return self("edit", edits=[{"path": path, "old": old, "new": new}], **more)

    def read(self, path):
        return self.working_copy.copy.files.read(path)


@pytest.fixture
def hands(project):
    with ExitStack() as stack:

        def start(files, approve=None, ci_checks=(), **overrides):
            commit = project.commit(files)
            settings = load_settings(None, {"test_command": "python -m unittest"} | overrides)
            repo = stack.enter_context(open_repository(project.root))
            services = RunServices(
                workspace=stack.enter_context(open_workspace(repo, settings)),
                settings=settings,
                journal=Journal(),
                guides=Guides(repo, commit),
                start=commit,
                seconds_left=lambda: 120,
                build_index=lambda root, tree: Index.build(root, paths=repo.list_files(tree)),
                check=find_lint(lambda path: repo.read(commit, path)),
                ci_checks=ci_checks,
                suites=find_suites(repo, commit, settings),
            )
            return Hands(stack.enter_context(closing(WorkingCopy(services, commit))), approve)

        yield start
