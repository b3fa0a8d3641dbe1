"""PHPUnit, through its built-in JUnit report. A filter selects, because version 9 takes only one path."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from agent.testing.report import Case, Report
from agent.testing.runners.base import Folder, Runner, RunnerJob, escape, unloadable
from agent.testing.selection import Target
from gates.commands.shell import Call, ShellArguments, quoted, unquote, word_set
from gates.paths import is_test_file

_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
_OWN_SETTINGS = ".darner-phpunit.xml"
_VALUED = word_set("-c --configuration --filter --log-junit --order-by")
_STOPS = re.compile(r"""\sstopOn\w+\s*=\s*["']true["']""")
_FATAL = re.compile(
    r"(?:Fatal error|Parse error): +(?P<text>.*?) in (?P<path>/\S+\.php)(?::| on line )(?P<line>\d+)"
    r"|^Message: +(?P<text10>.*)\nLocation: +(?P<path10>/\S+\.php):(?P<line10>\d+)",
    re.M,
)


class PhpUnit(Runner):
    name = "phpunit"
    ecosystem = "php"
    program = r"(?:simple-)?phpunit(?:\.phar)?|paratest"

    def detect(self, folder: Folder) -> str | None:
        manifest = folder.text("composer.json")
        program = "vendor/bin/phpunit" if '"phpunit/phpunit"' in manifest else "phpunit"
        if '"pestphp/pest"' in manifest:
            return None
        if folder.files.intersection(_SETTINGS):
            return program
        has_tests = any(re.fullmatch(r"tests/.*Test\.php", path) for path in folder.files)
        return f"{program} tests" if has_tests and manifest else None

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        settings = _settings_that_go_on(ShellArguments.parse(words, _VALUED), job)
        dropped = (
            "--log-junit",
            *(("-c", "--configuration") if settings else ()),
            *(("--filter",) if job.targets else ()),
        )
        patterns = dict.fromkeys(pattern for target in job.targets for pattern in _patterns(target, job))
        return [
            *quoted("--log-junit", job.path(f"report-{call.start}.xml")),
            *(quoted("--configuration", settings) if settings else []),
            *(quoted("--no-coverage", "--filter", f"/{'|'.join(patterns) or '^$'}/") if job.targets else []),
            *(["--order-by=default"] if job.in_order else []),
            *(word for word in _without(words, dropped) if not word.startswith("--stop-on-")),
        ]

    def read(self, job: RunnerJob) -> list[Report]:
        for path in job.copy.files.glob(f"{job.folder}/**/{_OWN_SETTINGS}"):
            job.copy.files.delete(path)
        return super().read(job)

    def refine(self, report: Report, job: RunnerJob) -> Report:
        files = {_stem(path): path for path in _test_files(job.folder, job)}
        return replace(report, cases=[_in_file(case, files) for case in report.cases])

    def explain(self, output: str, job: RunnerJob) -> list[Report]:
        """PHP ends at the first file that does not load, before PHPUnit has printed its version."""
        found = _FATAL.search(output)
        if not found or re.search(r"^PHPUnit \d", output[: found.start()], re.M):
            return []
        text, path, line = filter(None, found.groups())
        return [Report([unloadable(job.locator.find(path) or path, f"{text}\n{path}:{line}")])]


def _settings_that_go_on(given: ShellArguments, job: RunnerJob) -> str | None:
    """A copy of the settings without `stopOnFailure` and its like, which no option overrides, if they have any."""
    named = [
        unquote(option[-1]).split("=")[-1] for option in given.options if re.match(r"-c$|--configuration", option[0])
    ]
    for path in named or _SETTINGS:
        if text := job.text(f"{job.folder}/{path}"):
            if not _STOPS.search(text):
                return None
            own = posixpath.join(posixpath.dirname(path), _OWN_SETTINGS)  # beside them, for their relative paths
            job.copy.files.write(posixpath.normpath(f"{job.folder}/{own}"), _STOPS.sub("", text).encode())
            return own
    return None


def _without(words: Sequence[str], options: Sequence[str]) -> list[str]:
    """The words in their order, without these options and their values."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if before not in options and word.partition("=")[0] not in options]


def _patterns(target: Target, job: RunnerJob) -> list[str]:
    """Patterns for PHPUnit's names, such as `App\\CalcTest::testAdds with data set #0`."""
    method = re.match(r"\w*", target.name)
    own = f"{method[0]}\\b" if method and method[0] else ""
    if target.owner and not target.owner.endswith(".php"):
        classes = [re.split(r"[.\\]", target.owner)[-1]]
    elif target.file:
        classes = [
            _stem(path) for path in ([target.file] if target.file.endswith(".php") else _test_files(target.file, job))
        ]
    else:
        return [f"\\b{own}"]
    return [f"\\b{escape(name)}::{own}" for name in classes]


def _test_files(folder: str, job: RunnerJob) -> list[str]:
    return [path for path in job.copy.files.glob(f"{folder}/**/*.php") if is_test_file(path) and "vendor/" not in path]


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".php")


def _in_file(case: Case, files: dict[str, str]) -> Case:
    """An inherited test is reported in its parent's file. A message starts by repeating the test's name."""
    stem = case.classname.rpartition(".")[2]
    is_inherited = stem in files and _stem(case.file or "") != stem
    message = re.sub(r"\A[\w\\]+::\w+.*\n", "", case.message)
    return replace(case, file=files[stem] if is_inherited else case.file, message=message)
