"""What a new pull request and a review round share: a proven tree, worded in the repository's own ways."""

from dataclasses import dataclass
from functools import cached_property

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.domain.result import Result
from agent.hosts.github.client import GitHub
from agent.publish.body import as_subject, commit_message, pull_request_parts, pull_request_title
from agent.publish.ci_report import pack_files
from agent.publish.conventions.ci import CiStatus, start_ci
from agent.publish.conventions.layout import size_around_parts
from agent.publish.conventions.owners import code_owners, request_reviews
from agent.publish.conventions.subjects import ChangeSummary, subject_in
from agent.publish.decision import changed_paths, changes_unplanned_tests
from agent.publish.marker import Marker
from agent.publish.render import MAX_BYTES_WITH_MEMORY
from agent.publish.status import RunLink
from agent.workspace.merging import tree_before_edits
from agent.workspace.repository import Repository


@dataclass(frozen=True)
class Proposal:
    github: GitHub
    repo: Repository
    settings: Settings
    run: RunLink
    result: Result
    tree: str

    @property
    def trusted(self) -> str:
        return self.result.task.trusted or self.result.task.base

    @cached_property
    def paths(self) -> list[str]:
        return changed_paths(self.repo, tree_before_edits(self.repo, self.result.task), self.tree)

    @cached_property
    def title(self) -> str:
        task = self.result.task
        paths = changed_paths(self.repo, task.base, self.tree) if task.round else self.paths
        return self._subject(pull_request_title(self.result), paths)

    @property
    def message(self) -> str:
        task, description = self.result.task, self.result.description
        if task.round and task.merges:
            return commit_message(self.result, as_subject(f"Merge branch '{task.target}' into {task.round.branch}"))
        own = description and as_subject(description.commit)
        return commit_message(self.result, self._subject(own, self.paths) if own else self.title)

    @property
    def marker(self) -> Marker:
        # A ticket may be private where the repository is not.
        with_text = self.result.task.ticket is None
        marker = Marker.of(self.result, self.run.id, self.github.connection.redactor, pushed=True, with_text=with_text)
        extent = self.result.proof and self.result.proof.extent
        if not (extent and extent.left_out):
            return marker
        return marker.model_copy(
            update={"left_out": pack_files(extent.left_out, sorted(self.repo.list_files(self.tree)))}
        )

    def start_ci(self, branch: str) -> CiStatus:
        chosen = [] if changes_unplanned_tests(self.result) else self.settings.ci_workflows
        return start_ci(self.github, self.repo, self.trusted, branch, chosen)

    def parts(self, ci: CiStatus, beside: str) -> dict[str, str]:
        """Render the parts of the body, short enough to fit beside that text."""
        limit = MAX_BYTES_WITH_MEMORY - size_around_parts(beside)
        return pull_request_parts(self.result, run_url=self.run.url, ci=ci, limit=limit)

    def request_reviews(self, number: int, also: tuple[str, ...] = ()) -> list[str]:
        """Ask the code owners, and `also`, for a review. Returns warnings."""
        if not self.settings.request_reviews:
            return []
        reviewers = dict.fromkeys([*also, *code_owners(self.repo, self.trusted, self.paths)])
        return request_reviews(self.github, number, reviewers) if reviewers else []

    def _subject(self, words: str, paths: list[str]) -> str:
        kind = self.result.proof.kind if self.result.proof else ProofKind.BUG
        change = ChangeSummary(words, kind, paths, self.result.task.ticket)
        return subject_in(self.repo, self.trusted, change, self.settings.commit_convention)
