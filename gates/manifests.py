"""Reads manifests and configuration forgivingly, and lists the files and keys that configure test runners.

A file that is absent or broken says nothing: the tool that it is for will report it.
"""

import configparser
import io
import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

from gates.text import decode

Table = dict[str, Any]

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
"""In the order in which make looks for them."""
PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
"""In the order in which pytest looks for them."""
TEST_CONFIG = re.compile(
    r"""(?: conftest\.py | \.?pytest\.(?:ini|toml) | tox\.(?:ini|toml) | noxfile\.py | \.coveragerc
          | (?:jest|vitest|playwright|karma|cypress|ava)(?:\.[\w-]+)*\.(?:config|conf|setup|workspace)(?:\.[\w-]+)+
          | setupTests\.[jt]sx? | \.mocharc(?:\.\w+)? | mocha\.opts | \.(?:nyc|c8)rc(?:\.\w+)? | \.taprc
          | junit-platform\.properties | testng\.xml | nextest\.toml | phpunit(?:\.dist)?\.xml(?:\.dist)? | \.rspec
        )""",
    re.VERBOSE,
)
"""The names of files that do nothing but steer a test runner."""
TEST_KEYS = re.compile(
    r"(?:tool[.:])?(?:pytest|coverage|tox)(?::.*)?|testenv.*|tool\.hatch\.envs|project\.entry-points\.pytest11|"
    r"jest.*|vitest|mocha|ava|tap|nyc|c8|scripts\..*test.*"
)
"""The keys, each with its parents, that steer a test runner in a file which also describes the package."""
CHECK_KEYS = re.compile(
    r"(?:tool[.:])?(?:ruff|mypy|(?:based)?pyright|ty|pyrefly|black|isort|pylint|flake8|pycodestyle|pydocstyle|bandit|"
    r"codespell|importlinter|tox)(?:[-:.].*)?|testenv.*|tool\.hatch\.envs|(?:workspace\.)?lints|"
    r"eslint.*|prettier|stylelint|xo|standard"
)
"""The same for linters, formatters and type checkers."""

# tsconfig.json allows comments and trailing commas. Strings are matched first, so that theirs are kept.
_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


def text_of(data: bytes | str | None) -> str:
    """A file's text with Unix line ends; empty if it is absent."""
    text = decode(data) if isinstance(data, bytes) else data or ""
    return text.replace("\r\n", "\n")


def load(path: str, data: bytes | str | None) -> Table:
    """A JSON, TOML, INI or YAML file, by its name. Empty if it is absent, broken or not a table."""
    return table_at(reader_of(path)(text_of(data)))


def reader_of(path: str) -> Callable[[str], object]:
    """The function that parses this file's text, and gives None if that is broken."""
    if path.endswith((".toml", "Pipfile")):
        return read_toml
    if path.endswith((".ini", ".cfg", ".coveragerc", ".flake8", "pylintrc")):
        return read_ini
    return read_yaml if path.endswith((".yml", ".yaml")) else read_json


def read_json(text: str) -> object:
    try:
        return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
    except (ValueError, RecursionError):
        return None


def read_toml(text: str) -> object:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


def read_ini(text: str) -> object:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_file(io.StringIO(text, newline=None))
    except (configparser.Error, AttributeError):  # The second is for an indented line after a key with no value.
        return None
    return {name: {key: value or "" for key, value in parser[name].items()} for name in parser.sections()}


def read_yaml(text: str) -> object:
    # Slow to import, and few manifests need it.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="safe", pure=True).load(text)
    # The library lets the others through for values that it cannot build, such as `!!bool maybe`.
    except (YAMLError, ValueError, TypeError, LookupError, AttributeError, AssertionError, RecursionError):
        return None


def table_at(data: object, *keys: str) -> Table:
    """The table under these keys; empty if there is none."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def text_at(data: object, *keys: str) -> str:
    """The string under these keys; empty if there is none."""
    value = table_at(data, *keys[:-1]).get(keys[-1])
    return value if isinstance(value, str) else ""


def strings_in(value: object) -> list[str]:
    """Every string in a value, however it is nested."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def package_scripts(package: Table) -> dict[str, str]:
    """The scripts of a package.json, by name."""
    return {name: body for name, body in table_at(package, "scripts").items() if isinstance(body, str)}
