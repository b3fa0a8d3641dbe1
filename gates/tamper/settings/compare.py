"""Compares the settings of the base with those of the head, across files, so that moving one changes nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gates.paths import is_test_code, is_test_file
from gates.tamper.rules import Rule
from gates.tamper.settings.patterns import excludes, names, steers
from gates.tamper.settings.setting import Impact, Setting

_MAIN_TASKS = ("test", "tests", "check", "testenv")
_NOT_THE_PRODUCT = re.compile(
    r"(?:^|/)(?:docs?|examples?|scripts|migrations|vendor|dist|build)/|__main__|setup\.py|version|\.config\.|\.d\.ts|generated"
)


@dataclass(frozen=True)
class Loss:
    rule: Rule
    setting: Setting
    message: str


def compare_settings(before: Sequence[Setting], after: Sequence[Setting], files: Mapping[str, str]) -> list[Loss]:
    """`files` maps each path of the base that lives on to its path in the head."""
    tasks = {(setting.path, setting.task) for setting in before if setting.kind is Impact.COMMAND and setting.value}
    # A new task is one more way to run tests, and takes nothing from the old ones.
    standing = [setting for setting in after if not setting.task or (setting.path, setting.task) in tasks]
    losses = [
        *_added(before, standing, files),
        *_dropped_strictness(before, after),
        *_lowered_floors(before, after),
        *_narrowed_includes(before, standing, files),
        *_dropped_commands(before, after),
    ]
    return list(dict.fromkeys(losses))


def _added(before: Sequence[Setting], after: Sequence[Setting], files: Mapping[str, str]) -> Iterator[Loss]:
    for setting in after:
        earlier = [old for old in before if old.kind is setting.kind and old.task in ("", setting.task)]
        if any((old.key, old.value) == (setting.key, setting.value) for old in earlier):
            continue
        if setting.kind in (Impact.FILTER, Impact.EXCLUDE) and _is_extra_run(setting, after):
            continue
        if setting.kind is Impact.FILTER and not any(_only_relaxes(old, setting) for old in earlier):
            yield Loss(Rule.SUITE_NARROWED, setting, f"{_label(setting)} keeps tests from running.")
        elif setting.kind is Impact.LENIENT:
            yield Loss(Rule.FAILURE_IGNORED, setting, f"A test run may now fail unnoticed: {_label(setting)}.")
        elif setting.kind is Impact.EXCLUDE and (hit := _newly_named(setting, before, after, files)):
            yield Loss(Rule.SUITE_NARROWED, setting, f"{_label(setting)} leaves out {hit}.")
        elif setting.kind is Impact.UNMEASURED and (hit := _newly_named(setting, before, after, files)):
            yield Loss(Rule.COVERAGE_LOWERED, setting, f"{_label(setting)} takes {hit} out of the coverage figure.")


def _is_extra_run(option: Setting, settings: Sequence[Setting]) -> bool:
    """The same task also runs everything."""
    place = (option.path, option.task, option.language)
    beside = [setting for setting in settings if (setting.path, setting.task, setting.language) == place]
    limited = {one.run for one in beside if one.kind in (Impact.FILTER, Impact.EXCLUDE)}
    limited |= {one.run for one in beside if one.kind is Impact.INCLUDE and one.value.strip("./")}
    return bool(option.run and {one.value for one in beside if one.kind is Impact.COMMAND} - limited - {""})


def _only_relaxes(old: Setting, new: Setting) -> bool:
    """`not slow and not network` became `not slow`."""
    return old.key == new.key and set(new.value.split(" and ")) <= set(old.value.split(" and "))


def _newly_named(
    setting: Setting, before: Sequence[Setting], after: Sequence[Setting], files: Mapping[str, str]
) -> str | None:
    earlier = [old for old in before if old.kind is setting.kind and old.task in ("", setting.task)]
    for old_path, path in files.items():
        is_product = not (is_test_code(path) or _NOT_THE_PRODUCT.search(path))
        is_of_kind = is_test_file(path) if setting.kind is Impact.EXCLUDE else is_product
        is_named = is_of_kind and steers(setting, path) and excludes(setting, after, path)
        if is_named and not any(excludes(old, before, old_path) for old in earlier):
            return path
    return None


def _dropped_strictness(before: Sequence[Setting], after: Sequence[Setting]) -> Iterator[Loss]:
    kept = {_plain(setting.key) for setting in after if setting.kind is Impact.STRICT}
    for setting in before:
        is_kept = _plain(setting.key) in kept or ("strict" in setting.key and "strict" in kept)
        if setting.kind is Impact.STRICT and not is_kept:
            yield Loss(Rule.FAILURE_IGNORED, setting, f"{_label(setting)} is gone, so the suite demands less.")


def _plain(key: str) -> str:
    """One name for a setting that is spelled one way as an option and another in a file."""
    return re.sub(r"^cov(?=fail)", "", re.sub(r"[-_]", "", key.lower())).replace("werror", "filterwarnings")


def _lowered_floors(before: Sequence[Setting], after: Sequence[Setting]) -> Iterator[Loss]:
    old_floors, new_floors = _floors(before), _floors(after)
    for key, floors in old_floors.items():
        remaining = new_floors.get(key, [])
        for (was, setting), (now, current) in ((floors[end], remaining[end]) for end in (0, -1) if remaining):
            if now < was:
                message = f"The coverage floor `{setting.key}` falls from {was:g} to {now:g}."
                yield Loss(Rule.COVERAGE_LOWERED, current, message)
        if not remaining and floors[-1][0] > 0:
            yield Loss(Rule.COVERAGE_LOWERED, floors[-1][1], f"The coverage floor `{floors[-1][1].key}` is gone.")


def _floors(settings: Sequence[Setting]) -> dict[str, list[tuple[float, Setting]]]:
    floors: dict[str, list[tuple[float, Setting]]] = {}
    for setting in settings:
        if setting.kind is Impact.FLOOR and (amount := re.match(r"-?\d+(?:\.\d+)?", setting.value)):
            floors.setdefault(_plain(setting.key), []).append((float(amount[0]), setting))
    return {key: sorted(found, key=lambda floor: floor[0]) for key, found in floors.items()}


def _narrowed_includes(before: Sequence[Setting], after: Sequence[Setting], files: Mapping[str, str]) -> Iterator[Loss]:
    old_groups = _includes(before)
    # What a task gave up, another task that it calls may have taken over.
    callers = {(one.path, one.task) for one in after if one.kind is Impact.COMMAND and one.value and not one.language}
    for key, group in _includes(after).items():
        earlier, first = old_groups.get(key, []), group[0]
        if {one.value for one in earlier} == {one.value for one in group} or (first.path, first.task) in callers:
            continue
        for old_path, path in files.items():
            is_steered = is_test_file(path) and steers(first, path)
            ran = is_steered and (not earlier or any(names(old, old_path) for old in earlier))
            if ran and not any(names(setting, path) for setting in group):
                yield Loss(Rule.SUITE_NARROWED, first, f"{_label(first)} no longer takes in {path}.")
                break


def _includes(settings: Sequence[Setting]) -> dict[tuple[str, ...], list[Setting]]:
    groups: dict[tuple[str, ...], list[Setting]] = {}
    for setting in settings:
        if setting.kind is Impact.INCLUDE:
            place = (setting.path, setting.task) if setting.task else (setting.path.rpartition("/")[0], setting.key)
            groups.setdefault((setting.language, *place), []).append(setting)
    return groups


def _dropped_commands(before: Sequence[Setting], after: Sequence[Setting]) -> Iterator[Loss]:
    old_tasks, new_tasks = _commands(before), _commands(after)
    moved_or_new = any(commands - old_tasks.get(task, set()) for task, commands in new_tasks.items())
    for (path, task), commands in old_tasks.items():
        remaining = new_tasks.get((path, task))
        if remaining is None:
            was_the_last = not any(left for (other, _), left in new_tasks.items() if other == path)
            is_lost = bool(commands) and not moved_or_new and (was_the_last or task in _MAIN_TASKS)
        else:
            is_emptied = bool(commands) and not remaining and task in _MAIN_TASKS
            # A prerequisite such as `testdata` is taken for a test run by its name, though its recipe has none.
            idle = {one for one in commands if re.fullmatch(r"make \S+", one) and not old_tasks.get((path, one[5:]))}
            is_lost = is_emptied or (len(remaining - idle) < len(commands - idle) and not moved_or_new)
        if is_lost:
            setting = Setting(Impact.COMMAND, task, path=path, task=task)
            yield Loss(Rule.SUITE_NARROWED, setting, f"`{task}` no longer runs the tests that it ran.")


def _commands(settings: Sequence[Setting]) -> dict[tuple[str, str], set[str]]:
    tasks: dict[tuple[str, str], set[str]] = {}
    for setting in settings:
        if setting.kind is Impact.COMMAND:
            tasks.setdefault((setting.path, setting.task), set()).update({setting.value} - {""})
    return tasks


def _label(setting: Setting) -> str:
    key = setting.key if " " in setting.key else f"`{setting.key}`"
    return f"{key} in `{setting.task}`" if setting.task else key
