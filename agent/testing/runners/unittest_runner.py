"""unittest, and the runners built on it: Django's `manage.py test` and `runtests.py`."""

import posixpath
import shlex
from collections.abc import Sequence

from agent.testing.runners.base import Folder, Runner, RunnerJob
from agent.testing.runners.python import install_reporter, python_test_files
from agent.testing.selection import Target
from gates.commands.shell import Call, ShellArguments, quoted, unquote, word_set

_VALUED = word_set(
    "-k -s -p -t --start-directory --pattern --top-level-directory --top-level --durations --settings --pythonpath "
    "--verbosity --tag --exclude-tag --testrunner --start-at --start-after --selenium --bisect --pair"
)
_DISCOVERY = ("-s", "-p", "-t", "--start-directory", "--pattern", "--top-level-directory")


class Unittest(Runner):
    name = "unittest"
    ecosystem = "python"
    program = r"unittest|run_?tests\.py"

    def detect(self, folder: Folder) -> str | None:
        tests = python_test_files(folder)
        if "manage.py" in folder.files:
            return "python manage.py test"
        if script := next((path for path in ("tests/runtests.py", "runtests.py") if path in folder.files), None):
            return f"python {script}"
        if not tests:
            return None
        # Discovery does not enter a folder that is not a package.
        start = posixpath.commonpath([posixpath.dirname(path) for path in tests])
        while start and f"{start}/__init__.py" in folder.files:
            start = posixpath.dirname(start)
        return "python -m unittest discover" + (f" -s {shlex.quote(start)}" if start else "")

    def find(self, call: Call) -> int | None:
        django = call.after(r"manage\.py|django-admin|django")
        if django is not None and call.words[django : django + 1] == ("test",):
            return django + 1
        return super().find(call)

    def setup(self, job: RunnerJob) -> list[str]:
        request = {"tests": [(target.file, _dotted(target)) for target in job.targets]}
        return install_reporter(job, "darner_unittest.py", "sitecustomize.py", request)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        """Labels decide what is imported; the reporter then drops whatever was not asked for."""
        plain = "unittest" in call.words
        if not plain and not _is_django(call, job):
            return list(words)
        given = ShellArguments.parse(words, _VALUED, counted=("-v", "--parallel", "--shuffle"))
        discovers = given.operands[:1] == ("discover",)
        labels = [_label(target, job, plain=plain) for target in job.targets]
        if not job.targets or (plain and (discovers or not given.operands)):
            return [word for word in words if word not in ("-f", "--failfast")]
        options = given.options_without("-f", "--failfast", "-k", "--parallel", "--shuffle", *_DISCOVERY)
        return [
            *options,
            *([] if plain else ["--parallel=1"]),
            *(quoted(*dict.fromkeys(labels)) if all(labels) else given.operands),
        ]


def _is_django(call: Call, job: RunnerJob) -> bool:
    """Any script may be called runtests.py, and only Django's is known to take labels."""
    after = call.after(r"run_?tests\.py")
    return after is None or '"--parallel"' in job.text(f"{job.folder}/{unquote(call.words[after - 1])}").replace(
        "'", '"'
    )


def _dotted(target: Target) -> str:
    return (
        ".".join(filter(None, (target.owner, target.name.replace("::", ".").partition(" ")[0]))) if target.name else ""
    )


def _label(target: Target, job: RunnerJob, *, plain: bool) -> str:
    """The module to import. Empty for a bare name, which could be anywhere."""
    if target.owner and target.name:
        return target.owner.rpartition(".")[0]
    if not target.file:
        return target.owner or (target.name if "." in target.name else "")
    module = target.file.removesuffix(".py").removesuffix("/__init__")
    top = posixpath.dirname(module)
    while top and job.copy.files.exists(f"{top}/__init__.py"):
        top = posixpath.dirname(top)
    # runtests.py imports from its own folder; the others from where they start.
    if not plain and job.copy.files.exists(posixpath.join(top, "runtests.py")):
        return posixpath.relpath(module, top or ".").replace("/", ".")
    return job.relative(module).replace("/", ".")
