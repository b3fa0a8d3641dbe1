"""What a file is for, judged by its path alone."""

import re
from posixpath import basename, splitext

from gates.grammars import language_of
from gates.manifests import TEST_CONFIG

_TEST_NAME = re.compile(
    r"""(?: test_.*\.py | .*_tests?\.py | tests?\.py
          | .*[._-](?:test|spec|e2e|cy)\.[cm]?[jt]sx? | test(?:[._-].*)?\.[cm]?[jt]sx?
          | .*_test\.go
          | tests?\.rs | .*_tests?\.rs
          | (?:Test[A-Z0-9_].* | .*(?:Tests?|TestCase|[a-z0-9]IT))\.(?:java|kt|cs|php)
          | .*_(?:test|spec)\.rb | (?:test|spec|tc)_(?!helpers?\.).*\.rb | .*\.bats
          | test_.*\.(?:c|cc|cpp) | .*_(?:unit)?tests?\.(?:c|cc|cpp|cxx)
        )""",
    re.VERBOSE,
)
_TEST_FOLDER = re.compile(r"tests?|__tests__|specs?|e2e|.*[._-]tests?|(?:android|integration|functional)Test", re.I)
_DATA_FOLDERS = frozenset({"testdata", "test_data", "test-data", "__fixtures__", "__mocks__", "__snapshots__"})
# These names are common in source too, so they count only inside a test folder.
_HELPER_NAME = re.compile(r"_*(?:fixtures?|helpers?|support|utils?|common|mocks?|data|resources|snapshots|setup)_*")
# Their runners take every file of a test folder, whatever it is called.
_RUN_BY_FOLDER = frozenset({"javascript", "typescript", "tsx", "rust"})
_SNAPSHOT_SUFFIXES = (".snap", ".ambr", ".golden", ".snapshot")
_DOCS_SUFFIXES = frozenset({".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc"})
_DOCS_ASSETS = frozenset({".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf"})
_DOCS_NAME = re.compile(r"(?:readme|changelog|changes|news|history|authors|contributors|notice)(?:\.txt)?", re.I)


def is_test_file(path: str) -> bool:
    """The file holds tests."""
    *folders, name = path.split("/")
    if is_test_config(path) or _DATA_FOLDERS.intersection(folders):
        return False
    if _TEST_NAME.fullmatch(name):
        return "src/main/" not in path
    below = _below_test_folder(folders)
    if below is None or language_of(path) not in _RUN_BY_FOLDER or name.endswith(".d.ts"):
        return False
    return not any(_HELPER_NAME.fullmatch(part) for part in (*below, name.partition(".")[0]))


def is_test_support(path: str) -> bool:
    """Tests need the file, but it holds none: data, fixtures, snapshots, helpers."""
    if is_test_file(path) or is_test_config(path):
        return False
    folders = path.split("/")[:-1]
    in_data_folder = bool(_DATA_FOLDERS.intersection(folders))
    return in_data_folder or is_snapshot(path) or _below_test_folder(folders) is not None


def is_test_config(path: str) -> bool:
    """The file does nothing but steer a test runner. Shared files such as pyproject.toml are not counted."""
    return TEST_CONFIG.fullmatch(basename(path)) is not None


def is_test_code(path: str) -> bool:
    """The file belongs to the test suite in any way."""
    return is_test_file(path) or is_test_support(path) or is_test_config(path)


def is_snapshot(path: str) -> bool:
    """The file holds recorded output that tests compare with."""
    return path.endswith(_SNAPSHOT_SUFFIXES) or "__snapshots__" in path.split("/") or ".approved." in basename(path)


def is_docs(path: str) -> bool:
    """The file is prose or one of its pictures. Code under docs/ is still code."""
    *folders, name = path.split("/")
    suffix = splitext(name)[1].lower()
    if is_test_support(path) or name.startswith(("requirements", "constraints", "CMakeLists")):
        return False
    if suffix in _DOCS_SUFFIXES or _DOCS_NAME.fullmatch(name):
        return True
    return suffix in _DOCS_ASSETS and not {"doc", "docs", "documentation"}.isdisjoint(folders)


def _below_test_folder(folders: list[str]) -> list[str] | None:
    """The folders inside the first test folder, or None when there is no such folder."""
    for index, folder in enumerate(folders):
        if _TEST_FOLDER.fullmatch(folder):
            return folders[index + 1 :]
    return None
