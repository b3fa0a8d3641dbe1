"""Finds the parts of the machine that the job's tools need, and no more.

Inside an Action, Darner cannot see the runner's disk. It then runs this module as a program, in a container of its
own image that has that disk mounted read-only.
"""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from agent.sandbox import homes
from agent.sandbox.credentials import is_credential_file
from agent.sandbox.environment import path_variables
from agent.sandbox.toolchain import JobFacts, Toolchain

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/opt/hostedtoolcache")
SYSTEM_SETTINGS = (
    "alternatives ld.so.cache localtime os-release services protocols mime.types fonts ssl/certs ssl/openssl.cnf "
    "pki/ca-trust crypto-policies java-* maven python3* php R"
)
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
SHARED_FOLDERS = ("/tmp", "/var/tmp", "/etc", "/run", "/var", "/opt", "/mnt", "/srv")
KERNEL_FOLDERS = ("/proc", "/sys", "/dev")
INSTALLATION_VARIABLES = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "JAVA_HOME", "MAVEN_HOME", "M2_HOME", "GOROOT")

# What is taken from beside a `bin` folder, by the file that shows which kind of installation it is.
INSTALLATION_PARTS = {
    "lib": "lib lib64 libexec include share",
    "libexec": "libexec",
    "pkg/tool": "pkg src api misc go.env VERSION",
    "release": "conf jmods jre release",
    "boot": "boot conf",
    "conda-meta": "conda-meta ssl *-linux-gnu",
    "shims": "shims versions version plugins installs *env.d",
}
MAX_LINKS = 40
MAX_LOOSE_PROGRAMS = 64


def survey(job: JobFacts) -> Toolchain:
    home = Path((job.home or "").rstrip("/") or _home_of(job.uid, Path(job.checkout)))
    env = {**job.env, "HOME": str(home), "PATH": _expand(job.env.get("PATH") or SYSTEM_PATH, home)}
    finder = _Finder(home, Path(job.checkout))
    for pattern in SYSTEM_SETTINGS.split():
        for path in Path("/etc").glob(pattern):
            finder.add(path, vet=pattern == "maven")
    programs = [*env["PATH"].split(":"), *(f"{env[name]}/bin" for name in INSTALLATION_VARIABLES if name in env)]
    venvs = [*(Path(_expand(venv, home)) for venv in job.venvs), *homes.venvs(home)]
    for folder in (*programs, *(f"{venv}/bin" for venv in venvs if is_venv(venv))):
        finder.add_programs(Path(os.path.normpath(folder)))
    located = job.path_variables | env
    for path in homes.tools(home, located):
        finder.add(path, vet=False)
    asked = [Path(_expand(mount, home)) for mount in job.mounts]
    links = {path: str(Path(path).readlink()) for path in SYSTEM if Path(path).is_symlink()}
    optional = homes.optional_caches(home, located)
    wanted = [*homes.caches(home, located), *optional, *map(Path, job.caches)]
    caches = [path for path in wanted if os.access(path, os.R_OK) and finder.may_show(path)]
    system = [Path(path) for path in SYSTEM if path not in links and Path(path).exists()]
    present = [path for path in asked if path.exists()]
    own = [path for path in present if path.is_relative_to(job.checkout)]
    tools = _outermost({*system, *finder.found})
    shown = sorted({*_unnested({*tools, *present}.difference(own), {*map(Path, links)}), *own})
    return Toolchain(
        env=_within(job.path_variables, [*shown, *caches, Path(job.checkout)], home) | env,
        folders=[str(path) for path in shown if path.is_dir()],
        files=[str(path) for path in shown if not path.is_dir()],
        caches=[str(path) for path in _outermost(set(caches))],
        links=links,
        seeds=homes.seeds(home, env),
        missing=[str(path) for path in asked if not path.exists()],
        optional_caches=[str(path) for path in optional if path in caches],
    )


def is_venv(folder: Path) -> bool:
    return any(os.access(folder / sign, os.F_OK) for sign in ("pyvenv.cfg", "conda-meta"))


