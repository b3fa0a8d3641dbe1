"""Which changed lines the tests run, measured by probes in a copy of its own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from agent.domain.proof import Coverage, Lines, Proof
from agent.proof.context import ProofContext
from agent.proof.evidence import Side
from agent.proof.executor import Selection, SuiteExecutor, SuiteJob
from agent.proof.probes import add_probes, can_probe
from agent.proof.reach import changed_code, why_never_loaded
from agent.proof.syntax import same_code
from agent.proof.verdict import amend
from agent.text import listed
from gates.change import FileChange
from gates.paths import is_docs

_LOG = "probes.log"
_LARGEST_FILE = 1_000_000


@dataclass(frozen=True)
class Traced:
    """What ran of one file."""

    probe_of_line: Mapping[int, int]
    fired: frozenset[int]

    @property
    def is_loaded(self) -> bool:
        return bool(self.fired)

    def ran(self, line: int) -> bool:
        return self.probe_of_line[line] in self.fired


@dataclass(frozen=True)
class Measurement:
    coverage: Coverage | None = None
    # Changed files that the tests were seen to load, and those that they were not.
    loaded: Sequence[str] = ()
    unloaded: Sequence[str] = ()
    caveats: Sequence[str] = ()


def measure_coverage(context: ProofContext, proof: Proof) -> Proof:
    """Note which changed lines the tests run. Objects only if they load none of the changed code."""
    measured, tests = measure(context, proof.fail_to_pass), proof.fail_to_pass
    code = changed_code(context.layers.source)
    unloaded = [file.path for file in code if file.path in measured.unloaded]
    # A test that turned green has shown that some part of the change reaches it. Probes can tell that it is no code.
    is_doubtful = len(unloaded) == len(code) or (not tests and not measured.loaded)
    is_doubtful &= not tests or _is_all_code(context.layers.source)
    if is_doubtful and (reason := why_never_loaded(context, code, tests)):
        return amend(proof, reasons=[reason], coverage=measured.coverage)
    if is_doubtful and unloaded:
        return amend(proof, caveats=["The tests use the changed code where probes did not see which lines run."])
    caveats = [f"None of the tests that were measured loads {listed(unloaded)}."] if unloaded else []
    return amend(proof, caveats=[*measured.caveats, *caveats], coverage=measured.coverage)


def _is_all_code(source: Sequence[FileChange]) -> bool:
    rest = [file for file in source if file not in changed_code(source)]
    return all(is_docs(file.path) or same_code(file.path, file.old, file.new) for file in rest)


def measure(context: ProofContext, tests: Sequence[str]) -> Measurement:
    """Run a few tests with probes in the changed files. `tests` are the red-to-green ones."""
    executor = context.executor
    files = [file for file in context.layers.source if can_probe(file.path) and not file.is_symlink]
    after = {file.path: file.new for file in files if file.new and len(file.new) < _LARGEST_FILE}
    before = {file.old_path: file.old for file in files if file.old_path and file.old and len(file.old) < _LARGEST_FILE}
    if not after or not context.settings.proof_coverage:
        return Measurement()
    selection, witnesses = context.witnesses(tests)
    candidate, base = context.runs[Side.CANDIDATE], context.runs[Side.BASE]
    if not executor.has_time_for(10 + 2 * sum(candidate.cases[test].seconds for test in witnesses)):
        return Measurement(caveats=["There was no time to measure which changed lines the tests run."])

    job = SuiteJob("candidate with probes", context.claim.tree, selection, context.hang_limit)
    tasks = [partial(_trace, executor, job, after, witnesses)]
    # A percentage is given only where it is that of the whole suite, so that any two of them can be compared.
    is_complete = context.scope is None and _holds_every_related_test(context, selection)
    if is_complete and before:
        on_base = [test for test in base.passing if selection is None or base.cases[test].file in selection.files]
        base_job = replace(job, subject="base with probes", tree=context.claim.before)
        tasks.append(partial(_trace, executor, base_job, before, on_base))
    now, *earlier = executor.in_parallel(tasks)
    if not now:
        return Measurement(
            caveats=["Which changed lines the tests run could not be measured: they do not pass with probes."]
        )
    coverage = summarize(files, now, earlier[0] if earlier else {})
    return Measurement(
        coverage if is_complete else coverage.model_copy(update={"after": None, "tests": len(witnesses)}),
        loaded=[path for path, traced in now.items() if traced.is_loaded],
        unloaded=[path for path, traced in now.items() if traced.probe_of_line and not traced.is_loaded],
    )


def _holds_every_related_test(context: ProofContext, selection: Selection | None) -> bool:
    if selection is None:
        return True
    related = context.related_tests if context.related else context.runs[Side.CANDIDATE].files
    return not selection.cases and bool(selection.files) and set(related) <= set(selection.files)


def summarize(files: Sequence[FileChange], now: Mapping[str, Traced], earlier: Mapping[str, Traced]) -> Coverage:
    changed, ran, missed = 0, 0, []
    for file in files:
        if traced := now.get(file.path):
            lines = [number for number, _ in file.added_lines if number in traced.probe_of_line]
            changed += len(lines)
            ran += sum(map(traced.ran, lines))
            missed += _missed(file.path, set(lines), traced)
    return Coverage(changed=changed, ran=ran, missed=missed, before=_percent(earlier), after=_percent(now))


def _missed(path: str, changed: set[int], traced: Traced) -> list[Lines]:
    stretches = groupby(sorted(traced.probe_of_line), lambda line: line in changed and not traced.ran(line))
    missed = [list(lines) for is_missed, lines in stretches if is_missed]
    return [Lines(path=path, first=lines[0], last=lines[-1]) for lines in missed]


def _percent(files: Mapping[str, Traced]) -> float | None:
    statements = [probe in traced.fired for traced in files.values() for probe in set(traced.probe_of_line.values())]
    return round(100 * sum(statements) / len(statements), 1) if statements else None


def _trace(
    executor: SuiteExecutor, job: SuiteJob, sources: Mapping[str, bytes], expected: Sequence[str]
) -> dict[str, Traced]:
    """Run the job with probes in these sources. Empty if they upset the tests, as they do those that read source."""
    with executor.workspace.copy(job.tree) as copy:
        log = f"{copy.exchange_path}/{_LOG}"
        probed = {}
        for number, (path, source) in enumerate(sources.items()):
            if one := add_probes(path, source, file=number, log=log):
                probed[path] = number, one
                copy.files.write(path, one.source)
        if not probed or executor.build(copy):
            return {}
        copy.exchange.write(_LOG, b"")
        run = executor.run_in(copy, job)
        text = copy.exchange.read(_LOG) if copy.exchange.exists(_LOG) else b""
    if run.problem or sum(map(run.passed, expected)) < 0.9 * len(expected):
        return {}
    fired = {(int(file), int(probe)) for file, probe in re.findall(rb"^(\d{1,9}) (\d{1,9})$", text, re.MULTILINE)}
    return {
        path: Traced(one.probe_of_line, frozenset(probe for file, probe in fired if file == number))
        for path, (number, one) in probed.items()
    }
