"""Reads shell commands for the test runs in them, and for what their options and neighbours do to those runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gates.commands.programs import Program, Purpose, classify
from gates.commands.shell import Call, calls, splice
from gates.commands.table import TASK_RUNNERS
from gates.tamper.settings.setting import Impact, Setting

_LANGUAGES = {"python": "python", "javascript": "javascript", "go": "go", "rust": "rust", "jvm": "java"}
_MAX_WORDS_BEFORE = 30
_MINDS_FAILURE = re.compile(r"(?m)^(?:#!\S+|\s*set) .*(?:-[a-z]*e|errexit)|\$\?")
_BLOCK_WORDS = frozenset({"}", "fi", "else", "elif", "done", "esac", "then", "do", ")", ""})
_SUBCOMMANDS = frozenset({"run", "watch", "dev", "src"})
# Options by kind. A trailing `=` marks one that takes a value; a prefix limits it to one language.
_OPTIONS = {
    Impact.EXCLUDE: """--ignore= --ignore-glob= --testPathIgnorePatterns= --modulePathIgnorePatterns=
        javascript:--exclude=""",
    Impact.INCLUDE: """--testPathPattern= --testPathPatterns= --testMatch= --spec= python:--start-directory=""",
    Impact.FILTER: """python:-k= python:-m= --deselect= --co --collect-only --lf --last-failed --setup-only
        --setup-plan javascript:-t= javascript:-g= --grep= --fgrep= --testNamePattern= --test-name-pattern=
        --test-skip-pattern= --test-only --onlyChanged --changed --listTests --dry-run -run= -skip= -short -list=
        --skip= --no-run rust:--lib rust:--bins rust:--doc rust:--test= rust:--exclude= -DskipTests
        -Dmaven.test.skip -DskipITs -Dtest= -Dgroups= -DexcludedGroups= java:-x= --exclude-task= --tests=
        --exclude-tag= --shard= --findRelatedTests --only-failures""",
    Impact.LENIENT: """--passWithNoTests --suppress-no-test-exit-code --suppress-tests-failed-exit-code --reruns=
        --retries= --retry= --updateSnapshot javascript:-u javascript:--update --snapshot-update
        -Dmaven.test.failure.ignore -DtestFailureIgnore --fail-never java:-fn --no-cov --pass-on-failing-test-suite
        --dangerouslyIgnoreUnhandledErrors --testFailureExitCode= --coverageThreshold=""",
    Impact.STRICT: """--strict --strict-markers --strict-config --doctest-modules -Werror --forbid-only
        --forbid-pending -race --check-coverage rust:--workspace""",
    Impact.FLOOR: """--cov-fail-under= --fail-under= --fail-under-lines= --lines= --branches= --functions=
        --statements=""",
    # Listed so that their values are not taken for paths.
    None: """--require= -r= -c= --config= -p= -o= -n= -W= --cov= --cov-report= --cov-config= --junitxml=
        --junit-xml= --reporter= -R= --basetemp= --rootdir= --file= --import= --loader= -coverprofile= -coverpkg=
        -tags= --outputFile= --tb= --coverageDirectory= --maxWorkers= --reporters= --env= --environment= --project=
        --selectProjects= --ci --coverage --runInBand --verbose --silent""",
}


def command_settings(script: str) -> Iterator[Setting]:
    script = spread_tasks(script)
    found = list(calls(script, nested=True))
    is_unguarded = False
    for index, call in enumerate(found):
        words = list(call.values)
        ends_early = words == ["exit", "0"] and not call.is_conditional and script[: call.start][-1:] in ("", "\n")
        is_unguarded = is_unguarded or ends_early or words == ["set", "+e"]
        run = _test_run(call)
        if run is None:
            yield from _floors(words, is_masked=_is_masked(found[index:], script))
            continue
        language, before, arguments = run
        command = " ".join(words).lstrip("-")
        yield Setting(Impact.COMMAND, "command", command, language)
        yield from (setting for setting in option_settings(before, "") if setting.kind in (Impact.FLOOR, Impact.STRICT))
        settings = _run_settings([*_options_in_variables(before), *arguments], language)
        yield from (replace(setting, run=command) for setting in settings)
        if language == "python" and any(re.fullmatch(r"-OO?|PYTHONOPTIMIZE=[^0]", word) for word in before):
            yield Setting(Impact.LENIENT, "assertions are switched off", "", language)
        is_disregarded = (is_unguarded and "$?" not in script) or words[0].startswith("-")
        if is_disregarded or _is_outlived(call, script) or _is_masked(found[index:], script):
            yield Setting(Impact.LENIENT, "its exit code is ignored", "", language)


def _floors(words: list[str], *, is_masked: bool) -> list[Setting]:
    """Of a command that runs no tests, such as `coverage report`."""
    floors = [setting for setting in option_settings(words, "") if setting.kind is Impact.FLOOR]
    return [Setting(Impact.LENIENT, "the coverage floor is ignored")] if floors and is_masked else floors


def _is_outlived(call: Call, script: str) -> bool:
    """The call is in a script file that goes on after a failure, and more comes after it."""
    goes_on = script.startswith("#!") and not _MINDS_FAILURE.search(script)
    return goes_on and not call.operator and call.words[0] != "exec" and _is_followed(call, script)


def _is_followed(call: Call, script: str) -> bool:
    """Another command of the same block comes after this one."""
    following = re.match(r"[^;\n]*(?:;(?!;)|\s|#.*)*([^\s;]*)", script[call.end :])
    return following is not None and following[1] not in _BLOCK_WORDS


def _options_in_variables(words: list[str]) -> list[str]:
    found = (re.fullmatch(r"(?:PYTEST_ADDOPTS|GOFLAGS|MAVEN_ARGS)=(.*)", word) for word in words)
    return [option for variable in found if variable for option in variable[1].split()]


def spread_tasks(script: str) -> str:
    """`run-s a b` is `npm run a && npm run b`."""
    edits = [
        (call, " && ".join(f"npm run {task}" for task in call.words[start:] if not task.startswith("-")))
        for call in calls(script)
        if (start := call.after("run-[sp]|npm-run-all"))
    ]
    return splice(script, edits)


def _test_run(call: Call) -> tuple[str, list[str], list[str]] | None:
    """The language, the words before the runner and its arguments. A task has no language: it is read where it is.

    Unknown words before a runner are passed over, such as tox's `py312:` or `docker run image`.
    """
    words = (call.words[0].lstrip("-@") or "-", *call.words[1:])  # make's prefixes
    for skipped in range(min(len(call.words), _MAX_WORDS_BEFORE)):
        rest = replace(call, words=words[skipped:])
        program = classify(rest)
        is_task = program.name.partition(" ")[0] in TASK_RUNNERS
        if _runs_tests(program, rest) and (not skipped or is_task or not program.by_name):
            language = "" if program.by_name else _LANGUAGES.get(program.ecosystem, "")
            return language, list(call.values[: skipped + program.start]), list(rest.values[program.arguments_start :])
        if not skipped and program.purpose is not Purpose.UNKNOWN and not call.words[0].endswith(":"):
            break
    return None


def _runs_tests(program: Program, call: Call) -> bool:
    """Also where only an option keeps it from doing so, since that option is what the gate is to report."""
    if program.by_name:
        named = call.values[program.arguments_start - 1]
        return program.purpose is Purpose.TEST or bool(re.search(r"test|check\b|^[tn]ox$", named))
    if program.purpose is Purpose.BUILD:
        program = classify(replace(call, words=tuple(word for word in call.words if not word.startswith("-"))))
    return program.purpose is Purpose.TEST


def _is_masked(following: Sequence[Call], script: str) -> bool:
    """Something after the first of these calls decides the exit code in its place."""
    first = following[0]
    for call in (first, *(other for other in following if other.start >= first.end)):
        if call.operator == "||":
            handler = re.search(r"\|\|\s*(?:\{[^}]*.*|.*)", script[call.end :])
            return not (handler and re.search(r"\bexit(?! 0)|\bfalse\b|\$\?", handler[0]))
        if call.operator == ";":
            return _is_followed(call, script) and not _MINDS_FAILURE.search(script)
        if call.operator == "|" and "pipefail" not in script:
            return True
        if call.operator not in ("&&", "|"):
            break
    return following[0].operator == "&" and "wait" not in script


def _run_settings(arguments: list[str], language: str) -> Iterator[Setting]:
    settings = list(option_settings(arguments, language))
    yield from settings
    if language and not any(setting.kind is Impact.INCLUDE for setting in settings):
        yield Setting(Impact.INCLUDE, "paths", "", language)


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
        is_harmless |= option == "--coverageThreshold" and re.search(r"[1-9]\d", word + value) is not None
        if kind and not is_harmless:
            yield Setting(kind, "paths" if kind is Impact.INCLUDE else option, value, language)
        elif not word.startswith("-") and language:
            yield from _positional(word, language, may_be_value=may_be_value)
        may_be_value = word.startswith("-") and not (has_value or value or option in known)


def _known_options(language: str) -> dict[str, Impact | None]:
    options = ((kind, *option.rpartition(":")) for kind, listed in _OPTIONS.items() for option in listed.split())
    return {option: kind for kind, limit, _, option in options if limit in ("", language)}


def _positional(word: str, language: str, *, may_be_value: bool) -> Iterator[Setting]:
    """`may_be_value`: the word follows an option that is not known."""
    if dropped := re.search(r"\|\s*e?grep (?:-\w+ )*-\w*v\w* ([^|)`]+)", word):
        yield Setting(Impact.FILTER, "grep -v", dropped[1].strip(), language)
    elif re.search(r"[${]", word) and not re.search(r"\{\w+,", word):
        yield Setting(Impact.INCLUDE, "paths", "", language)
    elif "::" in word or (language == "rust" and re.fullmatch(r"test_\w+|\w+_tests?", word)):
        yield Setting(Impact.FILTER, "a test's name", word, language)
    elif language not in ("java", "rust") and re.search(r"/|test|spec", word):
        yield Setting(Impact.INCLUDE, "paths", word, language)
    elif language == "javascript" and word.isalpha() and not may_be_value and word not in _SUBCOMMANDS:
        yield Setting(Impact.INCLUDE, "paths", f"**{word}*", language)
