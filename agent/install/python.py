"""A tree's Python packages, by pip under the project's own interpreter, laid over its site-packages."""

import json
import os
import re
import shlex
import shutil
import stat
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.version import Version

from agent.install.declarations import Declared, Wanted
from agent.install.installer import (
    MAX_SECONDS,
    FetchSandbox,
    NotSupplied,
    TreeEnvironment,
    Vet,
    cannot_install,
    own_address,
)
from agent.install.python_needs import PythonNeeds, PythonSite, find_needs, installed_part
from agent.registries.python import license_in_metadata
from agent.workspace.layout import Layer
from agent.workspace.scan import folders_of
from gates.license.dependency import Dependency

VENVS = (".venv", "venv")
_PROBE = Path(__file__).with_name("list_installed.py")
# The first pip that can report what it would install.
_FIRST_USABLE_PIP = Version("22.2")
_INSTALL = "install --isolated --quiet --no-cache-dir --retries=0 --disable-pip-version-check --only-binary=:all:"
# What a test command holds, and shell words for the interpreters that it then runs.
_INTERPRETERS = (
    (r"\bpoetry run\b", '"$(poetry env info --executable 2>/dev/null)"'),
    (r"\bpipenv run\b", '"$(pipenv --py 2>/dev/null)"'),
    (r"\b(uv|pdm|rye) run\b", '"${UV_PROJECT_ENVIRONMENT:-.venv}/bin/python"'),
    (r"\btox\b", ".tox/[!.]*/bin/python"),
    (r"\bnox\b", ".nox/*/bin/python"),
    (r"\.hatch\b", ".hatch*/bin/python .hatch/*/bin/python"),
    (r"(?m)(^|[;&|(] *|=\S+ +)python\b", '"$(command -v python)"'),
    (r"(?m)(^|[;&|(] *|=\S+ +)python3\b", '"$(command -v python3)"'),
)


def python_environment(
    box: FetchSandbox, wanted: Wanted, commands: str, vet: Vet, foreign: Sequence[Declared] = ()
) -> TreeEnvironment:
    """Make the layers with which each interpreter that `commands` run has what the tree declares.

    `foreign` are the changed packages that have an address of their own.
    """
    found = {}
    for site in find_sites(box, wanted.folder, commands):
        part = installed_part(wanted, site)
        for each in foreign:
            if each.name in part.changed and each in (*part.direct, *part.locked):
                return cannot_install([each.name], own_address(each))
        found[site.executable.removeprefix(f"{box.copy.path}/")] = _environment(box, part, site, vet)
    whole = sum(found.values(), TreeEnvironment())
    # Where the interpreters have different versions of a package, each version says whose it is.
    counts = Counter(version.partition(" ")[0] for version in whole.versions)
    versions = (
        f"{version} in {python}" if counts[version.partition(" ")[0]] > 1 else version
        for python, environment in found.items()
        for version in environment.versions
    )
    return replace(whole, versions=sorted(set(versions)))


def find_sites(box: FetchSandbox, folder: str, commands: str) -> list[PythonSite]:
    """Describe the environments that the test commands use, or else the project's usual one."""
    named = [shlex.quote(f"{path}/python") for path in re.findall(r"([\w./-]+/bin)/(?:py|activate|coverage)", commands)]
    used = [*named, *(words for sign, words in _INTERPRETERS if re.search(sign, commands))]
    own = [f"{venv}/bin/python" for venv in VENVS]
    usual = [*own, '"$(command -v python)"', '"$(command -v python3)"']
    box.copy.exchange.write("probe/list_installed.py", _PROBE.read_bytes())
    probe = (
        f'[ -x "$python" ] && "$python" {box.inside("probe/list_installed.py")} {box.inside("probe")}/$((n+=1)).json'
    )
    first = f"for python in {' '.join(usual)}; do {probe} && break; done"
    # A command that Darner cannot see through, such as `make test`, may use the project's own environment.
    every = f'for python in {" ".join([*used, *own])}; do {probe} && found=1; done; [ "$found" ] || {first}'
    box.attempt(f"rm -f {box.inside('probe')}/*.json; {every if used else first}", folder=folder)
    sites = [
        PythonSite.model_validate_json(box.copy.exchange.read(path)) for path in box.copy.exchange.glob("probe/*.json")
    ]
    if not sites:
        raise NotSupplied("The sandbox has no Python 3.8 or later.")
    return list({site.site: site for site in sites}.values())


def pip_install(box: FetchSandbox, site: PythonSite) -> str:
    """Return the start of a line that installs from the relay, with the project's pip or else with Darner's."""
    pip = "-m pip"
    if "pip" not in site.installed or Version(site.installed["pip"].version) < _FIRST_USABLE_PIP:
        if (own := find_spec("pip")) is None or own.origin is None:
            raise NotSupplied("The project's Python has no pip, and Darner's own is missing.")
        shutil.copytree(Path(own.origin).parent, box.copy.exchange.root / "lent/pip", dirs_exist_ok=True)
        pip = "lent/pip/__pip-runner__.py"
    options = f"--timeout={MAX_SECONDS} --index-url={box.relay.url}"
    return f"cd {box.inside('')} && {shlex.quote(site.executable)} {pip} {_INSTALL} {options}"


