"""Carries out the decision: a pull request if the change is proven, and a comment whatever happened."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

from agent.config.settings import Settings
from agent.domain.diagnosis import RedRun
from agent.domain.result import Outcome, Result
from agent.errors import Cancelled, DarnerError
from agent.hosts.github.actions import Actions
from agent.hosts.github.client import GitHub
from agent.hosts.github.pulls import DraftsUnsupported
from agent.hosts.github.records import PullRequest
from agent.hosts.jira.client import connect_jira
from agent.journal.folder import ResultFolder
from agent.publish.branch import push, require_start_on_target
from agent.publish.conventions.ci import follow_ci, next_red_run
from agent.publish.conventions.layout import lay_out, read_template
from agent.publish.decision import PublishFacts, ask_github, decide, gather_facts, proven_tree
from agent.publish.description import DRAFT, PullText
from agent.publish.ending import ending_text
from agent.publish.marker import Marker, own_comments
from agent.publish.offer import apply_offer, find_offer, suggest
from agent.publish.proposal import Proposal
from agent.publish.rounds import answer_threads, continue_pull_request
from agent.publish.status import RunLink, StatusComment
from agent.publish.ticket import Unpublished, comment_on_ticket
from agent.workspace.repository import Repository

_RERUN_ADVICE = "Re-run the failed jobs."
_RERUN_STARTED = "Darner has started the failed jobs again, which it does once."


class Publisher:
    """Publishes one result. It is saved after each step, and every step is safe to repeat."""

    def __init__(
        self, github: GitHub, folder: ResultFolder, result: Result, status: StatusComment, environ: Mapping[str, str]
    ) -> None:
        """`environ` has the way to Jira, for a task that came from there."""
        self.result = folder.redacted(result)
        self._github, self._folder, self._status, self._environ = github, folder, status, environ

    def publish(self, repo: Repository, settings: Settings) -> Result:
        """Decide, push and report. If GitHub refuses, the comment says so, and the error is raised."""
        facts = PublishFacts()
        try:
            patch = self._folder.patch()
            try:
                facts = gather_facts(self.result, patch, repo)
                facts = ask_github(facts, self.result, self._github, settings)
            finally:
                # Even the report of an error must keep to the rollout.
                self._keep(decide(self.result, facts))
            task = self.result.task
            if task.applies and task.number and task.rollout != "shadow":
                self._keep(apply_offer(self._github, self.result, task.number, task.applies))
            elif self.result.outcome.is_accepted and task.rollout != "shadow":
                tree = proven_tree(repo, self.result, patch)
                self._propose(Proposal(self._github, repo, settings, self._status.run, self.result, tree), facts)
            self._offer(repo)
            self.rerun_ci(settings)
            self._follow_red_ci(repo)
        except DarnerError as error:
            self.report(error)
            raise
        return self.report()

    def rerun_ci(self, settings: Settings) -> None:
        """Have the failed jobs run again, if triage asked for that."""
        red, diagnosis = self.result.task.red_run, self.result.diagnosis
        if red and diagnosis and diagnosis.next_step == "rerun" and self.result.outcome is Outcome.DIAGNOSED:
            self._note(diagnosis=diagnosis.model_copy(update={"next_step": None, "rerun": self._rerun(red, settings)}))

    def report(self, error: DarnerError | None = None) -> Result:
        """Answer wherever people are waiting. Failing to do so is a warning: the work itself is safe."""
        github, result, run, patch = self._github, self.result, self._status.run, self._folder.patch()
        hurry = result.outcome is Outcome.CANCELLED or isinstance(error, Cancelled)
        problem = github.connection.redactor.text(str(error)) if error else None
        text = describe(github, result, patch, run, error)
        with self._failure_as_warning():
            self._status.finish(result, text, hurry=hurry)
        if not hurry:
            with self._failure_as_warning():
                answer_threads(github, result, run, problem)
        if result.task.ticket and not result.task.round and result.task.rollout != "shadow":
            with self._failure_as_warning():
                unpublished = Unpublished(problem, _branch_url(github, result))
                comment_on_ticket(connect_jira(self._environ), result.task.ticket, result, patch, run, unpublished)
        self.comment_on_red_commit(text)
        return self.result

    def comment_on_red_commit(self, text: str) -> None:
        """Report on the commit itself, for a red run that has no pull request to report on."""
        result, red, run = self.result, self.result.task.red_run, self._status.run
        if not red or red.from_fork or result.task.number is not None or result.task.rollout == "shadow":
            return
        actions, commit = Actions(self._github), (red.led_by or red).head
        with self._failure_as_warning():
            earlier = own_comments(self._github, actions.commit_comments(commit))
            own = next((one.comment.id for one in earlier if one.marker.run == run.id), None)
            marker = Marker(run=run.id, outcome=result.outcome, cost_usd=result.cost_usd)
            actions.comment_on_commit(commit, marker.heading(text), replacing=own)

    def _propose(self, proposal: Proposal, facts: PublishFacts) -> None:
        task, settings = self.result.task, proposal.settings
        if task.round and task.number:
            self._keep(continue_pull_request(proposal, task.round, task.number))
            return
        pull, warnings = facts.open_pull, []
        if pull is None:
            require_start_on_target(self._github, task)
            branch = push(self._github, proposal.repo, task, settings, tree=proposal.tree, message=proposal.message)
            self._note(branch=branch)
            pull = _open_draft(proposal, branch)
            warnings = proposal.request_reviews(pull.number)
        self._note(branch=pull.head.ref, pull_request=pull.html_url, warnings=[*self.result.warnings, *warnings])
        if task.ticket and settings.jira_transition:
            with self._failure_as_warning():
                connect_jira(self._environ).move(task.ticket, settings.jira_transition)

    def _offer(self, repo: Repository) -> None:
        """Offer a change to the person's pull request that it goes into. Its own pull request stands if that fails."""
        result, number = self.result, self.result.task.number
        if not (number and result.outcome.is_accepted and result.branch):
            return
        with self._failure_as_warning():
            if offer := find_offer(self._github, result, result.branch):
                self._note(offer=offer)
                self._note(offer=suggest(self._github, repo, result, number, offer))

    def _rerun(self, red: RedRun, settings: Settings) -> str:
        if red.attempt > 1:
            return f"This was attempt {red.attempt} already, so Darner asks for no other."
        if not red.finished or red.from_fork or self.result.task.rollout != "pr" or not settings.rerun:
            return _RERUN_ADVICE
        try:
            Actions(self._github).rerun_failed_jobs(red.id)
        except DarnerError as error:
            return f"{_RERUN_ADVICE} {error}"
        return _RERUN_STARTED

    def _follow_red_ci(self, repo: Repository) -> None:
        """Come back for a re-run of its own pull request's CI, or else for the commit's next red workflow."""
        task, diagnosis, red = self.result.task, self.result.diagnosis, self.result.task.red_run
        if not (task.round and red) or task.rollout == "shadow" or self.result.outcome is Outcome.CANCELLED:
            return
        with self._failure_as_warning():
            first = red.id if diagnosis and diagnosis.rerun == _RERUN_STARTED else next_red_run(self._github, red)
            if first and (problem := follow_ci(self._github, repo, task.trusted or task.base, red.branch, first)):
                self._note(warnings=[*self.result.warnings, problem])

    def _note(self, **fields: object) -> None:
        self._keep(self.result.model_copy(update=fields))

    def _keep(self, result: Result) -> None:
        self.result = self._folder.redacted(result)
        self._folder.save(result)

    @contextmanager
    def _failure_as_warning(self) -> Iterator[None]:
        try:
            yield
        except DarnerError as failure:
            self._note(warnings=[*self.result.warnings, str(failure)])


