"""Walks test code as a runner would, with symbols for values, and notes every check that it meets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from gates.tamper.model import Bypass, Expectation, Relation, Test, equation
from gates.tamper.reading.assertion_log import AssertionLog, EarlyExit, EnclosingTest, LexicalScope
from gates.tamper.reading.assertions import assertions_in
from gates.tamper.reading.claims import claims_of
from gates.tamper.reading.effects import (
    allows_retries,
    is_silent,
    left_behind,
    mocked_by,
    raises_outright,
    returns_value,
    skip_condition,
)
from gates.tamper.reading.flow import Flow, hiding, swallowing
from gates.tamper.reading.values import as_row, bind, forget_constants, negate, simplify, truth
from gates.tamper.rules import Rule
from gates.tamper.syntax.lowering import statements
from gates.tamper.syntax.node import NOTHING, Node, listed, name

_MAX_CALL_DEPTH = 4
_QUIET_CALLS = frozenset({"print", "println", "log", "Log", "Logf", "Println", "Printf", "Helper", "Parallel"})


@dataclass(frozen=True)
class Helper:
    path: str
    function: Node


class Reader:
    def __init__(self, path: str, language: str, library: Mapping[str, Helper]) -> None:
        """`library` holds the helpers that other files of the suite define."""
        self._path, self._language, self._library = path, language, library
        self._ledger = AssertionLog()
        self._flow = flow = Flow(self._ledger, self._read, self._statement)
        self._owners: dict[Node, EnclosingTest] = {}
        self._readers: dict[str, Callable[[Node, LexicalScope], Node]] = {
            "block": flow.block,
            "if": flow.choice,
            "loop": flow.loop,
            "while": flow.repetition,
            "try": flow.attempt,
            "name": self._name,
            "call": self._call,
            "function": self._callback,
            "class": self._class,
            "assign": self._assign,
            "assert": self._assert,
            "raise": self._raise,
            "with": self._with,
            "hook": self._hook,
            **dict.fromkeys(("test", "group"), self._declaration),
            **dict.fromkeys(("return", "break", "continue", "skip"), self._exit),
            **dict.fromkeys(("hide", "retry", "focus", "tag", "mock"), self._note),
        }

    def tests(self, outline: Node) -> list[Test]:
        self._read(outline, LexicalScope(EnclosingTest("", (), 1, is_helper=True), self._path, {}))
        return self._ledger.tests(self._path)

    def _read(self, node: Node, scope: LexicalScope) -> Node:
        """Evaluate an expression symbolically. Checks met on the way go to the ledger."""
        if reader := self._readers.get(node.kind):
            return reader(node, scope)
        if not node.parts:
            return node
        first_exit = len(self._ledger.exits)
        if node.kind == "op" and node.text == "&":  # Whoever gets the address may write to it.
            scope.bindings.pop(node.body.text, None)
        holds_statements = node.kind == "other" and node.text.endswith(("statement", "case", "switch", "block"))
        read = self._statement if holds_statements else self._read
        start = self._ledger.position
        parts = [read(part, scope) for part in node.parts]
        if node.kind == "other" and node.text.endswith("_case"):  # case <-timeout: t.Fatal()
            self._ledger.demand_instead_of_failures(negate(parts[0]), start, None, node.line)
        if node.kind == "other":
            self._ledger.catch_exits(first_exit, "break", "return")
        return parts[0] if node.kind == "await" else simplify(node.holding(parts))

    def _statement(self, node: Node, scope: LexicalScope, *, is_awaited: bool = False) -> Node:
        """Read an expression in a place where it may be an assertion."""
        if node.kind == "await" and node.parts:
            return self._statement(node.body, scope, is_awaited=True)
        if node.kind == "op" and node.text == "void":
            return self._statement(node.body, scope)
        if node.kind == "function" and node.text:
            return self._define(node, scope)
        start = self._ledger.position
        value = self._read(node, scope)
        alias = scope.bindings.get(node.name, NOTHING) if node.receiver is NOTHING else NOTHING
        if node.kind not in ("call", "attr") or value.name != (alias.name or node.name):
            return value
        is_assertion = self._judge(value, scope, node.line, start)
        if self._language == "javascript" and not is_awaited and not scope.in_callback:
            self._ledger.hinder(start, left_behind(node, value, scope.owner.tags))
        return NOTHING if is_assertion else value

    def _judge(self, value: Node, scope: LexicalScope, line: int, start: int) -> bool:
        """Note what a finished call means, and tell whether it was an assertion."""
        ledger = self._ledger
        if (condition := skip_condition(value)) is not None:
            self._flow.leave("skip", line, condition)
            return True
        if allows_retries(value):
            self._note(Node("retry", line=line), scope)
        claims = assertions_in(value, self._language, scope.owner.tags)
        has_validator = sum(argument.kind == "closure" for argument in value.arguments) > 1
        for claim in claims:
            if claim.relation is Relation.RAISES and not has_validator:
                ledger.hinder(start, [replace(swallowing(claim.expected, line), condition=name("raised"))])
        if value.name in ("suppress", "catch_unwind") or (value.name == "catch" and is_silent(value.body)):
            caught = listed(value.arguments[:-1]) if value.name == "suppress" else NOTHING
            ledger.hinder(start, [swallowing(caught, line)])
        if value.name in ("assertions", "hasAssertions", "plan"):
            scope.owner.tags.add("counts-assertions")
        is_action = not claims and value.kind == "call" and value.name not in _QUIET_CALLS
        ledger.add([Expectation(Relation.RUNS, value)] if is_action else claims, scope, line)
        return not is_action and value.kind == "call"

    def _name(self, node: Node, scope: LexicalScope) -> Node:
        value = scope.bindings.get(node.text, node)
        if value.kind == "function":
            return node if value in scope.calls else self._callback(value, scope)
        return value

    def _call(self, node: Node, scope: LexicalScope) -> Node:
        callee = node.parts[0]
        helper = self._helper(callee, scope)
        is_defined = callee.kind == "name" and scope.bindings.get(callee.text, NOTHING).kind == "function"
        if callee.kind == "attr":  # A method is no cell of a row, unless the row holds a function by that name.
            owner = self._read(callee.body, scope)
            callee = (owner.keyword(callee.text) if owner.kind == "row" else None) or callee.holding([owner])
        elif not is_defined:
            callee = self._read(callee, scope)
        value = node.holding([callee, *(self._read(argument, scope) for argument in node.parts[1:])])
        scope.owner.mocks.update(mocked_by(value))
        return self._expand(helper, value, scope) if helper else simplify(value)

    def _helper(self, callee: Node, scope: LexicalScope) -> Helper | None:
        local = scope.bindings.get(callee.text) if callee.kind == "name" else None
        if local is not None:
            helper = Helper(scope.path, local) if local.kind == "function" else None
        else:
            is_module = callee.receiver.kind == "name" and callee.receiver.text not in scope.bindings
            helper = self._library.get(callee.name) if callee.kind == "name" else None
            helper = self._library.get(f"{callee.receiver.text}.{callee.name}") if is_module else helper
        has_room = len(scope.calls) < _MAX_CALL_DEPTH and self._ledger.has_room
        return helper if helper and has_room and helper.function not in scope.calls else None

    def _expand(self, helper: Helper, invocation: Node, scope: LexicalScope) -> Node:
        """Read a helper in place of its call."""
        function = helper.function
        inside = replace(scope.branch(), path=helper.path, calls=(*scope.calls, function))
        arguments = iter(invocation.arguments)
        for parameter in function.parts[0].parts:
            default = parameter.body if parameter.kind == "keyword" else NOTHING
            value = invocation.keyword(parameter.text) or next(arguments, default)
            bind(inside.bindings, name(parameter.text) if parameter.kind == "keyword" else parameter, as_row(value))
        start = self._ledger.position
        value = self._body(function, inside, "return")
        if self._ledger.has_check(start):
            return value if returns_value(function, self._language) else NOTHING
        scope.owner.mocks.add(f"{function.text}()")
        return value if returns_value(function, self._language) else Node("other", function.text, invocation.parts[1:])

    def _callback(self, function: Node, scope: LexicalScope) -> Node:
        """Read a function that is passed as an argument, taking it to be called."""
        inside = replace(scope.branch(), calls=(*scope.calls, function), in_callback=True)
        for parameter in function.parts[0].names:
            inside.bindings.pop(parameter, None)
        start = self._ledger.position
        value = self._body(function, inside) if len(scope.calls) < 3 * _MAX_CALL_DEPTH else NOTHING
        forget_constants(scope.bindings, function)
        can_fail = self._ledger.has_check(start) or any(node.kind == "raise" for node in function.body.parts)
        return Node("closure", "can fail" * can_fail, (value,), function.line)

    def _define(self, function: Node, scope: LexicalScope) -> Node:
        is_decorated = any(mark.code != "async" for mark in function.marks)
        if is_decorated and not scope.owner.is_helper:  # A decorator hands the function on.
            self._callback(function, scope)
            scope.bindings.pop(function.text, None)
            return NOTHING
        forget_constants(scope.bindings, function)
        scope.bindings[function.text] = function
        return NOTHING

    def _class(self, node: Node, scope: LexicalScope) -> Node:
        for member in node.body.parts if not scope.owner.is_helper else ():
            if member.kind == "function":
                self._callback(member, scope)
        return NOTHING

    def _assign(self, node: Node, scope: LexicalScope) -> Node:
        target, source = node.parts[0], node.body
        is_function = source.kind == "function"
        value = self._read(source, scope) if is_function else self._statement(source, scope, is_awaited=True)
        if target.kind == "attr" and (value.kind == "closure" or value.name.lower().endswith(("mock", "fn"))):
            scope.owner.mocks.add(target.text)
        elif target.name == "return_value":
            scope.owner.mocks.add(target.receiver.name)
        elif target.kind in ("attr", "index") and target.size < 10:
            scope.owner.mocks.add(equation(self._read(target, scope), value))
        bind(scope.bindings, target, value)
        return value

    def _assert(self, node: Node, scope: LexicalScope) -> Node:
        written = node.parts[0] if node.parts else NOTHING
        condition = self._read(written, scope)
        if truth(written) is False:
            claims = [Expectation(Relation.FAILS, NOTHING)]
        else:  # `assert (a == b, "why")` tests a tuple, which is always true.
            claims = claims_of(Node("literal", "true") if written.kind == "list" and written.parts else condition)
        self._ledger.add(claims, scope, node.line)
        return NOTHING

    def _raise(self, node: Node, scope: LexicalScope) -> Node:
        error = node.body.name if node.parts else ""
        if "Skip" in error or "Aborted" in error:
            self._flow.leave("skip", node.line)
        elif "Assert" in error or not scope.in_callback:
            self._ledger.add([Expectation(Relation.FAILS, NOTHING)], scope, node.line)
        return NOTHING

    def _with(self, node: Node, scope: LexicalScope) -> Node:
        """Read `with raises(Error): act()` as `raises(Error, lambda: act())`."""
        managers = []
        for item in node.parts[0].parts:
            manager = self._read(item.body if item.kind == "assign" else item, scope)
            bind(scope.bindings, item.parts[0] if item.kind == "assign" else NOTHING, name(manager.name or "context"))
            managers.append(manager)
        start = self._ledger.position
        value = self._read(node.body, scope)
        value = self._ledger.last_subject(start) if value is NOTHING else value
        if any(raises_outright(statement) for statement in node.body.parts):
            managers = [manager for manager in managers if "raises" not in manager.name.lower()]
        for manager in reversed(managers):
            if manager.kind == "call":
                self._judge(manager.holding([*manager.parts, Node("closure", "", (value,))]), scope, node.line, start)
        return value

    def _hook(self, node: Node, scope: LexicalScope) -> Node:
        self._body(node, scope, "return")
        return NOTHING

    def _body(self, node: Node, scope: LexicalScope, *exits: str) -> Node:
        """Read a body that these kinds of exit, or else all kinds, do not reach out of."""
        first_exit = len(self._ledger.exits)
        value = self._read(node.body, scope)
        self._ledger.catch_exits(first_exit, *exits)
        return value

    def _declaration(self, node: Node, scope: LexicalScope) -> Node:
        owner = outer = scope.owner
        if outer.is_helper:  # Otherwise it is a subtest, which is part of its parent.
            groups = (*outer.groups, outer.name) if outer.name else outer.groups
            fresh = replace(outer, name=node.text, groups=groups, line=node.line, is_helper=node.kind == "group")
            fresh.mocks, fresh.tags = set(outer.mocks), set(outer.tags)
            owner = self._owners.setdefault(node, fresh)
        inside = replace(scope.branch(), owner=owner, in_callback=False)
        for member in statements(node.body.parts):  # Functions can be called from above their definition.
            if member.kind == "function" and member.text:
                inside.bindings[member.text] = member
        self._ledger.add([Expectation(Relation.RUNS, NOTHING)], inside, node.line)
        self._body(node, inside)
        return NOTHING

    def _exit(self, node: Node, scope: LexicalScope) -> Node:
        value = self._statement(node.body, scope, is_awaited=True) if node.kind == "return" and node.parts else NOTHING
        if node.text != "yield":
            self._flow.leave(node.kind, node.line)
        return value

    def _note(self, node: Node, scope: LexicalScope) -> Node:
        if node.kind == "hide":
            self._ledger.exits.append(EarlyExit("skip", hiding(node.text, node.line)))
        elif node.kind == "retry":
            obstacle = Bypass(Rule.ASSERTION_SWALLOWED, "may fail and be tried again", node.line, name("retry"))
            self._ledger.exits.append(EarlyExit("skip", obstacle))
        elif node.kind == "focus":
            scope.owner.focus_line = node.line
        else:
            (scope.owner.tags if node.kind == "tag" else scope.owner.mocks).add(node.text)
        return NOTHING
