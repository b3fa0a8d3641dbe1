"""Decides whether a result becomes a pull request, and gathers the facts for that."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

from agent.config.settings import Settings
from agent.domain.plan import Plan, PlannedFile
from agent.domain.proof import Proof
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput
from agent.hosts.github.client import GitHub
from agent.hosts.github.records import PullRequest
from agent.pipeline.gating import own_findings, run_gates
from agent.pipeline.kinds import allows_untested
from agent.proof.layers import split_change
from agent.proof.names import without_parameters
from agent.proof.versions import Versions
from agent.publish.branch import find_open_pull_request, moved_on
from agent.safety.redaction import Redactor
from agent.testing.report import Case
from agent.text import listed
from agent.workspace.merging import tree_before_edits
from agent.workspace.repository import Repository
from gates.change import Change
from gates.git import Git

_IDENTITY = {"key", "origin", "number", "title", "body", "start", "base", "target", "kind"}
_CHANGES_A_TEST = ("expectation-changed", "removed-with-feature")


@dataclass(frozen=True)
class PublishFacts:
    """What the decision needs to know beyond the result."""

    # The files that settle which rollout applies.
    paths: Sequence[str] = ()
    # Why a red branch no longer wants its fix.
    moved_on: str | None = None
    # The task's open pull request, and the tree at its head.
    open_pull: PullRequest | None = None
    open_tree: str | None = None


def decide(result: Result, facts: PublishFacts) -> Result:
    """Give the result its final outcome and rollout. It is pushed if it stays proven, but for a shadow run."""
    if result.outcome.is_accepted and any(each.blocking and not each.waiver for each in result.findings):
        result = _ended(
            result, Outcome.BLOCKED, "The gates were run again before publishing, and they block this change."
        )
    result = within_rollout(result, facts.paths)
    if not result.outcome.is_accepted:
        return result
    red = result.task.red_run
    if reason := (red and red.no_fix) or facts.moved_on:
        return _ended(result, Outcome.SKIPPED, reason)
    if facts.open_pull and facts.open_tree != result.tree:
        return already_proposed(result, facts.open_pull)
    return result


def within_rollout(result: Result, paths: Sequence[str]) -> Result:
    """Record which rollout applies to these paths, and hold back a proven change that went beyond it."""
    task = result.task
    rollout = task.rollout_for(paths)
    result = result.model_copy(update={"task": task.model_copy(update={"rollout": rollout})})
    if not result.outcome.is_accepted or rollout in ("pr", "shadow"):
        return result
    held = [path for path in paths if task.path_rules.for_paths([path]) == rollout]
    if rollout == "explain":
        return _ended(result, Outcome.EXPLAINED, f"The fix would change {_named(held)}, where Darner only explains.")
    if task.plan:
        approved = {file.path for file in task.plan.files}
        held = [path for path in held if path not in approved and task.path_rules.named_for(path)]
        if not held:
            return result
    message = f"The fix needs to change {_named(held)}, which takes an approved plan. Nothing was pushed."
    plan = result.plan and _with_files(result.plan, held)
    return _ended(result, Outcome.PLANNED, message).model_copy(update={"plan": plan})


def already_proposed(result: Result, pull: PullRequest) -> Result:
    message = "This task already has an open pull request. Ask for changes there, or close it to start afresh."
    update = {"branch": pull.head.ref, "pull_request": pull.html_url}
    return _ended(result, Outcome.SKIPPED, message).model_copy(update=update)


def gather_facts(result: Result, patch: bytes, repo: Repository) -> PublishFacts:
    """Find the paths that count. A plan only says which files a change may touch; the change itself knows."""
    task, proven = result.task, result.outcome.is_accepted
    paths = [file.path for file in result.plan.files] if result.plan and not proven else []
    if task.path_rules.paths:
        # An attempt counts too, since its patch would be shown. One that does not apply must still be reported.
        with nullcontext() if proven else suppress(BadInput):
            paths += changed_paths(repo, tree_before_edits(repo, task), repo.apply(repo.tree_of(task.start), patch))
    return PublishFacts(paths)


def ask_github(facts: PublishFacts, result: Result, github: GitHub, settings: Settings) -> PublishFacts:
    """Add what has happened on GitHub while a proven change was made."""
    task = result.task
    if not result.outcome.is_accepted:
        return facts
    # A fix for the base is still wanted when the base has moved, which a busy one always has.
    if task.red_run and not (task.red_run.led_by or task.round):
        facts = replace(facts, moved_on=moved_on(github, task.target, task.start))
    opens_one = not task.round and task.rollout_for(facts.paths) != "shadow"
    if opens_one and (pull := find_open_pull_request(github, task, settings)):
        facts = replace(facts, open_pull=pull, open_tree=github.git.commit(pull.head.sha).tree)
    return facts


def recheck_stored(
    claimed: Result, patch: bytes, task: Task, repo: Repository, settings: Settings, redactor: Redactor
) -> Result:
    """Check a result that another job wrote, which ran a stranger's instructions, and give it fresh findings.

    `task` is what this job's own event asks for. Only it says where anything is written.
    """
    if fields := differences(claimed.task, task, redactor):
        raise BadInput(
            f"The result folder is for another task than this event's: {', '.join(fields)} differ. "
            "Give both jobs the same checkout and inputs, and download the artifact of this workflow run."
        )
    result = claimed.model_copy(update={"task": task, "branch": None, "pull_request": None, "offer": None})
    if result.outcome is Outcome.RUNNING:
        return _ended(result, Outcome.FAILED, "The job that worked on this stopped before it had a result.")
    if not result.outcome.is_accepted:
        return result

    tree = proven_tree(repo, result, patch)
    if result.proof and task.kind not in (None, result.proof.kind):
        raise BadInput(f"The task needs a proof of the kind {task.kind}, but has one of the kind {result.proof.kind}.")
    if result.outcome is Outcome.UNTESTED and not allows_untested(task, settings):
        raise BadInput("The result is an untested change, which neither the settings nor a label allow.")
    if result.review and not result.review.approved:
        raise BadInput("The result calls itself proven, but its reviewer objects. Nothing was pushed.")
    tied = {test for each in (result.review.rewrites if result.review else ()) if each.quote for test in each.tests}
    if result.proof and any(each.late and each.test not in tied for each in result.proof.changed_expectations):
        raise BadInput("The result rewrites a test that no plan named and no reviewer accepted. Nothing was pushed.")
    before = task.base if task.round else task.start
    findings = run_gates(
        repo, before, tree, settings, trusted=task.trusted or task.base, recheck=True, task=task, proof=result.proof
    )
    edited = task.model_copy(update={"start": tree_before_edits(repo, task)})
    proof = result.proof and with_tests_text(result.proof, repo)
    return result.model_copy(update={"findings": own_findings(findings, edited, repo, tree), "proof": proof})


def with_tests_text(proof: Proof, repo: Repository) -> Proof:
    """Read each changed test's old and new lines from the two trees, since a person approves what is shown."""
    if not proof.changed_expectations:
        return proof
    layers = split_change(Change.between(Git(repo.git), proof.base, proof.tree), "")
    versions, changed = Versions(layers.tests), []
    for each in proof.changed_expectations:
        case = Case(each.test, without_parameters(each.test).rpartition("::")[2], file=each.file)
        old, new = versions.assertions(case, layers.support)
        changed.append(each.model_copy(update={"old": old, "new": new}))
    return proof.model_copy(update={"changed_expectations": changed})


