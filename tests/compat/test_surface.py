"""Everything that commit 646a322 offered is still offered."""

import importlib
import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest

from agent.compat import MOVED
from tests.compat.surface import PARTS, find, parameters

RELEASED = Path(__file__).with_name("released")
PYTHON = json.loads((RELEASED / "python.json").read_text())


@pytest.mark.parametrize("part", PARTS)
def test_nothing_released_is_gone(part):
    released = set((RELEASED / f"{part}.txt").read_text().splitlines())
    assert released
    assert sorted(released - set(PARTS[part]())) == []


def test_released_python_names_take_the_same_calls():
    problems = [
        f"{module}:{name} {problem}"
        for module, names in PYTHON.items()
        for name, released in names.items()
        if (problem := incompatibility(module, name, released))
    ]
    assert not problems, "Add each to agent/compat/names.toml, with a wrapper if need be:\n" + "\n".join(problems)


def incompatibility(module, name, released):
    owner, _, member = name.partition(".")
    try:
        value = find(f"{module}:{owner}")
    except (ImportError, AttributeError) as error:
        return None if member else f"is gone ({error})"
    if member:
        if not hasattr(value, member) and not any(member in inspect.get_annotations(base) for base in value.__mro__):
            return "is gone"
        value = getattr(value, member, None)
    if released in (None, parameters(value)) or accepts(value, released):
        return None
    return f"took ({released}), and takes ({parameters(value)})"


def accepts(function, released):
    """Whether it can be called as before: with the fewest and with all arguments, by position and by name."""
    positional, _, keywords = (part.split() for part in released.partition("*"))
    try:
        signature = inspect.signature(function)
        own = [None] if "self" in signature.parameters else []
        for keep in (lambda word: "=" not in word, lambda word: True):
            first, rest = ([word.rstrip("=") for word in words if keep(word)] for words in (positional, keywords))
            signature.bind(*own, **dict.fromkeys(first + rest))
            bound = signature.bind(*own, *first, **dict.fromkeys(rest)).arguments
            if any(bound.get(word, word) != word for word in first):
                return False
    except TypeError:
        return False
    return True


@pytest.mark.parametrize(
    ("function", "fits"),
    [
        (lambda a, b=1, c=2, *, d=3, e=4: 0, True),
        (lambda a, b, *, d=3: 0, False),
        (lambda b=1, a=1, *, d=3: 0, False),
        (lambda a, renamed=1, *, d=3: 0, False),
        (lambda a, b=1: 0, False),
        (lambda a, b=1, *, d=3, required: 0, False),
    ],
)
def test_a_changed_signature_is_noticed(function, fits):
    assert accepts(function, "a b= * d=") is fits


def test_the_table_holds_only_released_names_that_have_moved():
    for old, new in MOVED.items():
        module, _, name = old.partition(":")
        assert module in PYTHON, old
        assert not name or name in PYTHON[module], old
        assert name not in vars(importlib.import_module(module)), f"{old} has not moved, so its line has no effect"
        home = importlib.import_module(new.partition(":")[0])
        assert hasattr(home, "__file__"), f"{new} has itself moved"


def test_current_code_does_not_load_the_table():
    script = "import sys, agent.action.main, agent.cli.run, agent.cli.chat; sys.exit('agent.compat' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_undoing_a_patch_of_a_moved_module_restores_the_value():
    old, new = map(importlib.import_module, ("agent.testing.streams", "gates.text"))
    size = new.CHUNK_BYTES
    with pytest.MonkeyPatch.context() as patch:
        for small in (3, 7):
            patch.setattr(old, "CHUNK_BYTES", small)
            assert small == new.CHUNK_BYTES
    assert size == new.CHUNK_BYTES
