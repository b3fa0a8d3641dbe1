"""node:test. Its own JUnit reporter names no files, so Darner brings one that does."""

import posixpath
import re
from collections.abc import Sequence

from agent.testing.runners.base import Folder, RunnerJob, escape, target_files
from agent.testing.runners.javascript import JavaScriptRunner, target_titles
from gates.commands.shell import Call, ShellArguments, quoted, word_set

_VALUED = word_set(
    "-r --require --import --loader --experimental-loader -C --conditions --env-file --tsconfig --test-reporter "
    "--test-reporter-destination --test-name-pattern --test-skip-pattern --test-concurrency --test-timeout "
    "--test-shard --test-isolation"
)
_BORP_VALUED = word_set(
    "-p --pattern -c --concurrency -t --timeout -X --coverage-exclude -i --ignore -P --post-compile -r --reporter "
    "--lines --branches --functions --statements"
)
_NEVER = ("--watch", "--test-reporter", "--test-reporter-destination")
_BLOCK = re.compile(r"""\b(?:describe|suite)\(\s*(["'`])(.*?)\1""")
_TEST_FILE = re.compile(r"(?:^|/)test/.*\.[cm]?js$|[._-]test\.[cm]?js$")


class NodeTest(JavaScriptRunner):
    name = "node:test"
    program = "node|tsx"
    direct_command = "node --test"

    def is_set_up(self, folder: Folder) -> bool:
        tests = sorted(filter(_TEST_FILE.search, folder.files))
        return any("node:test" in folder.text(path) for path in tests[:10])

    def find(self, call: Call) -> int | None:
        return super().find(call) if "--test" in call.words else None

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse(words, _VALUED)
        # Before Node 22 a subtest runs only if the test around it matches too. A block needs no pattern, and with
        # one, all of its tests would run.
        blocks = {title for target in job.targets if target.file for _, title in _BLOCK.findall(job.text(target.file))}
        titles = dict.fromkeys(
            title for *around, own in target_titles(job) for title in (*sorted(set(around) - blocks), own)
        )
        return [
            *given.options_without(*_NEVER, *(("--test-name-pattern", "--test-shard") if job.targets else ())),
            *quoted(*(f"--test-name-pattern=^{escape(title)}( \\(\\d+\\))?$" for title in titles)),
            *quoted(f"--test-reporter={job.install('node.cjs')}", "--test-reporter-destination=stdout"),
            *(quoted(*target_files(job)) or given.operands),
        ]


class Borp(JavaScriptRunner):
    """A front end to node:test, which takes the same reporter but no names."""

    name = "borp"
    program = "borp"
    direct_command = "npx --no-install borp"

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse(words, _BORP_VALUED)
        files = quoted(*(file if posixpath.splitext(file)[1] else f"{file}/**/*.test.*" for file in target_files(job)))
        dropped = ("-w", "--watch", "-r", "--reporter", *(("-C", "--coverage", "--check-coverage") if files else ()))
        return [
            *given.options_without(*dropped),
            *(["--concurrency=1"] if job.in_order else []),
            *quoted(f"--reporter={job.install('node.cjs')}"),
            *(files or given.operands),
        ]
