"""An import hook that keeps released module and attribute names working after they have moved.

It loads the table in `agent.compat` only when a name is missing, so current code never does.
"""

import importlib
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_PACKAGES = ("agent.", "gates.")
_COMPAT = "agent.compat"


def keep_released_names() -> None:
    if not any(isinstance(finder, _ReleasedNameFinder) for finder in sys.meta_path):
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _ReleasedNameFinder())


class _ReleasedNameFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(_PACKAGES) or name.startswith(_COMPAT):
            return None
        spec = PathFinder.find_spec(name, path, target)
        # A moved package can leave a folder of bytecode behind, which Python takes for a namespace package.
        if spec is None or spec.origin is None:
            return importlib.import_module(_COMPAT).find_moved_module(name) or spec
        if type(spec.loader) is SourceFileLoader and spec.submodule_search_locations is None:
            spec.loader = _FallbackLoader(name, spec.origin)
        return spec


class _FallbackLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module).setdefault("__getattr__", partial(_moved_attribute, module.__name__))


def _moved_attribute(module: str, name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return importlib.import_module(_COMPAT).find_moved_attribute(module, name)
