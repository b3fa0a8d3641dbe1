"""Runs the whole pipeline in this process, against the Messages stand-in."""

import os
from dataclasses import dataclass

from agent.domain.result import Result
from agent.journal.folder import ResultFolder
from agent.journal.log import read_journal
from agent.triggers.text import task_from_text
from agent.wiring.settings import settings_at
from agent.wiring.solve import solve
from agent.workspace.repository import open_repository
from tests.support.messages import MessagesServer
from tests.support.scripts import role_of


@dataclass
class Solved:
    result: Result
    folder: ResultFolder
    server: MessagesServer

    @property
    def patch(self):
        return self.folder.patch().decode()

    def asked(self, role):
        return [request for request in self.server.requests if role_of(request) == role]

    def events(self, kind):
        return [entry.event for entry in read_journal(self.folder.journal_path) if entry.event.type == kind]

    def notices(self, topic):
        return [event.text for event in self.events("notice") if event.topic == topic]


def solve_in(project, issue, script, *, task=None, resume=False, listeners=(), **overrides):
    """`task` has fields to change in the task, and `overrides` has settings."""
    folder = ResultFolder(project.root.parent / "result")
    with MessagesServer(script) as server, open_repository(project.root) as repo:
        chosen = task_from_text(issue, repo).model_copy(update=task or {})
        settings = settings_at(repo, chosen.start, overrides)
        environ = os.environ | server.environ
        result = solve(chosen, settings, repo, folder, environ=environ, resume=resume, listeners=listeners)
    return Solved(result, folder, server)
