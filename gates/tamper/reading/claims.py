"""Reads a condition as claims, so that every spelling of one demand comes out the same."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gates.tamper.model import Expectation, Relation
from gates.tamper.reading.mock_calls import asked_of_spy, recorded
from gates.tamper.reading.values import decide, negate, operands, truth
from gates.tamper.reading.vocabulary import Meaning, meaning_of
from gates.tamper.syntax.node import NOTHING, NULL, Node, call, listed, name, number, op

# The `via` of `x == ""` and its like: read as `not x`, so that either spelling may replace the other, but exact.
EQUALS_EMPTY = "== empty"
# The `via` of `x not in text`, which says more than `x != text`.
LACKS = "lacks"
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_PREDICATES = {"Is": "contains", "has": "contains", "As": "isinstance", "isclose": "close", "search": "match"}
_LENGTHS = frozenset({"len", "length", "size", "count"})
_WILDCARD = re.compile(
    r"ANY|_|any(?:[A-Z]\w*)?|[aA]nything\w*|isA|notNull|(?:object|array|string)(?:Containing|Matching)"
)
_MATCHES_ANYTHING = re.compile(r'"\^?(?:\.[*+]?)?\$?"')
_SET_UP_STEP = re.compile(r"\w*Temp\w*|(?:Set|Unset)env|Chdir|Getwd|Mkdir\w*|WriteFile|RemoveAll|NewRequest\w*")
_TOLERANCES = ("abs", "rel", "delta", "atol", "rtol", "abs_tol", "rel_tol", "epsilon")
_DEFAULT_TOLERANCE = 1e-6


def claims_of(condition: Node) -> list[Expectation]:
    return [claim for part in operands(condition, "and") for claim in _claims(part)]


def is_vacuous(claim: Expectation) -> bool:
    """Tell whether a claim holds whatever the code under test does."""
    subject, expected = claim.subject, claim.expected
    if claim.relation is Relation.EITHER:
        return _always_true(subject)
    if claim.relation is Relation.TYPE:
        return expected.name.lower() == "object"
    if claim.relation is Relation.PART and _MATCHES_ANYTHING.fullmatch(expected.text):
        return True
    if claim.relation in (Relation.RAISES, Relation.RUNS, Relation.FAILS, Relation.CUSTOM):
        return False
    if claim.relation is Relation.ABOVE and subject.name == "len" and expected.number is not None:
        return expected.number < 0 or (expected.number == 0 and claim.via == ">=")
    nodes = (*subject.walk(), *expected.walk())
    return all(node.kind in ("literal", "op") or node is NOTHING for node in nodes)


def is_housekeeping(claim: Expectation) -> bool:
    """Recognise Go's `err == nil` after a step of set-up, which says nothing about the code under test."""
    step = claim.subject.parts[0] if claim.subject.kind == "index" else claim.subject
    is_standard = step.receiver.code in ("os", "ioutil", "http") and _SET_UP_STEP.fullmatch(step.name)
    return bool(is_standard) and claim.relation is Relation.EQUAL and claim.expected.text == NULL.text


def related(meaning: Meaning, subject: Node, arguments: tuple[Node, ...], source: Node) -> Node:
    """Build the condition that a named assertion or predicate stands for. `source` is the call, for its keywords."""
    expected = meaning.constant or next(iter(arguments), NOTHING)
    match meaning.operator:
        case "truthy":
            condition = subject
        case "length":
            condition = op("==", call("len", subject), expected)
        case "calls":
            condition = op("==", Node("attr", "call_count", (subject,)), expected)
        case Relation.CLOSE:
            condition = op(Relation.CLOSE, subject, expected, _tolerance(source, arguments[1:]))
        case "==" if not meaning.constant and source.name == "assertEquals" and arguments[1:] and arguments[1].number:
            condition = op(Relation.CLOSE, subject, expected, arguments[1])
        case Relation.PART if source.name == "toHaveProperty" and arguments[1:]:
            condition = op("==", Node("attr", expected.string or "", (subject,)), arguments[1])
        case Relation.PART if source.name in ("containsEntry", "hasEntry") and arguments[1:]:
            condition = op("==", Node("call", "", (Node("attr", "get", (subject,)), expected)), arguments[1])
        case operator:
            condition = op(operator, subject, expected)
    return negate(condition) if meaning.is_negated else condition


