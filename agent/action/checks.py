"""The modes that only check: `verify` for a pull request, and `doctor` for the set-up."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.action import paths
from agent.action.job import ActionJob
from agent.action.linked_issues import task_of_pull
from agent.action.runner import Outputs, StepResult
from agent.config.settings import Settings
from agent.domain.proof import Proof, ProofKind
from agent.domain.result import Outcome
from agent.errors import BadInput, Cancelled, ServiceFailed
from agent.hosts.github.checks import CheckRun
from agent.hosts.github.dependencies import reported_dependencies
from agent.hosts.github.records import PullRequest
from agent.install.declarations import declares_packages, version_changes
from agent.install.tree_manifests import TreeManifests
from agent.journal.log import Journal
from agent.llm.access import find_access
from agent.pipeline.gating import run_gates
from agent.pipeline.reviewer import warnings_for_review
from agent.proof.claim import Claim
from agent.publish.check_run import CheckVerdict, finding_id, read_waivers
from agent.publish.render import render
from agent.publish.sarif import to_sarif
from agent.setup.doctor import examine
from agent.testing.suites import Suite
from agent.triggers.access import labelled_kind
from agent.wiring.proving import prove_claim
from agent.wiring.reviewing import review_proved_change
from gates.paths import is_docs, is_test_file
from gates.policy import Waiver
from gates.scope import WORKFLOW_PATHS
from gates.tamper.rules import SHORTCUTS

CHECK_NAME = "Darner"


def verify_mode(job: ActionJob) -> StepResult:
    """Run the gates and the proof on anyone's pull request, and show them as a check."""
    if "pull_request" not in job.event.payload:
        raise BadInput(f"The mode `verify` checks a pull request, and the event {job.event} has none.")
    pull = job.event.part("pull_request", PullRequest)
    verdict = _judge(job, pull, job.settings())
    passed = verdict.outcome.is_accepted
    summary = verdict.summary()
    job.runner.end_group()
    _show(
        job,
        CheckRun(CHECK_NAME, pull.head.sha, uuid.uuid4().hex, passed, verdict.title, summary, verdict.annotations()),
    )

    sarif = job.folder.path / "gates.sarif"
    job.folder.write(sarif, json.dumps(job.github.connection.redactor.data(to_sarif(verdict.findings))).encode())
    outputs = Outputs(
        outcome=verdict.outcome, pull_request=pull.html_url, sarif=paths.for_later_steps(sarif, job.inputs, job.environ)
    )
    return StepResult(outputs, 0 if passed else 1, f"{verdict.title}.", summary)


def _judge(job: ActionJob, pull: PullRequest, settings: Settings) -> CheckVerdict:
    # The checkout is a merge commit, but annotations belong on the lines of the pull request's own head.
    head = job.repo.resolve(pull.head.sha)
    base = job.repo.merge_base(job.repo.resolve(pull.base.sha), head)
    job.runner.group("gates")
    reported = partial(reported_dependencies, job.github, base, head)
    waivers = _workflow_waivers(job, pull) if settings.writers_may_edit_workflows else []
    findings = run_gates(
        job.repo, base, head, settings, waivers=waivers, reported=reported, trusted=job.trusted, environ=job.environ
    )
    found = [(finding_id(each, job.repo.read(head, each.path) if each.path else None), each) for each in findings]
    job.runner.group("prove")
    kind = labelled_kind(job.github, pull.number, pull.labels, settings) or _evident_kind(job, base, head)
    proof, suites = _prove(
        job, Claim(base=base, tree=job.repo.tree_of(head), kind=kind), settings, from_fork=pull.from_fork
    )
    verdict = CheckVerdict(proof, found, read_waivers(job.github, pull.number))
    # A key in the step is no consent to spend it, and what is refused or waived already needs no model.
    if settings.independent_tests and verdict.outcome.is_accepted and not verdict.review_waiver:
        return _with_review(job, pull, verdict, suites)
    return verdict


def _workflow_waivers(job: ActionJob, pull: PullRequest) -> list[Waiver]:
    """Let the author edit workflows, if that is a person with write access and no outsider owns the branch."""
    is_own_branch = not pull.from_fork or pull.head.user == pull.user
    if not (pull.user and not pull.user.is_bot and is_own_branch and job.github.accounts.can_write(pull.author)):
        return []
    return [Waiver("scope/protected-path", f"{pull.author} has write access", "the settings", WORKFLOW_PATHS)]


def _with_review(job: ActionJob, pull: PullRequest, verdict: CheckVerdict, suites: Sequence[Suite]) -> CheckVerdict:
    """Add the tester's and the reviewer's opinion. Where it cannot be had, as for a fork with no key, say why."""
    try:
        find_access(job.settings(), job.environ)
        task = task_of_pull(job.github, pull).model_copy(update={"trusted": job.trusted})
    except (BadInput, ServiceFailed) as error:
        return replace(verdict, no_review=str(error))
    # The gates ran before the issue was known, so a branch that is keyed on its values has not warned yet.
    warnings = warnings_for_review(job.repo, task, verdict.proof, job.settings())
    result = review_proved_change(
        task,
        verdict.proof,
        [*verdict.findings, *(one for one in warnings if one.rule in SHORTCUTS and one not in verdict.findings)],
        suites,
        job.settings(),
        job.repo,
        job.folder,
        environ=job.environ,
        listeners=[job.runner.listen],
    )
    if result.outcome is Outcome.CANCELLED:
        raise Cancelled(result.message)
    return replace(verdict, review=result.review, no_review="" if result.review else result.message)


def _evident_kind(job: ActionJob, base: str, head: str) -> ProofKind:
    """Tell a pull request's kind from its files, where no label does."""
    paths = {path for change in job.repo.changes(base, head) for path in (change.path, change.old_path) if path}
    if not (code := [path for path in paths if not is_docs(path)]):
        return ProofKind.DOCS
    manifests = TreeManifests(job.repo, [])
    if all(map(declares_packages, code)) and version_changes(manifests.of(base), manifests.of(head)):
        return ProofKind.DEPENDENCY
    return ProofKind.TESTS if all(map(is_test_file, code)) else ProofKind.FEATURE


def _prove(job: ActionJob, claim: Claim, settings: Settings, *, from_fork: bool) -> tuple[Proof, list[Suite]]:
    job.folder.create()
    journal = Journal(job.folder.journal_path, listeners=[job.runner.listen], redactor=job.github.connection.redactor)
    suites: list[Suite] = []
    prove = partial(prove_claim, job.repo, claim, settings, journal, environ=job.environ, trusted=job.trusted)
    return prove(from_fork=from_fork, on_suites=suites.extend), suites


def _show(job: ActionJob, check: CheckRun) -> None:
    try:
        job.runner.log(f"The check is at {job.github.checks.create(check)}")
    except ServiceFailed as error:
        # A fork's pull request gets a read-only token. The runner can still annotate, and the job is itself a check.
        job.runner.log(f"{error} The findings follow as this job's annotations.")
        for annotation in check.annotations:
            job.runner.annotate(annotation)


def doctor_mode(job: ActionJob) -> StepResult:
    checks = []
    for check in examine(job.repo, job.settings, lambda: job.github, job.environ, trusted=job.trusted):
        job.runner.log(f"{check.name}: {check.status}. {check.message}")
        checks.append(check)
    failed = [check for check in checks if check.status == "failed"]
    message = " ".join(check.message for check in failed) or "No check of the set-up failed."
    outputs = Outputs(outcome=Outcome.FAILED if failed else Outcome.DIAGNOSED)
    return StepResult(outputs, 1 if failed else 0, message, render("doctor", checks=checks))
