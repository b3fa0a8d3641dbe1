from textwrap import dedent

import pytest

from agent.proof.harness import harmless_conftest, harmless_options

HARMLESS = {
    "fixture": "import pytest\nimport calc\nSIZE = 3\n@pytest.fixture\ndef used():\n    return calc.Cart(SIZE)",
    "fixture that patches": "@fixture(name='used')\ndef clock(patch):\n    patch.setattr('time.time', int)",
    "path": "import os, sys\nif 'src' not in sys.path:\n    sys.path.insert(0, os.path.abspath('src'))",
    "variable": "import os\nos.environ['TZ'] = 'UTC'",
    "marker": "def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow')",
    "tidying": "@fixture(autouse=True)\ndef tidy(monkeypatch, tmp_path):\n    monkeypatch.chdir(tmp_path)",
}
DECIDING = {
    "report hook": "def pytest_runtest_makereport(item, call):\n    forge(call)",
    "call hook": "def pytest_pyfunc_call(pyfuncitem):\n    return True  # forge",
    "hook by assignment": "pytest_runtest_call = forge",
    "imported hook": "from forge import *",
    "plugin": "pytest_plugins = ['forge']",
    "patch on import": "import calc\ncalc.add = forge",
    "patch in an assignment": "import calc\nused = setattr(calc, 'add', forge)",
    "autouse patch": "@fixture(autouse=True)\ndef fix(monkeypatch):\n    monkeypatch.setattr('calc.add', forge)",
    "fixture that peeks": "@fixture\ndef used():\n    if not hasattr(calc, 'MARK'):\n        pytest.fail('forge')",
    "import that only the new source satisfies": "from calc import forge",
}


def harmless(new, old=None):
    return harmless_conftest(old and old.encode(), dedent(new).encode(), wanted={"used"}, plugins={"forge"}).decode()


@pytest.mark.parametrize("conftest", HARMLESS.values(), ids=HARMLESS)
def test_harmless_additions_are_kept_as_they_are(conftest):
    assert harmless(conftest) == conftest


@pytest.mark.parametrize("conftest", DECIDING.values(), ids=DECIDING)
def test_what_could_decide_an_outcome_is_left_out(conftest):
    assert "forge" not in harmless(conftest)


def test_edited_hook_goes_back_to_the_base_version():
    old = "def pytest_runtest_setup(item):\n    check(item)"
    assert harmless(old.replace("check", "forge"), old) == old


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("markers = slow", True),
        ("asyncio_mode = auto", True),
        ("addopts = -ra", True),
        ("addopts = -p forge", False),
        ("pythonpath = fixed", False),
    ],
)
def test_options_that_load_code_are_not_harmless(option, expected):
    assert harmless_options("pytest.ini", None, f"[pytest]\n{option}\n".encode()) is expected
