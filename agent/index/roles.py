"""What each file is for, and how much of it is worth reading."""

import re
from collections.abc import Collection
from enum import StrEnum
from functools import lru_cache
from posixpath import splitext

from gates.grammars import language_of
from gates.paths import is_docs, is_test_config, is_test_file, is_test_support

MAX_SOURCE_BYTES = 4_000_000
MAX_TEXT_BYTES = 256_000


class Role(StrEnum):
    SOURCE = "source"
    TEST = "test"
    TEST_SUPPORT = "test support"
    EXAMPLE = "example"
    DOCS = "docs"
    TEXT = "text"
    """Settings, templates and data."""
    FOREIGN = "generated, vendored or binary"


# Languages without a grammar here. Their files are searched as text, and ranked as source.
OTHER_LANGUAGES = {
    ".pyx": "cython", ".pxd": "cython", ".swift": "swift", ".scala": "scala", ".groovy": "groovy", ".dart": "dart",
    ".ex": "elixir", ".erl": "erlang", ".hs": "haskell", ".ml": "ocaml", ".clj": "clojure", ".lua": "lua",
    ".pl": "perl", ".pm": "perl", ".r": "r", ".jl": "julia", ".zig": "zig", ".m": "objective-c", ".fs": "f#",
    ".sh": "shell", ".bash": "shell", ".ps1": "powershell", ".vue": "vue", ".svelte": "svelte", ".cu": "cuda",
    ".f90": "fortran", ".tf": "terraform", ".sol": "solidity",
}  # fmt: skip

_UNREAD = re.compile(
    r"""(?: (?:^|/) (?:node_modules|third[_-]?party|_vendor|vendored|bower_components|[^/]+\.egg-info) /
          | ^vendor/ | (?:^|/) (?:static|assets|public) / (?:.*/)? vendor/
          | (?: (?:\.min|-\d+\.\d+\.\d+)\.(?:js|css) | -lock\.(?:json|yaml) | (?:^|/)go\.sum | (?:^|/)PKG-INFO ) $
        )""",
    re.VERBOSE,
)
_UNREAD_SUFFIXES = frozenset(
    re.findall(
        r"\S+",
        """.lock .map .po .pot .mo .png .jpg .jpeg .gif .ico .webp .bmp .svg .eps .pdf .afm .ttf .otf .woff .woff2 .eot
        .zip .gz .bz2 .xz .tar .jar .whl .pyc .class .so .dll .dylib .o .a .exe .wasm .mp3 .mp4 .wav .npy .npz .pkl
        .parquet .sqlite .db""",
    )
)
_EXAMPLE_FOLDER = re.compile(r"(?:^|/)(?:examples?|samples?|demos?|tutorials?|galleries|benchmarks?|benches|docs?)/")
# In Java and Kotlin, `com/example/` is a package, not a folder of examples.
_JVM_PACKAGES = re.compile(r"(?:^|/)(?:java|kotlin|scala|com|org)/.*")
_TEST_FOLDER = re.compile(r"(?:.*?/)??(?:tests?|specs?)/")


@lru_cache(maxsize=1 << 16)
def read_limit(path: str) -> int:
    """How many bytes of the file to read. Files that nobody edits by hand are known by their path only."""
    if path[path.rfind(".") :].lower() in _UNREAD_SUFFIXES or _UNREAD.search(path):
        return 0
    return MAX_SOURCE_BYTES if language_of(path) else MAX_TEXT_BYTES


def language_name(path: str) -> str | None:
    name = language_of(path) or OTHER_LANGUAGES.get(splitext(path)[1].lower())
    return "typescript" if name == "tsx" else name


def assign_roles(paths: Collection[str]) -> dict[str, Role]:
    roles = {path: _role_of(path) for path in paths}
    folders = {path: match[0] for path in paths if (match := _TEST_FOLDER.match(path))}
    with_tests = {folder for path, folder in folders.items() if roles[path] is Role.TEST}
    for path, folder in folders.items():
        # A package's `test` folder that holds no tests is a library for writing them.
        if folder not in with_tests and folder.count("/") > 1 and roles[path] is Role.TEST_SUPPORT:
            roles[path] = Role.SOURCE if language_name(path) else Role.TEXT
    return roles


def _role_of(path: str) -> Role:
    if not read_limit(path):
        return Role.FOREIGN
    if is_test_file(path):
        return Role.TEST
    if is_test_config(path) or is_test_support(path):
        return Role.TEST_SUPPORT
    if is_docs(path):
        return Role.DOCS
    if _EXAMPLE_FOLDER.search(_JVM_PACKAGES.sub("/", path)):
        return Role.EXAMPLE
    return Role.SOURCE if language_name(path) else Role.TEXT
