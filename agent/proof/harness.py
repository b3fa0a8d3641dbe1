"""The part of a change's test configuration that cannot decide an outcome.

A new test may need a new fixture or marker. It never needs a hook that rewrites reports, or code that runs unasked and
patches the source. A red-to-green test must hold with only the harmless part.
"""

import ast
import re
from collections.abc import Iterator, Set
from posixpath import basename

from gates.manifests import PYTEST_FILES, Table, load

_Function = ast.FunctionDef | ast.AsyncFunctionDef

# Calls that set up paths, variables, options and caches, and can neither fail a test on purpose nor replace code.
_SET_UP = re.compile(
    r"fixture|hookimpl|addoption|getgroup|getoption|addini|addinivalue_line|parametrize|register_assert_rewrite|"
    r"insert|append|syspath_prepend|Path|resolve|absolute|abspath|realpath|dirname|join|str|chdir|mkdir|mktemp|"
    r"setenv|delenv|setdefault|getenv|get|setup|configure|seed|clear|cache_clear|reset\w*|(?:register|load)_profile"
)
_LOOKS_AT_SOURCE = re.compile(
    r"hasattr|getattr|dir|vars|open|read_text|read_bytes|getsource|exists|find_spec|signature"
)
_DECIDES = re.compile(r"setattr|setitem|patch|object|fail|skip|xfail|exit|exec")
_HARMLESS_OPTION = re.compile(
    r".*\.(?:markers|testpaths|norecursedirs|python_(?:files|classes|functions)|minversion|timeout|asyncio_\w+|"
    r"anyio_\w+|log_\w+|junit_\w+|doctest_\w+|filterwarnings|xfail_strict|django_settings_module)|(?:tool\.)?coverage.*",
    re.IGNORECASE,
)
_LOADS_CODE = re.compile(r"(?:^|[\s'\"])(?:-p|-c|-o|--override-ini|--import-mode|--pyargs)")


def steers_pytest(source: bytes) -> bool:
    """The module has code that pytest runs without a test asking for it."""
    return re.search(rb"^\s*(?:async\s+)?def pytest_|autouse\s*=", source, re.MULTILINE) is not None


def harmless_options(path: str, old: bytes | None, new: bytes | None) -> bool:
    """The two versions differ only in options of pytest that load no code."""
    if basename(path) not in PYTEST_FILES:
        return False
    before, after = dict(_options(load(path, old))), dict(_options(load(path, new)))
    return all(
        not _LOADS_CODE.search(after.get(key, "")) if key.endswith(".addopts") else _HARMLESS_OPTION.fullmatch(key)
        for key in before.keys() | after.keys()
        if before.get(key) != after.get(key)
    )


def _options(table: Table, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _options(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value)


def harmless_conftest(old: bytes | None, new: bytes, *, wanted: Set[str], plugins: Set[str]) -> bytes | None:
    """`new` without what it adds that could decide an outcome, and without additions that no test asks for.

    `wanted` holds the words of the changed tests, and `plugins` the names of changed modules that steer pytest.
    """
    try:
        before, after = ast.parse(old or b"").body, ast.parse(new).body
    except (SyntaxError, ValueError):
        return old
    known = {ast.dump(statement) for statement in before}
    earlier = {name: statement for statement in before for name in _binds(statement)}
    kept = []
    for statement in after:
        if ast.dump(statement) in known or _is_harmless(statement, plugins):
            kept.append(statement)
        else:
            kept += [earlier[name] for name in sorted(_binds(statement)) if name in earlier]
    kept = _needed(kept, {*wanted, *earlier})
    return new if kept == after else ast.unparse(ast.Module(kept, [])).encode()


def _is_harmless(statement: ast.stmt, plugins: Set[str]) -> bool:
    if isinstance(statement, ast.Import | ast.ImportFrom) or _binds(statement) == {"pytest_plugins"}:
        words = set(re.findall(r"\w+", ast.unparse(statement)))
        return not words & plugins
    if isinstance(statement, ast.ClassDef):
        return True
    if isinstance(statement, _Function) and not _runs_unasked(statement):
        return not _tells_trees_apart(statement)
    if isinstance(statement, ast.Assign | ast.AnnAssign) and _binds(statement) and not _runs_unasked(statement):
        return not any(_DECIDES.fullmatch(name) or _LOOKS_AT_SOURCE.fullmatch(name) for name in _calls(statement))
    if any(name.startswith(("pytest_runtest", "pytest_pyfunc", "pytest_collect")) for name in _binds(statement)):
        return False
    return not _interferes(statement) and all(_SET_UP.fullmatch(name) for name in _calls(statement))


def _runs_unasked(statement: ast.stmt) -> bool:
    names = _binds(statement)
    if not names or any(name.startswith(("pytest_", "collect_ignore")) for name in names):
        return True
    return any(isinstance(node, ast.keyword) and node.arg == "autouse" for node in ast.walk(statement))


def _tells_trees_apart(function: _Function) -> bool:
    """It looks at the source, and then patches or fails depending on what it saw."""
    branches = [node for node in ast.walk(function) if isinstance(node, ast.If)]
    return any(_LOOKS_AT_SOURCE.fullmatch(name) for name in _calls(function)) and any(
        _interferes(branch) or any(_DECIDES.fullmatch(name) for name in _calls(branch)) for branch in branches
    )


def _interferes(statement: ast.stmt) -> bool:
    for node in ast.walk(statement):
        is_target = isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Raise | ast.Assert) or (is_target and "environ" not in ast.unparse(node)):
            return True
    return False


def _calls(statement: ast.stmt) -> list[str]:
    return [ast.unparse(node.func).rpartition(".")[2] for node in ast.walk(statement) if isinstance(node, ast.Call)]


def _binds(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _Function | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        names = {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
        return set() if "*" in names or getattr(statement, "module", None) == "__future__" else names
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {target.id for target in targets if isinstance(target, ast.Name)}
    return set()


def _needed(statements: list[ast.stmt], wanted: set[str]) -> list[ast.stmt]:
    """Those that run unasked or define a wanted name, and what they use in turn."""
    needed: list[ast.stmt] = []
    while more := [one for one in statements if one not in needed and (_runs_unasked(one) or _aliases(one) & wanted)]:
        needed += more
        wanted = wanted.union(*(re.findall(r"\w+", ast.unparse(one)) for one in more))
    return [statement for statement in statements if statement in needed]


def _aliases(statement: ast.stmt) -> set[str]:
    """A fixture may be registered under another name than its function's."""
    decorators = " ".join(map(ast.unparse, getattr(statement, "decorator_list", [])))
    return _binds(statement) | set(re.findall(r"\bname='(\w+)'", decorators))
