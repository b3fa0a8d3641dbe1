"""jest, with a reporter of Darner's own."""

from collections.abc import Sequence

from agent.testing.runners.base import RunnerJob, escape, target_files
from agent.testing.runners.javascript import JavaScriptRunner, name_filter
from gates.commands.shell import Call, ShellArguments, quoted, word_set

_VALUED = word_set(
    "-c --config -t --testNamePattern -w --maxWorkers --rootDir --env --testEnvironment --reporters --outputFile "
    "--shard --testTimeout --coverageDirectory --coverageReporters --collectCoverageFrom --coverageProvider "
    "--projects --roots --selectProjects --ignoreProjects --testPathPattern --testPathPatterns "
    "--testPathIgnorePatterns --testMatch --testRegex --preset --setupFiles --setupFilesAfterEnv --cacheDirectory "
    "--seed --workerIdleMemoryLimit"
)
_NEVER = ("--watch", "--watchAll", "--bail", "-b", "--reporters", "-u", "--updateSnapshot")
_SELECTING = ("-t", "--testNamePattern", "--testPathPattern", "--testPathPatterns", "--shard", "--coverage")
_SERIAL = ("-w", "--maxWorkers", "-i", "--runInBand", "--randomize")


class Jest(JavaScriptRunner):
    name = "jest"
    program = r"jest(?:\.js)?"
    direct_command = "npx --no-install jest"

    def find(self, call: Call) -> int | None:
        wrapper = call.after(r"react-scripts|craco")
        if wrapper is not None and call.words[wrapper : wrapper + 1] == ("test",):
            return wrapper + 1
        return super().find(call)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse([word for word in words if word != "--"], _VALUED, counted=("--bail", "-b"))
        files = quoted(*(f"{escape(f'/{job.folder}/{file}'.replace('/./', '/'))}(?:$|/)" for file in target_files(job)))
        dropped = (*_NEVER, *(_SELECTING if job.targets else ()), *(_SERIAL if job.in_order else ()))
        return [
            *(files or given.operands),  # first, because an option that takes a list would swallow them
            *given.options_without(*dropped),
            *(["--coverage=false", *name_filter(job)] if job.targets else []),
            *(["--runInBand"] if job.in_order else []),
            *quoted("--bail=0", "--reporters=default", f"--reporters={job.install('jest.cjs')}"),
            "--testLocationInResults",
        ]
