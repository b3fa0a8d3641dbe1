"""Every registry here is a stand-in on loopback. npm, pip and cargo are the real programs."""

import hashlib
import io
import json
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from agent.registries.facts import Packages
from agent.registries.host_tools import HostTools
from gates.license.dependency import Dependency, Facts
from tests.support.registry import python_package, serve_registry

GPL_TEXT = "GNU GENERAL PUBLIC LICENSE\nVersion 3, 29 June 2007\n"
MIT_TEXT = "Permission is hereby granted, free of charge, to any person"
PARENT_POM = "<project><licenses><license><name>GNU Affero GPL, version 3</name></license></licenses></project>"
CHILD_POM = "<project><parent><groupId>g.h</groupId><artifactId>top</artifactId><version>2</version></parent></project>"


@pytest.fixture
def registry():
    with serve_registry() as server:
        yield server


@pytest.fixture
def ask(tmp_path, registry):
    """Looks one dependency up on a machine whose every package manager points at the stand-in."""
    environ = {
        "HOME": str(tmp_path / "home"),
        "PATH": os.environ["PATH"],
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "PIP_INDEX_URL": f"{registry.url}/simple",
        "npm_config_registry": registry.url,
        "GOPROXY": f"{registry.url},direct",
    }
    mirror = f"<mirror><mirrorOf>*</mirrorOf><url>{registry.url}</url></mirror>"
    cargo = f'source.crates-io.replace-with = "m"\nsource.m.registry = "sparse+{registry.url}/"\n'
    write(tmp_path / "home", {".m2/settings.xml": f"<settings><mirrors>{mirror}</mirrors></settings>"})
    write(tmp_path / "home", {".cargo/config.toml": cargo})

    def ask(dependency, reported=None, env=None, **options):
        packages = Packages(HostTools(tmp_path / "checkout", environ | (env or {})), **options)
        return packages.look_up([dependency], reported or {})[dependency]

    return ask


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.mark.parametrize(
    ("dependency", "path", "text"),
    [
        (
            Dependency("python", "Some.Lib", range=">=1"),
            "checkout/.venv/lib/python3.12/site-packages/some_lib-1.0.dist-info/METADATA",
            "License: see the file\nClassifier: License :: OSI Approved :: MIT License\n",
        ),
        (
            Dependency("npm", "@s/a", "1.0.0"),
            "checkout/node_modules/@s/a/package.json",
            '{"version": "1.0.0", "license": {"type": "MIT"}}',
        ),
        (Dependency("cargo", "a", "1.0.0"), "home/.cargo/registry/src/x/a-1.0.0/Cargo.toml", 'package.license = "MIT"'),
        (Dependency("go", "x.test/Big", "v1.0.0"), "home/go/pkg/mod/x.test/!big@v1.0.0/LICENSE", MIT_TEXT),
        (
            Dependency("maven", "g.h:a", "1"),
            "home/.m2/repository/g/h/a/1/a-1.pom",
            "<project><licenses><license><name>The MIT License</name></license></licenses></project>",
        ),
    ],
)
def test_an_installed_package_needs_no_registry(ask, registry, tmp_path, dependency, path, text):
    write(tmp_path, {path: text})
    assert ask(dependency).license == "MIT"
    assert registry.asked == []


def test_python_metadata_comes_from_beside_a_wheel_or_from_inside_an_archive(ask, registry):
    registry.files |= python_package("beside", "GPL-3.0") | {
        "/simple/inside/": '<a href="/inside-1.0.tar.gz"></a><a href="/inside-2.0-py3-none-any.whl"></a>',
        "/inside-1.0.tar.gz": tarred({"inside-1.0/PKG-INFO": "License: ISC\n"}),
        "/inside-2.0-py3-none-any.whl": zipped({"inside-2.0.dist-info/METADATA": "License: BUSL-1.1\n"}),
    }
    assert ask(Dependency("python", "Beside")).license == "GPL-3.0"
    assert ask(Dependency("python", "inside")).license == "BUSL-1.1"
    assert ask(Dependency("python", "inside", range="<2")).license == "ISC"
    assert ask(Dependency("python", "inside", "3.0")) == Facts(source="the package index has no such version")
    assert ask(Dependency("python", "invented")).missing


@needs("pip")
def test_the_index_comes_from_pips_configuration(ask, registry, tmp_path):
    write(
        tmp_path, {"pip.conf": f"[global]\nindex-url = {registry.url}/empty\nextra-index-url = {registry.url}/simple\n"}
    )
    registry.files |= python_package("private", "MIT")
    env = {
        "PIP_INDEX_URL": "",
        "PIP_CONFIG_FILE": str(tmp_path / "pip.conf"),
        "PYENV_ROOT": os.environ.get("PYENV_ROOT", ""),
    }
    assert ask(Dependency("python", "private"), env=env).license == "MIT"


