"""The languages that the tamper gate reads."""

from functools import lru_cache

from gates.grammars import language_of
from gates.tamper.languages.go import GO
from gates.tamper.languages.java import JAVA
from gates.tamper.languages.javascript import JAVASCRIPT
from gates.tamper.languages.language import Language, ParsedFile
from gates.tamper.languages.python import PYTHON
from gates.tamper.languages.rust import RUST, is_test_only
from gates.tamper.syntax.lowering import Lowering
from gates.tamper.syntax.node import Node, block

_BY_GRAMMAR = {
    "python": PYTHON,
    "javascript": JAVASCRIPT,
    "typescript": JAVASCRIPT,
    "tsx": JAVASCRIPT,
    "go": GO,
    "java": JAVA,
    "rust": RUST,
}


def language_for(path: str) -> Language | None:
    return _BY_GRAMMAR.get(language_of(path) or "")


# Several rules read each file, so the cache holds both sides of a large change.
@lru_cache(maxsize=512)
def read_source(path: str, text: str) -> ParsedFile:
    """Parse a file into neutral nodes. One in a language that the gate does not know has no statements."""
    grammar, language = language_of(path), language_for(path)
    module = Lowering(grammar, language.shapes).source(text) if grammar and language else block([])
    return ParsedFile(path, text, module)


def production_code(path: str, text: str) -> Node:
    """Parse a source file, without the tests that it holds inline."""
    module = read_source(path, text).module
    return module.holding(node for node in module.parts if not is_test_only(node)) if path.endswith(".rs") else module
