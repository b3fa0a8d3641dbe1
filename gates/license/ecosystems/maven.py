"""Reads Maven's and Gradle's build files."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from gates.license.dependency import Dependency
from gates.license.names import any_of

_EXACT = re.compile(r"\w[\w.-]*")
_GRADLE = re.compile(
    r"""^\s*(?:\w*(?:[iI]mplementation|[aA]pi|Only)|classpath)[\s(]+["']([\w.-]+:[\w.-]+)(?::([^"':@]+))?""", re.M
)


def pom(text: str) -> Iterator[Dependency]:
    project = ElementTree.fromstring(text.lstrip())
    properties = {
        item.tag.rpartition("}")[2]: (item.text or "").strip() for item in project.iterfind("{*}properties/*")
    }
    own_group = _child(project, "groupId") or _child(project, "parent/{*}groupId")
    properties["project.groupId"] = own_group
    own_repository = project.find("{*}repositories/*") is not None

    def value(element: ElementTree.Element, name: str) -> str:
        return re.sub(r"\$\{(.+?)\}", lambda found: properties.get(found[1], found[0]), _child(element, name))

    for element in project.iterfind(".//{*}dependency"):
        group, artifact = value(element, "groupId"), value(element, "artifactId")
        if group != own_group:
            yield _dependency(f"{group}:{artifact}", value(element, "version"), from_registry=not own_repository)


def gradle(text: str) -> Iterator[Dependency]:
    """Read the coordinates that a build script writes out. It may name any repository, anywhere."""
    own_repository = bool(re.search(r"\bmaven\s*[({]|\bgoogle\(\)|androidx?\b", text))
    return (_dependency(name, version, from_registry=not own_repository) for name, version in _GRADLE.findall(text))


def read_license(document: bytes) -> tuple[str | None, Dependency | None]:
    """Read a published POM's licences, and its parent, from which it inherits them if it names none."""
    project = ElementTree.fromstring(document)
    names = [(name.text or "").strip() for name in project.iterfind("{*}licenses/{*}license/{*}name")]
    group, artifact, version = (_child(project, f"parent/{{*}}{part}") for part in ("groupId", "artifactId", "version"))
    return any_of(names), _dependency(f"{group}:{artifact}", version) if group else None


def _dependency(name: str, version: str, *, from_registry: bool = True) -> Dependency:
    exact = version if _EXACT.fullmatch(version) else None
    return Dependency("maven", name, exact, from_registry=from_registry and not version.endswith("SNAPSHOT"))


def _child(element: ElementTree.Element, path: str) -> str:
    return element.findtext(f"{{*}}{path}", "").strip()
