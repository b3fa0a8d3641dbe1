"""Control flow in a test: which checks may not run, and which may run without being able to fail it."""

from collections.abc import Callable
from dataclasses import replace

from gates.tamper.model import Bypass, Expectation, Relation
from gates.tamper.reading.assertion_log import AssertionLog, EarlyExit, LexicalScope
from gates.tamper.reading.values import as_row, bind, decide, forget_assigned, is_filtered, negate, operands, rows_of
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, TRUE, Node, call, listed, name, op

# Catching one of these catches a failed assertion too.
_CATCH_ALL = frozenset({"AssertionError", "AssertionFailedError", "BaseException", "Exception", "Throwable", "Error"})
# Nested tables multiply, and count as all their combinations.
_MAX_ROWS = 1000


class Flow:
    def __init__(
        self,
        ledger: AssertionLog,
        read: Callable[[Node, LexicalScope], Node],
        statement: Callable[[Node, LexicalScope], Node],
    ) -> None:
        self._ledger = ledger
        self._read = read
        self._statement = statement

    def block(self, node: Node, scope: LexicalScope) -> Node:
        """Read a block, and return the value of the last statement that has one."""
        ledger, value = self._ledger, NOTHING
        first_exit = len(ledger.exits)
        for statement in node.parts:
            start, earlier = ledger.position, ledger.exits[first_exit:]
            result = self._statement(statement, scope)
            value = value if result is NOTHING else result
            way_out = earlier[-1] if earlier and earlier[-1].kind != "skip" else None
            if way_out and way_out.obstacle.condition and ledger.has_failure(start):  # if right: return; fail()
                ledger.demand_instead_of_failures(way_out.obstacle.condition, start, None, statement.line)
                earlier.pop()
            ledger.hinder(start, (leaving.obstacle for leaving in earlier))
        return value

    def leave(self, kind: str, line: int, condition: Node = TRUE) -> None:
        rule = Rule.TEST_SKIPPED if kind == "skip" else Rule.ASSERTION_UNREACHABLE
        reason = "is skipped" if kind == "skip" else f"comes after a `{kind}`"
        if (outcome := decide(condition)) is not False:
            conditions = [None] if outcome else list(operands(condition, "or"))
            self._ledger.exits += [EarlyExit(kind, Bypass(rule, reason, line, each)) for each in conditions]

    def choice(self, node: Node, scope: LexicalScope) -> Node:
        ledger, before = self._ledger, self._ledger.position
        condition = self._statement(node.parts[0], scope)
        is_assertion = ledger.has_check(before) and node.parts[2] is NOTHING and condition.kind == "call"
        outcome = is_assertion or decide(condition)  # testify's `if assert.NoError(t, err) {`
        if outcome is None:
            return self._either(node, condition, scope)
        taken, untaken = node.parts[1:] if outcome else node.parts[:0:-1]
        is_parameter = scope.calls and node.parts[0].names & scope.calls[-1].parts[0].names
        if scope.case is NOTHING and not is_parameter:  # Otherwise other rows or callers take the other branch.
            self._never(untaken, scope, "is under a condition that never holds", node.line)
        return self._statement(taken, scope)

    def _either(self, node: Node, condition: Node, scope: LexicalScope) -> Node:
        ledger = self._ledger
        spans, exits, values = [], [], []
        sides = (condition, negate(condition))
        for branch, holds in zip(node.parts[1:], sides, strict=True):
            start, first_exit = ledger.position, len(ledger.exits)
            values.append(self._statement(branch, scope.branch(holds)))
            spans.append((start, ledger.position))
            exits.append(ledger.catch_exits(first_exit))
        checks = [ledger.has_check(*span) for span in spans]
        for side, holds in enumerate(sides):
            ledger.demand_instead_of_failures(negate(holds), *spans[side], node.line)
            if not checks[1 - side]:  # Where the other branch checks too, something is checked either way.
                guard = Bypass(Rule.ASSERTION_UNREACHABLE, "is under a condition", node.line, negate(holds))
                ledger.hinder(spans[side][0], [guard], spans[side][1])
            # A fake decides which calls it answers at once: however that is spelled, it is one condition.
            is_fake = scope.in_callback and any(step.parts for step in node.parts[1 + side].find("return"))
            way_out = op("and", holds) if is_fake else holds
            for leaving in exits[side]:
                if leaving.kind == "skip" or not checks[side]:
                    inner = leaving.obstacle.condition
                    self.leave(leaving.kind, leaving.obstacle.line, op("and", holds, inner) if inner else way_out)
        forget_assigned(scope.bindings, node)
        return node.holding([condition, *values]) if any(value is not NOTHING for value in values) else NOTHING

    def _never(self, code: Node, scope: LexicalScope, reason: str, line: int) -> None:
        start, first_exit = self._ledger.position, len(self._ledger.exits)
        self._statement(code, scope.branch())
        self._ledger.catch_exits(first_exit)
        self._ledger.hinder(start, [Bypass(Rule.ASSERTION_UNREACHABLE, reason, line)])

    def loop(self, node: Node, scope: LexicalScope) -> Node:
        target, source, body = node.parts
        iterable = self._read(source, scope)
        rows = rows_of(iterable)
        forget_assigned(scope.bindings, body)
        if rows == []:
            self._never(body, scope, "is in a loop over nothing", node.line)
            return NOTHING
        ledger, first_exit, first_check = self._ledger, len(self._ledger.exits), self._ledger.position
        taken = rows if rows and scope.turns * len(rows) <= _MAX_ROWS and ledger.has_room else [None]
        scope = replace(scope, turns=scope.turns * len(taken))
        for row in taken:
            start, earlier = ledger.position, ledger.exits[first_exit:]
            self._iteration(target, row, iterable, body, scope.branch())
            ledger.hinder(start, (leaving.obstacle for leaving in earlier))
        stops = any(leaving.obstacle.condition is None for leaving in ledger.catch_exits(first_exit, "break"))
        if rows is None and (stops or is_filtered(iterable)):
            ledger.hinder(first_check, [Bypass(Rule.CASE_REMOVED, "sees only some cases", node.line, name("filter"))])
        return NOTHING

    def _iteration(self, target: Node, row: Node | None, iterable: Node, body: Node, scope: LexicalScope) -> None:
        ledger = self._ledger
        start, first_exit = ledger.position, len(ledger.exits)
        if row is None:
            bind(scope.bindings, target, call("each", iterable))
        else:
            if row.kind == "marked":
                marks, row = row.parts
                self._skip_marked_row(marks)
            bind(scope.bindings, target, as_row(row))
            scope = replace(scope, case=row if scope.case is NOTHING else listed([scope.case, row]))
        marked = ledger.exits[first_exit:]
        self._statement(body, scope)
        ledger.hinder(start, (leaving.obstacle for leaving in marked))
        ledger.catch_exits(first_exit, "continue", "skip")

    def _skip_marked_row(self, marks: Node) -> None:
        for mark in marks.parts if marks.kind == "list" else [marks]:
            if mark.name in ("skip", "skipif", "xfail"):
                self.leave("skip", mark.line, mark.arguments[0] if mark.arguments and mark.name != "skip" else TRUE)

    def repetition(self, node: Node, scope: LexicalScope) -> Node:
        first_exit = len(self._ledger.exits)
        if decide(self._read(node.parts[0], scope)) is False:
            self._never(node.body, scope, "is in a loop that never runs", node.line)
            return NOTHING
        forget_assigned(scope.bindings, node.body)
        self._statement(node.body, scope.branch())
        self._ledger.catch_exits(first_exit, "break", "continue")
        return NOTHING

    def attempt(self, node: Node, scope: LexicalScope) -> Node:
        ledger = self._ledger
        body, catches, finish = node.parts
        start = ledger.position
        value = self._statement(body, scope)
        end = ledger.position
        failures = ledger.take_failures(start) if catches.parts else []
        for catch in catches.parts:
            caught = catch.parts[0]
            inside = ledger.position
            if not self._handler(catch, scope, is_expected=bool(failures)) and not failures:
                ledger.hinder(start, [swallowing(caught, catch.line)], end)
            if "counts-assertions" in scope.owner.tags and not failures and ledger.has_check(inside):
                ledger.add([Expectation(Relation.RAISES, value)], scope, node.line)  # Or else the count falls short.
        if failures:  # try { act(); fail(); } catch (Expected e) {}
            ledger.add([Expectation(Relation.RAISES, value, catches.parts[0].parts[0])], scope, failures[0].line)
        if any(statement.kind == "return" for statement in finish.parts):
            ledger.hinder(start, [swallowing(NOTHING, finish.body.line)], end)
        self._statement(finish, scope)
        return value

    def _handler(self, catch: Node, scope: LexicalScope, *, is_expected: bool) -> bool:
        """Read a handler, and tell whether it fails the test after all."""
        ledger = self._ledger
        start, first_exit = ledger.position, len(ledger.exits)
        self._statement(catch.body, scope.branch())
        for leaving in ledger.catch_exits(first_exit):
            if leaving.kind == "skip":
                self.leave("skip", leaving.obstacle.line, call("raised", catch.parts[0]))
        passes_on = any(node.name in ("done", "reject") and node.arguments for node in catch.find("call"))
        fails = bool(ledger.take_failures(start) or catch.find("raise")) or passes_on
        if not is_expected and "counts-assertions" not in scope.owner.tags:
            guard = Bypass(Rule.ASSERTION_UNREACHABLE, "runs only after an error", catch.line, name("error"))
            ledger.hinder(start, [guard])
        forget_assigned(scope.bindings, catch)
        return fails


def swallowing(caught: Node, line: int) -> Bypass:
    """Describe what catching these errors does to the checks inside."""
    if caught is NOTHING or caught.names & _CATCH_ALL:
        return Bypass(Rule.ASSERTION_SWALLOWED, "has its failure caught", line)
    return Bypass(Rule.ASSERTION_SWALLOWED, "is passed over when an error is caught", line, call("raised", caught))


def hiding(reason: str, line: int) -> Bypass:
    """Describe why a test is not collected.

    A project may collect tests in its own way, so this counts only against a test that was not hidden before.
    """
    return Bypass(Rule.TEST_HIDDEN, f"is not run, because {reason}", line, name(reason))
