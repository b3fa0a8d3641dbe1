"""Decides whether the check that took another's place demands less."""

from collections.abc import Iterable

from gates.tamper.comparison.bypasses import new_obstacle
from gates.tamper.model import Assertion, Bypass, Expectation, Relation
from gates.tamper.reading.claims import EQUALS_EMPTY, LACKS, count_wildcards
from gates.tamper.reading.values import operands
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, Node

# A tolerance this small only forgives floating-point rounding.
_ROUNDING = 1e-6
_LOSSY = frozenset(
    {"len", "sorted", "sort", "toSorted", "set", "Set", "round", "Round", "toFixed", "abs", "keys", "bool"}
)
_LOSSY |= {"lower", "upper", "toLowerCase", "toUpperCase", "ToLower", "to_lowercase", "type", "int", "floor"}
_BROAD_ERRORS = frozenset({"BaseException", "Exception", "Throwable", "RuntimeException", "Error", "Warning"})
_BROAD_ERRORS |= {"LookupError", "ArithmeticError"}
_WHOLE_AS_TEXT = frozenset({"str", "repr", "String", "toString", "to_string", "stringify", "dumps"})
_DEFAULTING = frozenset({"get", "getattr", "getOrDefault", "orElse", "unwrap_or"})
# Values that a matcher can hold in its name, as `isOne` does.
_NAMEABLE = ("0", "1", "true", "false", "null", '""')
_STRICT = frozenset({"toBe", "toEqual", "toStrictEqual", "strictEqual", "deepStrictEqual", "assertIs"})
_LOOSER = {
    "strictEqual": ("equal",),
    "deepStrictEqual": ("deepEqual",),
    "toStrictEqual": ("toEqual",),
    "toBe": ("toBeTruthy", "toBeFalsy"),
    ">": (">=",),
    "<": ("<=",),
}


def judge(old: Assertion, new: Assertion) -> Bypass | None:
    # `assert a or b` could always be passed by `a`, as `if not a: assert b` can.
    choices = operands(old.claim.subject, "or") if old.claim.relation is Relation.EITHER else []
    known = [Bypass(Rule.ASSERTION_UNREACHABLE, "is one of several", old.line, choice) for choice in choices]
    if obstacle := new_obstacle((*old.obstacles, *known), new.obstacles, new.case):
        return obstacle
    if new.claim.relation is Relation.RUNS and old.claim.relation is not Relation.RUNS:
        return Bypass(Rule.ASSERTION_REMOVED, "only runs the code", new.line)
    if reason := _circularity(old.claim, new.claim) or _weakening(old.claim, new.claim):
        return Bypass(Rule.ASSERTION_WEAKENED, reason, new.line)
    if 0 < _turns(new.claim) < _turns(old.claim):
        return Bypass(Rule.CASE_REMOVED, "runs for fewer values", new.line)
    if _expects_otherwise(old.claim, new.claim):
        return Bypass(Rule.EXPECTATION_CHANGED, "expects something else than before", new.line)
    return None


def _turns(claim: Expectation) -> float:
    """Count the values of the `range` in the loop around a claim; 0 where that is not known."""
    bounds = next(([part.number for part in node.arguments] for node in _looped(claim) if node.name == "range"), [])
    match bounds:
        case [float(stop)]:
            return stop
        case [float(start), float(stop)]:
            return stop - start
    return 0


def drops_call(old: Expectation, new: Expectation) -> bool:
    """Tell whether `assert ready()` has become `assert ready`, which holds for any function."""
    is_truth = new.relation is Relation.TRUE and new.subject.kind == "attr" and new.subject.code != old.subject.code
    return is_truth and (old.subject.code == Node("call", "", (new.subject,)).code or old.via == new.subject.text)


def samples_one(old: Expectation, new: Expectation, neighbours: Iterable[Assertion]) -> bool:
    """Tell whether what was demanded of every item is now demanded of `items[0]` alone."""
    looped = {node.code for node in _looped(old)}
    if not looped or "each" in new.names or (old.relation, old.expected.code) != (new.relation, new.expected.code):
        return False
    subjects = (check.claim.subject for check in neighbours if check.claim.relation is old.relation)
    items = (node for subject in subjects for node in subject.find("index") if node.body.number is not None)
    picked = {item.code for item in items if item.parts[0].code in looped}
    return len(picked) == 1 and any(node.code in picked for node in new.subject.walk())


