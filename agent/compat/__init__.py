"""Resolves released Python names that have moved, from the table in `names.toml`.

The other modules here wrap what was replaced. Only the hook in `gates.importing` loads this package.
"""

import importlib
import pkgutil
import tomllib
from collections import defaultdict
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.resources import files
from types import ModuleType

MOVED: dict[str, str] = tomllib.loads(files(__name__).joinpath("names.toml").read_text(encoding="utf-8"))


def find_moved_module(name: str) -> ModuleSpec | None:
    """Return the spec of an alias for a released module or package that no longer exists."""
    is_package = any(old.startswith(f"{name}.") for old in MOVED)
    if is_package or name in MOVED or any(old.startswith(f"{name}:") for old in MOVED):
        return ModuleSpec(name, _AliasLoader(), is_package=is_package)
    return None


def find_moved_attribute(module: str, name: str) -> object:
    if target := MOVED.get(f"{module}:{name}"):
        return pkgutil.resolve_name(target)
    if module in MOVED and not name.startswith("__"):
        return getattr(importlib.import_module(MOVED[module]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


# The values that assignments through an alias have replaced, by the alias and the name.
_REPLACED: defaultdict[tuple[str, str], list[object]] = defaultdict(list)


class _AliasModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        return find_moved_attribute(self.__name__, name)

    def __setattr__(self, name: str, value: object) -> None:
        """Assign in the module's new home, where the code that reads the name now is."""
        if self.__name__ in MOVED and not name.startswith("__") and not isinstance(value, _AliasModule):
            home = importlib.import_module(MOVED[self.__name__])
            if name in vars(home):
                _REPLACED[self.__name__, name].append(vars(home)[name])
            setattr(home, name, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """Undo an assignment. Patching tools delete what they took for a new name, since the alias did not hold it."""
        if replaced := _REPLACED[self.__name__, name]:
            setattr(importlib.import_module(MOVED[self.__name__]), name, replaced.pop())
        elif self.__name__ in MOVED and name not in vars(self):
            delattr(importlib.import_module(MOVED[self.__name__]), name)
        else:
            super().__delattr__(name)


class _AliasLoader(Loader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _AliasModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """An alias has no code of its own."""
