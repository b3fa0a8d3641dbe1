"""Source rewritten so that each statement reports when it first runs.

A probe is part of the source, so it needs nothing installed and follows the code through compilers, bundlers, child
processes and other coverage tools. Probed trees only measure; no verdict on a test comes from one.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from agent.proof.syntax import is_comment, is_docstring, splice, text_of, walk
from gates.grammars import language_of, parse

Insertion = tuple[int, int, bytes]

_PYTHON = """\
def {name}(n, seen=set(), os=__import__("posix")):
    if n not in seen:
        seen.add(n)
        try:
            log = os.open({log}, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            os.write(log, ("{file} %d\\n" % n).encode())
            os.close(log)
        except OSError:
            pass
{name}(0)
"""
# Declared last, and hoisted. Which way leads to `fs` depends on the module system and the version of Node.js.
_JAVASCRIPT = """
;{name}(0);
function {name}(n) {{
  var seen = {name}.seen || ({name}.seen = {{}});
  if (seen[n]) return;
  seen[n] = true;
  try {{
    var fs = process.getBuiltinModule ? process.getBuiltinModule("fs") : eval("require")("fs");
    fs.appendFileSync({log}, "{file} " + n + "\\n");
  }} catch (error) {{}}
}}
"""
_SCRIPT_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_SCRIPT_TYPES = ("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature")
_SCRIPT_SILENT = (*_SCRIPT_TYPES, "import_statement", "empty_statement", "hash_bang_line")
# Their heading does not run just because the statement around it did.
_CLAUSES = ("except_clause", "case_clause", "catch_clause", "switch_case")


@dataclass(frozen=True)
class Probed:
    source: bytes
    # For each line of the original that holds code, the probe that fires when it runs. Probe 0 fires on loading.
    probe_of_line: dict[int, int]


def can_probe(path: str) -> bool:
    is_declaration = path.endswith((".pyi", ".d.ts", ".d.mts", ".d.cts"))
    return language_of(path) in ("python", "javascript", "typescript", "tsx") and not is_declaration


def add_probes(path: str, source: bytes, *, file: int, log: str) -> Probed | None:
    """Each probe appends the line `<file> <probe>` to `log`. None where the source cannot be parsed."""
    language = language_of(path)
    source = source.removeprefix(b"\xef\xbb\xbf")
    root = parse(language, source).root_node if language else None
    if root is None or root.has_error:
        return None
    name = f"_darner_{file}"
    is_python = language == "python"
    place: Callable[[Node, bytes, bytes], list[Insertion]] = _in_python if is_python else _in_script
    runtime = (_PYTHON if is_python else _JAVASCRIPT).format(name=name, file=file, log=json.dumps(log)).encode()
    insertions = _python_runtime(root, source, runtime) if is_python else _script_header(source)
    probes: dict[Node, int] = {}
    closings: list[Insertion] = []
    for node in walk(root):
        if found := place(node, source, f"{name}({len(probes) + 1})".encode()):
            probes[node] = len(probes) + 1
            insertions.append(found[0])
            closings += found[1:]
    probed = splice(source, [*reversed(closings), *insertions])
    return Probed(probed if is_python else probed + runtime, _lines(root, probes))


def _lines(root: Node, probes: dict[Node, int]) -> dict[int, int]:
    """A line belongs to the innermost probe around its first name or value."""
    lines: dict[int, int] = {}
    pending: list[tuple[Node, int]] = [(root, 0)]
    while pending:
        node, outer = pending.pop()
        if is_comment(node) or is_docstring(node) or node.type in _SCRIPT_TYPES:
            continue
        probe = probes.get(node, 0 if node.type in _CLAUSES else outer)
        if probe and (node in probes or (node.is_named and not node.children)):
            for row in range(node.start_point.row, (node.start_point if node in probes else node.end_point).row + 1):
                lines.setdefault(row + 1, probe)
        pending += [(child, probe) for child in reversed(node.children)]
    return lines


def _before(node: Node, text: bytes) -> list[Insertion]:
    return [(node.start_byte, node.start_byte, text)]


def _around(node: Node, opening: bytes, closing: bytes) -> list[Insertion]:
    return [*_before(node, opening), (node.end_byte, node.end_byte, closing)]


def _is_preamble(node: Node) -> bool:
    return is_comment(node) or is_docstring(node) or node.type == "future_import_statement"


def _python_runtime(root: Node, source: bytes, runtime: bytes) -> list[Insertion]:
    first = next((node for node in root.named_children if not _is_preamble(node)), None)
    return _before(first, runtime) if first else [(len(source), len(source), b"\n" + runtime)]


def _in_python(node: Node, source: bytes, call: bytes) -> list[Insertion]:
    parent = node.parent
    if parent is None or not node.is_named:
        return []
    if parent.type == "elif_clause" and node == parent.child_by_field_name("condition"):
        return _around(node, b" " + call + b" or (", b")")
    if (
        parent.type not in ("module", "block")
        or _is_preamble(node)
        or node.type in ("case_clause", "line_continuation")
    ):
        return []
    indent = source[node.start_byte - node.start_point.column : node.start_byte]
    return _before(node, call + (b"; " if indent.strip() else b"\n" + indent))


def _script_header(source: bytes) -> list[Insertion]:
    start = source.find(b"\n") + 1 if source.startswith(b"#!") else 0
    return [(start, start, b"// @ts-nocheck\n")]


def _in_script(node: Node, source: bytes, call: bytes) -> list[Insertion]:
    parent = node.parent
    if parent is None or not node.is_named or is_comment(node) or node.type == "statement_block":
        return []
    if parent.type in _SCRIPT_BLOCKS:
        is_label = parent.type == "switch_case" and node == parent.child_by_field_name("value")
        return [] if is_label or _never_runs(node) else _before(node, b";" + call + b"; ")
    is_body = node in (parent.child_by_field_name("body"), parent.child_by_field_name("consequence"))
    if parent.type == "arrow_function" and is_body:
        return _around(node, b"(" + call + b", ", b")")
    if (
        node.type.endswith("_statement")
        and parent.type != "labeled_statement"
        and (is_body or parent.type == "else_clause")
    ):
        return _around(node, b"{" + call + b"; ", b"}")
    return []


def _never_runs(node: Node) -> bool:
    """Imports, types and directives such as "use strict", and anything that only declares types."""
    declaration = node.child_by_field_name("declaration") or node
    if declaration.type in _SCRIPT_SILENT or is_docstring(node) or text_of(node).startswith(b"export type"):
        return True
    parent = node.parent
    while parent and parent.type != "ambient_declaration":
        parent = parent.parent
    return parent is not None
