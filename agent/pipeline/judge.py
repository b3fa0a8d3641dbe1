"""Judges a candidate by proof, gates, independent tests and review. The last two see only what passed the first two."""

from dataclasses import replace

from agent.domain.plan import Plan
from agent.domain.proof import Proof
from agent.journal.events import AttemptSaved, GatesRan, ProofMade, Reviewed
from agent.pipeline.gating import own_findings, run_gates
from agent.pipeline.red_ci.job import hold_to_job
from agent.pipeline.red_ci.own_pull import prove_repair_and_whole, whole_claim
from agent.pipeline.reserve import time_for_proof, using_reserve
from agent.pipeline.reviewer import review
from agent.pipeline.run import TaskRun
from agent.pipeline.tester.tester import Tester
from agent.pipeline.verdict import Candidate, Verdict, keep_verdict
from agent.proof.claim import Claim
from agent.proof.verdict import is_unfinished
from agent.tools.cutting import cut_middle

DIFF_CHARACTERS = 200_000


def judge(run: TaskRun, plan: Plan, candidate: Candidate, tester: Tester | None = None) -> Verdict:
    """Check the candidate. If it passes, run the independent tests on it and have it reviewed."""
    with using_reserve(run):
        # Tests that caught a fault join the change first. If that fails, they may be why, so it is checked as it came.
        verdict = check(run, plan, replace(candidate, tree=tester.joined_to(candidate.tree)) if tester else candidate)
        if verdict.objections:
            verdict = check(run, plan, candidate)
        if verdict.objections:
            return verdict
        return second_opinion(run, _claim_for(run, plan, candidate).before, verdict, tester)


def second_opinion(run: TaskRun, before: str, verdict: Verdict, tester: Tester | None) -> Verdict:
    """Run the independent tests, and have the reviewer rule on those that fail and on the change."""
    run.enter("review")
    opinion = review(run, before, verdict, tester.try_on(verdict.candidate.tree) if tester else None)
    run.journal.append(Reviewed(review=opinion))
    return _keep(run, replace(verdict, review=opinion))


def check(run: TaskRun, plan: Plan, candidate: Candidate) -> Verdict:
    """Run proof and gates: on one candidate at a time, as tests may share a service, and on each tree only once."""
    with run.checking:
        earlier = run.checked.get(candidate.tree)
        if not earlier or earlier.proof.kind is not (candidate.kind or plan.kind):
            run.checked[candidate.tree] = _check(run, plan, candidate)
    return _keep(run, replace(run.checked[candidate.tree], candidate=candidate))


def allow_another_proof(run: TaskRun, verdict: Verdict) -> None:
    """Forget a proof whose tests did not end, so that the same tree is tested again if it is handed in again."""
    if is_unfinished(verdict.proof):
        with run.checking:
            run.checked.pop(verdict.candidate.tree, None)


def _check(run: TaskRun, plan: Plan, candidate: Candidate) -> Verdict:
    """Run the gates even if the proof fails, so that the coder hears every objection at once."""
    claim = _claim_for(run, plan, candidate)
    diff = cut_middle(run.repo.patch(run.task.start, candidate.tree).decode(errors="replace"), DIFF_CHARACTERS)
    run.journal.append(AttemptSaved(tree=candidate.tree, label="candidate", diff=diff))

    run.enter("prove")
    is_own_red_ci = run.task.round and run.task.round.claim
    proof = prove_repair_and_whole(run, plan, claim, _prove) if is_own_red_ci else _prove(run, claim)
    proof = hold_to_job(run, proof)
    run.services.tests.note_reruns(flaky=proof.flaky)
    run.journal.append(ProofMade(proof=proof))

    run.enter("gates")
    trusted, workspace = run.task.trusted or run.task.base, run.services.workspace
    findings = run_gates(
        run.repo,
        claim.before,
        candidate.tree,
        run.settings,
        trusted=trusted,
        workspace=workspace,
        task=run.task,
        proof=proof,
    )
    findings = own_findings(findings, run.task, run.repo, candidate.tree)
    run.journal.append(GatesRan(findings=findings))
    return Verdict(candidate, proof, findings)


def _prove(run: TaskRun, claim: Claim) -> Proof:
    return run.prover.prove(claim, seconds=time_for_proof(run))


def claim_of(run: TaskRun, plan: Plan, tree: str) -> Claim:
    task = run.task
    if task.round and task.round.claim:
        return whole_claim(run, task.round.claim, plan, tree)
    # A review round proves the whole pull request, and not only its own commits.
    start = None if task.round else task.start
    may_rewrite = task.allows_rewrites(plan.kind)
    return Claim(task.base, tree, plan.kind, plan.expect_changes, task.red_tests, task.check, start, may_rewrite)


def _claim_for(run: TaskRun, plan: Plan, candidate: Candidate) -> Claim:
    return claim_of(run, plan.model_copy(update={"kind": candidate.kind or plan.kind}), candidate.tree)


def _keep(run: TaskRun, verdict: Verdict) -> Verdict:
    with run.store.update() as checkpoint:
        keep_verdict(checkpoint, verdict)
    return verdict
