"""Recognises assertions by the shape of the call: `assertEqual(a, b)`, `expect(a).toBe(b)`, `mock.assert_called()`."""

import re
from collections.abc import Iterator, Set
from dataclasses import replace

from gates.tamper.model import ERROR_MESSAGE, Expectation, Relation
from gates.tamper.reading.claims import claims_of, custom, related
from gates.tamper.reading.mock_calls import called, verified
from gates.tamper.reading.values import negate
from gates.tamper.reading.vocabulary import Meaning, meaning_of
from gates.tamper.syntax.node import NOTHING, NULL, Node, listed, name, op

_HANDLES = frozenset({"t", "tb", "b", "f", "T"})
_LIBRARIES = frozenset({"assert", "require", "Assert", "Require", "Assertions", "strict", "t", "s", "suite"})
_FAILS = frozenset({"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"})
_FLUENT_START = re.compile(r"expect|assert_?that\w*|assertWithMessage|then|verify|should|soft|poll", re.I)
_CHECK_NAME = re.compile(r"_*(?:debug_)?(?:assert|check|verify|expect|andExpect)(?![a-z])\w*|Assert\w+")
# Often imported by name.
_NODE_ASSERT = re.compile(r"(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual|ok|match|throws|rejects|doesNot\w+")
_GOMEGA = frozenset({"To", "ToNot", "NotTo", "Should", "ShouldNot"})
_NOT_MATCHERS = frozenset({"as", "describedAs", "withFailMessage", "that", "usingRecursiveComparison", "isThrownBy"})


def assertions_in(node: Node, language: str, tags: Set[str]) -> list[Expectation]:
    """List what a statement demands; nothing if it is no assertion."""
    if node.kind not in ("call", "attr"):
        return []
    if _is_failure(node):
        return [Expectation(Relation.FAILS, NOTHING)]
    links = node.chain()
    start = next((index for index, link in enumerate(links) if _starts_fluent(link, index, links)), None)
    if start is not None:
        return list(_fluent(links[start], links[start + 1 :]))
    if node.kind != "call":
        return []
    if language == "javascript" and any(link.name == "expect" for link in links[1:]):
        return list(_response_checks(links))
    if language == "java" and node.name in ("andExpect", "andExpectAll"):
        return list(_mock_mvc_checks(links))
    if _is_toothless(node):
        return []
    if language == "rust" and node.name == "unwrap_err":
        return [Expectation(Relation.TRUE, Node("call", "", (Node("attr", "is_err", (node.receiver,)),)))]
    if language == "rust" and any(link.name == "assert" for link in links[1:-1]):
        return list(_command_checks(links))
    if node.name == "deprecated_call":
        return _raises(node, NOTHING, (name("DeprecationWarning"), *node.arguments))
    return _flat(node, language, tags)


def _is_failure(node: Node) -> bool:
    if node.kind != "call":
        return False
    if node.name in _FAILS:
        return node.receiver.name in _HANDLES or (node.name.startswith("Fail") and node.receiver.name in _LIBRARIES)
    if node.receiver is NOTHING:
        return node.name in ("fail", "panic", "unreachable", "failBecauseExceptionWasNotThrown")
    return node.name == "fail" and node.receiver.name in _LIBRARIES | {"pytest", "expect", "done"}


def _is_toothless(node: Node) -> bool:
    """Tell whether what looks like an assertion only counts, prints or answers, or has a `testing.T` of its own."""
    has_own_handle = bool(node.arguments) and node.arguments[0].names in ({"new", "testing", "T"}, {"T"})
    only_counts = node.name in ("assertions", "hasAssertions")
    return only_counts or node.receiver.name == "console" or node.name.startswith("ObjectsAre") or has_own_handle


def _starts_fluent(link: Node, index: int, links: list[Node]) -> bool:
    if link.name == "should" and links[0].name != "then":
        return link.kind == "attr" or (index == 0 and len(links) > 1)
    if link.name == "poll" and link.receiver.name != "expect":
        return False
    is_owned = links[0].kind == "name" or links[0].name in ("inOrder", "NewWithT", "NewGomegaWithT")
    is_near_root = index == 0 or (index == 1 and is_owned and link.name != "then")
    has_matcher = index + 1 < len(links) or (len(link.arguments) > 1 and link.name.lower().startswith("assert"))
    return link.kind == "call" and is_near_root and has_matcher and bool(_FLUENT_START.fullmatch(link.name))


