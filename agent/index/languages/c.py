"""C and C++."""

from posixpath import splitext

from agent.index.catalog import Catalog, nearest
from agent.index.facts import Import
from agent.index.languages.base import IndexedLanguage, included_file


def _functions(names: str, wrappers: tuple[str, ...], holders: tuple[str, ...]) -> str:
    """A function's name lies one level deeper for each `*` or `&` in its return type."""
    plain = f"(function_declarator declarator: [{names}] @name)"
    wrapped = [f"({wrapper} {plain})" for wrapper in wrappers]
    forms = " ".join([plain, *wrapped, f"(pointer_declarator {wrapped[0]})"])
    declarations = "".join(f"({holder} declarator: [{forms}]) @declaration" for holder in holders)
    return f"(function_definition declarator: [{forms}]) @function {declarations}"


_SHARED = """
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @struct
(enum_specifier name: (_) @name body: (_)) @enum
(type_definition declarator: (type_identifier) @name) @type
(preproc_function_def name: (_) @name) @macro
(preproc_def name: (_) @name value: (_)) @macro
(preproc_include path: (_) @import)
"""
_C = _functions("(identifier)", ("pointer_declarator",), ("declaration",))
_CPP = _functions(
    "(identifier) (field_identifier) (qualified_identifier) (destructor_name) (operator_name)",
    ("pointer_declarator", "reference_declarator"),
    ("declaration", "field_declaration"),
)
_CPP_TYPES = """
(class_specifier name: (_) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
"""


def _resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    """Whoever includes a header depends on the file that implements it too."""
    headers = included_file(catalog, path, imported.module)
    if not headers:
        return []
    stem = splitext(headers[0].rpartition("/")[2])[0]
    bodies = [body for suffix in (".c", ".cc", ".cpp", ".cxx") for body in catalog.by_name.get(stem + suffix, ())]
    return headers + nearest(headers[0], bodies)


C = IndexedLanguage(_SHARED + _C, _resolve)
CPP = IndexedLanguage(_SHARED + _CPP_TYPES + _CPP, _resolve)
