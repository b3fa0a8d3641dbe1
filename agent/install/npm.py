"""npm packages, by the project's own npm, with install scripts off."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from agent.install.installer import Declared, Fetched, InstallContext, NotSupplied
from agent.install.mirror_proxy import Link, Mirror
from agent.workspace.files import Files
from gates.license.dependency import Dependency
from gates.license.ecosystems.npm import license_of

_OPTIONS = {
    "ignore_scripts": "true",
    "git": "/bin/false",  # npm builds a dependency that comes from git.
    # Only the package itself at the top, and what it needs inside it. The second is how npm 8 says that.
    "install_strategy": "shallow",
    "global_style": "true",
    "legacy_peer_deps": "true",  # Peers are the project's to provide.
    "offline": "false",
    "audit": "false",
    "fund": "false",
    "fetch_retries": "0",
    "loglevel": "error",
}
_BRIEF_LISTING = "application/vnd.npm.install-v1+json, application/json;q=0.8"


class NpmInstaller:
    def __init__(self, config: Mapping[str, str]) -> None:
        self._config = dict(config)

    def listing(self, name: str, link: Link) -> tuple[str, bytes] | None:
        mirror = mirror_for(name, self._config)
        with mirror.get(f"{mirror.url}/{name.replace('/', '%2f')}", _BRIEF_LISTING) as response:
            if response is None:
                return None
            listing = response.json()
            try:
                for release in listing.get("versions", {}).values():
                    release["dist"]["tarball"] = link(mirror, urljoin(response.url, release["dist"]["tarball"]))
            except (AttributeError, KeyError, TypeError) as error:
                raise ValueError("not a listing of versions") from error
        return "application/json", json.dumps(listing).encode()

    def fetch(self, step: InstallContext, wanted: Declared, extras: Sequence[str]) -> Fetched:
        dependency, exchange = wanted.dependency, step.copy.exchange
        place = _place(step.workspace.repo.checkout, wanted)
        if "registry" not in self._config:
            self._config["registry"] = step.run("cd / && npm config get registry").split()[-1]
        manifest = {"private": True, "dependencies": {dependency.name: dependency.version or dependency.range or "*"}}
        exchange.write("packages/package.json", json.dumps(manifest).encode())
        options = {f"npm_config_{key}": value for key, value in (_OPTIONS | {"registry": step.index_url}).items()}
        step.run(f"cd {step.copy.exchange_path}/packages && npm install", options)
        packages = list(_installed(exchange))
        step.vet(packages)
        env = {"NODE_PATH": "{folder}/node_modules", "PATH": "{folder}/node_modules/.bin"}
        return Fetched(packages, exchange.root / "packages", env, {f"node_modules/{dependency.name}": place})


def read_config(files: Sequence[str], environ: Mapping[str, str]) -> dict[str, str]:
    """Merge what `.npmrc` files say, later ones winning, and then the environment."""
    config = {}
    for key, value in re.findall(r"(?m)^[ \t]*([^\s#;=]+)[ \t]*=(.*)", "\n".join(files)):
        config[key] = re.sub(r"\$\{(\w+)\??\}", lambda found: environ.get(found[1], ""), value.strip().strip("\"'"))
    if registry := environ.get("npm_config_registry") or environ.get("NPM_CONFIG_REGISTRY"):
        config["registry"] = registry
    return config


def mirror_for(name: str, config: Mapping[str, str]) -> Mirror:
    url = config.get(f"{name.partition('/')[0]}:registry") or config["registry"]
    # A credential is filed under the address without its scheme, or under a start of that.
    address = f"{url.partition(':')[2].rstrip('/')}/"
    for start in (address[: slash.end()] for slash in reversed(list(re.finditer("/", address)))):
        for key, scheme in (("_authToken", "Bearer"), ("_auth", "Basic")):
            if secret := config.get(f"{start}:{key}") or config.get(f"{start[:-1]}:{key}"):
                return Mirror.at(url, f"{scheme} {secret}")
    return Mirror.at(url)


def _place(checkout: Path, wanted: Declared) -> str:
    """Choose where a package is mounted.

    Beside its manifest, where it finds its peers. Node also looks at the root, which no link is in the way of.
    """
    inside = posixpath.join(posixpath.dirname(wanted.manifest), "node_modules", wanted.dependency.name)
    if (checkout / inside).resolve() == checkout.resolve() / inside:
        return inside
    if (checkout / inside).exists():
        raise NotSupplied(f"{inside} is installed behind a link, and cannot be replaced by another version.")
    return f"/node_modules/{wanted.dependency.name}"


def _installed(exchange: Files) -> Iterator[Dependency]:
    for location in filter(None, json.loads(exchange.read("packages/package-lock.json"))["packages"]):
        with suppress(FileNotFoundError):  # The lock file also lists the builds for other platforms.
            package = json.loads(exchange.read(f"packages/{location}/package.json"))
            name = location.rpartition("node_modules/")[2]
            yield Dependency("npm", name, package.get("version"), license=license_of(package))
