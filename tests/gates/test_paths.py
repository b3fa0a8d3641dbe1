import pytest

from gates.paths import is_docs, is_test_config, is_test_file, is_test_support

KINDS = {"test": is_test_file, "support": is_test_support, "config": is_test_config, "docs": is_docs}
PATHS = {
    "test": """tests/test_a.py pkg/a_test.py app/tests.py src/a.test.ts src/a.spec.jsx src/__tests__/a.js test/a.js
        a_test.go tests/cli.rs src/test/java/ATest.java src/test/java/OrderIT.java spec/a_spec.rb""",
    "support": """tests/helpers.py tests/data/a.json test/fixtures/a.js pkg/testdata/a_test.go tests/common/mod.rs
        src/__snapshots__/a.test.js.snap src/test/resources/a.xml tests/data/input.md tests/__init__.py""",
    "config": "conftest.py tests/conftest.py pytest.ini jest.config.js vitest.config.mts .mocharc.yml tox.ini",
    "docs": "README.md docs/a.rst docs/a.png CHANGELOG doc/a.txt",
    None: """src/a.py src/contest.py latest/a.js pyproject.toml docs/conf.py docs/requirements.txt requirements.txt
        src/main/java/AbTest.java src/Latest.java src/utils/a.js src/fixtures/a.py""",
}


@pytest.mark.parametrize(("kind", "path"), [(kind, path) for kind, paths in PATHS.items() for path in paths.split()])
def test_a_path_is_of_one_kind_at_most(kind, path):
    assert [name for name, holds in KINDS.items() if holds(path)] == ([kind] if kind else [])
