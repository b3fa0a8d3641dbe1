"""The names that assertion libraries give to each relation. They agree far more than they differ."""

import re
from dataclasses import dataclass

from gates.tamper.model import Relation
from gates.tamper.syntax.node import FALSE, NULL, TRUE, Node


@dataclass(frozen=True)
class Meaning:
    """`operator` relates the subject to its argument, or to `constant` where the name itself says the value."""

    operator: str
    constant: Node | None = None
    is_negated: bool = False


_FILLER = frozenset(
    {"assert", "debug", "prop", "to", "be", "is", "has", "have", "been", "should", "that", "with", "by", "as"}
)
_WORDS = {
    Meaning("=="): """equal equals eq eql same strictequal deepequal deepstrictequal equalvalues exactly jsoneq
        arrayequals arrayequal iterableequals dictequal listequal tupleequal setequal sequenceequal multilineequal
        containsexactly equalsto value string frameequal seriesequal""",
    Meaning("==", is_negated=True): "ne",
    Meaning("==", NULL): "none null nil undefined noerror iferror nullvalue succeed",
    Meaning("==", NULL, is_negated=True): "defined exist exists notnullvalue inthedocument occurred",
    Meaning("==", TRUE): "true",
    Meaning("==", FALSE): "false",
    Meaning("truthy"): "ok truthy present some called awaited",
    Meaning("truthy", is_negated=True): "falsy empty zero",
    Meaning("length"): "length lengthof len size",
    Meaning("calls"): "calledtimes callcount",
    Meaning(">"): "greater greaterthan above gt",
    Meaning(">="): "greaterequal greaterorequal greaterthanorequal least atleast gte",
    Meaning("<"): "less lessthan below lt",
    Meaning("<="): "lessequal lessorequal lessthanorequal most atmost lte",
    Meaning("in"): "in oneof",
    Meaning(
        Relation.CLOSE
    ): "almostequal close closeto allclose indelta inepsilon approximately approxeq relativeeq absdiffeq",
    Meaning(Relation.PART): """contain contains include includes containequal containsstring match matches regex regexp
        matchobject property startswith endswith prefix suffix subset like anycall containskey containsentry
        errorcontains error errors equalsignorecase equalignoringcase equalfold messagecontaining messagestartingwith
        countequal elementsmatch members containsexactlyinanyorder containsanyof containsonly textcontent
        containsubstring containelement consistof""",
    Meaning(Relation.TYPE): "instance isinstance instanceof a an type typeof array exactlyinstanceof",
    Meaning(Relation.RAISES): """raises raisesregex raisesmessage throw throws throwerror throwsexactly throwsasync
        rejects rejected warns warnsregex panics panicsvalue panicserror thrown""",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}


def meaning_of(name: str) -> Meaning | None:
    """Look up an assertion's name: `assertNotEqual`, `isNotEqualTo` and `not_equal` all mean "not equal"."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    is_negated = "not" in words and name != "notNullValue"
    stem = "".join(word for word in words if word not in _FILLER and (word not in ("not", "does") or not is_negated))
    if not stem:  # toBe and assertIs compare; a bare assert takes a condition.
        stem = "equal" if {"be", "is"} & set(words) else "ok"
    elif stem == "called" and "with" in words:
        return None
    meaning = _MEANINGS.get(stem) or _MEANINGS.get(stem.removesuffix("f"))
    return meaning and Meaning(meaning.operator, meaning.constant, meaning.is_negated != is_negated)
