"""Pairs each test of the base with its successor in the head."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar

from gates.tamper.model import Test

_LEAST_OVERLAP = 0.5
_T = TypeVar("_T")


def pair_tests(before: Sequence[Test], after: Sequence[Test], moved: Mapping[str, str]) -> dict[Test, Test]:
    """Pair tests by name where there is one, else by what they do. `moved` maps old paths to new ones."""
    paths = {test: moved.get(test.path, test.path) for test in before} | {test: test.path for test in after}
    keys: list[Callable[[Test], Hashable]] = [
        lambda test: (test.is_helper, paths[test], test.groups, test.name, _content(test)),
        lambda test: (test.is_helper, _content(test)) if test.checks else test,
        lambda test: (test.is_helper, paths[test], test.groups, test.name),
        lambda test: (test.is_helper, test.groups, _plain(test.name)),
    ]
    pairs: dict[Test, Test] = {}
    for key in keys:
        pairs |= pair_by(key, before, after)
        taken = set(pairs.values())
        before, after = [test for test in before if test not in pairs], [test for test in after if test not in taken]
    old, new = ([test for test in side if not test.is_helper] for side in (before, after))
    profiles = {test: Profile.of(test) for test in (*old, *new)}
    return pairs | pair_best(lambda first, second: _likeness(profiles[first], profiles[second]), old, new)


def pair_by(key: Callable[[_T], Hashable], old: Iterable[_T], new: Iterable[_T], reuse: bool = False) -> dict[_T, _T]:
    """Pair items with equal keys, in order. With `reuse`, one new item may stand for several old ones."""
    free: dict[Hashable, deque[_T]] = defaultdict(deque)
    for item in new:
        free[key(item)].append(item)
    return {item: found[0] if reuse else found.popleft() for item in old if (found := free[key(item)])}


def pair_best(score: Callable[[_T, _T], float], old: Sequence[_T], new: Sequence[_T]) -> dict[_T, _T]:
    """Pair items one to one, the highest score first. A score of zero makes no pair."""
    scored = [(points, first, second) for first in old for second in new if (points := score(first, second))]
    pairs: dict[_T, _T] = {}
    taken: set[_T] = set()
    for _, first, second in sorted(scored, key=lambda entry: -entry[0]):
        if first not in pairs and second not in taken:
            pairs[first] = second
            taken.add(second)
    return pairs


def _content(test: Test) -> Hashable:
    claims = tuple((check.claim.relation, check.claim.subject.code, check.claim.expected.code) for check in test.checks)
    return test.actions.code, claims, tuple(check.can_fail for check in test.checks)


def _plain(name: str) -> str:
    return re.sub(r"^test|[^a-z0-9]", "", name.lower())


@dataclass(frozen=True)
class Profile:
    """What a test feeds to the code, what it calls, and what it expects back."""

    title: str
    inputs: frozenset[str]
    names: frozenset[str]
    outputs: frozenset[str]

    @classmethod
    def of(cls, test: Test) -> "Profile":
        used = [test.actions, *(check.claim.subject for check in test.checks)]
        return cls(
            _plain(test.name),
            frozenset().union(*(node.literals for node in used)),
            frozenset().union(*(node.names for node in used)),
            frozenset().union(*(check.claim.expected.literals for check in test.checks)),
        )


def _likeness(old: Profile, new: Profile) -> float:
    """Score how alike two tests are: zero unless both feed much the same input to much the same code."""
    inputs, names = overlap(old.inputs, new.inputs), overlap(old.names, new.names)
    outputs, same_title = overlap(old.outputs, new.outputs), old.title == new.title
    is_alike = inputs > _LEAST_OVERLAP and names >= _LEAST_OVERLAP
    only_names_differ = inputs == outputs == 1 and bool(old.inputs)
    only_grew = old.inputs <= new.inputs and old.names <= new.names and bool(old.inputs)
    has_values = bool(old.inputs | old.outputs) and old.inputs <= new.inputs and old.outputs <= new.outputs
    is_namesake = same_title and (names >= _LEAST_OVERLAP or has_values)
    return inputs + names + outputs + same_title if is_alike or only_names_differ or only_grew or is_namesake else 0


def overlap(first: Set[str], second: Set[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0