def _fluent(start: Node, links: list[Node]) -> Iterator[Expectation]:
    subject = start.receiver if start.kind == "attr" else next(iter(start.arguments), NOTHING)
    if start.name == "poll":  # vitest and Playwright call a function until its result matches.
        subject = _inside(subject)
    if not links:
        yield from _hamcrest(*start.arguments[-2:])
    if "Thrown" in start.name or "Exception" in start.name:
        yield from _thrown(start, links)
        return
    if start.name == "then" and len(links) == 2 and links[0].name == "should":
        yield from claims_of(verified(Node("attr", links[1].name, (subject,)), links[1].arguments, links[0].arguments))
        return
    if len(links) == 2 and links[0].name == "rejects" and "Throw" not in links[1].name:
        is_kind = links[1].name == "toBeInstanceOf"
        yield from _raises(links[0], subject, links[1].arguments if is_kind else ())
    is_negated = False
    for link in links:
        if link.name == "that" and link.arguments:
            subject = link.body
        elif link.name == "not":
            is_negated = not is_negated
        elif link.name in _GOMEGA and link.arguments:
            matcher = link.arguments[0]
            yield from _matcher(matcher, subject, matcher.arguments, is_negated="Not" in link.name)
        elif start.name == "verify":
            yield from claims_of(verified(Node("attr", link.name, (subject,)), link.arguments, start.arguments[1:]))
        elif link.name not in _NOT_MATCHERS and (link.kind == "call" or (link is links[-1] and _is_getter(link))):
            yield from _matcher(link, subject, link.arguments, is_negated=is_negated)


def _is_getter(link: Node) -> bool:
    """Tell whether a matcher asserts when it is read, as chai's `.true` does and jest's `.toBeTruthy` does not."""
    return not re.match(r"to[A-Z]", link.name)


def _hamcrest(subject: Node, matcher: Node) -> Iterator[Expectation]:
    is_negated = False
    while matcher.name in ("is", "not") and matcher.arguments and matcher.body.kind == "call":
        is_negated, matcher = is_negated != (matcher.name == "not"), matcher.body
    if matcher.name == "not":
        yield from claims_of(op("!=", subject, matcher.body))
    else:
        yield from _matcher(matcher, subject, matcher.arguments, is_negated=is_negated)


def _thrown(start: Node, links: list[Node]) -> Iterator[Expectation]:
    """Read AssertJ's assertThatThrownBy and assertThatExceptionOfType."""
    given = [argument for link in (start, *links) if "Message" not in link.name for argument in link.arguments]
    messages = [argument for link in links if "Message" in link.name for argument in link.arguments[:1]]
    yield from _raises(start, NOTHING, (*given, *messages))


def _matcher(
    source: Node, subject: Node, arguments: tuple[Node, ...], *, is_negated: bool = False
) -> list[Expectation]:
    meaning = meaning_of(source.name)
    if re.search(r"(?i)(?:call|await)ed_?(?:(?:exactly)?(?:once_?)?with|once$)", source.name):
        return claims_of(called(source, subject, arguments))
    if meaning is None:
        return [custom(source.name, subject, arguments)]
    is_negated = is_negated != meaning.is_negated
    if meaning.operator == Relation.RAISES:
        return [Expectation(Relation.RUNS, _inside(subject))] if is_negated else _raises(source, subject, arguments)
    if source.name == "containsExactly":
        arguments = (listed(arguments),)
    claims = claims_of(related(Meaning(meaning.operator, meaning.constant, is_negated), subject, arguments, source))
    return [replace(claim, via=claim.via or source.name) for claim in claims]


def _raises(source: Node, subject: Node, arguments: tuple[Node, ...]) -> list[Expectation]:
    given = [argument for argument in (subject, *arguments) if argument is not NOTHING]
    code = next((argument for argument in given if argument.kind == "closure"), subject)
    details = [argument for argument in given if argument is not code]
    if code is NOTHING and len(details) > 1:  # assertRaises(Error, function, *arguments)
        count = 2 if "Regex" in source.name or "Message" in source.name else 1
        details, code = details[:count], Node("call", "", tuple(details[count:]) or (NOTHING,))
    if source.name.startswith("assertThrows"):  # A string there describes the assertion, not the error.
        details = [detail for detail in details if detail.string is None]
    kinds = [detail for detail in details if detail.string is None]
    messages = [detail for detail in details if detail.string is not None][:1]
    messages += [text for kind in kinds[:1] for text in kind.arguments[:1] if text.string]  # new Error("why")
    messages += [match] if (match := source.keyword("match")) else []
    raised = Expectation(Relation.RAISES, _inside(code), kinds[0] if kinds else NOTHING, via=source.name)
    return [raised, *(Expectation(Relation.PART, ERROR_MESSAGE, message, via=source.name) for message in messages)]


def _inside(code: Node) -> Node:
    return code.body if code.kind == "closure" else code