def proven_tree(repo: Repository, result: Result, patch: bytes) -> str:
    """Build the tree that the patch gives, and refuse unless it is the very one that the proof holds for."""
    proof, task = result.proof, result.task
    if not (proof and (proof.holds if result.outcome is Outcome.UNTESTED else proof.proven)):
        raise BadInput("The result calls itself proven, but holds no proof. Nothing was pushed.")
    tree = repo.apply(repo.tree_of(task.start), patch)
    if not (tree == proof.tree == result.tree and proof.base == task.base):
        raise BadInput(
            f"The patch gives the tree {tree[:12]} on the base {task.base[:12]}, but the proof is for "
            f"{proof.tree[:12]} on {proof.base[:12]}. Nothing was pushed."
        )
    return tree


def differences(stored: Task, task: Task, redactor: Redactor) -> list[str]:
    """List the fields by which a stored task is another task. Stored text is redacted, so both sides are."""
    theirs, ours = (redactor.data(each.model_dump(include=_IDENTITY)) for each in (stored, task))
    return [name for name in ours if theirs[name] != ours[name]]


def changes_unplanned_tests(result: Result) -> bool:
    """Tell whether a person must first approve tests that no plan named, before the change runs in their CI.

    The findings count too: a job that only publishes has made those itself, but must take the proof on trust.
    """
    changed = result.proof.changed_expectations if result.proof else []
    # An earlier round's tests are in the plan by now, and nothing says that a person has looked at them.
    if changed and result.task.round and result.task.round.unasked == "conflict":
        return True
    named = {each.file for each in changed}
    found = (each for each in result.findings if each.gate == "tamper" and each.rule in _CHANGES_A_TEST)
    return any(each.late for each in changed) or any(not named & {each.path, None} for each in found)


def changed_paths(repo: Repository, old: str, new: str) -> list[str]:
    """List the paths that differ. A rename counts with both of its names."""
    return [path for change in repo.changes(old, new) for path in (change.old_path, change.path) if path]


def _ended(result: Result, outcome: Outcome, message: str) -> Result:
    return result.model_copy(update={"outcome": outcome, "message": message})


def _with_files(plan: Plan, paths: Sequence[str]) -> Plan:
    named = {file.path for file in plan.files}
    added = [PlannedFile(path=path, why="The fix turned out to need it.") for path in paths if path not in named]
    return plan.model_copy(update={"files": [*added, *plan.files]})


def _named(paths: Sequence[str]) -> str:
    return listed([f"`{path}`" for path in paths]) or "files"
