"""The tree-sitter grammars, loaded on first use. The gates and the code index share them."""

from functools import cache
from importlib import import_module
from posixpath import splitext

from tree_sitter import Language, Parser, Tree

# Language -> the package that holds its grammar, and the function there that returns it.
_GRAMMARS = {
    "python": ("tree_sitter_python", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "go": ("tree_sitter_go", "language"),
    "rust": ("tree_sitter_rust", "language"),
    "java": ("tree_sitter_java", "language"),
    "kotlin": ("tree_sitter_kotlin", "language"),
    "csharp": ("tree_sitter_c_sharp", "language"),
    "ruby": ("tree_sitter_ruby", "language"),
    "php": ("tree_sitter_php", "language_php"),
    "c": ("tree_sitter_c", "language"),
    "cpp": ("tree_sitter_cpp", "language"),
    "bash": ("tree_sitter_bash", "language"),
}

_SUFFIXES = {
    "python": ".py .pyi",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "kotlin": ".kt .kts",
    "csharp": ".cs",
    "ruby": ".rb .rake",
    "php": ".php",
    "c": ".c .h",
    "cpp": ".cc .cpp .cxx .hh .hpp .hxx",
}
_LANGUAGE_BY_SUFFIX = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str) -> str | None:
    """Name the grammar that reads this file, if there is one."""
    return _LANGUAGE_BY_SUFFIX.get(splitext(path)[1].lower())


@cache
def grammar(name: str) -> Language:
    package, function = _GRAMMARS[name]
    return Language(getattr(import_module(package), function)())


def parse(name: str, source: bytes) -> Tree:
    """Parse UTF-8 source. A parser holds state and costs little, so each call gets its own and threads never meet."""
    return Parser(grammar(name)).parse(source)
