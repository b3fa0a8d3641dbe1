"""mocha. A required file reports and selects, so the project's own options and lists of files stay in force."""

from collections.abc import Sequence

from agent.testing.runners.base import Folder, RunnerJob
from agent.testing.runners.javascript import JavaScriptRunner, install_selection
from gates.commands.shell import Call, quoted
from gates.paths import is_test_file

_NEVER = ("--watch", "-w", "--parallel", "-p")


class Mocha(JavaScriptRunner):
    name = "mocha"
    program = r"_?mocha(?:\.js)?|ts-mocha"
    direct_command = "npx --no-install mocha"

    def detect(self, folder: Folder) -> str | None:
        has_tests = self.is_dependency(folder) or any(map(is_test_file, folder.files))
        return super().detect(folder) if has_tests else None

    def is_set_up(self, folder: Folder) -> bool:
        return self.is_dependency(folder) and any(path.startswith(("test/", ".mocharc")) for path in folder.files)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        install_selection(job)
        added = ["--require", job.install("mocha.cjs")]
        # Its workers would load the files out of the reporter's sight. Old versions refuse the option.
        settings = [*job.copy.files.glob(f"{job.folder}/.mocharc*"), f"{job.folder}/package.json"]
        if any("parallel" in text for text in (*words, *map(job.text, settings))):
            added.append("--no-parallel")
        return [*quoted(*added), *(word for word in words if word not in _NEVER)]
