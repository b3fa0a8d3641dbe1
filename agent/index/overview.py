"""What kind of project a folder holds, read from its manifests. Nothing is run."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from posixpath import basename, dirname, join

from agent.index.catalog import Catalog
from agent.index.roles import Role, language_name
from agent.project.files import ProjectFiles
from agent.project.manifests import usual_commands
from gates.manifests import read_json, read_toml, strings_in, table_at, text_at

# By the name under which a manifest asks for them.
_FRAMEWORKS = {
    "django": "Django", "flask": "Flask", "fastapi": "FastAPI", "sqlalchemy": "SQLAlchemy", "pydantic": "Pydantic",
    "celery": "Celery", "numpy": "NumPy", "pandas": "pandas", "torch": "PyTorch", "pytest": "pytest",
    "react": "React", "next": "Next.js", "vue": "Vue", "svelte": "Svelte", "@angular/core": "Angular",
    "express": "Express", "fastify": "Fastify", "@nestjs/core": "NestJS", "jest": "Jest", "vitest": "Vitest",
    "mocha": "Mocha", "@playwright/test": "Playwright", "github.com/gin-gonic/gin": "Gin",
    "github.com/spf13/cobra": "Cobra", "google.golang.org/grpc": "gRPC", "github.com/stretchr/testify": "testify",
    "tokio": "Tokio", "axum": "axum", "actix-web": "Actix Web", "serde": "Serde", "clap": "clap",
    "org.springframework.boot": "Spring Boot", "io.quarkus": "Quarkus", "io.ktor": "Ktor", "junit": "JUnit",
    "org.junit.jupiter": "JUnit", "com.android.application": "Android", "microsoft.net.sdk.web": "ASP.NET Core",
    "xunit": "xUnit", "nunit": "NUnit", "rails": "Rails", "sinatra": "Sinatra", "rspec": "RSpec",
    "laravel/framework": "Laravel", "symfony/framework-bundle": "Symfony", "phpunit/phpunit": "PHPUnit",
    "gtest": "GoogleTest", "catch2": "Catch2", "qt6": "Qt",
}  # fmt: skip
_LANGUAGES = {
    "pyproject.toml": "python", "setup.cfg": "python", "setup.py": "python", "package.json": "javascript typescript",
    "go.mod": "go", "Cargo.toml": "rust", "pom.xml": "java kotlin", "build.gradle": "java kotlin",
    "build.gradle.kts": "java kotlin", "Gemfile": "ruby", "composer.json": "php", "CMakeLists.txt": "c cpp",
}  # fmt: skip
_WORD = re.compile(r"[\w@][\w@./-]*")
_MAIN_FILES = frozenset({"__main__.py", "manage.py", "main.rs", "Program.cs", "config.ru", "artisan"})
_MAIN_NAMES = frozenset({"main", "Main"})


@dataclass(frozen=True)
class Package:
    name: str = ""
    build: str = ""
    test: str = ""
    entry_points: list[str] = field(default_factory=list)
    requires: str = ""
    """Text that names its dependencies."""


@dataclass(frozen=True)
class Overview:
    languages: dict[str, int]
    """Lines of code, most first."""
    frameworks: list[str]
    packages: dict[str, str]
    """Names by the path of their manifest, outermost first."""
    build_commands: list[str]
    test_commands: list[str]
    entry_points: list[str]


def describe(catalog: Catalog) -> Overview:
    lines: Counter[str] = Counter()
    for path in catalog.with_role(Role.SOURCE, Role.TEST, Role.TEST_SUPPORT, Role.EXAMPLE):
        if language := language_name(path):
            lines[language] += catalog.files[path].lines
    own = sorted(catalog.with_role(Role.SOURCE, Role.TEXT), key=lambda path: path.count("/"))
    root = ProjectFiles(catalog.files, catalog.source).root
    packages = {}
    for path in own:
        if reader := _reader_of(path):
            usual = usual_commands(root, path)
            packages[path] = replace(reader(catalog, path), build=usual.build, test=usual.test)
    # A Python project with a package.json for its few scripts is tested with Python first.
    by_size = sorted(packages, key=lambda path: (path.count("/"), -_lines_managed(path, lines)))
    required = {word for package in packages.values() for word in _WORD.findall(package.requires.lower())}
    mains = [
        path
        for path in own
        if basename(path) in _MAIN_FILES or (catalog.files[path].names & _MAIN_NAMES and not path.endswith(".py"))
    ]
    return Overview(
        languages=dict(lines.most_common()),
        frameworks=list(dict.fromkeys(name for key, name in _FRAMEWORKS.items() if key in required)),
        packages={path: package.name for path, package in packages.items() if package.name},
        build_commands=_commands({path: packages[path].build for path in by_size}),
        test_commands=_commands({path: packages[path].test for path in by_size}),
        entry_points=list(dict.fromkeys([entry for each in packages.values() for entry in each.entry_points] + mains)),
    )


def _lines_managed(manifest: str, lines: Counter[str]) -> int:
    return sum(lines[language] for language in _LANGUAGES.get(basename(manifest), "").split())


def _commands(by_manifest: dict[str, str]) -> list[str]:
    """A command of the root covers the packages below it. Any other says where to run it."""
    at_root = {command for path, command in by_manifest.items() if "/" not in path}
    placed = (c if c in at_root else f"{c} (in {dirname(path)})" for path, c in by_manifest.items() if c)
    return list(dict.fromkeys(placed))


def _first(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else ""


def _pyproject(catalog: Catalog, path: str) -> Package:
    data = read_toml(catalog.text(path))
    project = table_at(data, "project") or table_at(data, "tool", "poetry")
    scripts = [f"{name} = {target}" for name, target in table_at(project, "scripts").items()]
    lists = [project.get("dependencies"), project.get("optional-dependencies"), table_at(data, "dependency-groups")]
    requires = " ".join((*strings_in(lists), *table_at(project, "dependencies")))
    return Package(text_at(project, "name"), entry_points=scripts, requires=requires)


def _setuptools(catalog: Catalog, path: str) -> Package:
    text = catalog.text(path)
    name = _first(r"""^[ \t]*name *= *["']?([\w.-]+)["']?,?$""", text)
    requires = " ".join(re.findall(r"(?m)^[ \t]+[\w.-]+ *(?:[<>=~;].*)?$|[\"'][\w.-]+ *[<>=~\"']", text))
    return Package(name, requires=requires)


def _requirements(catalog: Catalog, path: str) -> Package:
    return Package(requires=catalog.text(path))


def _node(catalog: Catalog, path: str) -> Package:
    data = table_at(read_json(catalog.text(path)))
    entries = [
        join(dirname(path), entry.removeprefix("./")) for entry in strings_in([data.get("bin"), data.get("main")])
    ]
    requires = " ".join(name for key in ("dependencies", "devDependencies") for name in table_at(data, key))
    return Package(text_at(data, "name"), entry_points=entries, requires=requires)


def _go(catalog: Catalog, path: str) -> Package:
    text = catalog.text(path)
    return Package(_first(r"^module\s+(\S+)", text), requires=text)


def _cargo(catalog: Catalog, path: str) -> Package:
    data = read_toml(catalog.text(path))
    requires = " ".join((*table_at(data, "dependencies"), *table_at(data, "workspace", "dependencies")))
    return Package(text_at(data, "package", "name"), requires=requires)


def _maven(catalog: Catalog, path: str) -> Package:
    text = catalog.text(path)
    name = _first(r"<artifactId>([^<]+)", text.rpartition("</parent>")[2])
    return Package(name, requires=text)


def _gradle(catalog: Catalog, path: str) -> Package:
    return Package(basename(dirname(path)), requires=catalog.text(path))


def _dotnet(catalog: Catalog, path: str) -> Package:
    return Package(basename(path).removesuffix(".csproj"), requires=catalog.text(path))


def _composer(catalog: Catalog, path: str) -> Package:
    data = read_json(catalog.text(path))
    requires = " ".join((*table_at(data, "require"), *table_at(data, "require-dev")))
    return Package(text_at(data, "name"), requires=requires)


def _cmake(catalog: Catalog, path: str) -> Package:
    text = catalog.text(path)
    name = _first(r"(?i)^project\s*\(\s*([\w-]+)", text)
    return Package(name, requires=text)


_READERS: dict[str, Callable[[Catalog, str], Package]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setuptools,
    "setup.py": _setuptools,
    "requirements.txt": _requirements,
    "package.json": _node,
    "go.mod": _go,
    "Cargo.toml": _cargo,
    "pom.xml": _maven,
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
    "Gemfile": _requirements,
    "composer.json": _composer,
    "CMakeLists.txt": _cmake,
    "Makefile": lambda catalog, path: Package(),
}


def _reader_of(path: str) -> Callable[[Catalog, str], Package] | None:
    return _dotnet if path.endswith(".csproj") else _READERS.get(basename(path))
