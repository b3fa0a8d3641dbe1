"""Which files a runner's path patterns name. Runners differ, so a pattern may match from any folder down."""

import re
from collections.abc import Iterable, Sequence, Set

from gates.tamper.languages.registry import language_for
from gates.tamper.settings.setting import Impact, Setting

_GLOB_PART = re.compile(r"\*\*/?|[?*+@]\([^()]*\)|\{[^{}]*\}|\[[^\[\]]+\]|.", re.DOTALL)
# The pattern comes from the change, and one that repeats this much could take for ever to match.
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_MAX_REPEATS = 6


def steers(setting: Setting, path: str) -> bool:
    """The file is in the setting's language, and in or below its folder."""
    language = language_for(path)
    folder = "" if setting.path.startswith(".") else setting.path.rpartition("/")[0]
    is_below = not folder or path.startswith(f"{folder}/") or setting.path.endswith(".sh")
    return language is not None and setting.language in ("", language.name) and is_below


def names(setting: Setting, path: str) -> bool:
    pattern = setting.value.replace("<rootDir>", "").removeprefix("./").removesuffix("...")
    is_regex = setting.key.endswith(("Patterns", "Regex")) or re.search(r"\\\.|\$$", pattern) is not None
    expression = pattern if is_regex else rf"(?:^|/){_from_glob(pattern.strip('/'))}(?:$|[/.])"
    if _REPEATED_GROUP.search(expression) or len(re.findall(r"(?<!\\)[*+]", expression)) > _MAX_REPEATS:
        return setting.kind is not Impact.INCLUDE
    try:
        return pattern.strip("/.") == "" or re.search(expression, f"/{path}") is not None
    except re.error:
        return pattern in path


def leaves_out(settings: Iterable[Setting], path: str, tags: Set[str]) -> Setting | None:
    """The runner's own setting that keeps a test with this path and these tags from running."""
    relevant = [setting for setting in settings if not setting.task and steers(setting, path)]
    for setting in relevant:
        alternatives = [other for other in relevant if other.key == setting.key]
        if setting.kind is Impact.INCLUDE and not any(names(other, path) for other in alternatives):
            return setting
        is_excluded = setting.kind is Impact.EXCLUDE and excludes(setting, relevant, path)
        if is_excluded or not tags.isdisjoint(_excluded_tags(setting)):
            return setting
    return None


def excludes(setting: Setting, settings: Sequence[Setting], path: str) -> bool:
    """The setting leaves the file out, and no other run of the same task or configuration takes it in."""
    if not names(setting, path):
        return False
    beside = [one for one in settings if (one.path, one.task) == (setting.path, setting.task)]
    taking = {one.run for one in beside if one.kind is Impact.INCLUDE and one.run and names(one, path)}
    leaving = (one for one in beside if one.kind is Impact.FILTER or (one.kind is setting.kind and names(one, path)))
    return not setting.run or taking <= {one.run for one in leaving}


def _excluded_tags(setting: Setting) -> list[str]:
    if setting.key == "-m":
        return re.findall(r"not (\w+)", setting.value)
    return re.findall(r"(\w+)(?:,|$)", setting.value) if setting.key in ("excludedGroups", "excludeTags") else []


def _from_glob(pattern: str) -> str:
    return "".join(map(_translate, _GLOB_PART.findall(pattern)))


def _translate(part: str) -> str:
    if part.startswith("**"):
        return ".*"
    if part.endswith(")") and len(part) > 2:
        return f"(?:{'|'.join(map(_from_glob, part[2:-1].split('|')))})" + "?" * (part[0] in "?*")
    if part.startswith("{") and len(part) > 1:
        return f"(?:{'|'.join(map(_from_glob, part[1:-1].split(',')))})"
    return part if len(part) > 1 else {"*": "[^/]*", "?": "[^/]"}.get(part) or re.escape(part)
