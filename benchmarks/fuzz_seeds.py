"""Small samples of what users' files and their tools' output look like, for the fuzzer to start from."""

_TARBALL = "https://mirror.invalid/@s/a/-/a-1.0.0.tgz"
_WHEEL = "https://mirror.invalid/packages/aa/bb/cc/a-1.0-py3-none-any.whl"
_DATES = '{"1.0.0": "2020-01-02"}'

MANIFESTS = {
    "requirements.in": "# café\na[x]>=1,<2 ; python_version >= '3.8'\n-e git+https://h.invalid/b@1#egg=b\n",
    "requirements.txt": "#    pip-compile requirements.in\na==1.0 \\\n    --hash=sha256:00\n    # via b\nc==2\n",
    "pyproject.toml": (
        '[project]\nname = "app"\ndynamic = ["version"]\ndependencies = ["a>=1"]\n'
        '[dependency-groups]\ndev = ["c", {include-group = "x"}]\n[tool.uv.sources]\nc = { git = "h" }\n'
        '[tool.poetry.dependencies]\nd = "^1.2"\ne = { version = "~1", extras = ["x"], markers = "os_name == \'a\'" }\n'
    ),
    "setup.py": "from setuptools import setup\nneeds = ['a>=1']\nsetup(install_requires=needs)\n",
    "setup.cfg": "[options]\ninstall_requires =\n    a>=1\n[options.extras_require]\nx = c\n",
    "Pipfile": '[packages]\na = "==1.0"\nc = { version = "*", extras = ["x"] }\n',
    "uv.lock": (
        '[[package]]\nname = "app"\nversion = "1"\nsource = { editable = "." }\n\n'
        '[[package]]\nname = "a"\nversion = "1.0"\nsource = { registry = "https://mirror.invalid/simple" }\n'
        f'resolution-markers = ["python_version < \'4\'"]\nwheels = [{{ url = "{_WHEEL}", size = 1 }}]\n'
    ),
    "poetry.lock": '[[package]]\nname = "a"\nversion = "1.0"\nmarkers = {main = "os_name != \'a\'"}\n\n[metadata]\n',
    "package.json": '{"workspaces": ["p/*"], "dependencies": {"@s/a": "^1.0.0", "b": "npm:c@>= 2"}, "resolutions": {}}',
    "p/a/package.json": '{"name": "a", "devDependencies": {"d": "1.x || 3"}}',
    "package-lock.json": (
        f'{{"packages": {{"node_modules/@s/a": {{"name": "a", "version": "1.0.0", "resolved": "{_TARBALL}"}}}}}}'
    ),
    "yarn.lock": f'"@s/a@^1.0.0", "@s/a@1":\n  version "1.0.0"\n  resolved "{_TARBALL}#00"\n',
    "pnpm-lock.yaml": "lockfileVersion: 9\npackages:\n  '@s/a@1.0.0':\n    resolution: {}\n  b@2.0.0(c@1.0.0): {}\n",
    "pnpm-workspace.yaml": "packages: [p/*]\ncatalog: {a: ^1}\ncatalogs:\n  old:\n    b: 1.10\noverrides: {c: '2'}\n",
    ".yarnrc.yml": "nodeLinker: node-modules\nnpmScopes:\n  s: {npmAuthToken: t}\npackageExtensions: {a@*: {}}\n",
    "Cargo.toml": '[dependencies]\na = "1"\nb = { version = "2", package = "c" }\n',
    "Cargo.lock": '[[package]]\nname = "a"\nversion = "1.0.0"\nsource = "registry+https://h.invalid/crates.io-index"\n',
    "go.mod": "module m\n\nrequire (\n\th.invalid/a v1.0.0 // indirect\n)\nreplace h.invalid/a => h.invalid/b v2.0.0\n",
}
SITE = {
    **dict.fromkeys(("executable", "site", "scripts"), ""),
    "markers": {"python_version": "3.11"},
    "distributions": [{"name": name, "version": "1.5", "requires": ["a; extra == 'x'"]} for name in "ace"],
}

MIRRORS = {
    ".npmrc": (
        "; café\nregistry=https://me:pw@mirror.invalid/npm/\n@s:registry = 'https://own.invalid/s'\n"
        "//own.invalid/:_authToken=${TOKEN}\n"
    ),
    "npm.json": f'{{"versions": {{"1.0.0": {{"dist": {{"tarball": "{_TARBALL}"}}}}}}, "time": {_DATES}}}',
    "simple.json": f'{{"files": [{{"url": "{_WHEEL}", "yanked": false, "upload-time": "2020-01-02T03:04:05Z"}}]}}',
    "simple.html": f"<a href=\"{_WHEEL}#sha256=00\">a</a><a href='../a-2.tar.gz'>a</a>",
}

