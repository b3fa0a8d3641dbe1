"""Maven, through Surefire's and Failsafe's reports."""

from collections.abc import Sequence

from agent.testing.runners.base import Folder, RunnerJob
from agent.testing.runners.jvm import JvmRunner, class_and_method
from gates.commands.shell import Call, quoted


class Maven(JvmRunner):
    name = "maven"
    program = "mvnw?"
    reports = ("**/target/surefire-reports/TEST-*.xml", "**/target/failsafe-reports/TEST-*.xml")

    def detect(self, folder: Folder) -> str | None:
        if "pom.xml" not in folder.files:
            return None
        return "./mvnw test" if "mvnw" in folder.files else "mvn test"

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        # Without the last, a red module would keep those that depend on it from being tested.
        added = ["--offline", "--batch-mode", "--fail-at-end", "-Dmaven.test.failure.ignore=true"]
        if not job.targets or not self.narrows(job):
            return [*words, *added]
        tests = dict.fromkeys("#".join(filter(None, class_and_method(target))) for target in job.targets)
        # Most modules have none of the selected tests.
        added += [f"-Dtest={','.join(tests)}", "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
        return [*(word for word in words if not word.startswith("-Dtest=")), *quoted(*added)]
