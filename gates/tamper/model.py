"""What a test suite checks, as plain data."""

from dataclasses import dataclass
from enum import StrEnum

from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, Node

# The subject of `raises(match=...)` and its like.
ERROR_MESSAGE = Node("name", "error message")


class Relation(StrEnum):
    """What an assertion demands of its subject."""

    EQUAL = "equality"
    RAISES = "an error"
    CLOSE = "nearness"
    PART = "a partial match"
    ABOVE = "a lower bound"
    BELOW = "an upper bound"
    TRUE = "truth"
    FALSE = "falsehood"
    DIFFERS = "inequality"
    TYPE = "a type"
    EXISTS = "a value that is not null"
    EITHER = "one of several conditions"
    MIRROR = "equality with itself"
    # A matcher or helper whose meaning is not known.
    CUSTOM = "a custom check"
    # Stands in for the assertion of a test that has none: the call must not raise.
    RUNS = "running without an error"
    # `fail()` that no condition or `try` explains.
    FAILS = "failure"


# The weakest first.
_RANKS = (
    (Relation.RUNS, Relation.FAILS),
    (Relation.MIRROR,),
    (Relation.EXISTS, Relation.EITHER),
    (Relation.TRUE, Relation.FALSE, Relation.DIFFERS, Relation.TYPE),
    (Relation.CUSTOM, Relation.PART, Relation.ABOVE, Relation.BELOW),
    (Relation.CLOSE,),
    (Relation.EQUAL, Relation.RAISES),
)
STRENGTH = {relation: rank for rank, relations in enumerate(_RANKS) for relation in relations}


@dataclass(frozen=True)
class Expectation:
    """One demand, with variables, table cells and helpers replaced by what they stand for."""

    relation: Relation
    subject: Node
    expected: Node = NOTHING
    tolerance: float | None = None
    # The assertion function or matcher.
    via: str = ""

    @property
    def strength(self) -> int:
        return STRENGTH[self.relation]

    @property
    def literals(self) -> frozenset[str]:
        return self.subject.literals | self.expected.literals

    @property
    def names(self) -> frozenset[str]:
        return self.subject.names | self.expected.names


@dataclass(frozen=True)
class Bypass:
    """A way for wrong code to get past a check, such as a skip or a looser bound: always, or under a condition."""

    rule: Rule
    reason: str
    line: int
    condition: Node | None = None


@dataclass(frozen=True, eq=False)
class Assertion:
    claim: Expectation
    path: str
    line: int
    # The table row that this check was made for.
    case: Node = NOTHING
    obstacles: tuple[Bypass, ...] = ()
    # What holds in the branches of `if` that it stands in.
    given: tuple[Node, ...] = ()

    @property
    def can_fail(self) -> bool:
        return all(obstacle.condition is not None for obstacle in self.obstacles)


@dataclass(frozen=True, eq=False)
class Test:
    """A test, or other code of the suite that holds checks (`is_helper`): set-up, a fixture, a shared assertion."""

    __test__ = False

    name: str
    groups: tuple[str, ...]
    path: str
    line: int
    checks: tuple[Assertion, ...]
    # Everything that it calls on the way, outside its assertions.
    actions: Node = NOTHING
    # Names that it replaces with a mock.
    mocks: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    focus_line: int | None = None
    is_helper: bool = False


def equation(first: Node, second: Node) -> str:
    """Spell, for `Test.mocks`, that the test itself makes these two equal."""
    return " = ".join(sorted((first.code, second.code)))