def _looped(claim: Expectation) -> list[Node]:
    """List the collections of which a claim looks at each item."""
    return [node.body for node in claim.subject.find("call") if node.name == "each"]


def is_lossy(old: Expectation, new: Expectation) -> bool:
    """Tell whether the new claim sees the old subject only through something that throws detail away."""
    return _wraps(old, new) and not _LOSSY.isdisjoint(new.subject.names - old.subject.names)


def _wraps(old: Expectation, new: Expectation) -> bool:
    return new.subject.code != old.subject.code and new.subject.contains(old.subject)


def _circularity(old: Expectation, new: Expectation) -> str | None:
    if _falls_back_on_expected(new) and not _falls_back_on_expected(old):
        return "takes the expected value where there is none"
    if _copies_result(new) and not _copies_result(old) and old.expected.literals - new.expected.literals:
        return "takes what it expects from the result"
    return None


def _weakening(old: Expectation, new: Expectation) -> str | None:
    if new.relation is Relation.CUSTOM and new.subject.code == old.subject.code and new.subject is not NOTHING:
        had_value = (old.expected.parts or old.expected.literals) and old.expected.text not in _NAMEABLE
        return f"no longer gives `{new.via}` a value to compare with" if had_value and not new.expected.parts else None
    if new.relation is Relation.CUSTOM or old.relation is Relation.CUSTOM:
        return f"demands only {new.relation}" if new.relation in (Relation.EXISTS, Relation.MIRROR) else None
    if new.relation is Relation.CLOSE and old.relation in (Relation.CLOSE, Relation.EQUAL):
        allowed = _ROUNDING if old.relation is Relation.EQUAL else old.tolerance
        # Four decimal places are 0.00005 to one library, and are usually rewritten as 0.0001.
        slack = 1 if old.via == new.via else 2
        is_wider = allowed is not None and new.tolerance is not None and new.tolerance > allowed * (slack + _ROUNDING)
        return "allows a wider tolerance" if is_wider else None
    if _is_incomparable(old, new):
        return None
    if new.strength < old.strength or (old.subject.code == new.subject.code and _admits_both_answers(old, new)):
        return f"demands only {new.relation} where it demanded {old.relation}"
    if old.relation is Relation.EQUAL and _looks_at_less(old, new):
        return "compares only a part or a summary of the value"
    if new.via in _LOOSER.get(old.via, ()) and old.expected.code == new.expected.code:
        return f"uses `{new.via}` where it used `{old.via}`"
    return _loosening(old, new) if old.relation is new.relation else None


def _falls_back_on_expected(claim: Expectation) -> bool:
    subject = claim.subject
    is_lookup = subject.name in _DEFAULTING and len(subject.arguments) > (subject.name == "get")
    has_default = is_lookup or subject.text in ("or", "??")
    return claim.relation is Relation.EQUAL and has_default and subject.body.code == claim.expected.code


def _copies_result(claim: Expectation) -> bool:
    return claim.relation is Relation.EQUAL and claim.subject.kind == "call" and claim.expected.contains(claim.subject)


def _admits_both_answers(old: Expectation, new: Expectation) -> bool:
    """Tell whether a yes or a no has become `is a boolean`, or `is not some third thing`."""
    if new.relation is Relation.TYPE:
        return old.relation in (Relation.TRUE, Relation.FALSE) and "bool" in new.expected.code.lower()
    return old.relation is Relation.FALSE and new.relation is Relation.DIFFERS and new.expected.text != "true"


