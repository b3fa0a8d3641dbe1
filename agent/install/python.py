"""Python packages, by pip under the project's own interpreter. Wheels only: building a source release runs its code."""

import html
import json
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urljoin

from agent.install.installer import Declared, Fetched, InstallContext, NotSupplied
from agent.install.mirror_proxy import Link, Mirror
from agent.registries.python import license_in_metadata
from gates.license.dependency import Dependency

_USUAL_PYTHONS = (".venv/bin/python", "venv/bin/python", "python", "python3")
# The first pip that can report what it would install.
_FIRST_USABLE_PIP = (22, 2)
_PROBE = """\
import importlib.metadata as m, sys
print(sys.executable, next((d.version for d in m.distributions(name="pip")), "0"), sep="\\n")
"""
_INSTALL = "install --isolated --quiet --no-cache-dir --retries=0 --disable-pip-version-check --only-binary=:all:"


class PythonInstaller:
    def __init__(self, indexes: Sequence[str], test_commands: Sequence[str]) -> None:
        self._mirrors = [Mirror.at(index) for index in indexes]
        named = re.findall(r"([\w./-]+/bin)/py", " ".join(test_commands))
        self._pythons = [*(f"{folder}/python" for folder in named), *_USUAL_PYTHONS]

    def listing(self, name: str, link: Link) -> tuple[str, bytes] | None:
        pages = []
        for mirror in self._mirrors:
            with mirror.get(f"{mirror.url}/{name}/", "text/html") as response:
                if response is not None:
                    pages.append(_relinked(response.text, response.url, mirror, link))
        return ("text/html; charset=utf-8", "\n".join(pages).encode()) if pages else None

    def fetch(self, step: InstallContext, wanted: Declared, extras: Sequence[str]) -> Fetched | None:
        # Away from the repository, where a file named pip.py would be taken for pip.
        install = f"cd {step.copy.exchange_path} && {self._pip(step)} {_INSTALL} --index-url={step.index_url}"
        step.run(f"{install} --dry-run --report=report.json -- {shlex.quote(requirement(wanted.dependency, extras))}")
        planned = json.loads(step.copy.exchange.read("report.json"))["install"]
        if not planned:
            return None
        packages = [_described(item["metadata"]) for item in planned]
        step.vet(packages)
        pins = shlex.join(f"{package.name}=={package.version}" for package in packages)
        step.run(f"{install} --no-deps --no-compile --target=packages -- {pins}")
        env = {"PYTHONPATH": "{folder}", "PATH": "{folder}/bin"}
        return Fetched(packages, step.copy.exchange.root / "packages", env)

    def _pip(self, step: InstallContext) -> str:
        """Return the command for the project's pip, or else Darner's: an environment that uv made has none."""
        probe = f'command -v "$python" >/dev/null && exec "$python" -I -c {shlex.quote(_PROBE)}'
        said = step.run(f"for python in {shlex.join(self._pythons)}; do {probe}; done; echo No Python; exit 1")
        python, version = said.splitlines()[-2:]
        if tuple(map(int, re.findall(r"\d+", version)[:2])) >= _FIRST_USABLE_PIP:
            return f"{shlex.quote(python)} -m pip"
        if (own := find_spec("pip")) is None or own.origin is None:
            raise NotSupplied("The project's Python has no pip, and Darner's own is missing.")
        shutil.copytree(Path(own.origin).parent, step.copy.exchange.root / "lent/pip")
        return shlex.join([python, "lent/pip/__pip-runner__.py"])


def requirement(dependency: Dependency, extras: Sequence[str]) -> str:
    named = f"{dependency.name}[{','.join(extras)}]" if extras else dependency.name
    if dependency.version:
        return f"{named}=={dependency.version}"
    return named + ",".join(filter(None, (_specifier(part.strip()) for part in dependency.range.split(","))))


def _specifier(text: str) -> str:
    """Turn a version range into pip's form. Poetry also writes `*`, `1.*`, `^1.2` and `~1.2`."""
    if not (short := re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)", text)):
        return "" if text == "*" else f"=={text}" if text[:1].isdigit() else text
    numbers = short[2].split(".")
    first_nonzero = next((place for place, number in enumerate(numbers, 1) if int(number)), len(numbers))
    fixed = numbers[: first_nonzero if short[1] == "^" else 2]
    return f">={short[2]},=={'.'.join(fixed)}.*"


def _relinked(page: str, page_url: str, mirror: Mirror, link: Link) -> str:
    def replace(found: re.Match[str]) -> str:
        address = urldefrag(urljoin(page_url, html.unescape(found[2])))
        digest = f"#{address.fragment}" if address.fragment else ""
        return f'href="{html.escape(link(mirror, address.url) + digest)}"'

    return re.sub(r"""href\s*=\s*(["'])(.*?)\1""", replace, page)


def _described(metadata: Mapping[str, Any]) -> Dependency:
    fields = [("License-Expression", metadata.get("license_expression")), ("License", metadata.get("license"))]
    fields += [("Classifier", each) for each in metadata.get("classifier", [])]
    header = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in fields if value)
    return Dependency("python", metadata["name"], metadata["version"], license=license_in_metadata(header.encode()))
