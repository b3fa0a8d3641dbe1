"""Calls that are not assertions but change what a test can show: skips, mocks, promises that nothing awaits."""

from gates.tamper.model import Bypass
from gates.tamper.reading.values import negate
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, TRUE, Node, call, name

_SKIP_NAMES = frozenset(
    {"skip", "skipTest", "xfail", "Skip", "Skipf", "SkipNow", "todo", "abort", "SkipTest", "pending"}
)
_SKIP_OWNERS = frozenset({"pytest", "unittest", "t", "b", "tb", "T", "ctx", "context", "test", "Assumptions"})
_LATER = frozenset({"resolves", "rejects", "then", "setTimeout", "setImmediate", "nextTick", "waitFor", "poll"})
_EXITS = frozenset({"exit", "_exit", "Exit"})
_STUBBING = ("mockReturn", "mockImplementation", "mockResolved", "mockRejected", "returns", "resolves", "callsFake")
_MOCK_MAKERS = frozenset({"mock", "Mock", "MagicMock", "AsyncMock", "create_autospec"})


def skip_condition(node: Node) -> Node | None:
    """Return the condition under which this call ends the test without a verdict."""
    if node.kind != "call":
        return None
    first = next(iter(node.arguments), NOTHING)
    if node.name in _SKIP_NAMES and (node.receiver is NOTHING or node.receiver.name in _SKIP_OWNERS):
        return first if node.name == "skip" and first.kind == "op" and first.text not in ("+", "%") else TRUE
    if node.name in ("fail", "fixme") and node.receiver.code == "test":  # Playwright
        return first if first.kind == "op" else TRUE
    if node.name in _EXITS and node.receiver.name in ("os", "sys", "process", "System", "pytest"):
        return TRUE if first is NOTHING or first.text == "0" or node.receiver.name == "pytest" else None
    if node.name == "importorskip":
        return call("missing", first)
    if node.name in ("assume", "pre") and node.receiver.name in ("", "hypothesis", "fc") and first.kind == "op":
        return negate(first)
    if node.name in ("assumeTrue", "assumeFalse"):
        condition = next((argument for argument in node.arguments if argument.string is None), first)
        return negate(condition) if node.name == "assumeTrue" else condition
    return node if any(link.name.startswith(("assumeThat", "assumeNo")) for link in node.chain()) else None


def allows_retries(node: Node) -> bool:
    """Recognise `jest.retryTimes(3)`, mocha's `this.retries(3)` and the like."""
    is_setter = node.name == "retryTimes" or (node.name == "retries" and node.receiver is NOTHING)
    return is_setter and any(argument.number for argument in node.arguments)


def mocked_by(node: Node) -> list[str]:
    """List the names that this call replaces with a mock."""
    links = node.chain()
    words = [link.name for link in links]
    if node.name in ("patch", "setattr") or words[-2:] in (["patch", "object"], ["mock", "method"]):
        target = next((argument.string for argument in node.arguments[:2] if argument.string), "")
        return [] if node.keyword("wraps") or "/" in target else [target.rpartition(".")[2]]
    if node.name in _MOCK_MAKERS:
        return [(node.keyword("spec") or next(iter(node.arguments), NOTHING)).name]
    if any(word.startswith(_STUBBING) for word in words):
        return [link.body.string or "" for link in links if link.name in ("spyOn", "stub") and link.arguments]
    if words[0] in ("when", "given") and links[0].arguments:
        return [links[0].body.name]
    return [node.name] if words[0] in ("doReturn", "doNothing", "doAnswer") and "when" in words else []


def left_behind(written: Node, value: Node, tags: set[str]) -> list[Bypass]:
    """List what keeps the checks in a JavaScript statement that nothing awaits from running before the test ends."""
    if value.name.lower().endswith("done"):
        tags.discard("callback")
    if "callback" in tags:
        return []
    if any(link.name in _LATER for link in value.chain()):
        return [Bypass(Rule.ASSERTION_SWALLOWED, "is never awaited", written.line)]
    parameters = written.body.parts[0].parts if written.body.kind == "function" else ()
    # Such a callback is seldom called at once. A listener is called whenever the test causes its event.
    if len(parameters) > 1 and parameters[0].text in ("err", "error") and written.name not in ("on", "once", "use"):
        return [Bypass(Rule.ASSERTION_SWALLOWED, "may run after the test has ended", written.line, name("late"))]
    return []


def returns_value(function: Node, language: str) -> bool:
    return language == "rust" or any(node.parts for node in function.body.find("return"))


def raises_outright(statement: Node) -> bool:
    """Tell whether the test raises an error itself, which says nothing of the code."""
    return statement.kind == "raise" or (statement.kind == "call" and statement.name == "panic")


def is_silent(handler: Node) -> bool:
    return handler.kind == "closure" and not handler.text and handler.body.name not in ("done", "reject")
