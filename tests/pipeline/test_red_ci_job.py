"""A fix for red CI answers for the job's later steps."""

from unittest.mock import Mock

import pytest

from agent.domain.diagnosis import Diagnosis, JobStep, RedStep
from agent.domain.proof import Check, Proof
from agent.pipeline.red_ci import job


@pytest.mark.parametrize("stays_red", [False, True])
def test_an_untested_pull_request_is_held_to_the_job_and_stays_untested(monkeypatch, stays_red):
    later = JobStep(name="Types", check=Check(command="mypy"), judges=True)
    run = Mock()
    run.task.red_run.steps = [RedStep(name="Lint", after=[later])]
    run.store.now.result.diagnosis = Diagnosis(base="a", head="b", failures=[])
    monkeypatch.setattr(job, "undone_bumps", lambda *_: [])
    monkeypatch.setattr(job, "evidence_in", str)
    monkeypatch.setattr(job, "_red_steps", lambda *_: [(later, "1 error", True)] * stays_red)
    proof = job.hold_to_job(run, Proof(proven=False, kind="untested", base="a", tree="c"))
    assert (proof.proven, proof.holds) == (False, not stays_red)
