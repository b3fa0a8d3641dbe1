"""Before any token is spent: do the tests start in the sandbox, and is there time to prove a change?"""

import re

from agent.domain.proof import ProofKind
from agent.errors import BadInput, BadSettings
from agent.pipeline.briefing import task_text
from agent.pipeline.run import Run
from agent.project.read import find_suites
from agent.safety.untrusted import injection_signs

# A proof that wants more runs only the related tests, and says so.
MOST_TIME_FOR_PROOF = 0.5


def prepare(run: Run) -> None:
    run.enter("prepare")
    if run.task.origin == "issue" and not re.search(r"\w", task_text(run.task)):
        raise BadInput("The issue is empty. Say what is wrong, or what should change.")
    _flag_injections(run)
    if _find_suites(run):
        baseline = run.prover.preflight(run.task.start, seconds=run.budget.seconds_left)
        run.shop.red_at_start.update(set(baseline.red) - set(run.task.red_tests))
        run.shop.test_files = baseline.files
        run.budget.keep_seconds(min(baseline.reserve_seconds, run.settings.max_minutes * 60 * MOST_TIME_FOR_PROOF))


def _find_suites(run: Run) -> bool:
    try:
        run.shop.suites = find_suites(run.repo, run.task.start, run.settings)
    except BadSettings:
        if run.task.kind not in (ProofKind.DOCS, ProofKind.RED_CHECK) and run.task.rollout != "explain":
            raise
    return bool(run.shop.suites)


def _flag_injections(run: Run) -> None:
    task = run.task
    texts = [task.title, task.body, *(comment.text for comment in task.comments), *task.evidence.values()]
    if signs := dict.fromkeys(sign for text in texts for sign in injection_signs(text)):
        run.warn("injection", f"The task's text reads like a prompt injection: it {', and '.join(signs)}.")
