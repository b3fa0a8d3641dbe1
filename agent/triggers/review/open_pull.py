"""An open pull request as a round finds it: its commits, its conversation, and what Darner remembers of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from agent.domain.plan import Plan, PlannedFile
from agent.domain.proof import ProofKind
from agent.domain.rollout import PathRules, Rollout
from agent.domain.task import Round, Task
from agent.hosts.github.records import Authored, IssueComment, PullRequest
from agent.publish.marker import Marker
from agent.triggers.access import labelled_kind, labelled_rollouts, may_direct
from agent.triggers.event import TriggerContext
from agent.triggers.prior_runs import PriorRuns
from agent.triggers.review.requests import Discussion
from agent.workspace.merging import merge_commits
from gates.hunks import hunks_by_blobs

_STEPS = ["Make the change that each request asks for, with a test where behaviour changes", "Run the tests"]
_REPAIRS = (ProofKind.RED_TEST, ProofKind.RED_CHECK)
_MOST_HUNKS_OF_A_FILE = 3


@dataclass(frozen=True)
class OpenPull:
    context: TriggerContext
    pull: PullRequest

    @property
    def is_on_own_branch(self) -> bool:
        return not self.pull.from_fork and self.pull.head.ref.startswith(self.context.settings.branch_prefix)

    @cached_property
    def head(self) -> str:
        return self.context.repo.resolve(self.pull.head.sha)

    @cached_property
    def target_head(self) -> str:
        return self.context.repo.resolve(self.context.github.git.head(self.pull.base.ref) or self.pull.base.sha)

    @cached_property
    def merge_base(self) -> str:
        return self.context.repo.merge_base(self.target_head, self.head)

    @property
    def is_behind(self) -> bool:
        return self.merge_base != self.target_head

    @property
    def conflicts(self) -> bool:
        """Merge here to find out. GitHub's own answer is unknown for a while after each push."""
        return self.is_behind and not merge_commits(self.context.repo, self.head, self.target_head).clean

    @cached_property
    def comments(self) -> list[IssueComment]:
        return self.context.github.issues.comments(self.pull.number)

    @cached_property
    def discussion(self) -> Discussion:
        reviews, number = self.context.github.reviews, self.pull.number
        return Discussion(
            reviews.submitted(number), reviews.comments(number), self.comments, reviews.resolved(self.pull)
        )

    @cached_property
    def marker(self) -> Marker | None:
        """Give the body's marker, if Darner wrote it and no stranger has edited it."""
        return self._prior_runs.of_pull_request(self.pull)

    @property
    def plan(self) -> Plan | None:
        return self.marker.task.plan if self.marker and self.marker.task else None

    @property
    def answered_until(self) -> datetime | None:
        """Give the moment up to which a pushed change has answered the requests."""
        markers = [self.marker, *(each.marker for each in self._prior_runs.reports(self.comments))]
        pushed = (each.task for each in markers if each and each.tree and each.task)
        return max(filter(None, map(self._answered_by, pushed)), default=None)

    def may_ask(self, text: Authored) -> bool:
        return text.user is not None and may_direct(text.user, self.context.github, self.context.settings)

    def labelled_kind(self) -> ProofKind | None:
        return labelled_kind(self.context.github, self.pull.number, self.pull.labels, self.context.settings)

    def labelled_rollouts(self) -> list[Rollout]:
        return labelled_rollouts(self.context.github, self.pull.number, self.pull.labels, self.context.settings)

    def evidence(self) -> dict[str, str]:
        repo = self.context.repo
        commits = repo.git("log", "--reverse", "--format=%h %an: %s", f"{self.merge_base}..{self.head}")
        diff = repo.git("diff-tree", "-r", "-p", "-M", self.merge_base, self.head)
        return {
            "the pull request's commits": commits.decode(errors="replace").strip(),
            "the pull request so far": diff.decode(errors="replace"),
        }

    def task(self, round_: Round, asked_at: datetime | None = None) -> Task:
        """Make the task of a round. It starts at the head, so people's commits are kept, and proves the whole."""
        pull, latest = self.pull, self._prior_runs.latest(self.comments, asked_at)
        # Without a record that can be trusted, the planner starts from the title and the diff.
        first = (self.marker and self.marker.task) or Task(
            key=f"pull-{pull.number}", origin="review", title=pull.title, start="", base="", target=""
        )
        repair = first.plan.kind if first.plan and first.plan.kind in _REPAIRS else None
        update = {
            "origin": "review",
            "evidence": self.evidence(),
            "guidance": "",
            "start": self.head,
            "base": self.target_head if round_.merges else self.merge_base,
            "target": pull.base.ref,
            "kind": self.labelled_kind() or first.kind or repair,
            "rollout": "pr",
            "failures": latest.marker.task.failures if latest and latest.marker.task else first.failures,
            "number": pull.number,
            "url": pull.html_url,
            "round": round_,
            "asked_at": asked_at,
        }
        return first.model_copy(update=update)

    def plan_for(self, concerned: Sequence[PlannedFile] = ()) -> Plan | None:
        """Adapt the earlier plan to a round. It points at the lines concerned, and then at those that it changed."""
        if self.plan is None:
            return None
        planned = {file.path: file.why for file in self.plan.files}
        # To name a file in a plan is to approve of changing it, so a rule for its path keeps it out.
        rules = PathRules(paths=self.context.settings.rollout_paths)
        files = [file for file in concerned if file.path in planned or rules.named_for(file.path) in (None, "pr")]
        for path, why in planned.items():
            files += self._hunks(path) or [PlannedFile(path=path, why=why)]
        return self.plan.model_copy(update={"steps": _STEPS, "subtasks": [], "files": files})

    def _hunks(self, path: str) -> list[PlannedFile]:
        options = ("-p", "-U5", "--full-index")
        diff = self.context.repo.git("diff-tree", *options, self.merge_base, self.head, "--", f":(literal){path}")
        spans = [hunk.added for hunks in hunks_by_blobs(diff).values() for hunk in hunks if hunk.added]
        return [
            PlannedFile(path=path, why="The pull request changes it.", first_line=lines[0], last_line=lines[-1])
            for lines in spans[:_MOST_HUNKS_OF_A_FILE]
        ]

    def _answered_by(self, task: Task) -> datetime | None:
        if task.round is None:
            return task.asked_at if task.number == self.pull.number else None
        return task.round.answered_until if task.round.merges or task.round.unasked else task.asked_at

    @property
    def _prior_runs(self) -> PriorRuns:
        return PriorRuns(self.context.github, self.context.settings)