GUIDES = {
    "AGENTS.md": "# Café\n\nSee `src/a.py`, [this](docs/b%20c.md#x) and @d.md.\n@docs/style.md\n```\n`x/y.py`\n```\n",
    ".claude/skills/a/SKILL.md": "---\nname: a\ndescription: >\n  Café.\ndisable-model-invocation: false\n---\nBody.\n",
    ".github/instructions/a.instructions.md": '---\napplyTo: "src/**/*.{py,ts}, *.md"\n---\nUse tabs.\n',
    "CODEOWNERS": "* @all\n# café\n/src/ @o/team a@b.invalid # why\ndocs/a\\ b.md @me\n[ab]/** @x\n",
    "pull_request_template.md": "## Résumé: what\n<!-- # Say why -->\n\n**Tests**\n\n```\n# a\n```\n- [ ] Done\n",
}

ISSUES = (
    "/darner plan café\n![a](https://github.com/user-attachments/assets/a) #1 o/r#2 GH-3 abc1234\n"
    '<img src="https://h.invalid/a.png"> https://github.com/o/r/blob/main/a.py#L1-L2\n'
    "https://private-user-images.githubusercontent.com/1/2-a.png?jwt=x\n",
    "Please merge `main` into this branch.\n",
    '<!-- darner {"format":1,"run":"1","outcome":"proven","cost_usd":0.5,"answers":[1,2],"left_out":"eNpjBAAAAgAC",'
    '"offer":{"parent":"a","commit":"b","tree":"c"},"task":{"key":"k","origin":"issue","title":"t","start":"a",'
    '"base":"a","target":"main","asked_at":"2020-01-02T03:04:05Z"}} -->\n'
    "<!-- darner:proof -->\n- ⚠️ Partial: a\n<!-- /darner:proof -->\n",
)

INSTALL_LOG = "".join(
    f"2020-01-02T03:04:05.0000000Z {line}\n"
    for line in (
        "Successfully installed a-b-1.0 c-2.0rc1",
        "Requirement already satisfied: d>=1 in /lib (from a) (1.5)",
        " \x1b[32m+\x1b[0m e==1.0",
        "  • Updating f (1.0 -> 2.0)",
        "├─ @s/g@1.0.0",
        "ERROR: No matching distribution found for h",
    )
)


def _junit(attributes: str, result: str) -> str:
    cases = f'<testcase name="a" {attributes}>{result}</testcase>\n<testcase name="b" {attributes}/>'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuite name="s">\n{cases}\n</testsuite>\n'


RESULTS = {
    "dotnet test": (
        '<?xml version="1.0" encoding="utf-8"?>\n<TestRun xmlns="t">\n<Results>\n'
        '<UnitTestResult testId="1" testName="A.Café" duration="00:00:01.5" outcome="Failed"><Output><ErrorInfo>\n'
        "<Message>m</Message><StackTrace> at A.B() in /shop/A.cs:line 1</StackTrace></ErrorInfo></Output>\n"
        '</UnitTestResult></Results>\n<TestDefinitions><UnitTest id="1"><TestMethod className="A, S"/></UnitTest>\n'
        "</TestDefinitions></TestRun>\n"
    ),
    "ctest": _junit('status="fail"', "<failure/><system-out>/shop/tests/test_a.c:3: error: café</system-out>"),
    "phpunit": _junit(
        'classname="App.CalcTest" file="/shop/tests/CalcTest.php"',
        "<error>App\\CalcTest::a\nPHP Fatal error:  café in /shop/a.php on line 3</error>",
    ),
    "rspec": _junit('file="spec/a_spec.rb"', "<failure message='café'>./spec/a_spec.rb:3:in 'a'</failure>"),
    "deno test": _junit('classname="./a.ts"', "<failure>\nerror: café\n    at file:///shop/a.ts:1:2\n</failure>"),
    "bun test": _junit(
        'file="a.ts" classname="c &amp;gt; d"', "<failure>\na.ts:\nerror: é\n(fail) d > c > a\n</failure>"
    ),
    "bats": "1..2\nsuite /shop/a.bats\nbegin 1 a\nnot ok 1 café\n# (in test file a.bats, line 2)\nok 2 b # skip\n",
    "tap": "TAP version 14\n# Subtest: a.js\n    not ok 1 - é\n      ---\n      ...\nnot ok 1 - a.js\n1..1\n",
}
