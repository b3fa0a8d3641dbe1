import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.config.load import load_settings
from agent.errors import BadSettings

FILE = "# Café\ntest_command: pytest -q\nmax_turns: 7\n"


def mistake(text, overrides={}):  # noqa: B006
    with pytest.raises(BadSettings) as caught:
        load_settings(text.encode(), overrides)
    return str(caught.value)


@pytest.mark.parametrize("text", [None, b"", b"# nothing yet\n", b"max_turns:\n"])
def test_nothing_means_the_defaults(text):
    settings = load_settings(text)
    assert (settings.max_cost_usd, settings.max_turns, settings.max_minutes) == (2, 200, 30)


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + FILE.encode(),
        FILE.replace("\n", "\r\n").encode(),
        FILE.replace("\n", "\r").encode(),
        FILE.encode("utf-16"),
        FILE.encode("utf-16-le"),
        FILE.encode("cp1252"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert load_settings(data) == load_settings(FILE.encode())


def test_a_wrong_key_gets_its_line_and_the_nearest_right_one():
    assert mistake("max_turns: 3\ntest-comand: x\n") == (
        ".github/darner.yml, line 2: unknown key `test-comand`. Did you mean `test_command`?"
    )


def test_a_wrong_choice_gets_the_nearest_right_one():
    message = mistake("\nsandbox: bublewrap\n")
    assert "line 2" in message
    assert message.endswith("Did you mean `bubblewrap`?")


def test_every_mistake_is_listed_at_once():
    lines = sorted(mistake("max_turns: many\nmax_cost_usd: -1\n").splitlines())
    assert lines == [
        ".github/darner.yml, line 1: `max_turns` should be a valid integer, but is 'many'.",
        ".github/darner.yml, line 2: `max_cost_usd` should be greater than 0, but is -1.",
    ]


def test_overrides_win_and_are_read_as_their_keys_type():
    settings = load_settings(FILE.encode(), {"max_turns": "9", "test_command": "make: 1, 2"})
    assert (settings.max_turns, settings.test_command) == (9, "make: 1, 2")


def test_a_wrong_override_is_not_blamed_on_the_file():
    assert mistake(FILE, {"max_turns": "0"}).startswith("An input or flag: `max_turns`")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a: 1\n\tb: 2\n", "line 2"),
        ("max_turns: 1\nmax_turns: 2\n", "duplicate key"),
        ("- one\n", "`key: value`"),
        ("version: 2\n", "Upgrade Darner"),
        ("test_command: 2026-13-45\n", "not valid YAML"),
        ("#" * 600_000, "larger than 500 kB"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)), "expands to"),
    ],
    ids=["tab", "duplicate", "list", "newer", "date", "huge", "anchors"],
)
def test_a_broken_file_names_the_cause(text, says):
    assert says in mistake(text)


@given(st.text(alphabet="ab1:-[]{}&*!|>'\"#%? \n\t,<", max_size=40))
def test_any_text_gives_settings_or_a_clear_error(text):
    try:
        assert load_settings(text.encode()).max_turns == 200
    except BadSettings as error:
        assert ".github/darner.yml" in str(error)  # noqa: PT017


@pytest.mark.parametrize(("given", "ports"), [("5432, 6379", [5432, 6379]), ("5432: db:5432", {5432: "db:5432"})])
def test_an_input_for_a_key_with_two_shapes_may_have_either(given, ports):
    assert load_settings(None, {"sandbox_ports": given}).sandbox_ports == ports


@pytest.mark.parametrize("version", ['"1"', "1.0", "v1"])
def test_the_version_is_read_however_it_is_written(version):
    assert load_settings(f"version: {version}".encode()).version == 1
