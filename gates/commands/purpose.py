"""What a command is for, and what the name of a task, script or step says about that."""

import re
from enum import StrEnum


class Purpose(StrEnum):
    TEST = "test"
    CHECK = "check"
    """Lint, types, formatting, or that generated files are current. It changes no source."""
    BUILD = "build"
    INSTALL = "install"
    """Needs the network."""
    FIX = "fix"
    """Rewrites source, as a formatter does."""
    PUBLISH = "publish"
    """Uploads, releases or deploys. It must never be run."""
    OTHER = "other"
    """Known to be none of these, such as `echo` or `coverage report`."""
    UNKNOWN = "unknown"


# The first line with a word of the name decides, so `test:lint` is a check and `lint:fix` a fixer.
_WORDS = (
    (Purpose.PUBLISH, r"publish|deploy|upload|codecov|coveralls"),
    (Purpose.INSTALL, r"install|bootstrap|deps|dependencies|download|venv|virtualenv"),
    (Purpose.FIX, r"(?:auto)?fix|autocorrect|write"),
    (Purpose.OTHER, r"watch|clean(?:up)?|serve|help|bench(?:marks?)?|report|fuzz|staged"),
    (
        Purpose.CHECK,
        r"[a-z]*lint(?:s|ers?|ing)?|type(?:s|checks?|checking)?|typings?|tsc|tsd|typescript|dts|mypy|pyright|flake8?|"
        r"ruff|pep8|(?:code|check)?style|vet|clippy|rubocop|(?:php)?stan|psalm|(?:php)?cs|staticcheck|precommit|"
        r"spell(?:ing|check)?|codespell|analy[sz]e|analysis|(?:format|fmt)check|check(?:format|fmt)",
    ),
    (Purpose.FIX, r"format(?:ting)?|(?:go|rust)?fmt|prettier|prettify|black|isort|tidy"),
    (Purpose.BUILD, r"(?:re|pre|post)?build|compile|transpile|bundle|(?:code)?gen|generate|dist"),
    (
        Purpose.TEST,
        r"(?!(?:la|pre|post|at|con|fas|shor|grea)test)[a-z]*tests?(?:only|suite|all|ci|cov)?|testing|r?specs?|unit|"
        r"e2e|integration|cov(?:er(?:age)?)?|jest|mocha|ava|tap|karma|phpunit|tox|nox",
    ),
    (Purpose.PUBLISH, r"release|push"),
    (Purpose.OTHER, r"docs?|start|dev"),
    (Purpose.CHECK, r"checks?|verify|validate"),
)


def purpose_of_name(name: str) -> Purpose:
    """What the name of a task, script, job or step says that it is for."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("pre-commit", "precommit")
    words = re.findall(r"[a-z][a-z\d]*", spaced)
    for purpose, pattern in _WORDS:
        if word := next((word for word in words if re.fullmatch(pattern, word)), None):
            return _qualified(purpose, word, words)
    return Purpose.UNKNOWN


def _qualified(purpose: Purpose, word: str, words: list[str]) -> Purpose:
    """Other words of the name can overrule the one that decided."""
    tests = {"test", "tests"}
    if purpose in (Purpose.FIX, Purpose.BUILD) and {"check", "verify", "diff"}.intersection(words):
        return Purpose.CHECK
    if purpose is Purpose.FIX and word not in ("fix", "write") and words[0] in tests:
        return Purpose.CHECK
    if word in ("types", "typings", "dts", "tsc", "typescript") and words[0] in ("build", "compile", "generate"):
        return Purpose.BUILD
    if purpose is Purpose.BUILD and {"doc", "docs", "site", "website"}.intersection(words):
        return Purpose.OTHER
    is_test_of_it = words[0] in tests or (tests.intersection(words) and {"and", "run", "with"}.intersection(words))
    return Purpose.TEST if is_test_of_it and purpose in (Purpose.BUILD, Purpose.INSTALL) else purpose