def publish(
    github: GitHub,
    repo: Repository,
    folder: ResultFolder,
    settings: Settings,
    *,
    status: StatusComment | None = None,
    environ: Mapping[str, str] = {},
    result: Result | None = None,
) -> Result:
    """Publish the result, or else the one that the folder holds."""
    result = result or folder.load()
    status = status or StatusComment(github, result.task, RunLink())
    return Publisher(github, folder, result, status, environ).publish(repo, settings)


def describe(github: GitHub, result: Result, patch: bytes, run: RunLink, error: DarnerError | None = None) -> str:
    """Write the text of the last comment, which is also the job's summary."""
    return ending_text(
        result,
        patch,
        github.connection.redactor,
        run_url=run.url,
        branch_url=_branch_url(github, result),
        problem=str(error) if error else None,
    )


def _open_draft(proposal: Proposal, branch: str) -> PullRequest:
    template = read_template(proposal.repo, proposal.trusted)
    text = PullText(proposal.title, lay_out(proposal.parts(proposal.start_ci(branch), template), template))
    body = proposal.marker.model_copy(update={"written": text.digests}).heading(text.body)
    create = partial(proposal.github.pulls.create, branch=branch, target=proposal.result.task.target, body=body)
    try:
        return create(title=proposal.title, draft=True)
    except DraftsUnsupported:
        return create(title=DRAFT + proposal.title, draft=False)


def _branch_url(github: GitHub, result: Result) -> str | None:
    return result.branch and f"{github.url}/compare/{quote(result.task.target)}...{quote(result.branch)}?expand=1"
