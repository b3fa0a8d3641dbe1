"""Before any token is spent: do the tests start in the sandbox, and is there time to prove a change?"""

import re

from agent.domain.proof import ProofKind
from agent.errors import BadInput, BadSettings
from agent.pipeline.briefing import task_text
from agent.pipeline.run import TaskRun
from agent.project.read import find_suites
from agent.safety.untrusted import injection_signs
from agent.testing.suites import Suite

# A proof that wants more runs only the related tests, and says so.
MOST_TIME_FOR_PROOF = 0.5


def prepare(run: TaskRun) -> TaskRun:
    """Find the suites and try them on the start. Returns the run to go on with, which has them."""
    run.enter("prepare")
    if run.task.origin == "issue" and not re.search(r"\w", task_text(run.task)):
        raise BadInput("The issue is empty. Say what is wrong, or what should change.")
    _flag_injections(run)
    run = run.using(suites=_find_suites(run))
    if run.services.suites:
        baseline = run.prover.preflight(run.task.start, seconds=run.budget.seconds_left)
        run.services.tests.note_baseline(set(baseline.red) - set(run.task.red_tests), baseline.files)
        run.budget.keep_seconds(min(baseline.reserve_seconds, run.settings.max_minutes * 60 * MOST_TIME_FOR_PROOF))
    return run


def _find_suites(run: TaskRun) -> list[Suite]:
    try:
        return find_suites(run.repo, run.task.start, run.settings)
    except BadSettings:
        if run.task.kind not in (ProofKind.DOCS, ProofKind.RED_CHECK) and run.task.rollout != "explain":
            raise
    return []


def _flag_injections(run: TaskRun) -> None:
    task = run.task
    texts = [task.title, task.body, *(comment.text for comment in task.comments), *task.evidence.values()]
    if signs := dict.fromkeys(sign for text in texts for sign in injection_signs(text)):
        run.warn("injection", f"The task's text reads like a prompt injection: it {', and '.join(signs)}.")
