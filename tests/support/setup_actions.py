"""What the most used setup actions leave on a runner: folders, links, PATH, variables, caches and logins.

Each function lays one out around the machine's own copy of the tool, and returns a command that prints `ran`.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from agent.sandbox.survey import SYSTEM_PATH
from tests.support.hosted import RunnerJob
from tests.support.project import Project
from tests.support.toolchains import require

SECRET = "canary-4f9d27c1b8e3"
PNPM_10, PNPM_12 = "10.33.0", "12.26.0"


class SetupJob(RunnerJob):
    """A job before Darner's step. Its folder is the runner's home."""

    def __init__(self, parent):
        super().__init__(parent / "runner")
        self.project = Project(self.workspace)
        # Outside the home folder, since it holds hard links to the machine's files, which must keep their owner.
        self.tool_cache = parent / "toolcache"
        self.variables = {"RUNNER_TOOL_CACHE": str(self.tool_cache)}
        self._path = [f"{self.folder}/.local/bin", f"{self.folder}/.cargo/bin", SYSTEM_PATH]

    def add_path(self, folder):
        super().add_path(folder)
        self._path.insert(0, str(folder))

    def export(self, **variables):
        self.variables |= {name: str(value) for name, value in variables.items()}

    def environ(self):
        return {"HOME": str(self.folder), "PATH": ":".join(self._path), "GITHUB_ACTIONS": "true", **self.variables}

    def write(self, files, mode=0o644):
        """Paths are absolute, or in the home folder."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(mode)

    def step(self, line, *, downloads=False):
        """A `run:` step. One that downloads has the machine's mirrors, and skips the test if it fails."""
        machine = {name: value for name, value in os.environ.items() if downloads and not name.startswith("XDG_")}
        environ = machine | self.environ()
        done = subprocess.run(["bash", "-ec", line], cwd=self.workspace, env=environ, capture_output=True, text=True)
        if downloads and done.returncode:
            pytest.skip(f"`{line}` failed: {(done.stdout + done.stderr)[-300:]}")
        assert done.returncode == 0, done.stdout + done.stderr

    def cache_tool(self, name, parts):
        """As the toolkit's `cacheDir` does. `parts` has the source of each path in the new folder."""
        folder = self.tool_cache / name / "1.0.0/x64"
        for part, source in parts.items():
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            if Path(source).is_dir():
                unneeded = shutil.ignore_patterns("site-packages", "__pycache__", "test", "testdata")
                shutil.copytree(source, folder / part, symlinks=True, copy_function=_link, ignore=unneeded)
            else:
                _link(source, folder / part)
        return folder


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _program(name):
    require(name)
    return Path(shutil.which(name)).resolve()


def _python_parts():
    stdlib = Path(sysconfig.get_path("stdlib"))
    libraries = {f"lib/{library.name}": library.resolve() for library in stdlib.parent.glob("libpython3*.so*")}
    return {"bin/python3": Path(sys.executable).resolve(), f"lib/{stdlib.name}": stdlib, **libraries}


def setup_python(job):
    prefix = job.cache_tool("Python", _python_parts())
    (prefix / "bin/python").symlink_to("python3")
    (prefix / "python").symlink_to("./bin/python3")
    job.export(pythonLocation=prefix, Python3_ROOT_DIR=prefix, LD_LIBRARY_PATH=prefix / "lib")
    job.add_path(prefix)
    job.add_path(prefix / "bin")
    job.write({".config/pip/pip.conf": SECRET, ".pypirc": SECRET})
    job.project.commit()
    job.step("python -m venv --without-pip .tox/py; rm -f .tox/py/.gitignore")
    return """.tox/py/bin/python -c "import sys; assert sys.base_prefix == '$pythonLocation'; print('ran')" """


def setup_uv(job):
    """The Python is one that uv manages, and a tool that was run once is in uv's cache alone."""
    job.add_path(job.cache_tool("uv", {"uv": _program("uv")}))
    version = ".".join(map(str, sys.version_info[:3]))
    pythons, python = job.temp / "uv-python-dir", f"cpython-{version}-linux-{os.uname().machine}-gnu"
    shutil.copytree(job.cache_tool("download", _python_parts()), pythons / python)
    (pythons / python / f"bin/python3.{sys.version_info.minor}").symlink_to("python3")
    job.export(UV_PYTHON_INSTALL_DIR=pythons, UV_PYTHON=version, UV_CACHE_DIR=job.temp / "setup-uv-cache")
    job.add_path(pythons)
    job.write({".local/share/uv/credentials/credentials.toml": SECRET, ".config/uv/uv.toml": f"# {SECRET}"})
    job.project.commit({"pyproject.toml": '[project]\nname = "a"\nversion = "1"\n', ".python-version": "3.8\n"})
    job.step("uv sync --offline")
    job.step("uv run --with six==1.16.0 python -V", downloads=True)
    return """uv run --with six==1.16.0 python -c "import six; print('ran')" """


