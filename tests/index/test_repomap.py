import pytest

from agent.index.overview import describe
from agent.index.repomap import CHARACTERS_PER_TOKEN, render_map

SHOP = {
    "pyproject.toml": """\
        [project]
        name = "shop"
        dependencies = ["flask>=3"]
        scripts = { shop = "shop.cli:main" }
        [tool.pytest.ini_options]
        """,
    "shop/money.py": "class Money:\n    pass\ndef _round_half():\n    pass\n",
    "shop/mail.py": "class Mailer:\n    def send_receipt(self, address):\n        pass\n",
    **{f"shop/part{n}.py": f"from shop.money import Money\ndef price_{n}():\n    return Money()\n" for n in range(30)},
    "tests/test_money.py": "def test_money():\n    pass\n",
}


def test_the_map_opens_with_the_project_and_its_most_used_symbol(index_of):
    assert render_map(index_of(SHOP)).splitlines()[:10] == [
        "Languages: python (99 lines)",
        "Frameworks: Flask",
        "Test with: pytest",
        "Packages: shop (pyproject.toml)",
        "Entry points: shop = shop.cli:main",
        "Source: shop/ (32)",
        "Tests: tests/ (1)",
        "",
        "shop/money.py",
        "  1-2 class Money",
    ]


def test_a_task_puts_its_symbols_first_with_their_classes(index_of):
    blocks = render_map(index_of(SHOP), task="The receipt is sent to the wrong address", tokens=100).split("\n\n")

    assert blocks[1] == "shop/mail.py\n  1-3 class Mailer\n    2-3 def send_receipt(self, address)"


def test_a_task_adds_what_its_code_uses_and_leaves_out_what_is_merely_central(index_of):
    files = {
        **SHOP,
        "shop/mail.py": "from shop.post import deliver\ndef send_receipt(address):\n    deliver(address)\n",
        "shop/post.py": "from shop.money import Money\ndef deliver(to):\n    pass\ndef frank():\n    pass\n",
    }
    text = render_map(index_of(files), task="The receipt is sent to the wrong address")

    assert text.split("\n\n")[1:] == [
        "shop/mail.py\n  2-3 def send_receipt(address)",
        "shop/post.py\n  2-3 def deliver(to)",
    ]


def test_the_main_languages_test_command_comes_first(index_of):
    files = {**SHOP, "package.json": '{"scripts": {"test": "x"}}', "menu.js": "open()\n"}

    assert describe(index_of(files).catalog).test_commands == ["pytest", "npm run test"]


@pytest.mark.parametrize("tokens", [1, 30, 100, 300])
def test_the_budget_is_kept_and_used(index_of, tokens):
    budget = tokens * CHARACTERS_PER_TOKEN

    assert budget - 60 <= len(render_map(index_of(SHOP), tokens=tokens)) <= budget


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "web/package.json": '{"name": "web", "scripts": {"test": "x"}, "dependencies": {"react": "19"}}',
                "pnpm-lock.yaml": "",
            },
            (["web"], ["React"], ["pnpm run test (in web)"]),
        ),
        (
            {"go.mod": "module a.test/b\nrequire github.com/spf13/cobra v1\n"},
            (["a.test/b"], ["Cobra"], ["go test ./..."]),
        ),
        ({"Cargo.toml": '[package]\nname = "c"\n[dependencies]\ntokio = "1"\n'}, (["c"], ["Tokio"], ["cargo test"])),
        (
            {"pom.xml": "<parent><artifactId>p</artifactId></parent><artifactId>m</artifactId>junit", "mvnw": ""},
            (["m"], ["JUnit"], ["./mvnw test"]),
        ),
        ({"build.gradle.kts": "", "app/build.gradle.kts": '"io.ktor:core"'}, (["app"], ["Ktor"], ["gradle test"])),
        ({"Api.csproj": '<Project Sdk="Microsoft.NET.Sdk.Web">'}, (["Api"], ["ASP.NET Core"], ["dotnet test"])),
        ({"Gemfile": "gem 'rails'\ngem 'rspec'"}, ([], ["Rails", "RSpec"], ["bundle exec rspec"])),
        (
            {"composer.json": '{"name": "a/b", "require-dev": {"phpunit/phpunit": "*"}}'},
            (["a/b"], ["PHPUnit"], ["vendor/bin/phpunit"]),
        ),
        (
            {"CMakeLists.txt": "project(k)", "Makefile": "check:\n"},
            (["k"], [], ["ctest --test-dir build", "make check"]),
        ),
        (
            {"setup.cfg": "[metadata]\nname = s\n[options]\ninstall_requires =\n  django>=4\n", "manage.py": ""},
            (["s"], ["Django"], ["python manage.py test"]),
        ),
        ({"package.json": "[1", "pyproject.toml": "project = 3", "composer.json": '{"name": 1}'}, ([], [], [])),
    ],
)
def test_manifests(index_of, files, expected):
    overview = describe(index_of(files).catalog)

    assert (list(overview.packages.values()), overview.frameworks, overview.test_commands) == expected
