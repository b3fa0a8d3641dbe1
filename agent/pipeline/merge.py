"""Brings the target branch into Darner's pull request. A merge that is clean and proven needs no model."""

from dataclasses import replace

from agent.domain.plan import FailedAttempt, Plan, PlannedFile
from agent.domain.result import Description, Outcome
from agent.install.environments import environments_of
from agent.install.installer import NotSupplied
from agent.pipeline import briefing
from agent.pipeline.judge import check
from agent.pipeline.prompts import prompt
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Candidate, Ending, StopRun
from agent.text import listed, truncate
from agent.workspace.merging import conflicting_lines, merge_commits
from agent.workspace.repository import Repository
from gates.license.manifests import is_lock_file, is_manifest

_MOST_COMMITS = 20
_MOST_PATHS = 50
_ERROR_CHARACTERS = 2000
_STEPS = ["Resolve each conflict, keeping what both sides meant", "Run the tests of both sides"]
# The heading of the evidence that there are conflicts to resolve.
CONFLICTS = "conflicts"


def start_merge(run: TaskRun) -> TaskRun:
    """Derive the run that starts from git's merge, conflict markers included. Its edits are then only Darner's own."""
    task, repo = run.task, run.repo
    merge = merge_commits(repo, task.start, task.base)
    locks = _locks_to_renew(run, task.start, merge.conflicts)
    conflicts, tree = [path for path in merge.conflicts if path not in locks], repo.graft(merge.tree, task.base, locks)
    if not any(map(is_manifest, conflicts)):
        tree = _with_new_locks(run, task.start, tree)
    parents = ("-p", task.start, "-p", task.base)
    start = repo.git("commit-tree", tree, *parents, stdin=b"Merge the target branch\n").decode().strip()
    evidence = _other_side(repo, task.start, task.base, conflicts)
    # A conflict between folders names no file.
    if conflicts or not (merge.clean or merge.conflicts):
        evidence[CONFLICTS] = briefing.bullets(each for each in merge.messages if not each.endswith(tuple(locks)))
    sides = f"Between markers, {task.start[:12]} is the pull request and {task.base[:12]} is the target branch."
    update = {
        "start": start,
        "evidence": task.evidence | evidence,
        "guidance": "\n\n".join(filter(None, [task.guidance, f"{prompt('merge')} {sides}"])),
        "plan": task.plan and _with_conflicts(task.plan, repo, tree, conflicts, has_requests=bool(task.comments)),
    }
    return run.using(task.model_copy(update=update), start=start)


def prove_clean_merge(run: TaskRun, plan: Plan) -> Ending | None:
    """Prove a merge that needs no edit. Returns None if it does need one, with the reason on record for the coder."""
    task = run.task
    if CONFLICTS in task.evidence or task.comments or run.store.now.coders:
        return None
    description = Description(
        title=task.title, cause=plan.understanding, change=plan.approach, commit=f"Merged {task.target}, with no edit."
    )
    verdict = check(run, plan, Candidate(run.repo.tree_of(task.start), description))
    if not verdict.objections:
        outcome = Outcome.PROVEN if verdict.proof.proven else Outcome.UNTESTED
        return Ending(outcome, f"Darner merged {task.target} with no model. The proof holds again, and the gates pass.")
    error = truncate(" ".join(verdict.objections), _ERROR_CHARACTERS)
    failure = FailedAttempt(change="Merge the target branch, with no edit", error=error, outcome=verdict.outcome)
    run.store.report(failures=[*task.failures, failure])
    return None


def with_new_locks(run: TaskRun, candidate: Candidate) -> Candidate:
    """Make a merge's lock files again, if the coder has resolved or edited a manifest."""
    start = run.task.start
    if not (run.task.merges and any(is_manifest(each.path) for each in run.repo.changes(start, candidate.tree))):
        return candidate
    return replace(candidate, tree=_with_new_locks(run, f"{start}^", candidate.tree))


def _locks_to_renew(run: TaskRun, ours: str, conflicts: list[str]) -> list[str]:
    """List the lock files that both sides changed. Raises if one conflicts and cannot be made again."""
    repo, theirs = run.repo, run.task.base
    ancestor = repo.merge_base(ours, theirs)
    own, other = ({change.path for change in repo.changes(ancestor, side)} for side in (ours, theirs))
    # What the pull request did to a lock file alone, no manifest would bring back.
    follows_manifest = any(is_manifest(path) and not is_lock_file(path) for path in own)
    locks = sorted(path for path in own & other if follows_manifest and is_manifest(path) and is_lock_file(path))
    if stuck := [path for path in conflicts if is_lock_file(path) and path not in locks]:
        raise StopRun(Outcome.GAVE_UP, f"Both sides changed {listed(stuck)}, which Darner cannot make again.")
    return locks


def _with_new_locks(run: TaskRun, ours: str, tree: str) -> str:
    environments, theirs = environments_of(run.services.workspace), run.task.base
    if environments is None:
        return tree
    # What the pull request already declares may be fetched. A package that the coder adds needs its own permission.
    declared = {each.name for each in environments.changed(run.repo.merge_base(ours, theirs), ours)}
    wanted = {each.name for each in environments.changed(theirs, tree)}
    permitted = wanted <= declared
    try:
        renewed = environments.renew_locks(theirs, tree, permitted=permitted)
    except NotSupplied as why:
        raise StopRun(Outcome.GAVE_UP, str(why)) from why
    if wanted and permitted:
        environments.allow(renewed)
    return renewed


def _other_side(repo: Repository, ours: str, theirs: str, conflicts: list[str]) -> dict[str, str]:
    """Show what the target branch changed in the files that conflict, or else in any, and its authors' reasons."""
    ancestor = repo.merge_base(ours, theirs)
    paths = [f":(literal){path}" for path in conflicts[:_MOST_PATHS]]
    shown = "--patch" if paths else "--stat"
    options = (f"--max-count={_MOST_COMMITS}", "--no-merges", "--no-ext-diff", "--format=%h by %an: %B", shown)
    log = repo.git("log", *options, f"{ancestor}..{theirs}", "--", *paths)
    return {"the target branch's new commits": log.decode(errors="replace").strip()}


def _with_conflicts(plan: Plan, repo: Repository, tree: str, conflicts: list[str], *, has_requests: bool) -> Plan:
    """Point the plan at the conflicts. Its other line numbers are from before the merge."""
    marked = [
        PlannedFile(path=path, why="It conflicts.", first_line=first, last_line=last)
        for path in conflicts[:_MOST_PATHS]
        for first, last in conflicting_lines(repo.read(tree, path) or b"")
    ]
    others = {file.path: PlannedFile(path=file.path, why=file.why) for file in plan.files if file.path not in conflicts}
    steps = [_STEPS[0], *plan.steps] if has_requests else _STEPS
    return plan.model_copy(update={"files": [*marked, *others.values()], "steps": steps})
