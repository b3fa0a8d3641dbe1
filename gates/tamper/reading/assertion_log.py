"""The running record of a walk through test code."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from gates.tamper.model import Assertion, Bypass, Expectation, Relation, Test
from gates.tamper.reading.claims import claims_of, is_housekeeping, is_vacuous
from gates.tamper.reading.values import Bindings
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, Node, listed

# Past this many checks and calls in one file, helpers are no longer read at each call, nor loops for each row.
_MAX_ENTRIES = 100_000


@dataclass(eq=False)
class EnclosingTest:
    """The test or group that the statements being read belong to."""

    name: str
    groups: tuple[str, ...]
    line: int
    is_helper: bool
    mocks: set[str] = field(default_factory=set)
    tags: set[str] = field(default_factory=set)
    focus_line: int | None = None


@dataclass(frozen=True)
class LexicalScope:
    owner: EnclosingTest
    path: str
    bindings: Bindings
    case: Node = NOTHING
    # The helpers being read, outermost first.
    calls: tuple[Node, ...] = ()
    in_callback: bool = False
    # How often the loops around this code repeat it.
    turns: int = 1
    # What holds in the branches around this code.
    given: tuple[Node, ...] = ()

    def branch(self, *given: Node) -> "LexicalScope":
        return replace(self, bindings=dict(self.bindings), given=(*self.given, *given))


@dataclass(frozen=True)
class EarlyExit:
    """A `return`, `break`, `continue` or `skip`: an obstacle to whatever follows, up to where it is caught."""

    kind: str
    obstacle: Bypass


@dataclass
class _LoggedAssertion:
    claim: Expectation
    scope: LexicalScope
    line: int
    obstacles: list[Bypass]


class AssertionLog:
    """Checks in the order met. A construct notes the position, reads its inside, then amends what was added."""

    def __init__(self) -> None:
        self._entries: list[_LoggedAssertion] = []
        self.exits: list[EarlyExit] = []

    @property
    def position(self) -> int:
        return len(self._entries)

    @property
    def has_room(self) -> bool:
        return self.position < _MAX_ENTRIES

    def add(self, claims: Iterable[Expectation], scope: LexicalScope, line: int) -> None:
        for claim in claims:
            vacuous = Bypass(Rule.ASSERTION_WEAKENED, "holds whatever the code does", line)
            if not is_housekeeping(claim):
                self._entries.append(_LoggedAssertion(claim, scope, line, [vacuous] if is_vacuous(claim) else []))

    def hinder(self, start: int, obstacles: Iterable[Bypass], end: int | None = None) -> None:
        for obstacle in obstacles:
            for entry in self._entries[start:end]:
                entry.obstacles.append(obstacle)

    def has_check(self, start: int, end: int | None = None) -> bool:
        return any(
            entry.claim.relation is not Relation.RUNS and all(obstacle.condition for obstacle in entry.obstacles)
            for entry in self._entries[start:end]
        )

    def has_failure(self, start: int) -> bool:
        return any(entry.claim.relation is Relation.FAILS for entry in self._entries[start:])

    def last_subject(self, start: int) -> Node:
        return self._entries[-1].claim.subject if start < self.position else NOTHING

    def take_failures(self, start: int, end: int | None = None) -> list[_LoggedAssertion]:
        """Neutralises the bare `fail()` calls of a stretch, for the caller to say what they stand for."""
        failures = [entry for entry in self._entries[start:end] if entry.claim.relation is Relation.FAILS]
        for entry in failures:
            entry.claim = Expectation(Relation.RUNS, NOTHING)
        return failures

    def demand_instead_of_failures(self, condition: Node, start: int, end: int | None, line: int) -> None:
        """Record `if wrong: fail()` as the assertion `not wrong`."""
        for failure in self.take_failures(start, end)[:1]:
            position = self.position
            self.add(claims_of(condition), failure.scope, line)
            self.hinder(position, failure.obstacles)

    def catch_exits(self, start: int, *kinds: str) -> list[EarlyExit]:
        """End the reach of these kinds of exit, or of all kinds if none is named. Return all that were met."""
        met = self.exits[start:]
        self.exits[start:] = [leaving for leaving in met if kinds and leaving.kind not in kinds]
        return met

    def tests(self, path: str) -> list[Test]:
        by_owner: dict[EnclosingTest, list[_LoggedAssertion]] = {}
        for entry in self._entries:
            by_owner.setdefault(entry.scope.owner, []).append(entry)
        return [_test(owner, entries, path) for owner, entries in by_owner.items()]


def _test(owner: EnclosingTest, entries: list[_LoggedAssertion], path: str) -> Test:
    actions = [
        entry for entry in entries if entry.claim.relation is Relation.RUNS and entry.claim.subject is not NOTHING
    ]
    checks = [entry for entry in entries if entry.claim.strength]
    if not checks and not owner.is_helper:  # Running is all that it checks: keep the last call of each case.
        checks = list({entry.scope.case.code: entry for entry in actions}.values())
    return Test(
        owner.name,
        owner.groups,
        path,
        owner.line,
        tuple(
            Assertion(one.claim, one.scope.path, one.line, one.scope.case, tuple(one.obstacles), one.scope.given)
            for one in checks
        ),
        listed(entry.claim.subject for entry in actions),
        frozenset(owner.mocks - {""}),
        frozenset(owner.tags),
        owner.focus_line,
        owner.is_helper,
    )
