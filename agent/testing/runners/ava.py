"""AVA, with a preloaded file that listens to its events."""

import shlex
from collections.abc import Sequence

from agent.testing.runners.base import Folder, RunnerJob, target_files
from agent.testing.runners.javascript import JavaScriptRunner
from gates.commands.shell import Call, ShellArguments, quoted, word_set

_VALUED = word_set("--config -c --concurrency -m --match -T --timeout --node-arguments")
_NEVER = ("--watch", "-w", "--fail-fast", "--update-snapshots", "-u")


class Ava(JavaScriptRunner):
    name = "ava"
    program = "ava"
    direct_command = "npx --no-install ava"

    def is_set_up(self, folder: Folder) -> bool:
        return self.is_dependency(folder)

    def launcher(self, words: Sequence[str], job: RunnerJob) -> list[str]:
        preload = shlex.quote(f" --require {job.install('ava.cjs')}")
        words = super().launcher(words, job)
        if any(word.startswith("NODE_OPTIONS=") for word in words):
            return [word + preload if word.startswith("NODE_OPTIONS=") else word for word in words]
        return [f'NODE_OPTIONS="$NODE_OPTIONS"{preload}', *words]

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse(words, _VALUED)
        # A title that starts with "!" would leave itself out.
        names = [target.name for target in job.targets]
        matches = [f"--match={name.replace('!', '*')}" for name in names] if all(names) else []
        return [
            *(quoted(*target_files(job)) or given.operands),
            *given.options_without(*_NEVER, *(("-m", "--match") if matches else ())),
            *quoted(*matches),
            *(["--serial"] if job.in_order else []),
            "--no-fail-fast",
        ]