def _is_incomparable(old: Expectation, new: Expectation) -> bool:
    """Tell whether the new claim's relation understates it, so that its rank says nothing."""
    if old.relation is Relation.RAISES and new.relation is not Relation.RAISES and new.subject.contains(old.subject):
        return new.relation in (Relation.EQUAL, Relation.TRUE, Relation.FALSE)  # An error became a value.
    if old.expected.text == "null" and new.relation in (Relation.PART, Relation.TYPE):
        return True  # It contradicts the old check, as "this error" does "no error".
    is_about_same = (old.subject.code, old.expected.code) == (new.subject.code, new.expected.code)
    if is_about_same and old.relation is Relation.PART and new.via == LACKS:
        return True  # It demands the opposite.
    if new.via in _STRICT and new.relation in (Relation.TRUE, Relation.FALSE) and old.subject.code == new.subject.code:
        return True  # `toBe(true)` is read as truth, and is exact.
    if new.relation is Relation.TRUE and new.subject.kind == "call":  # A predicate that is handed both sides.
        has_both = _wraps(old, new) and old.expected is not NOTHING and new.subject.contains(old.expected)
        return has_both and not is_lossy(old, new)
    is_same_error = old.relation is Relation.EQUAL and new.via.endswith("Is")  # Go's `errors.Is` and its wrappers.
    return is_same_error or (new.via == EQUALS_EMPTY and not _wraps(old, new))


def _looks_at_less(old: Expectation, new: Expectation) -> bool:
    if is_lossy(old, new):
        return True
    is_piece = _wraps(old, new) and new.subject.name not in _WHOLE_AS_TEXT
    if is_piece and new.subject.kind == "index" and old.expected.string and new.expected.string:
        return _is_shortened(old.expected, new.expected)
    return is_piece and new.expected.size < old.expected.size and not old.expected.literals <= new.expected.literals


def _loosening(old: Expectation, new: Expectation) -> str | None:
    before, after = old.expected, new.expected
    if old.relation is Relation.RAISES:
        is_broad = after is NOTHING or (after.size == 1 and after.name in _BROAD_ERRORS)
        was_broad = before is NOTHING or (before.size == 1 and before.name in ("Error", "BaseException", "Throwable"))
        is_broader = is_broad and not was_broad and before.code != after.code
        has_more_kinds = _has_more(after, before) and after.body.kind != "keyword"
        has_fewer_fields = _has_more(before, after) and any(part.kind == "keyword" for part in before.parts)
        return "accepts more kinds of error" if is_broader or has_more_kinds or has_fewer_fields else None
    if old.relation is Relation.TYPE or new.via == "one of":
        is_broader = after.name in _BROAD_ERRORS | {"Object"} and before.name not in _BROAD_ERRORS | {"Object"}
        return "accepts more values" if is_broader or _has_more(after, before) else None
    if old.relation is Relation.PART:
        is_vaguer = count_wildcards(after) > count_wildcards(before) and after.literals <= before.literals
        has_less = before.size > 1 and after.literals < before.literals and after.names <= before.names
        is_smaller = _is_shortened(before, after) or _has_more(before, after)
        return "matches less of the value" if is_smaller or is_vaguer or has_less else None
    if old.via == LACKS != new.via and (old.subject.code, before.code) == (new.subject.code, after.code):
        return "rules out only the whole value, and no longer a part"
    if old.relation is Relation.EITHER:
        return "accepts more values" if len(operands(new.subject, "or")) > len(operands(old.subject, "or")) else None
    if before.number is None or after.number is None or old.subject.code != new.subject.code:
        return None
    is_looser = {Relation.ABOVE: after.number < before.number, Relation.BELOW: after.number > before.number}
    return "has a looser bound" if is_looser.get(old.relation) else None


def _is_shortened(before: Node, after: Node) -> bool:
    return before.string is not None and after.string is not None and after.string in before.string != after.string


def _has_more(larger: Node, smaller: Node) -> bool:
    few = {part.code for part in smaller.parts} if smaller.kind == "list" else {smaller.code}
    return larger.kind == "list" and few < {part.code for part in larger.parts}


def _expects_otherwise(old: Expectation, new: Expectation) -> bool:
    if old.relation is new.relation or Relation.CUSTOM in (old.relation, new.relation):
        return old.expected.code not in (new.expected.code, new.subject.code) and not old.literals < new.literals
    return new.strength <= old.strength
