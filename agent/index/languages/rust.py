import re
from collections.abc import Iterator
from posixpath import basename, dirname, join

from agent.index.catalog import Catalog
from agent.index.facts import Import
from agent.index.languages.base import IndexedLanguage, ancestors
from gates.manifests import read_toml, text_at

_QUERY = """
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @trait
(type_item name: (_) @name) @type
(impl_item type: [(type_identifier) @name (generic_type type: (type_identifier) @name)]) @impl
(mod_item name: (_) @name body: (_)) @namespace
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(mod_item name: (_) @import !body)
(use_declaration argument: (_) @import)
"""
_TOKEN = re.compile(r"\bas \w+|\w+|[{},*]")
_ROOT_FILES = ("lib.rs", "main.rs", "mod.rs")


def _split(tree: str) -> Iterator[Import]:
    """`a::{b, c::*}` gives `a::b` and `a::c::*`."""
    segments: list[str] = []
    opened = [0]
    for token in _TOKEN.findall(tree + ","):
        if token == "{":
            opened.append(len(segments))
        elif token in ",}":
            if len(segments) > opened[-1]:
                yield Import("::".join(segments), segments[-1])
            if token == "}" and len(opened) > 1:
                opened.pop()
            del segments[opened[-1] :]
        elif not token.startswith("as ") and (token != "self" or not segments):
            segments.append(token)


def _resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    first, *rest = imported.module.split("::")
    own = _module_folder(path)
    if first == "crate":
        start = next((folder for folder in ancestors(path) if _file_of(catalog, folder, _ROOT_FILES[:2])), own)
    elif first == "self":
        start = own
    elif first == "super":
        start = dirname(own)
    elif _file_of(catalog, join(own, first)):
        start = join(own, first)
    elif first in catalog.table(_crates):
        start = catalog.table(_crates)[first]
    else:
        return []
    while rest[:1] == ["super"]:
        start, rest = dirname(start), rest[1:]
    files = (_file_of(catalog, join(start, *rest[:depth])) for depth in range(len(rest), -1, -1))
    return [file for file in files if file][:1]


def _module_folder(path: str) -> str:
    """Where the file's submodules lie."""
    is_root = basename(path) in _ROOT_FILES or basename(dirname(path)) in ("tests", "examples", "benches", "bin")
    return dirname(path) if is_root else path.removesuffix(".rs")


def _file_of(catalog: Catalog, module: str, names: tuple[str, ...] = _ROOT_FILES) -> str | None:
    candidates = [join(module, name) for name in names] + ([f"{module}.rs"] if "mod.rs" in names else [])
    return next((path for path in candidates if path in catalog.files), None)


def _crates(catalog: Catalog) -> dict[str, str]:
    crates = {}
    for path in catalog.by_name.get("Cargo.toml", ()):
        manifest = read_toml(catalog.text(path))
        name = text_at(manifest, "lib", "name") or text_at(manifest, "package", "name")
        crates[name.replace("-", "_")] = join(dirname(path), "src")
    return crates


RUST = IndexedLanguage(_QUERY, _resolve, split=_split)
