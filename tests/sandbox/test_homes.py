"""Real package managers download into a home folder with a password. In the sandbox the downloads work without it."""

import hashlib
import io
import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.packages import tarball
from tests.support.registry import serve_registry
from tests.support.toolchains import require
from tests.support.workspaces import copy_of, output

pytestmark = pytest.mark.slow

PASSWORD = "canary-password"


@pytest.fixture
def registry():
    with serve_registry() as server:
        yield server


@pytest.fixture
def offline(project, tmp_path, registry):
    """Runs `install` as an earlier step of the job would, and returns what `use` prints in the sandbox."""

    def run(home_files, install, use, **variables):
        home = tmp_path / "home"
        for name, text in home_files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        environ = {"HOME": str(home), "PATH": os.environ["PATH"]}
        environ |= {name: value.format(home=home) for name, value in variables.items()}
        done = subprocess.run(install, shell=True, cwd=project.root, env=environ, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert registry.asked
        project.commit()
        with copy_of(project, environ=environ) as copy:
            assert PASSWORD not in copy.run(f"env; grep -rh {PASSWORD} ~").output
            return output(copy, use)

    return run


def test_cargo(offline, project, registry):
    require("cargo")
    manifest = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    crate = tarball(
        {"leaf-1.0.0/Cargo.toml": manifest.format("leaf"), "leaf-1.0.0/src/lib.rs": "pub const N: u8 = 42;"}
    )
    entry = {"name": "leaf", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    registry.files = {
        "/config.json": json.dumps({"dl": f"{registry.url}/crates"}),
        "/le/af/leaf": json.dumps(entry),
        "/crates/leaf/1.0.0/download": crate,
    }
    main = 'fn main() { println!("{}", leaf::N) }'
    project.write({"Cargo.toml": manifest.format("app") + '[dependencies]\nleaf = "1"\n', "src/main.rs": main})
    mirror = f'[source.crates-io]\nreplace-with = "ours"\n[registries.ours]\nindex = "sparse+{registry.url}/"\n'
    files = {".cargo/config.toml": mirror, ".cargo/credentials.toml": f'[registries.ours]\ntoken = "{PASSWORD}"\n'}
    rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    assert offline(files, "cargo fetch", "cargo run -q", CARGO_HOME="{home}/.cargo", RUSTUP_HOME=rustup) == "42"


def test_go(offline, project, registry):
    require("go")
    module, archive = "example.invalid/leaf", io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(f"{module}@v1.0.0/leaf.go", "package leaf\n")
    answers = {"info": '{"Version": "v1.0.0"}', "mod": f"module {module}\n", "zip": archive.getvalue()}
    registry.files = {f"/{module}/@v/v1.0.0.{kind}": answer for kind, answer in answers.items()}
    main = f'package main\nimport _ "{module}"\nfunc main() {{}}\n'
    project.write({"go.mod": f"module app\ngo 1.20\nrequire {module} v1.0.0\n", "main.go": main})
    install = f"GOPROXY={registry.url} GOSUMDB=off GOFLAGS=-modcacherw go mod tidy"
    netrc = {".netrc": f"machine example.invalid login ci password {PASSWORD}\n"}
    assert offline(netrc, install, f"go list {module}", GOPATH="{home}/go", GOMODCACHE="") == module


def test_maven(offline, project, registry):
    require("mvn")
    parent = "<groupId>ours</groupId><artifactId>parent</artifactId><version>1</version>"
    pom = "<project><modelVersion>4.0.0</modelVersion>{}</project>"
    registry.files = {"/ours/parent/1/parent-1.pom": pom.format(f"{parent}<packaging>pom</packaging>")}
    project.write({"pom.xml": pom.format(f"<parent>{parent}<relativePath/></parent><artifactId>app</artifactId>")})
    mirror = f"<mirror><id>ours</id><mirrorOf>*</mirrorOf><url>{registry.url}</url></mirror>"
    login = f"<server><id>ours</id><username>ci</username><password>{PASSWORD}</password></server>"
    files = {".m2/settings.xml": f"<settings><mirrors>{mirror}</mirrors><servers>{login}</servers></settings>"}
    assert "BUILD SUCCESS" in offline(files, 'MAVEN_OPTS="-Duser.home=$HOME" mvn -B validate', "mvn -B validate")