class _Finder:
    def __init__(self, home: Path, checkout: Path) -> None:
        self.found: set[Path] = set()
        self._home = home
        self._checkout = checkout
        self._visited: set[Path] = set()
        private = [home, home / ".local", home / ".local/share", home / ".config", home / ".cache"]
        folders = [*private, *map(Path, SHARED_FOLDERS), checkout.parent]
        self._too_wide = {wide for f in folders for real in (f, f.resolve()) for wide in (real, *real.parents)}

    def may_show(self, path: Path) -> bool:
        """False for folders that hold more than tools, and for the checkout, of which the sandbox gets a copy."""
        real = path.resolve()
        closed = (self._checkout, *KERNEL_FOLDERS)
        return real not in self._too_wide and not any(real.is_relative_to(folder) for folder in closed)

    def add(self, path: Path, *, vet: bool = True) -> None:
        """Show a path. With `vet`, a folder that holds a credential file is shown entry by entry, without it."""
        with suppress(OSError, RuntimeError):
            if not (path.is_dir() or path.is_file()) or _is_system(path) or not self.may_show(path):
                return
            entries = list(path.iterdir()) if vet and path.is_dir() else []
            harmless = [entry for entry in entries if not is_credential_file(entry.name)]
            if len(harmless) == len(entries):
                self.found.add(path)
            else:
                self.found.update(entry for entry in harmless if entry.is_dir() or entry.is_file())

    def add_programs(self, folder: Path) -> None:
        """Show a folder of programs, the installation around it, and whatever its links lead to."""
        with suppress(OSError, RuntimeError):
            if folder in self._visited or not folder.is_absolute() or not folder.is_dir():
                return
            self._visited.add(folder)
            if _is_system(folder) and folder != Path("/usr/local/bin"):
                return
            if not folder.is_relative_to(self._checkout):
                self._add_installation(folder)
            self.add_programs(folder.resolve())
            for target in _link_targets(folder):
                self.add_programs(target.parent)
            self._add_base_interpreter(folder.parent / "pyvenv.cfg")

    def _add_installation(self, folder: Path) -> None:
        prefix = folder.parent
        if packages := _package_tree(folder):
            self.add(packages)
        elif folder.name not in ("bin", "sbin", "shims"):
            programs = [entry for entry in folder.iterdir() if _is_program(entry)]
            for program in programs[:MAX_LOOSE_PROGRAMS]:
                self.add(program)
        else:
            self.add(folder)
            self._add_parts_of(prefix)

    def _add_parts_of(self, prefix: Path) -> None:
        if prefix == self._home / ".local":
            self.add(prefix / "lib")
        elif self.may_show(prefix):
            patterns = " ".join(parts for sign, parts in INSTALLATION_PARTS.items() if (prefix / sign).exists())
            for pattern in ("bin", "pyvenv.cfg", "package.json", *patterns.split()):
                for part in prefix.glob(pattern):
                    self.add(part, vet=pattern in ("bin", "conf"))

    def _add_base_interpreter(self, config: Path) -> None:
        if config.is_file() and (base := re.search(r"^home\s*=\s*(.+?)\s*$", config.read_text(errors="replace"), re.M)):
            self.add_programs(Path(base[1]))


def _package_tree(folder: Path) -> Path | None:
    """The outermost `node_modules`, or Composer's `vendor`, around a folder. Its programs load the other packages."""
    for outer in reversed([folder, *folder.parents]):
        if outer.name == "node_modules" or (outer.name == "vendor" and (outer / "autoload.php").exists()):
            return outer
    return None


def _within(variables: Mapping[str, str], visible: Sequence[Path], home: Path) -> dict[str, str]:
    """The variables whose every path is visible: whole, or in part, as `~/.deno` is when its `bin` is on PATH."""

    def is_visible(path: Path) -> bool:
        if any(map(path.is_relative_to, visible)):
            return True
        return not home.is_relative_to(path) and any(shown.parent == path for shown in visible)

    return {name: value for name, value in variables.items() if all(map(is_visible, map(Path, value.split(":"))))}


def _link_targets(folder: Path) -> Iterator[Path]:
    """Every step on the way from a link in the folder to a program."""
    for entry in folder.iterdir():
        if entry.is_symlink() and _is_program(entry):
            step = entry
            for _ in range(MAX_LINKS):
                if not step.is_symlink():
                    break
                step = Path(os.path.normpath(step.parent / step.readlink()))
                yield step


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file() and not is_credential_file(path.name)


def _is_system(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in SYSTEM)


def _outermost(paths: set[Path]) -> list[Path]:
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _unnested(paths: set[Path], links: set[Path]) -> list[Path]:
    """A link inside a mount cannot be mounted on, so what it leads to is shown in its place."""
    covering = paths | links
    is_covered = {path: path in links or not covering.isdisjoint(path.parents) for path in paths}
    return _outermost({path.resolve() if is_covered[path] else path for path in paths})


def _expand(paths: str, home: Path) -> str:
    return re.sub(r"(?<![^:])(~|\$HOME)(?=/|:|$)", lambda _: str(home), paths)


def _home_of(uid: int, checkout: Path) -> str:
    """The user's home folder. For one that is not listed, it is the outermost of its folders around the checkout."""
    with suppress(OSError):
        for line in Path("/etc/passwd").read_text(errors="replace").splitlines():
            fields = line.split(":")
            if len(fields) > 5 and fields[2] == str(uid) and fields[5] not in ("", "/"):
                return fields[5]
    owned = (folder for folder in reversed(checkout.parents[:-1]) if folder.exists() and folder.stat().st_uid == uid)
    return str(next(owned, "/home/darner"))


def _login_variables() -> dict[str, str]:
    """The variables with which a runner's steps start. A Docker action gets none of them."""
    with suppress(OSError):
        return dict(re.findall(r'^(\w+)="?([^"\n]+)', Path("/etc/environment").read_text(errors="replace"), re.M))
    return {}


def main(root: str, job_json: str) -> None:
    job = JobFacts(**json.loads(job_json))
    os.chroot(root)
    os.chdir("/")
    login = _login_variables()
    login_path = login.get("PATH", f"~/.local/bin:~/.cargo/bin:{SYSTEM_PATH}")
    job.env["PATH"] = ":".join(filter(None, [job.env.get("PATH"), login_path]))
    job = replace(job, path_variables=path_variables(login) | job.path_variables)
    print(json.dumps(asdict(survey(job))))


if __name__ == "__main__":
    main(*sys.argv[1:])