def _response_checks(links: list[Node]) -> Iterator[Expectation]:
    """Read supertest's `request(app).get("/").expect(200)`."""
    checks = [link for link in links[1:] if link.name == "expect"]
    for link in checks:
        values = [value for value in link.arguments if value.kind != "closure" and value.name not in ("done", "cb")]
        is_header = len(values) == 2 and values[0].string is not None
        for value in values[is_header:]:
            part = values[0].text.lower() if is_header else "status" if value.number else "body"
            relation = Relation.PART if is_header else Relation.EQUAL  # A header is mostly matched by a pattern.
            yield Expectation(relation, Node("attr", part, (checks[0].receiver,)), value, via="expect")


def _mock_mvc_checks(links: list[Node]) -> Iterator[Expectation]:
    """Read Spring's `perform(request).andExpect(status().isOk())`."""
    checks = [link for link in links if link.name.startswith("andExpect")]
    for matcher in (argument for link in checks for argument in link.arguments):
        yield from _matcher(matcher, Node("index", "", (checks[0].receiver, matcher.receiver)), matcher.arguments)


def _command_checks(links: list[Node]) -> Iterator[Expectation]:
    """Read assert_cmd's `command.assert().success().stdout(...)`."""
    start = next(index for index, link in enumerate(links) if link.name == "assert")
    for link in links[start + 1 :]:
        part = link.name if link.name.startswith("std") else "status"
        yield custom(link.name, Node("attr", part, (links[start].receiver,)), link.arguments)


def _flat(node: Node, language: str, tags: Set[str]) -> list[Expectation]:
    has_handle = node.arguments and node.arguments[0].name in _HANDLES - {"b", "f"}
    arguments = node.arguments[1:] if has_handle else node.arguments
    owner = node.receiver.receiver if node.receiver.name == "New" else node.receiver
    if language == "javascript" and owner.name == "require" and "assert" not in owner.code:
        return []  # A module that was loaded, not testify.
    library = owner.name in _LIBRARIES and (language == "go" or owner.name not in ("s", "suite"))
    library |= language == "javascript" and owner is NOTHING and _NODE_ASSERT.fullmatch(node.name) is not None
    is_assertion = re.match(r"(?i)(?:debug_|prop_)?assert", node.name) or node.name in ("raises", "warns")
    if library and node.name.startswith("called") and arguments:  # sinon.assert.calledWith(spy, 1)
        return _matcher(node, arguments[0], arguments[1:])
    if not (is_assertion or (library and meaning_of(node.name))):
        is_helper = _CHECK_NAME.fullmatch(node.name) or node.receiver.name in ("assert", "require")
        return [custom(node.name, NOTHING, arguments)] if is_helper and node.name not in ("New", "expect") else []
    if re.match(r"assert_(not_|any_|has_)?(call|await)", node.name):
        return _matcher(node, node.receiver, arguments)
    if node.name in ("assertAll", "assertThat"):
        return []
    meaning = meaning_of(node.name)
    if language == "java":
        arguments = _without_message(node, arguments, meaning, is_first="message-first" in tags)
    if meaning is None or (not arguments and meaning.operator != Relation.RAISES):
        return [custom(node.name, NOTHING, arguments)]
    return _library_call(node, meaning, arguments, language, tags)


def _library_call(
    node: Node, meaning: Meaning, arguments: tuple[Node, ...], language: str, tags: Set[str]
) -> list[Expectation]:
    if meaning.operator == Relation.RAISES and not meaning.is_negated:
        is_code_first = language == "javascript" and arguments
        return _raises(node, arguments[0], arguments[1:2]) if is_code_first else _raises(node, NOTHING, arguments)
    if node.name in ("Error", "Errorf"):
        return claims_of(negate(op("==", arguments[0], NULL)))
    if meaning.operator == "==" and not meaning.constant and language in ("java", "go") and len(arguments) > 1:
        arguments = (arguments[1], arguments[0], *arguments[2:])
    claims = _matcher(node, arguments[0] if arguments else NOTHING, arguments[1:])
    is_strict = "strict-assert" in tags and node.name in ("equal", "deepEqual")
    return [replace(claim, via="strictEqual") for claim in claims] if is_strict else claims


def _without_message(
    node: Node, arguments: tuple[Node, ...], meaning: Meaning | None, *, is_first: bool
) -> tuple[Node, ...]:
    """Drop an assertion's message, which JUnit 4 puts first and JUnit 5 last."""
    needed = 1 if meaning and (meaning.constant or meaning.operator == "truthy") else 2
    if len(arguments) <= needed or not is_first:
        return arguments
    starts_with_text = any(part.string is not None for part in arguments[0].walk()) and arguments[0].kind != "call"
    return arguments[1:] if starts_with_text or (needed == 1 and arguments[1].string is None) else arguments