def described(metadata: Mapping[str, Any]) -> Dependency:
    """Read a package's name, version and licence from pip's report."""
    fields = [("License-Expression", metadata.get("license_expression")), ("License", metadata.get("license"))]
    fields += [("Classifier", each) for each in metadata.get("classifier", [])]
    header = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in fields if value)
    return Dependency("python", metadata["name"], metadata["version"], license=license_in_metadata(header.encode()))


def _environment(box: FetchSandbox, wanted: Wanted, site: PythonSite, vet: Vet) -> TreeEnvironment:
    needs = find_needs(wanted, site)
    try:
        fetched = _fetch(box, needs, site, vet) if needs.unmet else []
    except NotSupplied as why:
        return cannot_install(wanted.described({each.name for each in needs.unmet}), why)
    new = {each.package[1]: each.version for each in fetched}
    seen = {name: each.version for name, each in site.installed.items() if name not in needs.surplus} | new
    versions = [f"{name} {seen[name]}" for name in sorted(wanted.changed) if name in seen]
    versions += [f"{name} removed" for name in sorted(wanted.removed) if name not in seen]
    layers = _layers(box, site, {*new, *needs.surplus}, has_new=bool(new))
    return TreeEnvironment(tuple(layers), [], versions, tuple(fetched))


def _fetch(box: FetchSandbox, needs: PythonNeeds, site: PythonSite, vet: Vet) -> list[Dependency]:
    box.require_mirror(needs.unmet)
    install = pip_install(box, site)
    for name in ("requirements", "constraints"):
        box.copy.exchange.write(f"{name}.txt", "\n".join(getattr(needs, name)).encode())
    box.run(f"{install} --dry-run --report=report.json -r requirements.txt -c constraints.txt")
    packages = [described(item["metadata"]) for item in json.loads(box.copy.exchange.read("report.json"))["install"]]
    vet(packages)
    if pins := shlex.join(f"{package.name}=={package.version}" for package in packages):
        box.run(f"{install} --no-deps --target=packages -- {pins}")
    return packages


def _layers(box: FetchSandbox, site: PythonSite, replaced: Collection[str], *, has_new: bool) -> Iterator[Layer]:
    """Yield a layer for each folder that loses an old package or gains a new one."""
    if has_new and (box.copy.exchange.root / "packages/bin").is_dir():
        box.run(f"mv {box.inside('packages/bin')} {box.inside('scripts')}")
        yield _layer(box, site.scripts, "scripts", [], "PATH")
    old = [each for each in site.distributions if Dependency("python", each.name).package[1] in replaced]
    for folder in sorted({each.site for each in old} | ({site.site} if has_new else set())):
        others = [path for each in site.distributions if each.site == folder and each not in old for path in each.paths]
        hidden = outermost_owned([path for each in old if each.site == folder for path in each.paths], others)
        yield _layer(box, folder, "packages" if folder == site.site else "nothing", hidden, "PYTHONPATH")


def outermost_owned(paths: Sequence[str], others: Sequence[str]) -> list[str]:
    """Cover these files with the fewest paths that hold none of the others. A namespace package is shared."""
    shared = folders_of(others)
    starts = ([str(PurePosixPath(*parts[:end])) for end in range(1, len(parts) + 1)] for parts in _plain(paths))
    return sorted({next((start for start in each if start not in shared), "") for each in starts} - {""})


def _plain(paths: Sequence[str]) -> list[tuple[str, ...]]:
    """Split the paths that stay inside their folder. The list comes from the sandbox."""
    return [parts for path in paths if (parts := PurePosixPath(path).parts) and not {"/", ".."} & set(parts)]


def _layer(box: FetchSandbox, target: str, new: str, hidden: Sequence[str], variable: str) -> Layer:
    """Make the layer that shows `target` with the folder `new` over it, and without the hidden paths."""
    box.run(f"mkdir -p {box.inside(new)}")
    beneath = box.workspace.source_of(target)
    if beneath is None:  # There are no overlays, or the folder is part of an image.
        box.copy.exchange.write("hidden", "\0".join(hidden).encode())
        hide = f"xargs -0 rm -rf -- < {box.inside('hidden')}"
        merge = f"cp -a --remove-destination {box.inside(new)}/. . && rm -r {box.inside(new)}"
        box.run(f"cp -a {shlex.quote(target)} {box.inside('whole')} && cd {box.inside('whole')} && {hide} && {merge}")
        return Layer(target, (box.keep("whole"),), variable=variable)
    folder = box.keep(new)
    (mask := folder.with_name("mask")).mkdir()
    for path in hidden:
        (mask / path).parent.mkdir(parents=True, exist_ok=True)
        os.mknod(mask / path, stat.S_IFCHR, os.makedev(0, 0))
    return Layer(target, (folder, mask), beneath, variable)
