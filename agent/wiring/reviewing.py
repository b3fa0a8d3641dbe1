"""The tester and the reviewer on anyone's change: what `prove --issue-file` and the Action's verify mode share."""

from collections.abc import Iterable, Mapping, Sequence

from agent.config.settings import Settings
from agent.domain.proof import Proof
from agent.domain.result import Description, Result
from agent.domain.task import Task
from agent.journal.folder import ResultFolder
from agent.journal.log import Listener
from agent.pipeline.orchestrator import review_only
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Candidate, Ending, Verdict, keep_verdict
from agent.testing.suites import Suite
from agent.wiring.solve import Options, solve
from agent.workspace.repository import Repository
from gates.finding import Finding


def review_proved_change(
    task: Task,
    proof: Proof,
    findings: Sequence[Finding],
    suites: Sequence[Suite],
    settings: Settings,
    repo: Repository,
    folder: ResultFolder,
    *,
    environ: Mapping[str, str],
    listeners: Iterable[Listener] = (),
) -> Result:
    """Test and review the proof's tree against the task. It is a run like any other, with limits and a trace."""
    description = Description(title=task.title, cause="", change="")
    verdict = Verdict(Candidate(proof.tree, description), proof, list(findings))

    def work(run: TaskRun) -> Ending:
        with run.store.update() as checkpoint:
            keep_verdict(checkpoint, verdict)
        return review_only(run.using(suites=suites), verdict)

    from_base = task.model_copy(update={"start": proof.base, "base": proof.base, "kind": proof.kind})
    # The change is in the checkout's history, where the tester's code must not find it.
    options = Options(work=work, hide_later_history=True)
    return solve(from_base, settings, repo, folder, environ=environ, listeners=listeners, options=options)
