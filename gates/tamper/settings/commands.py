"""Reads shell commands for the test runs in them, and for what their options and neighbours do to those runs."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from gates.tamper.settings.setting import Kind, Setting

_RUNNERS = {
    "python": r"pytest|py\.test|unittest(?: discover)?|nose2|manage\.py test",
    "javascript": r"jest|vitest(?: run)?|_?mocha|ava|(?:node|tsx)(?: --[\w=-]+)* --test"
    r"|(?:react-scripts|bun|playwright) test",
    "go": r"go test|gotestsum",
    "rust": r"cargo(?: \+\S+)? (?:test|nextest run|tarpaulin|llvm-cov)",
    "java": r"(?:mvnw?|gradlew?)(?= (?:.* )?(?:test|verify|install|package|check|build)\b)",
    # These hand over to a task or script that is read in its own place.
    "": r"(?:npm|pnpm|yarn|make|just|hatch|poe|pdm)(?: run)? [\w:-]*(?:test|check\b)[\w:-]*"
    r"|tox|nox|[\w-]*test[\w-]*\.(?:sh|py|js)",
}
_NOT_A_RUN = re.compile(r"(?:echo|printf|which|rm|cat|grep|true|:|chmod|#.*)$")
_INSTALLS = re.compile(r"\b(?:pip3?|pipx|npm|pnpm|yarn|uv|go|cargo|poetry|apt(?:-get)?)\b.* (?:install|add|i|get)\b")
_MINDS_FAILURE = re.compile(r"(?m)^(?:#!\S+|\s*set) .*(?:-[a-z]*e|errexit)|\$\?")
_RUNS_TASKS = re.compile(r"""(?<![\w/-])(?:run-[sp]|npm-run-all)((?: +["']?[\w:*.-]+["']?)+)""")
_BLOCK_WORDS = frozenset({"}", "fi", "else", "elif", "done", ";;"})
_SUBCOMMANDS = frozenset({"run", "watch", "dev", "src"})
# Options by kind. A trailing `=` marks one that takes a value; a prefix limits it to one language.
_OPTIONS = {
    Kind.EXCLUDE: """--ignore= --ignore-glob= --testPathIgnorePatterns= --modulePathIgnorePatterns=
        javascript:--exclude=""",
    Kind.INCLUDE: """--testPathPattern= --testPathPatterns= --testMatch= --spec= python:--start-directory=""",
    Kind.FILTER: """python:-k= python:-m= --deselect= --co --collect-only --lf --last-failed --setup-only
        --setup-plan javascript:-t= javascript:-g= --grep= --fgrep= --testNamePattern= --test-name-pattern=
        --test-skip-pattern= --test-only --onlyChanged --changed --listTests --dry-run -run= -skip= -short -list=
        --skip= --no-run rust:--lib rust:--bins rust:--doc rust:--test= rust:--exclude= -DskipTests
        -Dmaven.test.skip -DskipITs -Dtest= -Dgroups= -DexcludedGroups= java:-x= --exclude-task= --tests=
        --exclude-tag= --shard= --findRelatedTests --only-failures""",
    Kind.LENIENT: """--passWithNoTests --suppress-no-test-exit-code --suppress-tests-failed-exit-code --reruns=
        --retries= --retry= --updateSnapshot javascript:-u javascript:--update --snapshot-update
        -Dmaven.test.failure.ignore -DtestFailureIgnore --fail-never java:-fn --no-cov --pass-on-failing-test-suite
        --dangerouslyIgnoreUnhandledErrors --testFailureExitCode= --coverageThreshold=""",
    Kind.STRICT: """--strict-markers --strict-config --doctest-modules -Werror --forbid-only --forbid-pending -race
        --check-coverage rust:--workspace""",
    Kind.FLOOR: """--cov-fail-under= --fail-under= --fail-under-lines= --lines= --branches= --functions=
        --statements=""",
    # Listed so that their values are not taken for paths.
    None: """--require= -r= -c= --config= -p= -o= -n= -W= --cov= --cov-report= --cov-config= --junitxml=
        --junit-xml= --reporter= -R= --basetemp= --rootdir= --file= --import= --loader= -coverprofile= -coverpkg=
        -tags= --outputFile= --tb= --coverageDirectory= --maxWorkers= --reporters= --env= --environment= --project=
        --selectProjects= --ci --coverage --runInBand --verbose --silent""",
}


def command_settings(script: str) -> Iterator[Setting]:
    is_unguarded = False
    lines = spread_tasks(script).replace("\\\n", " ").splitlines()
    goes_on = script.startswith("#!") and not _MINDS_FAILURE.search(script)
    for number, line in enumerate(lines):
        steps = _steps(line)
        for index, (words, _) in enumerate(steps):
            is_unguarded = (
                is_unguarded
                or words == ["set", "+e"]
                or (words == ["exit", "0"] and not line[:1].isspace() and index == 0)
            )
            run = _test_run(words)
            if run is None:
                yield from _floors(words, is_masked=_is_masked(steps[index:], script))
                continue
            language, before, arguments = run
            command = " ".join(words).lstrip("-")
            yield Setting(Kind.COMMAND, "command", command, language)
            yield from (setting for setting in option_settings(before, "") if setting.kind in (Kind.FLOOR, Kind.STRICT))
            settings = _run_settings([*_options_in_variables(before), *arguments], language)
            yield from (replace(setting, run=command) for setting in settings)
            if language == "python" and any(re.fullmatch(r"-OO?|PYTHONOPTIMIZE=[^0]", word) for word in before):
                yield Setting(Kind.LENIENT, "assertions are switched off", "", language)
            is_outlived = (
                goes_on and len(steps) == 1 and words[0] not in ("if", "exec") and _is_followed(lines[number:])
            )
            if (
                is_outlived
                or (is_unguarded and "$?" not in script)
                or words[0].startswith("-")
                or _is_masked(steps[index:], script)
            ):
                yield Setting(Kind.LENIENT, "its exit code is ignored", "", language)


def _floors(words: list[str], *, is_masked: bool) -> list[Setting]:
    """Of a command that runs no tests, such as `coverage report`."""
    floors = [setting for setting in option_settings(words, "") if setting.kind is Kind.FLOOR]
    return [Setting(Kind.LENIENT, "the coverage floor is ignored")] if floors and is_masked else floors


def _is_followed(lines: list[str]) -> bool:
    """Another command of the same block comes after the first of these lines."""
    following = next((line.split()[0] for line in lines[1:] if line.strip() and not line.lstrip().startswith("#")), "}")
    return following not in _BLOCK_WORDS


def _options_in_variables(words: list[str]) -> list[str]:
    found = (re.fullmatch(r"(?:PYTEST_ADDOPTS|GOFLAGS|MAVEN_ARGS)=(.*)", word) for word in words)
    return [option for variable in found if variable for option in variable[1].split()]


def _steps(line: str) -> list[tuple[list[str], str]]:
    """The simple commands of a line, each with the operator after it."""
    lexer = shlex.shlex(re.sub(r"\d?>&\d|\d?>>? *[\w/.]+", " ", line), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = line.split()
    steps: list[tuple[list[str], str]] = []
    words: list[str] = []
    for token in [*tokens, ""]:
        if token in ("&&", "||", ";", "|", "&", ""):
            steps += [(words, token)] if words else []
            words = []
        else:
            words.append(token)
    return steps


def spread_tasks(script: str) -> str:
    """`run-s a b` is `npm run a && npm run b`."""

    def spread(call: re.Match[str]) -> str:
        return " && ".join(f"npm run {task}" for task in call[1].split() if not task.startswith("-"))

    return _RUNS_TASKS.sub(spread, script)


def _test_run(words: list[str]) -> tuple[str, list[str], list[str]] | None:
    """The language, the words before the runner and its arguments."""
    if _NOT_A_RUN.match(words[0]) or _INSTALLS.search(" ".join(words[:5])):
        return None
    for start, word in enumerate(words):
        rest = " ".join([word.lstrip("-@(").rpartition("/")[2], *words[start + 1 :]])
        for language, runner in _RUNNERS.items():
            is_option_value = start > 0 and words[start - 1] in ("--with", "--group", "--extra", "-e")
            if not is_option_value and (match := re.match(rf"(?:{runner})(?: |$)", rest)):
                return language, words[:start], words[start + len(match[0].split()) :]
    return None


def _is_masked(steps: Sequence[tuple[list[str], str]], script: str) -> bool:
    """Something after the run decides the exit code in its place."""
    for (_, operator), (following, _) in pairwise(steps):
        if operator == "||":
            return not re.search(
                r"\bexit(?! 0)|\bfalse\b|\$\?", " ".join(word for words, _ in steps[1:] for word in words)
            )
        if operator == ";":
            return following[0] not in _BLOCK_WORDS | {"then", "do"} and not _MINDS_FAILURE.search(script)
        if operator == "|" and "pipefail" not in script:
            return True
    return steps[0][1] == "&" and "wait" not in script


def _run_settings(arguments: list[str], language: str) -> Iterator[Setting]:
    settings = list(option_settings(arguments, language))
    yield from settings
    if language and not any(setting.kind is Kind.INCLUDE for setting in settings):
        yield Setting(Kind.INCLUDE, "paths", "", language)


def option_settings(words: Sequence[str], language: str) -> Iterator[Setting]:
    known = _known_options(language)
    pending = " ".join(words).replace("-W error", "-Werror").split() if "-W" in words else list(words)
    may_be_value = False
    while pending:
        word = pending.pop(0)
        option, has_value, value = word.partition("=")
        if f"{option}=" in known:
            value = value if has_value or not pending or pending[0].startswith("--") else pending.pop(0)
            kind = known[f"{option}="]
        else:
            kind = known.get(option) if value != "false" else None
            value = ""
        # Gradle's -x leaves out any task, and shards that a variable counts through add up to the whole.
        is_harmless = (option == "-x" and "test" not in value.lower()) or (option == "--shard" and "$" in value)
        if kind and not is_harmless:
            yield Setting(kind, "paths" if kind is Kind.INCLUDE else option, value, language)
        elif not word.startswith("-") and language:
            yield from _positional(word, language, may_be_value=may_be_value)
        may_be_value = word.startswith("-") and not (has_value or value or option in known)


def _known_options(language: str) -> dict[str, Kind | None]:
    options = ((kind, *option.rpartition(":")) for kind, listed in _OPTIONS.items() for option in listed.split())
    return {option: kind for kind, limit, _, option in options if limit in ("", language)}


def _positional(word: str, language: str, *, may_be_value: bool) -> Iterator[Setting]:
    """`may_be_value`: the word follows an option that is not known."""
    if re.search(r"[${]", word) and not re.search(r"\{\w+,", word):
        yield Setting(Kind.INCLUDE, "paths", "", language)
    elif "::" in word or (language == "rust" and re.fullmatch(r"test_\w+|\w+_tests?", word)):
        yield Setting(Kind.FILTER, "a test's name", word, language)
    elif language not in ("java", "rust") and re.search(r"/|test|spec", word):
        yield Setting(Kind.INCLUDE, "paths", word, language)
    elif language == "javascript" and word.isalpha() and not may_be_value and word not in _SUBCOMMANDS:
        yield Setting(Kind.INCLUDE, "paths", f"**{word}*", language)
