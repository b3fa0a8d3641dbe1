from contextlib import ExitStack, closing

import pytest

from agent.config.load import load_settings
from agent.extensions.loaded import RunExtensions
from agent.index.index import Index
from agent.journal.log import Journal
from agent.llm.model import ToolCall
from agent.pipeline.coder_tools import Finish
from agent.tools.catalog import CODING
from agent.tools.guides import Guides
from agent.tools.tool import ToolContext
from agent.tools.toolbox import Toolbox
from agent.tools.working_copy import RunServices, WorkingCopy
from agent.triggers.text import task_from_text
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace


class Extended:
    """A coder's tools with a repository's extensions, called as a model calls them."""

    def __init__(self, working_copy, extensions, warnings, approve):
        self.working_copy, self.extensions, self.warnings = working_copy, extensions, warnings
        tools = (*CODING, Finish, *extensions.mcp.for_role("coder"))
        self.toolbox = Toolbox(tools, ToolContext(working_copy), "test", approve, extensions.tool_hooks)

    def __call__(self, tool, **arguments):
        return self.toolbox.answer([ToolCall("1", tool, arguments)])[0].text

    def edit(self, path, old, new):
        return self("edit", edits=[{"path": path, "old": old, "new": new}])

    def read(self, path):
        return self.working_copy.repo.read(self.working_copy.tree, path)

    @property
    def offered(self):
        return [spec.name for spec in self.toolbox.specs if "__" in spec.name]


@pytest.fixture
def extended(project):
    with ExitStack() as stack:

        def start(files, *, approve=None, environ=None, **overrides):
            commit, environ, warnings = project.commit(files), environ or {}, []
            settings = load_settings(None, overrides)
            repo = stack.enter_context(open_repository(project.root))
            services = RunServices(
                workspace=stack.enter_context(open_workspace(repo, settings)),
                settings=settings,
                journal=Journal(),
                guides=Guides(repo, commit),
                start=commit,
                seconds_left=lambda: 300,
                build_index=lambda root, tree: Index.build(root, paths=repo.list_files(tree)),
                check=None,
            )
            task = task_from_text("Fix it", repo)
            extensions = RunExtensions(services, task, environ, stack, lambda _topic, text: warnings.append(text))
            return Extended(stack.enter_context(closing(WorkingCopy(services, commit))), extensions, warnings, approve)

        yield start
