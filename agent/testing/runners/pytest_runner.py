"""pytest. A plugin reports and selects, so the command stays as it is and may be hidden in any wrapper."""

from agent.testing.runners.base import Folder, Runner, RunnerJob
from agent.testing.runners.python import install_reporter, python_test_files, uses_pytest
from agent.testing.selection import Target

PLUGIN = "darner_pytest"


class Pytest(Runner):
    name = "pytest"
    ecosystem = "python"
    program = r"py\.?test(?:-3)?"

    def detect(self, folder: Folder) -> str | None:
        has_tests = python_test_files(folder) or ("pytest.ini" in folder.files)
        declared = "[tool.pytest" in folder.text("pyproject.toml") or "[tool:pytest]" in folder.text("setup.cfg")
        return "python -m pytest" if declared or (has_tests and uses_pytest(folder)) else None

    def setup(self, job: RunnerJob) -> list[str]:
        request = {"tests": [_file_and_name(target, job) for target in job.targets]}
        lines = install_reporter(job, f"{PLUGIN}.py", f"{PLUGIN}.py", request)
        return [*lines, f'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -p {PLUGIN}"']


def _file_and_name(target: Target, job: RunnerJob) -> tuple[str | None, str]:
    """pytest's own reports fold the path and the classes into one dotted name; this takes it apart again."""
    if not target.owner:
        return target.file, target.name
    parts = target.owner.split(".")
    for length in range(len(parts), 0, -1):
        path = "/".join(parts[:length]) + ".py"
        file = target.file if f"/{target.file}".endswith(f"/{path}") else job.locator.find(path)
        if file:
            return file, "::".join([*parts[length:], target.name]) if target.name else ""
    return (None, target.name) if target.name else (target.file, "" if target.file else target.owner)