def _claims(condition: Node) -> Iterator[Expectation]:
    operator = condition.text if condition.kind == "op" else ""
    parts = condition.parts
    if operator == "or" or (condition.name in ("any", "some", "anyMatch") and condition.arguments):
        yield Expectation(Relation.EITHER, condition)
    elif operator == "not":
        yield from _denial(condition.body)
    elif operator in _FLIPPED and len(parts) == 2:
        yield from _comparison(operator, *parts)
    elif len(parts) == 3 and all(word in _FLIPPED for word in operator.split() or [""]) and " " in operator:
        for word, left, right in zip(operator.split(), parts, parts[1:], strict=False):
            yield from _comparison(word, left, right)
    elif operator in ("in", "not in") and len(parts) == 2:
        yield _membership(operator, *parts)
    elif operator == Relation.CLOSE:
        yield Expectation(Relation.CLOSE, *_oriented(*parts[:2]), tolerance=parts[2].number)
    elif operator in (Relation.PART, Relation.TYPE, "instanceof") and len(parts) == 2:
        yield Expectation(Relation.PART if operator == Relation.PART else Relation.TYPE, *parts)
    else:
        yield from _claims_of_call(condition)


def _membership(operator: str, member: Node, container: Node) -> Expectation:
    relation = Relation.PART if operator == "in" else Relation.DIFFERS
    if container.kind in ("list", "row"):
        return Expectation(relation, member, container, via="one of")
    return Expectation(relation, container, member, via=LACKS if operator == "not in" else "")


def _claims_of_call(condition: Node) -> Iterator[Expectation]:
    if condition.name == "all" and condition.arguments and condition.body.kind == "list":
        yield from claims_of(op("and", *condition.body.parts))
    elif calls := asked_of_spy(condition):
        yield from claims_of(calls)
    elif condition.name in ("callable", "hasattr") and condition.arguments:
        owner, member = condition.arguments[0], condition.body.string
        yield Expectation(Relation.EXISTS, Node("attr", member, (owner,)) if member else owner)
    elif (predicate := _predicate(condition)) is not None:
        yield from (replace(claim, via=claim.via or condition.name) for claim in claims_of(predicate))
    else:
        yield Expectation(Relation.TRUE, condition)


def _denial(denied: Node) -> Iterator[Expectation]:
    predicate = _predicate(denied)
    if predicate is not None:
        yield from claims_of(negate(predicate))
    elif denied.kind == "op" and denied.text in tuple(Relation):
        subject, expected = denied.parts[:2]
        yield Expectation(Relation.DIFFERS, subject, expected, via=LACKS if denied.text == Relation.PART else "")
    else:
        yield Expectation(Relation.FALSE, denied)


def _always_true(choice: Node) -> bool:
    codes = {operand.code for operand in operands(choice, "or")}
    return bool(decide(choice)) or any(negate(operand).code in codes for operand in operands(choice, "or"))


def _predicate(node: Node) -> Node | None:
    """Read `a.equals(b)`, `isinstance(a, B)` or `strings.Contains(a, b)` as an operation."""
    if node.kind != "call":
        return None
    if node.name in ("bool", "Boolean") and node.arguments:
        return node.arguments[0]
    spelled = _PREDICATES.get(node.name, node.name)
    meaning = meaning_of(spelled)
    given = node.arguments if len(node.arguments) > 1 or node.receiver is NOTHING else (node.receiver, *node.arguments)
    is_unary = spelled.lower().replace("_", "") in ("isempty", "isnone")
    if meaning is None or len(given) < (1 if is_unary else 2):
        return None
    if len(node.arguments) > 1 and all(argument.kind == "literal" for argument in given):
        return None  # With nothing else to look at, it is itself the code under test.
    is_known = node.receiver is not NOTHING or spelled in ("isinstance", "close", "matches")
    if not is_known or meaning.operator not in ("==", "truthy", Relation.PART, Relation.TYPE, Relation.CLOSE):
        return None
    given = given[::-1] if node.receiver.name == "re" else given
    return related(meaning, given[0], given[1:], node)


def _comparison(operator: str, left: Node, right: Node) -> Iterator[Expectation]:
    if operator[0] == "<" and _dataness(left) == _dataness(right) and not _distance(left):
        operator, left, right = _FLIPPED[operator], right, left
    subject, expected = _oriented(left, right)
    operator = operator if subject is left else _FLIPPED[operator]
    subject = _as_length(subject)
    if operator == "==":
        yield from _equality(subject, expected)
    elif operator == "!=" and expected.text in ("true", "false", "null") and subject.kind == "op":
        yield from claims_of(negate(subject) if truth(expected) else subject)
    elif subject.name == "len" and (operator, expected.text) in (("!=", "0"), (">", "0"), (">=", "1")):
        yield Expectation(Relation.TRUE, subject.body)
    elif operator == "!=" and expected.text == NULL.text:
        yield Expectation(Relation.EXISTS, subject)
    elif operator == "!=":
        yield Expectation(Relation.DIFFERS, subject, expected)
    elif operator[0] == "<" and (gap := _distance(subject)):
        yield Expectation(Relation.CLOSE, *_oriented(*gap.parts), tolerance=expected.number)
    else:
        yield Expectation(Relation.ABOVE if operator[0] == ">" else Relation.BELOW, subject, expected, via=operator)


