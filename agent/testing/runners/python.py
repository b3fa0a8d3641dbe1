"""What pytest and unittest share: how a project is recognised, and how Darner's reporter gets into the process."""

import json
import re
import shlex
from collections.abc import Mapping

from agent.testing.runners.base import Folder, RunnerJob

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "manage.py", "requirements.txt")

FIND_INTERPRETER = """\
if [ -z "$VIRTUAL_ENV" ] && [ -x .venv/bin/python ]; then PATH="$PWD/.venv/bin:$PATH"
elif [ -z "$VIRTUAL_ENV" ] && [ -f poetry.lock ] && venv=$(poetry env info -p 2>/dev/null); then PATH="$venv/bin:$PATH"
fi
command -v python >/dev/null || python() { python3 "$@"; }"""

_TEST_FILE = re.compile(r"(?:.*/)?(?:test[^/]*|[^/]*_test)\.py")


def python_test_files(folder: Folder) -> list[str]:
    return sorted(path for path in folder.files if _TEST_FILE.fullmatch(path))


def uses_pytest(folder: Folder) -> bool:
    """The project says so, or has tests that unittest would not find."""
    if any(path.rpartition("/")[2] in ("conftest.py", "pytest.ini") for path in folder.files if path.count("/") < 3):
        return True
    lists = [path for path in folder.files if re.fullmatch(r"requirements[^/]*(?:/[^/]*)?\.txt", path)]
    # A link to pytest's manual is no use of it.
    if any(re.search(r"pytest(?!\.org)", folder.text(name)) for name in (*MANIFESTS, *lists)):
        return True
    if "tests/runtests.py" in folder.files or "manage.py" in folder.files:
        return False
    sample = (folder.text(path) for path in python_test_files(folder)[:20])
    return any(re.search(r"^(?:(?:async )?def test|import pytest|class Test\w*:)", text, re.M) for text in sample)


def install_reporter(job: RunnerJob, reporter: str, name: str, request: Mapping[str, object]) -> list[str]:
    """Puts a reporter on PYTHONPATH under `name`, with what it should run beside it."""
    job.install("darner_junit.py", "python/darner_junit.py")
    job.install(reporter, f"python/{name}")
    common = {"root": str(job.copy.path), "out": job.path(""), "in_order": job.in_order}
    job.write(f"python/{reporter.removesuffix('.py')}.json", json.dumps({**common, **request}).encode())
    return [f'export PYTHONPATH={shlex.quote(job.path("python"))}"${{PYTHONPATH:+:$PYTHONPATH}}"']


def keep_reporter_on_path(line: str, job: RunnerJob) -> str:
    """A command that sets PYTHONPATH itself would otherwise lose the reporter."""
    return re.sub(r"(?<![\w'\"])PYTHONPATH=", lambda found: f"{found[0]}{shlex.quote(job.path('python'))}:", line)
