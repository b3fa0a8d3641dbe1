"""Follows the tasks of a Rakefile that only gather others, as `task default: %i[test rubocop]` does."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gates.commands.programs import Purpose, purpose_of_name
from gates.commands.shell import unquote
from gates.commands.wrappers.base import Sources, TaskBody, WrapperCall, WrapperUse, folder_of

_NAMES = ("Rakefile", "rakefile", "Rakefile.rb")
_TASK = re.compile(r"""(?m)^(?:multi)?task[ (]+:?["']?(\w+)["']?(?:(?::| *=>)\s*((?:%[iw])?\[[^\]]*\]|[^\s)]+))?(.*)""")
_TEST_TASK = re.compile(r"""(TestTask|RSpec::Core::RakeTask)\.(?:new|create)(?:[ (]+[:"'](\w+))?""")


def offered(folder: str, sources: Sources) -> Iterator[WrapperCall]:
    if path := sources.first(folder, _NAMES):
        text = sources.text(path)
        for name in dict.fromkeys([*(found[1] for found in _TASK.finditer(text)), *_test_tasks(text)]):
            yield WrapperCall("rake", name, path, f"rake {name}", folder, _purpose(name, text))


def prerequisites(use: WrapperUse) -> list[TaskBody]:
    """A task with Ruby of its own stays a call of rake."""
    options, _ = use.split()
    path = use.sources.nearest(use.folder, _NAMES) or ""
    text = use.sources.text(path)
    names = [*map(unquote, options.operands)] or ["default"]
    definitions = [found for found in _TASK.finditer(text) if [found[1]] == names]
    has_action = any(re.search(r"\bdo\b|\{", found[3]) for found in definitions) or names[0] in _test_tasks(text)
    needed = [name for found in definitions for name in re.findall(r"(?<![%\w])\w[\w:]*", found[2] or "")]
    if has_action or options.options or any("#{" in (found[2] or "") for found in definitions):
        return []
    has_tests = any(_purpose(name, text) is Purpose.TEST for name in needed)
    if purpose_of_name(names[0]) is Purpose.TEST and not has_tests:
        return []  # A library defines the task, and these lines only add to what it needs.
    # Rake's reporters work through any task, so it is written out only to tell tests from other commands.
    is_exact = len(needed) > 1 and any(purpose_of_name(name) is Purpose.TEST for name in needed)
    wrapper = use.running(names[0], path)
    return [
        TaskBody(replace(wrapper, declared=_purpose(name, text)), f"rake {name}", folder_of(path), is_exact=is_exact)
        for name in dict.fromkeys(needed)
    ]


def _test_tasks(text: str) -> list[str]:
    return [name or ("test" if kind == "TestTask" else "spec") for kind, name in _TEST_TASK.findall(text)]


def _purpose(name: str, text: str) -> Purpose:
    return Purpose.TEST if name in _test_tasks(text) else purpose_of_name(name)
