"""The package managers: how each one renews and checks its lock file, with the relay as its only index."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.utils import canonicalize_name

from agent.install import addresses
from agent.install.declarations import ManifestFile, Manifests, Wanted
from agent.install.installer import MAX_SECONDS, FetchSandbox, NotSupplied
from agent.install.python import find_sites, pip_install
from agent.install.python_needs import is_locked
from gates.manifests import load, read_toml, strings_in, table_at, text_at, text_of

_NOT_FOUND = 127


class PackageManager:
    """One tool. Its methods run in a copy that holds manifests and the default branch's configuration."""

    program: str
    renewing: str
    checking: str

    def renew(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        """Return a lock file that agrees with the manifests. Versions that still fit stay."""
        box.run(self.renewing, self.variables(box, lock.folder), lock.folder)
        return _read(box, lock.path)

    def disagreement(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        """Say how the lock file disagrees with the manifests, if it does. Raises NotSupplied if there is no telling."""
        done = box.attempt(self.checking, self.variables(box, lock.folder), lock.folder)
        if done.exit_code == _NOT_FOUND or done.limit:
            raise NotSupplied(f"`{self.checking}` does not run in the sandbox. {box.said(done)}")
        return (box.said(done) or f"`{self.checking}` fails.") if done.exit_code else ""

    def variables(self, box: FetchSandbox, folder: str) -> dict[str, str]:
        return {}


class CargoManager(PackageManager):
    program = "cargo"
    renewing = "cargo update --workspace --offline"
    checking = "cargo update --workspace --offline --locked"


class PythonManager(PackageManager):
    package: str

    def variables(self, box: FetchSandbox, folder: str) -> dict[str, str]:
        """Return the variables to run the tool with. It is fetched too, if the job has not installed it."""
        env = {"UV_PYTHON_DOWNLOADS": "never", "UV_NO_BUILD": "1", "UV_CACHE_DIR": "/tmp/uv"}
        # UV_NO_BUILD exempts the project itself. Without isolation, no build backend is fetched and run for it.
        env["UV_NO_BUILD_ISOLATION"] = "1"
        env |= dict.fromkeys(("PIP_TIMEOUT", "UV_HTTP_TIMEOUT", "POETRY_REQUESTS_TIMEOUT"), str(MAX_SECONDS))
        if box.refusal or box.attempt(f"PATH=.venv/bin:$PATH command -v {self.program}", folder=folder).exit_code == 0:
            return env | {"PATH": f"{box.copy.path}/{folder}/.venv/bin:{box.copy.environment()['PATH']}"}
        tools = f"{box.copy.exchange_path}/{self.package}"
        if not box.copy.exchange.exists(self.package):
            box.run(f"{pip_install(box, find_sites(box, folder, '')[0])} --target={self.package} {self.package}")
        return env | {"PYTHONPATH": tools, "PATH": f"{tools}/bin:{box.copy.environment()['PATH']}"}


class Uv(PythonManager):
    program = package = "uv"
    checking = "uv lock --check"

    def renew(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        registries, url = addresses.uv_registries(lock.text), box.relay.url
        if len(registries) != 1:
            raise NotSupplied(f"Darner renews a uv.lock that names one index, and this names {len(registries)}.")
        box.copy.files.write(lock.path, addresses.uv_to_relay(lock.text, url).encode())
        unversioned = self._state_versions(box, lock, manifests)
        box.run(f"uv lock --default-index={url}", self.variables(box, lock.folder) | _ONLINE, lock.folder)
        renewed = _read(box, lock.path)
        for name in unversioned:
            renewed = re.sub(rf'(?m)^(name = "{re.escape(name)}"\n)version = .*\n', r"\1", renewed)
        return addresses.uv_from_relay(renewed, lock.text, box.relay.original, *registries)

    def _state_versions(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> list[str]:
        """Write a version into each manifest whose own is dynamic, or uv would build the project to learn it.

        Returns the names of those that the lock file has without a version.
        """
        if lock.error:
            raise NotSupplied(f"It cannot be read: {lock.error}")
        locked = {text_at(each, "name"): each for each in table_at(read_toml(lock.text)).get("package", [])}
        unversioned: list[str] = []
        for file in (file for file in manifests.values() if file.name == "pyproject.toml"):
            project = table_at(load(file.path, file.text), "project")
            name, dynamic = canonicalize_name(text_at(project, "name") or ""), strings_in(project.get("dynamic"))
            if "version" not in dynamic or name not in locked:
                continue
            if not (version := text_at(locked[name], "version")):
                installed = find_sites(box, lock.folder, "")[0].installed.get(name)
                version = installed.version if installed else "0"
                unversioned.append(name)
            static = f"version = {json.dumps(version)}\ndynamic = {json.dumps([*set(dynamic) - {'version'}])}"
            text = re.sub(r"(?m)^[ \t]*dynamic\s*=\s*\[[^]]*]", static.replace("\\", r"\\"), file.text, count=1)
            box.copy.files.write(file.path, text.encode())
        return unversioned


class Poetry(PythonManager):
    program = package = "poetry"
    checking = "poetry --no-plugins check --lock"
    # Poetry's command line cannot print this hash of the manifest, which the added source has changed.
    _HASH = "from poetry.factory import Factory; print(Factory().create_poetry().locker._get_content_hash())"

    def renew(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        manifest, url = manifests[posixpath.join(lock.folder, "pyproject.toml")], box.relay.url
        if table_at(load(manifest.path, manifest.text), "tool", "poetry").get("source"):
            raise NotSupplied(f"{manifest.path} names an index of its own, and Darner uses only the mirror.")
        env = self.variables(box, lock.folder) | {"POETRY_KEYRING_ENABLED": "false"}
        python = '$(head -n 1 "$(command -v poetry)" | cut -c 3-)'
        content_hash = box.run(f"{python} -c {shlex.quote(self._HASH)}", env, lock.folder).split()[-1]
        source = f'\n[[tool.poetry.source]]\nname = "darner"\nurl = "{url}"\npriority = "primary"\n'
        box.copy.files.write(manifest.path, (manifest.text + source).encode())
        box.copy.files.write(lock.path, addresses.poetry_to_relay(lock.text, url).encode())
        # Before version 2, `lock` moves every version unless it is told not to.
        box.run("poetry --no-plugins lock $(poetry lock --help | grep -o -m 1 -e --no-update)", env, lock.folder)
        renewed = addresses.poetry_from_relay(_read(box, lock.path), url)
        return re.sub(r'(?m)^content-hash = ".*"', f'content-hash = "{content_hash}"', renewed)


class PipCompile(PythonManager):
    """A requirements file that pip-compile or `uv pip compile` wrote. Its header says how."""

    program, package = "pip-compile", "pip-tools"
    _FLAGS = r"--(generate-hashes|allow-unsafe|(no-)?strip-extras|all-extras|universal|no-annotate|no-header)"
    _OPTIONS = (
        r"--(extra|group|python-version|python-platform|annotation-style|unsafe-package|no-emit-package|constraints?)"
    )

    def __init__(self, lock: ManifestFile, manifests: Manifests) -> None:
        header = re.search(r"(?m)^#\s+((pip-compile|uv pip compile)\b.*)", lock.text[:1000])
        self.command = header[1].strip() if header else ""
        if header and header[2] != self.program:
            self.program = self.package = "uv"
        named = re.sub(r"(-o|--output-file|-c|--constraints?)[= ]\S+", "", self.command).split()
        # The command ran in the file's folder or at the top, and its paths are relative to that.
        found = {
            place: [word for word in named if posixpath.join(place, word) in manifests] for place in ("", lock.folder)
        }
        self.folder = lock.folder if found[lock.folder] or not found[""] else ""
        sibling = f"{lock.path.removesuffix('.txt')}.in"
        self.sources = [posixpath.join(self.folder, word) for word in found[self.folder]]
        self.sources = self.sources or ([sibling] if sibling in manifests else [])

    def renew(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        kept = re.finditer(rf"(?<= )({self._FLAGS}|({self._OPTIONS}|-c)[= ][\w.,/:-]+)(?= |$)", self.command)
        options = [found[0] for found in kept] + ["--generate-hashes"] * ("--hash=" in lock.text and not self.command)
        output, *sources = (
            shlex.quote(posixpath.relpath(path, self.folder or ".")) for path in (lock.path, *self.sources)
        )
        start = "uv pip compile" if self.program == "uv" else "pip-compile --no-emit-options --no-build-isolation"
        line = [start, "--quiet", f"--index-url={box.relay.url}", f"--output-file={output}", *options, *sources]
        env = dict.fromkeys(("CUSTOM_COMPILE_COMMAND", "UV_CUSTOM_COMPILE_COMMAND"), self.command)
        line += [] if self.command else ["--no-header"]
        box.run(" ".join(line), self.variables(box, self.folder) | _ONLINE | env, self.folder)
        # The options that the file had, such as its index, go back between the header and the pins.
        own = "".join(re.findall(r"(?m)^--.*\n+", lock.text))
        return re.sub(r"\A(#.*\n)*", lambda header: header[0] + own, _read(box, lock.path))

    def disagreement(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        pinned = {each.package for each in lock.dependencies}
        for source in (manifests[path] for path in self.sources):
            # Of a pyproject.toml, only some groups are compiled. pip-compile leaves setuptools and pip out.
            is_whole = source.name.endswith(".in")
            for each in source.dependencies:
                is_due = is_whole and not each.marker and each.name not in ("pip", "setuptools")
                if (is_due or each.package in pinned) and not each.source and not is_locked(each, lock.dependencies):
                    return f"It has no version that fits {each}, which {source.path} asks for."
        return ""


class NodeManager(PackageManager):
    installing: str
    lock_names: tuple[str, ...]

    def install(self, box: FetchSandbox, folder: str, manifests: Manifests) -> None:
        """Bring node_modules up to the manifests. A stale lock file is followed as far as it fits."""
        for lock in filter(None, (manifests.get(posixpath.join(folder, name)) for name in self.lock_names)):
            box.copy.files.write(lock.path, addresses.tarballs_to_relay(lock.text, box.relay.url).encode())
        box.run(self.installing, self.variables(box, folder), folder)

    def renew(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        box.copy.files.write(lock.path, addresses.tarballs_to_relay(lock.text, box.relay.url).encode())
        has_none = bool(lock.dependencies) and '"resolved": "http' not in lock.text
        env = self.variables(box, lock.folder) | {"npm_config_omit_lockfile_registry_resolved": str(has_none).lower()}
        box.run(self.renewing, env, lock.folder)
        renewed = _read(box, lock.path)
        return addresses.tarballs_from_relay(renewed, lock.text, box.relay.url, box.relay.original)

    def variables(self, box: FetchSandbox, folder: str) -> dict[str, str]:
        options = _NODE_OPTIONS | {"registry": box.relay.url}
        return {f"{tool}_config_{key}": value for tool in ("npm", "pnpm") for key, value in options.items()}


class Npm(NodeManager):
    program, lock_names = "npm", ("package-lock.json", "npm-shrinkwrap.json")
    installing = "npm install"
    renewing = "npm install --package-lock-only"
    checking = "npm ci --dry-run"


class Pnpm(NodeManager):
    program, lock_names = "pnpm", ("pnpm-lock.yaml",)
    installing = 'pnpm install --ignore-pnpmfile --reporter=append-only --no-frozen-lockfile --store-dir="$store"'
    renewing = f"{installing} --lockfile-only"
    checking = renewing.replace("--no-frozen", "--frozen")

    def variables(self, box: FetchSandbox, folder: str) -> dict[str, str]:
        """Name the job's store, though it is empty here: with any other, pnpm would install everything again."""
        record = box.workspace.repo.checkout / folder / "node_modules/.modules.yaml"
        found = re.search(r'storeDir"?: "?(/[^"\n]+)/v\d+', text_of(record.read_bytes() if record.is_file() else ""))
        is_usable = found and not box.attempt(f"mkdir -p {shlex.quote(found[1])}").exit_code
        return super().variables(box, folder) | {"store": found[1] if found and is_usable else "/tmp/pnpm-store"}


class Yarn(NodeManager):
    program, lock_names = "yarn", ("yarn.lock",)

    def __init__(self, lock: str) -> None:
        self._is_classic = "__metadata:" not in lock
        classic = 'yarn install --ignore-scripts --ignore-engines --non-interactive --registry "$npm_config_registry"'
        classic += ' --network-timeout "$npm_config_fetch_timeout"'
        self.installing = classic if self._is_classic else "yarn install --mode=skip-build"
        self.renewing = classic if self._is_classic else "yarn install --mode=update-lockfile"

    def variables(self, box: FetchSandbox, folder: str) -> dict[str, str]:
        modern = {
            "YARN_NPM_REGISTRY_SERVER": box.relay.url,
            "YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1",
            "YARN_ENABLE_NETWORK": "1",
            "YARN_HTTP_TIMEOUT": str(MAX_SECONDS * 1000),
            "YARN_ENABLE_SCRIPTS": "0",
            "YARN_ENABLE_IMMUTABLE_INSTALLS": "0",
            "YARN_GLOBAL_FOLDER": "/tmp/yarn",
        }
        return super().variables(box, folder) | ({"YARN_REGISTRY": box.relay.url} if self._is_classic else modern)

    def disagreement(self, box: FetchSandbox, lock: ManifestFile, manifests: Manifests) -> str:
        """Look for each range among the lock file's keys. Yarn's own check would download every package."""
        keys = {key.strip(' "') for line in re.findall(r"(?m)^(\S.*):$", lock.text) for key in line.split(",")}
        packages = [load(path, file.text) for path, file in manifests.items() if _is_member(file, lock, manifests)]
        settled = {text_at(each, "name") for each in packages}
        settled |= {key for each in packages for key in table_at(each, "resolutions")}
        for package in packages:
            for name, wanted in (table_at(package, "dependencies") | table_at(package, "devDependencies")).items():
                is_plain = not re.search(r"[:/]", str(wanted)) and not any(key and name in key for key in settled)
                if is_plain and keys.isdisjoint([f"{name}@{wanted}", f"{name}@npm:{wanted}"]):
                    return f"It has no entry for {name}@{wanted}."
        return ""


_ONLINE = {"UV_OFFLINE": "0", "PIP_NO_INDEX": "0", "PIP_ONLY_BINARY": ":all:", "PIP_RETRIES": "0"}
_NODE_OPTIONS = {
    "ignore_scripts": "true",
    "git": "/bin/false",  # npm builds a dependency that comes from git.
    "offline": "false",
    "audit": "false",
    "fund": "false",
    "fetch_retries": "0",
    "fetch_timeout": str(MAX_SECONDS * 1000),
    "loglevel": "error",
    "manage_package_manager_versions": "false",
    "confirm_modules_purge": "false",
}


def find_locks(wanted: Wanted, manifests: Manifests) -> Iterator[tuple[ManifestFile, PackageManager]]:
    """Yield the lock files that follow from a project's changed files, each with the tool that writes it."""
    tools = {"uv.lock": Uv(), "poetry.lock": Poetry(), "Cargo.lock": CargoManager(), "pnpm-lock.yaml": Pnpm()}
    tools |= dict.fromkeys(Npm.lock_names, Npm())
    for file in wanted.files:
        if file.name in tools or file.name in Yarn.lock_names:
            yield file, tools.get(file.name) or Yarn(file.text)
    changed = {file.path for file in wanted.files}
    for file in manifests.values() if wanted.ecosystem == "python" else ():
        compiled = PipCompile(file, manifests)
        if file.name.endswith(".txt") and compiled.sources and not changed.isdisjoint([file.path, *compiled.sources]):
            yield file, compiled


def node_manager(folder: str, manifests: Manifests, checkout: Path) -> NodeManager:
    """Choose the tool that installed the job's packages, or else the one whose lock file the project has."""
    locks = {file.name: file.text for file in manifests.values() if file.folder == folder}
    signs: Mapping[NodeManager, tuple[str, ...]] = {
        Pnpm(): (".modules.yaml",),
        Yarn(locks.get("yarn.lock", "")): (".yarn-integrity", ".yarn-state.yml"),
        Npm(): (".package-lock.json",),
    }
    used = (
        tool for tool, names in signs.items() if any((checkout / folder / "node_modules" / n).exists() for n in names)
    )
    return next(used, None) or next((tool for tool in signs if locks.keys() & tool.lock_names), Npm())


def _is_member(file: ManifestFile, lock: ManifestFile, manifests: Manifests) -> bool:
    """Tell whether a package.json is the one beside a lock file, or one of its workspaces."""
    top = manifests.get(posixpath.join(lock.folder, "package.json"))
    listed = load(top.path, top.text).get("workspaces") if top else None
    patterns = strings_in(listed.get("packages") if isinstance(listed, dict) else listed)
    inside = Path("/", posixpath.relpath(file.path, lock.folder or "."))
    return file is top or any(inside.match(posixpath.normpath(f"/{each}/package.json")) for each in patterns)


def _read(box: FetchSandbox, path: str) -> str:
    return text_of(box.copy.files.read(path))
