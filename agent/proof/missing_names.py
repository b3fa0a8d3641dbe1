"""Finds the reds that only say that a name is missing, in languages where such a test still loads and runs."""

import re

from agent.domain.proof import Proof, ProofKind
from agent.proof.context import ProofContext
from agent.proof.layers import Layers
from agent.proof.syntax import is_comment, is_docstring, text_of
from agent.proof.verdict import amend
from agent.testing.report import Case
from agent.text import listed
from gates.grammars import language_of, parse
from gates.paths import is_test_code

# As Python, JavaScript, Ruby and PHP say it.
_MISSING = re.compile(
    r"(?:has no attribute|does not have the attribute|unexpected keyword argument|hasattr\(.*,|NameError: name) '(\w+)'"
    r"|([\w$]+)\)? is not (?:a function|a constructor|defined)"
    r"|(?:undefined (?:local variable or )?method [`']|unknown keyword: :?)(\w+)"
    r"|undefined (?:method|function) (?:[\w\\]+(?:::|\\))?(\w+)\("
)


def weigh_missing_names(context: ProofContext, proof: Proof) -> Proof:
    """Mark such reds as weak. A bug needs another."""
    red = context.comparison.without_fix.cases
    names_by_test = {test: missing_name(red[test], context.layers) for test in proof.fail_to_pass if test in red}
    missing = {test: name for test, name in names_by_test.items() if name}
    if not missing:
        return proof
    rows = [row.model_copy(update={"weak": True}) if row.test in missing else row for row in proof.red_to_green]
    names = listed([f"`{name}`" for name in dict.fromkeys(missing.values())])
    if context.claim.kind is ProofKind.BUG:
        rows = [row for row in rows if not row.weak]
    proof = amend(proof, red_to_green=rows, fail_to_pass=[row.test for row in rows])
    if not rows:
        reason = (
            f"Without the fix, {listed(list(missing))} fails only because {names} does not exist yet. A bug needs a "
            "test that runs on the old source and fails: use only names that the base has."
        )
        return amend(proof, reasons=[reason])
    caveat = f"Without the change the tests fail because {names} is missing, so no assertion was seen to fail."
    return amend(proof, caveats=[caveat] if all(row.weak for row in rows) else [])


def missing_name(case: Case, layers: Layers) -> str | None:
    """Find the name whose absence a failure reports, if the tests ask for it and the fix brings it.

    A name that the old source already uses, or asks for itself, is a real bug.
    """
    if case.frames and not is_test_code(case.frames[0].path):
        return None
    for match in _MISSING.finditer(case.message):
        name = match[match.lastindex or 0]
        word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
        is_asked_for = any(word.search(file.new_text) for file in layers.tests)
        is_brought = any(word.search(line) for file in layers.source for _, line in file.added_lines)
        if is_asked_for and is_brought and not any(_names(file.path, file.old, name) for file in layers.source):
            return name
    return None


def _names(path: str, source: bytes | None, name: str) -> bool:
    """Tell whether the code has this name, outside comments and docstrings."""
    language, wanted = language_of(path), name.encode()
    pending = [parse(language, source).root_node] if language and source else []
    while pending:
        node = pending.pop()
        if wanted in text_of(node) and not is_comment(node) and not is_docstring(node):
            if text_of(node) == wanted:
                return True
            pending += node.children
    return False