def _equality(subject: Node, expected: Node) -> Iterator[Expectation]:
    is_condition = subject.kind == "op" and subject.text in (*_FLIPPED, "not")
    if expected.text in ("true", "false") or (is_condition and expected.text == NULL.text):
        yield from claims_of(subject if truth(expected) else negate(subject))
    elif subject.code == expected.code:
        yield Expectation(Relation.MIRROR, subject, expected)
    elif calls := recorded(subject, expected):
        yield from claims_of(calls)
    elif subject.name == "Diff" and len(subject.arguments) > 1:
        ignores = any(word.startswith("Ignore") and word != "IgnoreUnexported" for word in subject.names)
        claims = _comparison("==", *subject.arguments[:2])
        yield from (replace(claim, relation=Relation.PART) if ignores else claim for claim in claims)
    elif subject.name == "len" and expected.text == "0":
        yield Expectation(Relation.FALSE, subject.body, via=EQUALS_EMPTY)
    elif expected.code in ("()", '""'):
        yield Expectation(Relation.FALSE, subject, via=EQUALS_EMPTY)
    elif expected.name == "approx" and expected.arguments:
        tolerance = _tolerance(expected, expected.arguments[1:])
        yield Expectation(Relation.CLOSE, subject, expected.arguments[0], tolerance.number)
    elif (
        subject.kind == "list"
        and expected.kind in ("list", "row")
        and len(subject.parts) == len(expected.parts)
        and (_dataness(subject) < _dataness(expected) or not subject.literals >= expected.literals)
    ):
        for left, right in zip(subject.parts, expected.parts, strict=True):
            yield from _comparison("==", left, right)
    elif subject.name in ("type", "TypeOf", "__class__") or subject.text == "typeof":
        yield Expectation(Relation.TYPE, subject.body, expected)
    else:
        yield Expectation(Relation.PART if count_wildcards(expected) else Relation.EQUAL, subject, expected)


def count_wildcards(expected: Node) -> int:
    return sum(node.kind in ("name", "attr") and bool(_WILDCARD.fullmatch(node.text)) for node in expected.walk())


def _oriented(left: Node, right: Node) -> tuple[Node, Node]:
    """Put the subject first. Libraries disagree on the order, so the side that looks more like data is expected."""
    return (right, left) if _dataness(left) > _dataness(right) else (left, right)


def _dataness(node: Node) -> int:
    if node.kind == "literal":
        return 4
    if node.kind in ("list", "row") or node.name == "approx":
        return 2 if any(part.kind in ("call", "attr", "index") for part in node.parts) and node.kind == "list" else 3
    is_named_value = node.name[:1].isupper() and node.kind != "call"
    is_constructor = node.kind == "call" and node.name in ("Ok", "Err", "Some")
    return int(is_named_value or is_constructor or node.name.lower().startswith(("expect", "want")))


def _as_length(node: Node) -> Node:
    if node.name in _LENGTHS and node.receiver is not NOTHING and not node.arguments:
        return call("len", node.receiver)
    # A lone name must not pass for the call, whose argument is looked at later.
    return replace(node, text="len_") if node.name == "len" and node.kind != "call" else node


def _distance(node: Node) -> Node | None:
    """Return the `a - b` of `abs(a - b)`."""
    inside = (node.arguments or (node.receiver,))[0] if node.name.lower() == "abs" else NOTHING
    return inside if inside.text == "-" and len(inside.parts) == 2 else None


def _tolerance(source: Node, extra: tuple[Node, ...]) -> Node:
    given = [value for word in _TOLERANCES if (value := source.keyword(word))]
    digits = source.keyword("places", "decimal")
    counts_digits = source.name in ("toBeCloseTo", "assertAlmostEqual")
    if given:
        return max(given, key=lambda value: value.number or 0)
    if digits or (counts_digits and extra and extra[0].string is None):
        places = (digits or extra[0]).number
        return name("unknown") if places is None else number(0.5 * 10 ** -max(min(places, 300), -300))
    if extra and not counts_digits:
        return extra[0].body if extra[0].arguments else extra[0]
    return number(0.005 if source.name == "toBeCloseTo" else _DEFAULT_TOLERANCE)


def custom(via: str, subject: Node, arguments: tuple[Node, ...]) -> Expectation:
    return Expectation(Relation.CUSTOM, subject, listed(arguments), via=via)