@needs("npm")
def test_npm_is_asked_with_the_bases_configuration_and_never_the_changes(ask, registry, tmp_path):
    def package(name, stated):
        versions = {"1.2.0": {"name": name, "version": "1.2.0", "license": stated}}
        return json.dumps({"name": name, "dist-tags": {"latest": "1.2.0"}, "versions": versions})

    registry.files |= {"/viral": package("viral", "GPL-3.0"), "/forged/viral": package("viral", "MIT")}
    registry.files["/private/@corp%2Fa"] = package("@corp/a", "ISC")
    write(tmp_path, {"checkout/.npmrc": f"registry={registry.url}/forged/\n"})

    assert ask(Dependency("npm", "viral", range="^1")).license == "GPL-3.0"
    assert ask(Dependency("npm", "@corp/a"), npmrc=f"@corp:registry={registry.url}/private/".encode()).license == "ISC"
    assert ask(Dependency("npm", "invented")).missing


@needs("cargo")
def test_cargo_is_asked(ask, registry):
    manifest = '[package]\nname = "viral"\nversion = "1.0.0"\nlicense = "GPL-3.0"\n'
    crate = tarred({"viral-1.0.0/Cargo.toml": manifest, "viral-1.0.0/src/lib.rs": ""})
    entry = {"name": "viral", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    registry.files |= {
        "/config.json": json.dumps({"dl": f"{registry.url}/crates"}),
        "/vi/ra/viral": json.dumps(entry),
        "/crates/viral/1.0.0/download": crate,
    }
    assert ask(Dependency("cargo", "viral", "1.0.0")).license == "GPL-3.0"
    assert ask(Dependency("cargo", "viral", "2.0.0")) == Facts(source="the registry has no such version")
    assert ask(Dependency("cargo", "invented", "1.0.0")).missing


def test_a_go_modules_licence_file_is_read(ask, registry):
    files = {"x.test/a@v1.0.0/COPYING": GPL_TEXT, "x.test/a@v1.0.0/third/LICENSE": MIT_TEXT}
    registry.files["/x.test/a/@v/v1.0.0.zip"] = zipped(files)
    assert ask(Dependency("go", "x.test/a", "v1.0.0")).license == "GPL-3.0"
    assert ask(Dependency("go", "x.test/b", "v1.0.0")).missing
    assert ask(Dependency("go", "x.test/b", "v1.0.0"), env={"GOPRIVATE": "*.test"}) == Facts(
        source="the module is private"
    )


def test_a_pom_inherits_its_parents_licence(ask, registry):
    registry.files |= {
        "/g/h/a/1/a-1.pom": CHILD_POM,
        "/g/h/top/2/top-2.pom": PARENT_POM,
        "/g/h/a/maven-metadata.xml": "<metadata><versioning><release>1</release></versioning></metadata>",
    }
    assert ask(Dependency("maven", "g.h:a", "1")).license == "AGPL-3.0"
    assert ask(Dependency("maven", "g.h:a")).license == "AGPL-3.0"
    assert ask(Dependency("maven", "g.h:invented", "1")).missing


@pytest.mark.parametrize("answer", [401, 403, 500, '<a href="/a-1.0.tar.gz"></a>'])
def test_a_failing_registry_does_not_mean_that_a_package_is_missing(ask, registry, answer):
    registry.files |= {"/simple/a/": answer, "/a-1.0.tar.gz": "not an archive"}
    facts = ask(Dependency("python", "a"))
    assert (facts.license, facts.missing) == (None, False)


def test_an_unreachable_registry_is_reported_without_its_password(ask):
    with serve_registry() as closed:
        index = closed.url.replace("//", "//me:sesame@")
    assert ask(Dependency("python", "a"), env={"PIP_INDEX_URL": index}) == Facts(
        source="the registry cannot be reached"
    )


@pytest.mark.parametrize(
    ("declared", "scanned", "counts"),
    [
        ("License-Expression: PSF-2.0", "Python-2.0 AND GPL-1.0-or-later", "PSF-2.0"),
        ("License-Expression: GPL-3.0-only", "MIT", "GPL-3.0-only"),
        ("License: see the file COPYING", "MIT", "MIT"),
        ("", "MIT", "MIT"),
    ],
)
def test_a_packages_own_declaration_outranks_githubs_scan(ask, tmp_path, declared, scanned, counts):
    write(tmp_path, {"checkout/.venv/lib/python3/site-packages/a-1.0.dist-info/METADATA": f"Name: a\n{declared}\n"})
    package = Dependency("python", "a", "1.0")

    facts = ask(package, {package: Facts(scanned, advisories=("GHSA-1",))})

    assert (facts.license, facts.advisories) == (counts, ("GHSA-1",))


def test_what_needs_no_look_up_or_may_have_none(ask, registry):
    assert ask(Dependency("npm", "a", "1.0.0", license="MIT")) == Facts()
    assert "usual registry" in ask(Dependency("python", "a", from_registry=False)).source
    assert "look-ups are off" in ask(Dependency("python", "a"), ask_registries=False).source
    assert "not a plain one" in ask(Dependency("npm", "--registry=x")).source
    assert "not a plain one" in ask(Dependency("go", "x.test/../../etc", "v1")).source
    assert registry.asked == []


def test_a_program_in_the_checkout_is_never_run(ask, tmp_path):
    write(tmp_path, {"checkout/bin/npm": f"#!/bin/sh\n: > {tmp_path}/ran\n"})
    (tmp_path / "checkout/bin/npm").chmod(0o755)
    assert "npm is not installed" in ask(Dependency("npm", "a"), env={"PATH": str(tmp_path / "checkout/bin")}).source
    assert not (tmp_path / "ran").exists()
