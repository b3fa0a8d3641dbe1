"""What each library says about a mock's calls, as one condition: that there was one, how many, and with what."""

import re
from collections.abc import Iterable

from gates.tamper.syntax.node import NOTHING, Node, listed, name, number, op

_SINON_QUESTION = re.compile(r"called(?:Once)?(?:With(?:Exactly)?)?")


def called(source: Node, mock: Node, arguments: tuple[Node, ...]) -> Node:
    """Build the condition for a matcher on a mock, such as `assert_called_once_with(...)`."""
    spelled = source.name.lower()
    keywords = [part for part in source.parts if part.kind == "keyword"]
    count = [op("==", _count(mock), number(1))] if "once" in spelled else []
    given = [_given(mock, (*arguments, *keywords))] if "with" in spelled else []
    return op("and", mock, *count, *given)


def asked_of_spy(condition: Node) -> Node | None:
    """Read sinon's `spy.calledOnce` and `spy.calledWith(1)`."""
    is_asked = _SINON_QUESTION.fullmatch(condition.name) and condition.receiver is not NOTHING
    return called(condition, condition.receiver, condition.arguments) if is_asked else None


def verified(method: Node, arguments: tuple[Node, ...], modes: tuple[Node, ...]) -> Node:
    """Read Mockito's `verify(mock, mode).method(arguments)`."""
    mode = modes[0] if modes else NOTHING
    times = number(0) if mode.name == "never" else next(iter(mode.arguments), number(1))
    operator = ">=" if mode.name.startswith("atLeast") else "<=" if mode.name.startswith("atMost") else "=="
    count = op(operator, _count(method), times)
    given = (argument.body if argument.name == "eq" else argument for argument in arguments)
    return op("and", count, _given(method, given)) if arguments and times.text != "0" else count


def recorded(subject: Node, expected: Node) -> Node | None:
    """Read `subject == expected`, where the subject is the record of a mock's calls, or its length."""
    if subject.name == "len" and (mock := _owner(subject.body)):
        return op("==", _count(mock), expected)
    if expected.kind != "list" or (mock := _owner(subject)) is None:
        return None
    calls = [made.parts[1:] if made.kind == "call" else made.parts for made in expected.parts]
    each = (op("and", mock, _given(mock, arguments)) for arguments in calls)
    return op("and", op("==", _count(mock), number(len(calls))), *each)


def _owner(record: Node) -> Node | None:
    if record.kind == "attr" and record.name == "calls" and record.body.kind == "attr" and record.body.name == "mock":
        return record.body.body
    return record.body if record.kind == "attr" and record.name == "call_args_list" else None


def _count(mock: Node) -> Node:
    return Node("attr", "call_count", (mock,))


def _given(mock: Node, arguments: Iterable[Node]) -> Node:
    return op("==", Node("attr", "call_args", (mock,)), listed([name("call"), *arguments]))
