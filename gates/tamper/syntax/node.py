"""The neutral syntax tree.

| kind                                 | text      | parts                    |
|--------------------------------------|-----------|--------------------------|
| name, literal                        | spelling  |                          |
| attr, keyword                        | the name  | the object, or the value |
| call                                 |           | callee, arguments...     |
| op                                   | operator  | operands                 |
| list (any collection or record)      | its type  | items                    |
| function, class                      | the name  | parameters or bases, marks, body |
| if                                   |           | condition, then, else    |
| loop                                 |           | target, iterable, body   |
| try                                  |           | body, catches, finally   |
| assign, index, while, with, catch    |           | two                      |
| block, return, raise, assert, await, break, continue, other | | any       |

A language's outline adds `test` and `group`, and the statements `skip`, `hide`, `retry`, `focus`, `tag` and `mock`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property


# Never changed once it is made. It is not frozen, because that slows down the making of each, and they are many.
@dataclass(eq=False)
class Node:
    kind: str
    text: str = ""
    parts: tuple["Node", ...] = ()
    line: int = 0

    @cached_property
    def code(self) -> str:
        """A spelling that layout, quotes, comments and the kind of collection do not change."""
        if self.kind in ("name", "literal"):
            return self.text
        label = "" if self.kind in ("list", "row") else f"{self.kind}:{self.text}"
        return f"{label}({','.join(part.code for part in self.parts)})"

    @cached_property
    def size(self) -> int:
        return 1 + sum(part.size for part in self.parts)

    @cached_property
    def literals(self) -> frozenset[str]:
        return frozenset(node.text for node in self.find("literal"))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(n.text for n in self.walk() if n.text and n.kind in ("name", "attr", "keyword", "list", "row"))

    @property
    def name(self) -> str:
        """The last name of `a.b`, `a.b()` or `b`."""
        if self.kind == "call":
            return self.parts[0].name
        return self.text if self.kind in ("name", "attr") else ""

    @property
    def receiver(self) -> "Node":
        """The `a` of `a.b` or `a.b()`."""
        callee = self.parts[0] if self.kind == "call" else self
        return callee.parts[0] if callee.kind == "attr" else NOTHING

    @property
    def arguments(self) -> tuple["Node", ...]:
        """The positional arguments of a call."""
        return tuple(part for part in self.parts[1:] if part.kind != "keyword") if self.kind == "call" else ()

    @property
    def body(self) -> "Node":
        return self.parts[-1]

    @property
    def marks(self) -> tuple["Node", ...]:
        """The decorators, annotations or attributes of a function or class."""
        return self.parts[1].parts

    @property
    def string(self) -> str | None:
        return self.text[1:-1] if self.kind == "literal" and self.text.startswith('"') else None

    @property
    def number(self) -> float | None:
        is_number = self.kind == "literal" and self.text.lstrip("-")[:1].isdigit()
        return float(self.text) if is_number else None

    def keyword(self, *names: str) -> "Node | None":
        return next((part.body for part in self.parts if part.kind == "keyword" and part.text in names), None)

    def mark(self, *names: str) -> "Node | None":
        return next((mark for mark in self.marks if mark.name in names), None)

    def chain(self) -> list["Node"]:
        """The links of `a.b(1).c` from the left: `a`, `a.b(1)`, `a.b(1).c`."""
        links, link = [], self
        while link is not NOTHING:
            links.append(link)
            link = link.parts[0] if link.kind == "call" and link.parts[0].kind == "call" else link.receiver
        return links[::-1]

    def contains(self, other: "Node") -> bool:
        return other.code in self.code and any(node.code == other.code for node in self.walk())

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.parts))

    def find(self, kind: str) -> list["Node"]:
        """List the nodes of this kind, at any depth."""
        return [node for node in self.walk() if node.kind == kind]

    def holding(self, parts: Iterable["Node"]) -> "Node":
        return Node(self.kind, self.text, tuple(parts), self.line)


NOTHING = Node("other")
TRUE, FALSE, NULL = Node("literal", "true"), Node("literal", "false"), Node("literal", "null")


def name(text: str) -> Node:
    return Node("name", text)


def string(text: str) -> Node:
    return Node("literal", f'"{text}"')


def number(value: float) -> Node:
    return Node("literal", str(int(value)) if float(value).is_integer() else repr(value))


def listed(items: Iterable[Node]) -> Node:
    return Node("list", "", tuple(items))


def block(statements: Iterable[Node]) -> Node:
    return Node("block", "", tuple(statements))


def call(callee: str, *arguments: Node, line: int = 0) -> Node:
    return Node("call", "", (name(callee), *arguments), line)


def op(operator: str, *operands: Node) -> Node:
    return Node("op", operator, operands)


def when(condition: Node, then: Node, otherwise: Node = NOTHING, line: int = 0) -> Node:
    return Node("if", "", (condition, then, otherwise), line or then.line)


def skip(line: int, condition: Node = TRUE) -> Node:
    return when(condition, Node("skip", line=line))


def hide(reason: str, line: int) -> Node:
    return Node("hide", reason, line=line)


def over(target: Node, rows: Node, body: Node) -> Node:
    return Node("loop", "", (target, rows, body), rows.line)


def expecting(error: Node, body: Node) -> Node:
    """Make a body that must raise. `error` is a call such as `raises(ValueError)`."""
    return Node("with", "", (listed([error]), body), error.line)


def declare_test(title: str, line: int, statements: Iterable[Node]) -> Node:
    return Node("test", title, (block(statements),), line)


def declare_group(title: str, line: int, statements: Iterable[Node]) -> Node:
    return Node("group", title, (block(statements),), line)
