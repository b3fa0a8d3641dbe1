"""A change taken apart into its fix, its tests and its test configuration, so that each can be had without the rest."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from posixpath import basename, dirname, normpath

from agent.proof.harness import harmless_conftest, harmless_options, steers_pytest
from agent.proof.inline import with_doctests, with_rust_tests
from agent.proof.sections import Topic, is_shared, scripts_run, with_settings
from agent.workspace.repository import Repository
from gates.change import Change, FileChange
from gates.grammars import language_of
from gates.manifests import TEST_KEYS, load
from gates.paths import is_docs, is_test_code, is_test_config, is_test_file, is_test_support

# Files that a runner obeys, or that Python would load in its place, though they are not named for tests.
_STEERS_RUNNER = re.compile(
    r"(?:.*/)?(?:(?:site|user)customize\.py|[^/]*\.pth|\.npmrc|\.cargo/config(?:\.toml)?|node_modules/\.bin/.*)"
    r"|(?:pytest|unittest|pluggy)(?:\.py|/.*)|[^/]*\.(?:dist|egg)-info/entry_points\.txt"
)
_SAMPLE_FOLDER = re.compile(r"(?:fixtures?|goldens?|test_?(?:files|cases|fixtures))(?:/.*)?")
_IMPORTS_TESTS = re.compile(rb"^from \.tests import (?!\*)", re.M)
_SCRIPT = re.compile(
    r"(?:^|[;&|(]\s*|\b(?:(?:ba|z)?sh|python[\d.]*|node|tsx|source|exec)\s+)([\w./-]*[./][\w./-]+)", re.M
)


@dataclass
class TreeEdits:
    """Edits that make one tree from another: paths taken as they are on the other side, and files written anew."""

    taken: list[str] = field(default_factory=list)
    written: dict[str, bytes | None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.taken or self.written)


@dataclass
class Layers:
    source: list[FileChange] = field(default_factory=list)
    # Changed files that hold tests. A rename is a deletion and an addition.
    tests: list[FileChange] = field(default_factory=list)
    config: list[str] = field(default_factory=list)
    # Changed helpers and data that existing tests may use.
    support: list[FileChange] = field(default_factory=list)
    # On the base: everything but the fix.
    tests_first: TreeEdits = field(default_factory=TreeEdits)
    # On the candidate: the base's tests and configuration.
    old_tests: TreeEdits = field(default_factory=TreeEdits)
    # On the candidate, and on the base with its tests: of the new configuration, only what cannot decide an outcome.
    harmless_candidate: TreeEdits = field(default_factory=TreeEdits)
    harmless_tests_first: TreeEdits = field(default_factory=TreeEdits)

    @property
    def reaches_every_test(self) -> bool:
        return bool(self.config or self.support)

    @property
    def config_runs_code(self) -> bool:
        """What is not harmless in the new configuration includes Python that runs beside the tests."""
        return any(path.endswith(".py") for path in (*self.harmless_candidate.taken, *self.harmless_candidate.written))


def split_change(change: Change, commands: str) -> Layers:
    """Take a change apart into its layers. `commands` are the shell lines that start the tests."""
    return _Splitter(change, commands).split()


def overlaid(repo: Repository, tree: str, overlay: TreeEdits, donor: str) -> str:
    """Apply the overlay to a tree. The paths that it takes come from `donor`."""
    tree = repo.graft(tree, donor, overlay.taken) if overlay.taken else tree
    return repo.with_files(tree, overlay.written) if overlay.written else tree


def ends_of(file: FileChange) -> list[FileChange]:
    """A rename as a deletion and an addition."""
    if file.old_path is None or not file.is_renamed:
        return [file]
    return [
        FileChange(file.old_path, file.old_path, file.old, None),
        FileChange(file.path, None, None, file.new, file.mode),
    ]


def scripts_of(change: Change, commands: str) -> set[str]:
    """The files that these shell lines execute, directly or through a package.json, without their folders' start."""
    manifests = {"package.json", *(f"{dirname(file.path)}/package.json" for file in change.files if "/" in file.path)}
    lines = [commands]
    for manifest in sorted(manifests):
        lines += scripts_run(load(manifest, change.read_base(manifest)), commands).values()
    return {normpath(path) for path in _SCRIPT.findall("\n".join(lines))}


def is_one_of(path: str, scripts: set[str]) -> bool:
    return any(f"/{path}".endswith(f"/{script}") for script in scripts)


