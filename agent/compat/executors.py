"""The executors of the proof and of triage, with the released name of their `in_parallel`."""

from agent.proof.executor import SuiteExecutor
from agent.triage.executor import ProbeExecutor


class Bench(SuiteExecutor):
    side_by_side = SuiteExecutor.in_parallel


class Lab(ProbeExecutor):
    side_by_side = ProbeExecutor.in_parallel
