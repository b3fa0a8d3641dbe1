"""Playwright's test runner, with a reporter of Darner's own."""

from collections.abc import Sequence

from agent.testing.runners.base import Folder, RunnerJob, escape, target_files
from agent.testing.runners.javascript import JavaScriptRunner, target_titles
from gates.commands.shell import Call, ShellArguments, quoted, word_set

_VALUED = word_set(
    "-c --config -g --grep --grep-invert -j --workers --project --reporter --retries --repeat-each --timeout "
    "--global-timeout --max-failures --shard --output --browser --trace --tsconfig"
)
_NEVER = ("--reporter", "-x", "--max-failures", "--ui", "-u", "--update-snapshots")


class Playwright(JavaScriptRunner):
    name = "playwright"
    program = "playwright"
    subcommand = "test"
    direct_command = "npx --no-install playwright test"

    def is_set_up(self, folder: Folder) -> bool:
        return any(path.startswith("playwright.config.") for path in folder.files)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse(words, _VALUED)
        files = quoted(*(f"(?:^|/){escape(file)}(?:$|/)" for file in target_files(job)))
        titles = "|".join(dict.fromkeys(escape(titles[-1]) for titles in target_titles(job)))
        dropped = (*_NEVER, *(("--shard",) if job.targets else ()), *(("-g", "--grep") if titles else ()))
        return [
            *(files or given.operands),  # first, because --project takes a list
            *given.options_without(*dropped),
            *(quoted(f"--grep=/ (?:{titles})(?: \\(\\d+\\))?(?: @\\S+)*$/") if titles else []),
            *(["--workers=1"] if job.in_order else []),
            *quoted("--max-failures=0", f"--reporter=dot,{job.install('playwright.cjs')}"),
        ]