class _Splitter:
    def __init__(self, change: Change, commands: str) -> None:
        self._change = change
        self._topic = Topic(TEST_KEYS, commands)
        self._scripts = scripts_of(change, commands)
        self._files = [end for file in change.files for end in ends_of(file)]
        self._layers = Layers()

    def split(self) -> Layers:
        fix = {file.path for file in self._files if self._place(file)}
        for file in self._change.files:
            ends = [end for end in ends_of(file) if end.path in fix]
            self._layers.source += [file] if len(ends) == 2 else ends
        return self._layers

    def _place(self, file: FileChange) -> bool:
        """Adds the file to its layers, and says whether any of it is part of the fix."""
        if self._is_config(file):
            self._add_config(file)
        elif self._holds_tests(file):
            self._layers.tests.append(file)
            self._layers.tests_first.taken.append(file.path)
            self._layers.old_tests.taken.append(file.path)
        elif self._is_support(file):
            self._add_support(file)
        elif is_shared(file.path):
            return self._add_settings(file)
        elif file.path.endswith(".rs") and file.new is not None:
            return self._add_inline(file, with_rust_tests)
        elif file.path.endswith(".py") and file.old and file.new and b">>>" in file.old + file.new:
            return self._add_inline(file, with_doctests)
        else:
            return True
        return False

    def _is_config(self, file: FileChange) -> bool:
        is_vite = basename(file.path).startswith("vite.config.") and "test:" in file.old_text + file.new_text
        is_script = is_one_of(file.path, self._scripts) and not is_test_file(file.path)
        is_new_hook = file.old is None and _STEERS_RUNNER.fullmatch(file.path) is not None
        is_plugin = file.path in self._plugins and self._is_support(file)
        return is_test_config(file.path) or is_vite or is_script or is_new_hook or is_plugin

    def _holds_tests(self, file: FileChange) -> bool:
        return is_test_file(file.path) and not self._is_shipped(file.path)

    def _is_support(self, file: FileChange) -> bool:
        has_examples = is_docs(file.path) and ">>> " in file.old_text + file.new_text
        return has_examples or self._is_sample(file) or (is_test_support(file.path) and not self._is_shipped(file.path))

    def _is_sample(self, file: FileChange) -> bool:
        """Test data outside any test folder: in `fixtures/`, or new and named by the changed tests alone."""
        if language_of(file.path) or is_shared(file.path):
            return False
        folder, _, name = file.path.rpartition("/")
        if _SAMPLE_FOLDER.fullmatch(folder):
            return True
        if file.old is not None:
            return False
        naming = [other.path for other in self._files if language_of(other.path) and name in other.new_text]
        is_beside = any(dirname(path) in (folder, dirname(folder)) for path in naming)
        has_other_fix = any(language_of(other.path) and not is_test_code(other.path) for other in self._files)
        return is_beside and has_other_fix and all(map(is_test_file, naming))

    def _is_shipped(self, path: str) -> bool:
        """Tell whether a file that is named like a test is part of a package, as `framework/test/client.py` is."""
        folder, _, name = path.rpartition("/")
        if not name.endswith(".py") or name.startswith("test_") or f"{folder}/__init__.py" not in self._base_paths:
            return False
        if name == "test.py":
            return b"def test" not in (self._change.read_base(path) or b"")
        if name == "tests.py":
            modules = (other for other in self._base_paths if dirname(other) == folder and not is_test_code(other))
            return any(_IMPORTS_TESTS.search(self._change.read_base(other) or b"") for other in modules)
        package, found, _ = path.partition("/test/")
        beside = (other for other in self._base_paths if other.startswith(f"{package}/test/"))
        return bool(found) and f"{package}/__init__.py" in self._base_paths and not any(map(is_test_file, beside))

    def _add_support(self, file: FileChange) -> None:
        self._layers.tests_first.taken.append(file.path)
        # Other new helpers and data stay, because the old tests know nothing of them.
        if file.old is not None or basename(file.path) == "__init__.py" or "__mocks__" in file.path:
            self._layers.old_tests.taken.append(file.path)
            self._layers.support.append(file)

    def _add_config(self, file: FileChange) -> None:
        layers = self._layers
        layers.config.append(file.path)
        layers.tests_first.taken.append(file.path)
        layers.old_tests.taken.append(file.path)
        if file.new is not None and (basename(file.path) == "conftest.py" or file.path in self._plugins):
            askers = (other for other in self._files if other is not file and self._may_use_fixtures(other))
            words = {word for asker in askers for word in re.findall(r"\w+", asker.new_text)}
            modules = {basename(path).removesuffix(".py") for path in self._plugins if not is_test_support(path)}
            harmless = harmless_conftest(file.old, file.new, wanted=words, plugins=modules)
            if harmless != file.new:
                layers.harmless_candidate.written[file.path] = layers.harmless_tests_first.written[file.path] = harmless
        elif not harmless_options(file.path, file.old, file.new):
            layers.harmless_candidate.taken.append(file.path)
            layers.harmless_tests_first.taken.append(file.path)

    def _may_use_fixtures(self, file: FileChange) -> bool:
        return is_test_code(file.path) or self._is_config(file) or is_shared(file.path) or ">>> " in file.new_text

    def _add_settings(self, file: FileChange) -> bool:
        transplant = partial(with_settings, file.path, topic=self._topic)
        old, new = file.old or b"", file.new or b""
        with_old = transplant(new, old)
        if with_old == transplant(new, new):
            return True
        with_new = transplant(old, new)
        layers = self._layers
        layers.config.append(file.path)
        layers.tests_first.written[file.path] = with_new
        layers.old_tests.written[file.path] = with_old
        if not harmless_options(file.path, transplant(old, old), with_new):
            layers.harmless_candidate.written[file.path] = with_old
            layers.harmless_tests_first.taken.append(file.path)
        return with_old != transplant(old, old)

    def _add_inline(self, file: FileChange, transplant: Callable[[bytes, bytes], bytes]) -> bool:
        old, new = file.old or b"", file.new or b""
        with_old = transplant(new, old)
        if with_old.split() == transplant(new, new).split():
            return True
        self._layers.tests.append(file)
        self._layers.old_tests.written[file.path] = with_old
        if file.old is None:
            return True
        self._layers.tests_first.written[file.path] = transplant(old, new)
        return with_old.split() != transplant(old, old).split()

    @cached_property
    def _base_paths(self) -> set[str]:
        return set(self._change.base.paths())

    @cached_property
    def _plugins(self) -> set[str]:
        modules = (file for file in self._files if file.path.endswith(".py") and not is_test_file(file.path))
        return {file.path for file in modules if steers_pytest(file.new or b"")}