def _node(job):
    modules = _program("npm").parents[2]
    packages = {f"lib/node_modules/{name}": modules / name for name in ("npm", "corepack") if (modules / name).exists()}
    prefix = job.cache_tool("node", {"bin/node": _program("node"), **packages})
    (prefix / "bin/npm").symlink_to("../lib/node_modules/npm/bin/npm-cli.js")
    (prefix / "bin/corepack").symlink_to("../lib/node_modules/corepack/dist/corepack.js")
    job.add_path(prefix / "bin")


def _package(job, **fields):
    """A project whose test needs a package of its own workspace."""
    package = {"name": "app", "scripts": {"test": "node -p \"require('leaf')\""}, "dependencies": {"leaf": "file:leaf"}}
    files = {"leaf/package.json": '{"name": "leaf", "version": "1.0.0"}', "leaf/index.js": "module.exports = 'ran'"}
    job.project.commit({"package.json": json.dumps(package | fields), **files})


def setup_node(job):
    _node(job)
    _package(job)
    job.write({job.temp / ".npmrc": f"//example.invalid/:_authToken={SECRET}"})
    job.export(NPM_CONFIG_USERCONFIG=job.temp / ".npmrc", NODE_AUTH_TOKEN=SECRET)
    job.step("npm install --offline --no-audit")
    return "npm test"


def corepack(job):
    _node(job)
    _package(job, packageManager=f"pnpm@{PNPM_10}")
    job.step("corepack enable; pnpm install", downloads=True)
    return "pnpm test"


def _pnpm_home(job):
    home = job.folder / "setup-pnpm/node_modules/.bin"
    job.write({"setup-pnpm/package.json": '{"private": true}', ".npmrc": f"//example.invalid/:_authToken={SECRET}"})
    job.export(PNPM_HOME=home)
    job.add_path(home)
    return home


def setup_pnpm_4(job):
    """One pnpm installs another, so the programs are scripts, and the packages are links."""
    _node(job)
    _package(job, packageManager=f"pnpm@{PNPM_10}")
    _pnpm_home(job)
    install = f"npm exec --yes pnpm@{PNPM_10} -- install pnpm@{PNPM_10} --no-lockfile"
    job.step(f"cd ~/setup-pnpm; {install}", downloads=True)
    job.step("pnpm install --offline")
    return "pnpm test"


def setup_pnpm_6(job):
    """npm installs it. This pnpm installs before it runs a script, if it finds `node_modules` out of date."""
    _node(job)
    _package(job)
    job.add_path(_pnpm_home(job) / "bin")
    job.step(f"cd ~/setup-pnpm; npm install --no-audit pnpm@{PNPM_12}", downloads=True)
    job.step("pnpm install --offline")
    return "npm pkg set dependencies.never-downloaded=1 && pnpm test"


def setup_bun(job):
    programs = job.folder / ".bun/bin"
    programs.mkdir(parents=True)
    shutil.copy(_program("bun"), programs / "bun")
    (job.folder / ".bun/lib").symlink_to(_program("bun").parents[1] / "lib")  # Not every build is a single file.
    (programs / "bunx").symlink_to(programs / "bun")
    job.add_path(programs)
    _package(job)
    job.project.write({"bunfig.toml": f'[install.scopes]\nours = {{token = "{SECRET}", url = "http://localhost/"}}'})
    job.step("bun install")
    return "bunx --version && bun run test"


def setup_deno(job):
    job.add_path(job.cache_tool("deno", {"deno": _program("deno")}))
    job.add_path(job.folder / ".deno/bin")
    job.export(DENO_AUTH_TOKENS=f"{SECRET}@example.invalid")
    job.project.commit({"main.js": "import isNumber from 'npm:is-number@7.0.0'; console.log(isNumber(1) && 'ran')"})
    job.step("DENO_TLS_CA_STORE=system deno cache main.js", downloads=True)
    return "deno run main.js"


def setup_go(job):
    root = Path(subprocess.check_output([_program("go"), "env", "GOROOT"], text=True).strip())
    parts = {name: root / name for name in ("pkg", "src", "go.env", "VERSION")}
    job.add_path(job.cache_tool("go", {"bin/go": _program("go"), **parts}) / "bin")
    job.add_path(job.folder / "go/bin")
    job.export(GOTOOLCHAIN="local")
    job.write({".netrc": f"machine example.invalid password {SECRET}"})
    job.project.commit({"go.mod": "module greet\n", "main.go": 'package main\nfunc main() { println("ran") }\n'})
    job.step("go install .")
    return "greet && go run ."


