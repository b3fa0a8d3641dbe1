import json

import pytest

from gates.license.manifests import Unreadable, read_dependencies

POM = """<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="urn:pom"><groupId>ours</groupId><properties><v>1.2</v></properties><dependencies>
  <dependency><groupId>g</groupId><artifactId>a</artifactId><version>${v}</version></dependency>
  <dependency><groupId>g</groupId><artifactId>managed</artifactId></dependency>
  <dependency><groupId>${project.groupId}</groupId><artifactId>sibling</artifactId></dependency>
</dependencies></project>"""
PYPROJECT = """
[project]
name = "ours"
dependencies = ["a>=1", "inner", "forked"]
optional-dependencies = {all = ["ours[x]", "b==2"]}
[dependency-groups]
dev = ["c", {include-group = "x"}]
[tool.uv.sources]
inner = {workspace = true}
forked = {git = "https://git.test/forked"}
"""
PACKAGE_LOCK = {
    "packages": {
        "": {"name": "ours"},
        "node_modules/a": {"version": "1.0.0", "license": "MIT"},
        "node_modules/a/node_modules/@s/b": {"version": "2.0.0"},
        "node_modules/alias": {"name": "real", "version": "3.0.0"},
        "node_modules/inner": {"link": True},
    }
}
PACKAGE = {"dependencies": {"a": "^1", "b": "npm:@s/real@2.0.0", "c": "workspace:*"}, "devDependencies": {"d": "me/d"}}


# A dependency that does not come from the usual registry ends in "!".
@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "requirements-dev.txt",
            "-r x.txt\n# no\na[x]==1 \\\n --hash=sha256:0\nb>=2; os_name=='nt' # c\n-e .",
            "a 1,b >=2",
        ),
        ("requirements/ci.in", "--extra-index-url https://corp.test\na\n-e git+https://git.test/b#egg=b", "a!,b!"),
        ("pyproject.toml", PYPROJECT, "a >=1,forked!,b 2,c"),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3"\na = "^1"\nb = {path = "b"}', "a ^1"),
        ("setup.py", "needs = ['a']\nsetup(name='x', install_requires=needs, extras_require={'k': ['b==1']})", "a,b 1"),
        ("setup.cfg", "[options]\ninstall_requires =\n  a>1\n[options.extras_require]\nk = b", "a >1,b"),
        ("Pipfile", '[packages]\na = "*"\n[dev-packages]\nb = {version = "==1"}', "a *,b 1"),
        ("Pipfile.lock", '{"default": {"a": {"version": "==1"}}}', "a 1"),
        ("uv.lock", 'package = [{name="a", version="1"}, {name="ours", source={editable="."}}]', "a 1"),
        ("poetry.lock", 'package = [{name="a", version="1", source={type="git"}}]', "a 1!"),
        ("web/package.json", json.dumps(PACKAGE), "a ^1,@s/real 2.0.0,d!"),
        ("package-lock.json", json.dumps(PACKAGE_LOCK), "a 1.0.0,@s/b 2.0.0,real 3.0.0"),
        ("package-lock.json", '{"dependencies": {"a": {"version": "1.0.0"}}}', "a 1.0.0"),
        ("yarn.lock", '"@s/a@^1", "@s/a@^1.1":\n  version "1.2.0"\n\nb@^2:\n  version "2.0.0"\n', "@s/a 1.2.0,b 2.0.0"),
        ("yarn.lock", '"a@npm:^1": \n  version: 1.2.0 \n', "a 1.2.0"),
        ("yarn.lock", '"a@npm:^1":\n  version: 1.2.0\n\n"ours@workspace:.":\n  version: 0.0.0\n', "a 1.2.0"),
        ("pnpm-lock.yaml", "packages:\n  '@s/a@1.0.0':\n    x: y\n  /b@2.0.0(c@1.0.0):\n", "@s/a 1.0.0,b 2.0.0"),
        ("Cargo.toml", '[dependencies]\na = "1"\nb = {package = "real", git = "x"}\nc = {path = "c"}', "a 1,real!"),
        ("Cargo.lock", 'package = [{name="a", version="1", source="registry+x-index"}, {name="ours"}]', "a 1"),
        ("go.mod", "require x/a v1\nrequire (\n x/b v2 // indirect\n x/c v3\n)\nreplace x/c => ./c", "x/a v1,x/b v2"),
        ("go.mod", "require x/a v1\nreplace x/a v1 => x/fork v2\n", "x/fork v2"),
        ("go.sum", "x/a v1 h1:a=\nx/b v1/go.mod h1:b=\n", "x/a v1"),
        ("pom.xml", POM, "g:a 1.2,g:managed"),
        ("build.gradle.kts", 'dependencies {\n  testImplementation("g:a:1.2")\n}', "g:a 1.2"),
    ],
)
def test_each_format(path, text, expected):
    assert ",".join(f"{one}{'' if one.from_registry else '!'}" for one in read_dependencies(path, text)) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [("package.json", "{"), ("package.json", "[]"), ("pom.xml", "<a>"), ("Cargo.toml", "="), ("setup.cfg", "x")],
)
def test_a_broken_manifest_is_not_taken_for_an_empty_one(path, text):
    with pytest.raises(Unreadable):
        read_dependencies(path, text)
