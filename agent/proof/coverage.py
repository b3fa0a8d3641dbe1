"""Which changed lines the tests run, measured by probes in a copy of its own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from agent.domain.proof import Coverage, Lines
from agent.proof.evidence import Side
from agent.proof.executor import SuiteExecutor, SuiteJob
from agent.proof.probes import add_probes, can_probe
from agent.proof.trial import Trial
from gates.change import FileChange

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


def measure(trial: Trial, tests: Sequence[str]) -> Measurement:
    """`tests` are run in place of the whole scope where that would take too long."""
    bench = trial.bench
    files = [file for file in trial.layers.source if can_probe(file.path) and not file.is_symlink]
    after = {file.path: file.new for file in files if file.new and len(file.new) < _LARGEST_FILE}
    if not after or not bench.settings.proof_coverage:
        return Measurement()
    is_whole = bench.has_time_for(4 * trial.seconds) and (trial.seconds < 60 or not tests)
    if not is_whole and not (tests and bench.has_time_for(10)):
        return Measurement(caveats=["There was no time to measure which changed lines the tests run."])
    selection = trial.scope if is_whole else trial.select(tests, Side.CANDIDATE)
    expected = trial.runs[Side.CANDIDATE].passing if is_whole else tests
    tasks = [
        partial(
            _trace,
            bench,
            SuiteJob("candidate with probes", trial.claim.tree, selection, trial.hang_limit),
            after,
            expected,
        )
    ]
    before = {file.old_path: file.old for file in files if file.old_path and file.old and len(file.old) < _LARGEST_FILE}
    if is_whole and before:
        job = SuiteJob("base with probes", trial.claim.before, selection, trial.hang_limit)
        tasks.append(partial(_trace, bench, job, before, trial.runs[Side.BASE].passing))
    now, *earlier = bench.in_parallel(tasks)
    if not now:
        return Measurement(
            caveats=["Which changed lines the tests run could not be measured: they do not pass with probes."]
        )
    return Measurement(
        summarize(files, now, earlier[0] if earlier else {}),
        loaded=[path for path, traced in now.items() if traced.is_loaded],
        unloaded=[path for path, traced in now.items() if traced.probe_of_line and not traced.is_loaded],
        caveats=[] if is_whole else ["Coverage counts only the red-to-green tests, because the suite is slow."],
    )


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
    bench: SuiteExecutor, job: SuiteJob, sources: Mapping[str, bytes], expected: Sequence[str]
) -> dict[str, Traced]:
    """Empty if the probes upset the tests, as they do those that read source text or send functions elsewhere."""
    with bench.workspace.copy(job.tree) as copy:
        log = f"{copy.exchange_path}/{_LOG}"
        probed = {}
        for number, (path, source) in enumerate(sources.items()):
            if one := add_probes(path, source, file=number, log=log):
                probed[path] = number, one
                copy.files.write(path, one.source)
        if not probed or bench.build(copy):
            return {}
        copy.exchange.write(_LOG, b"")
        run = bench.run_in(copy, job)
        text = copy.exchange.read(_LOG) if copy.exchange.exists(_LOG) else b""
    if run.problem or sum(map(run.passed, expected)) < 0.9 * len(expected):
        return {}
    fired = {(int(file), int(probe)) for file, probe in re.findall(rb"^(\d{1,9}) (\d{1,9})$", text, re.MULTILINE)}
    return {
        path: Traced(one.probe_of_line, frozenset(probe for file, probe in fired if file == number))
        for path, (number, one) in probed.items()
    }
