"""The steps of a proof that follow the first run of each tree."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from agent.domain.proof import Proof, ProofKind
from agent.proof.comparison import Comparison
from agent.proof.coverage import measure
from agent.proof.evidence import Side, TreeRun
from agent.proof.executor import SuiteJob
from agent.proof.hunks import try_hunks
from agent.proof.layers import Layers
from agent.proof.luck import settle
from agent.proof.reach import changed_code, why_never_loaded
from agent.proof.syntax import same_code
from agent.proof.trial import Trial, overlaid
from agent.proof.verdict import amend, judge, steady_rows
from agent.text import listed
from gates.paths import is_docs


def prove_by_tests(trial: Trial) -> Proof:
    repeats = trial.bench.settings.proof_repeats
    seen = Comparison(trial.claim, trial.layers, trial.evidence)
    luck = settle(seen.differences, partial(_rerun, trial), repeats)
    seen = replace(seen, evidence=replace(seen.evidence, luck=luck))
    harmless = _with_harmless_config(trial, [row.test for row in steady_rows(seen)])
    seen = replace(seen, evidence=replace(seen.evidence, harmless=harmless))
    proof = amend(judge(seen), repeats=repeats if seen.differences else 0)
    if trial.claim.kind is ProofKind.RED_CHECK:
        return proof
    return _strengthen(trial, proof) if proof.proven else _explain(trial, seen, proof)


def _rerun(trial: Trial, tests: Mapping[Side, list[str]], alone: bool) -> dict[Side, TreeRun] | None:
    if not trial.bench.has_time_for(0 if alone else trial.seconds * len(tests)):
        return None
    jobs = [trial.job(side, trial.select(names, side) if alone else trial.scope) for side, names in tests.items()]
    runs = dict(zip(tests, trial.bench.run_all(jobs), strict=True))
    return runs if trial.bench.seconds_left else None


def _with_harmless_config(trial: Trial, tests: list[str]) -> tuple[TreeRun, TreeRun] | None:
    layers, repo, base = trial.layers, trial.bench.repo, trial.claim.before
    if not tests or not layers.harmless_candidate or Side.TESTS_FIRST not in trial.trees:
        return None
    overlays = {Side.TESTS_FIRST: layers.harmless_tests_first, Side.CANDIDATE: layers.harmless_candidate}
    jobs = [
        SuiteJob(
            f"{side}, without hooks",
            overlaid(repo, trial.trees[side], overlay, base),
            trial.affordable(tests, side),
            trial.hang_limit,
        )
        for side, overlay in overlays.items()
    ]
    red, green = trial.bench.run_all(jobs)
    return red, green


def _strengthen(trial: Trial, proof: Proof) -> Proof:
    measured = measure(trial, proof.fail_to_pass)
    caveats = list(measured.caveats)
    code = changed_code(trial.layers.source)
    unloaded = [file for file in code if file.path in measured.unloaded]
    # A test that turned green has shown that some part of the change reaches it. Probes can tell that it is no code.
    is_doubtful = len(unloaded) == len(code) or (not proof.fail_to_pass and not measured.loaded)
    is_doubtful &= not proof.fail_to_pass or _is_all_code(trial.layers)
    if is_doubtful and (reason := why_never_loaded(trial, code, proof.fail_to_pass)):
        return amend(proof, reasons=[reason], coverage=measured.coverage)
    if is_doubtful and unloaded:
        return amend(proof, caveats=["The tests use the changed code where probes cannot see which lines run."])
    if unloaded:
        caveats.append(f"No test was seen to load {listed([file.path for file in unloaded])}.")
    return amend(proof, caveats=caveats, coverage=measured.coverage, hunks=try_hunks(trial, proof.fail_to_pass))


def _is_all_code(layers: Layers) -> bool:
    rest = [file for file in layers.source if file not in changed_code(layers.source)]
    return all(is_docs(file.path) or same_code(file.path, file.old, file.new) for file in rest)


def _explain(trial: Trial, seen: Comparison, proof: Proof) -> Proof:
    """When the fix makes no difference to any test, the likeliest cause is that they never load it."""
    if seen.turned_green or seen.regressed or not seen.newcomers + seen.base.failing or seen.candidate.load_failures:
        return proof
    reason = why_never_loaded(trial, changed_code(trial.layers.source), seen.newcomers)
    return amend(proof, reasons=[reason] if reason else [])
