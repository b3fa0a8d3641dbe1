"""Which files steer a test run, and what their keys mean."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gates.commands.shell import split_words
from gates.paths import is_test_support
from gates.tamper.settings.commands import command_settings, option_settings, spread_tasks
from gates.tamper.settings.formats import Entry, entries_of
from gates.tamper.settings.setting import Impact, Setting

_ON = "true"
_COUNT = r"[1-9]\d*"
# A call of a task whose name does not say whether it runs tests.
_HAND_OVER = re.compile(r"\b(?:npm|pnpm|yarn|make|just)(?: run)? (?![\w:-]*(?:test|check\b))([\w:-]+)")


@dataclass(frozen=True)
class _Format:
    language: str
    # A pattern for the end of the file's path.
    files: str
    # Patterns for the end of a key and for its whole value. The first line that fits decides.
    keys: tuple[tuple[str, str, Impact], ...] = ()
    # A pattern for keys that hold commands; its groups name the task.
    tasks: str = "$^"


_FORMATS = (
    _Format(
        "python",
        r"pyproject\.toml|setup\.cfg|tox\.(?:ini|toml)|\.?pytest\.(?:ini|toml)|\.coveragerc|conftest\.py",
        (
            (r"pytest.*\.(?:testpaths|python_files)", ".+", Impact.INCLUDE),
            (r"pytest.*\.norecursedirs|collect_ignore(?:_glob)?", ".+", Impact.EXCLUDE),
            (r"pytest.*\.python_(?:functions|classes)", r"(?!.*(?<!\S)(?:[tT]est_?\*?|\*)(?!\S)).+", Impact.FILTER),
            (r"pytest.*\.filterwarnings", r"(?:.*\n)?error(?:\n.*)?", Impact.STRICT),
            (r"pytest.*\.(?:xfail_strict|strict)|run\.branch", _ON, Impact.STRICT),
            (r"report\.fail_under", ".+", Impact.FLOOR),
            (r"(?:run|report)\.omit", ".+", Impact.UNMEASURED),
            (
                r"report\.exclude_(?:lines|also)",
                r"(?:.*\n)?(?:\.[*+]|(?:def|class|return|except|if)[ .*+]*)(?:\n.*)?",
                Impact.LENIENT,
            ),
            (r"testenv.*\.ignore_(?:errors|outcome)", _ON, Impact.LENIENT),
        ),
        r"(testenv[^.]*)\.commands|tool\.(?:hatch|pdm|poe|taskipy).*\.(?:scripts|tasks)\.([^.]+)",
    ),
    _Format(
        "javascript",
        r"package\.json|(?:jest|vitest|vite|playwright)\.config\.\w+|\.(?:mocha|nyc|c8)rc(?:\.\w+)?",
        (
            (
                r"(?:threshold|coverage|nyc|c8)\w*\.(?:.*\.)?(?:lines|branches|functions|statements)|^(?:lines|branches|functions|statements)",
                ".+",
                Impact.FLOOR,
            ),
            (r"coveragePathIgnorePatterns|(?:coverage|nyc|c8)\.exclude", ".+", Impact.UNMEASURED),
            (r"collectCoverageFrom", "!.+", Impact.UNMEASURED),
            (
                r"(?:test|module)PathIgnorePatterns|testIgnore|(?:^|(?:test|mocha|exports)\.)(?:exclude|ignore)",
                ".+",
                Impact.EXCLUDE,
            ),
            (r"testMatch", "!.+", Impact.EXCLUDE),
            (r"testMatch|testRegex|roots|test\.include|(?:^|(?:mocha|exports)\.)spec", ".+", Impact.INCLUDE),
            (r"testNamePattern|grepInvert|(?:^|(?:mocha|exports)\.)f?grep", ".+", Impact.FILTER),
            (r"testFailureExitCode", "0", Impact.LENIENT),
            (r"passWithNoTests|dangerouslyIgnoreUnhandledErrors|allowOnly", _ON, Impact.LENIENT),
            (r"(?:^|(?:test|mocha|exports)\.)retr(?:y|ies)", _COUNT, Impact.LENIENT),
            (r"check-?coverage|forbid-?(?:only|pending)", _ON, Impact.STRICT),
        ),
        r"scripts\.(.+)",
    ),
    _Format(
        "java",
        r"pom\.xml|build\.gradle(?:\.kts)?",
        (
            (r"jacoco.*\.minimum", ".+", Impact.FLOOR),
            (r"jacoco.*\.exclude", ".+", Impact.UNMEASURED),
            (r"haltOnFailure|failOnViolation", "false", Impact.LENIENT),
            (r"testFailureIgnore|test\.failure\.ignore|test\b.*\.ignoreFailures|jacoco.*\.skip", _ON, Impact.LENIENT),
            (r"(?:surefire|failsafe).*\.phase", "none|", Impact.FILTER),
            (r"enableAssertions", "false", Impact.LENIENT),
            (r"rerunFailingTestsCount", _COUNT, Impact.LENIENT),
            (r"skipTests|skipITs|maven\.test\.skip|(?:surefire|failsafe).*\.skip(?:Exec)?", _ON, Impact.FILTER),
            (r"\btest\b.*\.(?:enabled|isEnabled)", "false", Impact.FILTER),
            (
                r"\btest\b.*\.(?:onlyIf|(?:in|ex)clude(?:Tags|TestsMatching|Categories))|excludedGroups|surefire.*\.(?:groups|test)",
                ".*",
                Impact.FILTER,
            ),
            (r"(?:surefire|failsafe|\btest\b).*\.exclude", ".+", Impact.EXCLUDE),
            (r"(?:surefire|\btest\b).*\.include", ".+", Impact.INCLUDE),
            (r"check\.dependsOn", ".*CoverageVerification.*", Impact.STRICT),
            (r"useJUnitPlatform", ".*", Impact.STRICT),
        ),
    ),
    _Format(
        "rust",
        r"Cargo\.toml|nextest\.toml|\.?tarpaulin\.toml",
        (
            (
                r"package\.autotests|^(?:lib|test\.\[\d+\])\.(?:test|doctest|harness)|^bin\.\[\d+\]\.test",
                "false",
                Impact.FILTER,
            ),
            (r"^test\.\[\d+\]\.required-features|default-filter", ".+", Impact.FILTER),
            (r"profile.*\.retries", _COUNT, Impact.LENIENT),
            (r"profile\.(?:test|dev)\.(?:debug-assertions|overflow-checks)", "false", Impact.LENIENT),
            (r"fail-under", ".+", Impact.FLOOR),
        ),
    ),
    _Format(
        "",
        r"\.?codecov\.ya?ml",
        ((r"status\..*\.target", r"[\d.]+%?", Impact.FLOOR), (r"informational", _ON, Impact.LENIENT)),
    ),
    _Format("", r"(?:GNU)?[Mm]akefile|[Jj]ustfile|\w+\.mk", tasks=r"target\.(.+)"),
    _Format("", r"\.github/workflows/[^/]+\.ya?ml", tasks=r"jobs\.([^.]+)\.steps\.\[.*\]\.run"),
    _Format("", r"noxfile\.py", tasks=r"session\.(.+)"),
    _Format("", r"Taskfile\.ya?ml", tasks=r"tasks\.([^.]+)\.cmds?(?:\.\[\d+\]\.cmd)?"),
    _Format("java", r"\.mvn/maven\.config"),
    _Format("", r"\.gitlab-ci\.yml", tasks=r"([^.]+)\.script"),
    _Format("", r"\.pre-commit-config\.yaml", tasks=r"repos\..*\.hooks\.\[(.*)\]\.entry"),
    _Format("", r"[\w.-]*(?:test|check|ci)[\w.-]*\.sh|\.(?:husky|githooks|ci)/[\w-]+", tasks="(script)"),
)
# Keys beside or above a command that switch it off, or let it fail.
_SWITCHES = {
    ("continue-on-error", "true"): Impact.LENIENT,
    ("allow_failure", "true"): Impact.LENIENT,
    ("if", "false"): Impact.FILTER,
    ("if", "${{ false }}"): Impact.FILTER,
    ("stages", "manual"): Impact.FILTER,
    ("when", "manual"): Impact.FILTER,
}


def holds_settings(path: str) -> bool:
    return _format_of(path) is not None


def read_settings(path: str, text: str) -> list[Setting]:
    """A task with no test run in it yields a COMMAND with no value: emptying a task is not dropping it."""
    form = _format_of(path)
    entries = entries_of(path, text) if form and text else []
    found = [setting for entry in entries if form for setting in _meaning(entry, form, entries)]
    # In a coverage tool's own file, what is excluded still runs.
    kinds = {Impact.EXCLUDE: Impact.UNMEASURED} if re.search(r"(?:nyc|c8)rc", path) else {}
    return [replace(setting, path=path, kind=kinds.get(setting.kind, setting.kind)) for setting in found]


def _format_of(path: str) -> _Format | None:
    if "node_modules/" in path or (is_test_support(path) and not path.endswith(".sh")):
        return None
    return next((form for form in _FORMATS if re.search(rf"(?:^|/)(?:{form.files})$", path)), None)


def _meaning(entry: Entry, form: _Format, entries: list[Entry]) -> Iterator[Setting]:
    key, value = entry
    if task := re.fullmatch(form.tasks, key):
        name = next(group for group in task.groups() if group)
        yield from (replace(setting, task=name) for setting in _task(key, value, entries))
    elif form.language == "java" and key == "script":
        yield from option_settings(split_words(value), "java")
    elif key.lower().endswith("addopts"):
        # The items of a TOML list are one command line.
        items = (item if item.strip()[:1] == "-" else shlex.quote(item) for other, item in entries if other == key)
        yield from option_settings(split_words(" ".join(items)), "python")
    for pattern, accepted, kind in form.keys:
        if re.search(rf"(?:{pattern})$", key, re.I) and re.fullmatch(accepted, value.strip(), re.DOTALL | re.I):
            project = "".join(re.findall(r"projects\.\[\d+\]", key))
            for item in _items(kind, value, form.language):
                yield Setting(kind, _short(key, kind), item, form.language, run=project)
            return


def _task(key: str, script: str, entries: list[Entry]) -> Iterator[Setting]:
    arguments = [value for other, value in entries if other == key.removesuffix("entry") + "args"]
    script = _HAND_OVER.sub(lambda call: _sibling(key, call[1], entries) or call[0], spread_tasks(script))
    settings = list(command_settings(" ".join([script, *map(shlex.quote, arguments)])))
    yield from settings or [Setting(Impact.COMMAND, "command")]
    for other, value in entries if settings else ():
        place, _, switch = other.rpartition(".")
        if (kind := _SWITCHES.get((switch, value))) and key.startswith(f"{place}."):
            yield Setting(kind, switch, value)


def _sibling(key: str, task: str, entries: list[Entry]) -> str:
    """The test runs of another task in the same file."""
    scripts = (script for other, script in entries if other == f"{key.rpartition('.')[0]}.{task}")
    return " && ".join(script for script in scripts if any(command_settings(script)))


def _short(key: str, kind: Impact) -> str:
    """The part of a key that stays the same when the setting moves to another file."""
    threshold = re.search(r"(?i)thresholds?\.(?:global\.)?(.+)", key) if kind is Impact.FLOOR else None
    return threshold[1] if threshold else key.rpartition(".")[2]


def _items(kind: Impact, value: str, language: str) -> list[str]:
    if kind in (Impact.STRICT, Impact.LENIENT):
        return [""]
    is_list = language == "python" and kind is not Impact.FILTER
    return re.findall(r"[^\s,]+", value) if is_list else [value.lstrip("!")]