def setup_java(job):
    home = job.cache_tool("Java_Temurin-Hotspot_jdk", {"jdk": _program("javac").parents[1]}) / "jdk"
    job.export(JAVA_HOME=home, JAVA_HOME_17_X64=home)
    job.add_path(home / "bin")
    job.write({".m2/settings.xml": f"<password>{SECRET}</password>", ".m2/toolchains.xml": "<toolchains/>"})
    job.project.commit({"A.java": 'class A { public static void main(String[] a) { System.out.println("ran"); } }'})
    return "test -f ~/.m2/toolchains.xml && $JAVA_HOME_17_X64/bin/java A.java"


def setup_gradle(job):
    require("java")
    installed = job.temp / ".gradle-actions/gradle-installations/installs/gradle-9"
    shutil.copytree(_program("gradle").parents[1], installed)
    job.add_path(installed / "bin")
    job.export(GRADLE_USER_HOME=job.folder / ".gradle", GRADLE_ENCRYPTION_KEY=SECRET)
    job.write({".gradle/gradle.properties": f"password={SECRET}", ".gradle/caches/modules-2/modules-2.lock": ""})
    job.project.commit({"settings.gradle": "assert startParameter.offline; println 'ran'"})
    return "gradle --quiet --no-daemon help"


def rust_toolchain(job):
    """rustup is on the runner's PATH from the start. The toolchains stay where the machine has them."""
    programs = job.folder / ".cargo/bin"
    programs.mkdir(parents=True)
    shutil.copy(_program("rustup"), programs / "rustup")
    for name in ("cargo", "rustc"):
        (programs / name).symlink_to("rustup")
    rustup = os.environ.get("RUSTUP_HOME", Path.home() / ".rustup")
    job.export(CARGO_HOME=programs.parent, RUSTUP_HOME=rustup, CARGO_INCREMENTAL=0, CARGO_TERM_COLOR="always")
    job.write({".cargo/credentials.toml": f'[registry]\ntoken = "{SECRET}"'})
    manifest = '[package]\nname = "a"\nversion = "1.0.0"\nedition = "2021"\n'
    job.project.commit({"Cargo.toml": manifest, "src/main.rs": 'fn main() { println!("ran") }'})
    job.step("cargo fetch")
    return "cargo run --locked"


def setup_ruby(job):
    """With `bundler-cache`, which leaves `.bundle`, `vendor/bundle` and the lock file in the checkout."""
    job.add_path(job.cache_tool("Ruby", {f"bin/{name}": _program(name) for name in ("ruby", "gem", "bundle")}) / "bin")
    gem = 'Gem::Specification.new("leaf", "1") { _1.summary = _1.author = "a"; _1.files = ["lib/leaf.rb"] }'
    job.write({"leaf/leaf.gemspec": gem, "leaf/lib/leaf.rb": "puts 'ran'", ".gem/credentials": SECRET})
    job.project.commit({"Gemfile": 'source "https://example.invalid"\ngem "leaf"\n'})
    job.step("mkdir -p vendor/cache; gem build -C ~/leaf leaf.gemspec --output $PWD/vendor/cache/leaf-1.gem")
    job.step(f"bundle config --local path $PWD/vendor/bundle; bundle config --local example.invalid ci:{SECRET}")
    job.step("bundle install --local; rm -r vendor/cache")
    return "bundle exec ruby -e 'require \"leaf\"'"


def setup_php(job):
    """PHP is the system's. The tool is a fake of one that `composer global require` installs."""
    require("php")
    tool = "#!/usr/bin/env php\n<?php require __DIR__ . '/../autoload.php'; echo ctype_lower(WORD) ? WORD : '';"
    job.write({".composer/vendor/bin/tool": tool}, 0o755)
    job.write({".composer/vendor/autoload.php": "<?php const WORD = 'ran';", ".composer/auth.json": SECRET})
    job.add_path(job.folder / ".composer/vendor/bin")
    job.export(COMPOSER_PROCESS_TIMEOUT=0, COMPOSER_NO_INTERACTION=1, COMPOSER_AUTH=SECRET)
    job.project.commit()
    return "tool"


LAYOUTS = [
    setup_python,
    setup_uv,
    setup_node,
    corepack,
    setup_pnpm_4,
    setup_pnpm_6,
    setup_bun,
    setup_deno,
    setup_go,
    setup_java,
    setup_gradle,
    rust_toolchain,
    setup_ruby,
    setup_php,
]
