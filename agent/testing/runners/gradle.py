"""Gradle, through the reports of its test tasks."""

from collections.abc import Sequence

from agent.testing.runners.base import Folder, RunnerJob
from agent.testing.runners.jvm import JvmRunner, class_and_method
from gates.commands.shell import Call, ShellArguments, quoted

_BUILD_FILES = {"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
_VALUED = frozenset({"--tests", "-x", "--exclude-task", "-p", "--project-dir", "-I", "--init-script", "--console"})


class Gradle(JvmRunner):
    name = "gradle"
    program = "gradlew?"
    reports = ("**/build/test-results/**/TEST-*.xml",)

    def detect(self, folder: Folder) -> str | None:
        if not _BUILD_FILES & folder.files:
            return None
        return "./gradlew test" if "gradlew" in folder.files else "gradle test"

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        """An init script selects, because `--tests` fails in every project that has none of the tests."""
        targets = job.targets if self.narrows(job) else ()
        patterns = dict.fromkeys(".".join(filter(None, class_and_method(target))) for target in targets)
        job.write("tests.txt", "\n".join(patterns).encode())
        given = ShellArguments.parse(words, _VALUED)
        kept = [*given.operands, *given.options_without("--tests")] if targets else words
        added = ("--offline", "--no-daemon", "--continue", "--init-script", job.install("init.gradle"))
        return [*(word for word in kept if word not in (*added[:3], "--fail-fast", "--daemon")), *quoted(*added)]
