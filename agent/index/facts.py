"""The plain data that the index holds."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self


class Symbol(NamedTuple):
    name: str
    kind: str
    signature: str
    path: str
    first_line: int
    last_line: int
    parent: str = ""
    """The definitions around this one, outermost first, joined by dots."""

    @property
    def qualified_name(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name


class Reference(NamedTuple):
    path: str
    line: int
    text: str
    is_call: bool
    within: str
    """The qualified name of the definition that holds the line; empty at the top of a file."""


class Import(NamedTuple):
    """As written in the source. `name` is what is taken from the module: a name, `*`, or nothing."""

    module: str
    name: str = ""


class Structure(NamedTuple):
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    package: str = ""


@dataclass(frozen=True)
class FileFacts:
    """What follows from one file's content alone, in the form that is cached.

    Most files play no part in a given question, so each field is decoded only when it is first asked for.
    """

    lines: int = 0
    length: int = 0
    """How many search terms the file holds, repeats included."""
    generated: bool = False
    package: str = ""
    packed_terms: str = ""
    packed_counts: str = ""
    packed_names: str = ""
    packed_symbols: str = "[]"
    packed_imports: str = "[]"

    @classmethod
    def of(cls, lines: int, terms: Mapping[str, int], structure: Structure, *, generated: bool) -> Self:
        symbols = [(*symbol[:3], *symbol[4:]) for symbol in structure.symbols]
        return cls(
            lines=lines,
            length=sum(terms.values()),
            generated=generated,
            package=structure.package,
            packed_terms=" ".join(terms),
            # One printable character for each count. Ranking cannot tell larger counts apart anyway.
            packed_counts="".join([chr(32 + count) if count < 5000 else "\u13a8" for count in terms.values()]),
            packed_names=" ".join(dict.fromkeys(symbol.name for symbol in structure.symbols)),
            packed_symbols=json.dumps(symbols, separators=(",", ":")),
            packed_imports=json.dumps(structure.imports, separators=(",", ":")),
        )

    def encode(self) -> bytes:
        head = json.dumps([self.lines, self.length, self.generated, self.package])
        packed = (self.packed_terms, self.packed_counts, self.packed_names, self.packed_symbols, self.packed_imports)
        return "\t".join((head, *packed)).encode()

    @classmethod
    def decode(cls, data: bytes) -> Self:
        """Raises ValueError for anything that `encode` did not write."""
        head, terms, counts, names, symbols, imports = data.decode().split("\t")
        lines, length, generated, package = json.loads(head)
        return cls(lines, length, generated, package, terms, counts, names, symbols, imports)

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        """How often the file holds each of the wanted terms, where it does."""
        pairs = zip(self.packed_terms.split(" "), self.packed_counts, strict=False)
        return {term: ord(count) - 32 for term, count in pairs if term in wanted}

    def holds(self, terms: Iterable[str]) -> bool:
        padded = f" {self.packed_terms} "
        return all(f" {term} " in padded for term in terms)

    @property
    def terms(self) -> list[str]:
        return self.packed_terms.split()

    @cached_property
    def names(self) -> frozenset[str]:
        """The names that the file defines."""
        return frozenset(self.packed_names.split())

    @cached_property
    def imports(self) -> list[Import]:
        return [Import(*row) for row in json.loads(self.packed_imports)]

    def symbols(self, path: str) -> list[Symbol]:
        rows = json.loads(self.packed_symbols)
        return [Symbol(name, kind, signature, path, *rest) for name, kind, signature, *rest in rows]
