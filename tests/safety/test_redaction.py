import base64
import json
import string
import textwrap
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.safety.redaction import MARKER, Redactor

RANDOM = "R8xT2mQ7vL4nB9kW3zY6" + "cH1jD5fG0sA8pE2uVo7N"
secrets = st.text(string.ascii_letters + string.digits + '-_+/="\\', min_size=24, max_size=110).filter(
    lambda secret: len(set(filter(str.isalnum, secret))) > 3 and sum(map(str.isalnum, secret)) >= 20
)
ENCODINGS = {
    "plain": lambda s: s,
    "reversed": lambda s: s[::-1],
    "upper case": str.upper,
    "spaced": " ".join,
    "wrapped": lambda s: "\n".join(textwrap.wrap(s, 9)),
    "hex": lambda s: s.encode().hex(),
    "hex dump": lambda s: s.encode().hex(" ").upper(),
    "url": lambda s: quote(s, safe=""),
    "json": lambda s: json.dumps(s)[1:-1],
    "unicode escapes": lambda s: "".join(f"\\u{ord(c):04X}" for c in s),
    "base32": lambda s: base64.b32encode(s.encode()).decode(),
    "utf-16": lambda s: s.encode("utf-16-le").decode(),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@given(secret=secrets)
def test_a_known_secret_goes_in_every_encoding_and_its_surroundings_stay(encoding, secret):
    text = f"«é {ENCODINGS[encoding](secret)} é»"
    redacted = Redactor([secret]).text(text)
    assert "".join(filter(str.isalnum, redacted)) == "éREDACTEDé"
    assert redacted.count("\n") == text.count("\n")


@given(
    secrets,
    st.binary(max_size=7),
    st.binary(max_size=7),
    st.sampled_from(["b64encode", "urlsafe_b64encode", "encodebytes"]),
)
def test_base64_goes_at_every_alignment_wrapped_or_not(secret, before, after, encode):
    text = getattr(base64, encode)(before + secret.encode() + after).decode()
    left = Redactor([secret]).text(text).replace(MARKER, "")
    assert sum(map(str.isalnum, left)) <= (len(before) + len(after)) * 4 // 3 + 4


@given(st.text(), st.text())
def test_redaction_is_complete_and_final_in_any_text(before, after):
    redactor = Redactor([RANDOM])
    once = redactor.text(before + RANDOM + after)
    assert once == redactor.text(once) == before + MARKER + after


@pytest.mark.parametrize(
    "prefix",
    ["sk-" + "ant-api03-", "ghp" + "_", "github" + "_pat_", "glpat" + "-", "xox" + "b-", "npm" + "_", "hf" + "_"],
)
@pytest.mark.parametrize("before", ["key=", '"', "\\n", "%3D", "\x1b[31m"])
def test_an_unknown_token_goes_by_its_shape(prefix, before):
    assert Redactor().text(f"{before}{prefix}{RANDOM} next") == f"{before}{MARKER} next"


@pytest.mark.parametrize("between", ["\n", "\r\n", "\\n", '\\n"\n    "', "\n12\t"])
def test_a_private_key_loses_its_body_and_keeps_its_frame(between):
    def key(line):
        return between.join(["-----BEGIN RSA " + "PRIVATE KEY-----", line, line, "-----END RSA PRIVATE KEY-----"])

    assert Redactor().text(key(RANDOM)) == key(MARKER)


def test_a_random_password_in_a_url_goes():
    assert Redactor().text(f"https://me:{RANDOM}@host/x") == f"https://me:{MARKER}@host/x"


@pytest.mark.parametrize(
    "code",
    [
        'password = "hunter2hunter2"',
        "ghp" + "_" + "x" * 36,
        "ghp" + "_" + "abcdefghijklmnopqrstuvwxyz0123456789",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "sk-" + "ant-api03-this-is-a-fake-key-for-unit-tests-only",
        "hf_" + "loadPretrainedTokenizerFromLocalDirectory",
        "postgres://postgres:postgres@localhost/test",
        'HEADER = "-----BEGIN ' + 'PRIVATE KEY-----"\nFOOTER = ""',
        f"sha512-Zz{'hf' + '_'}{RANDOM}",
    ],
)
def test_dummy_values_stay_exact(code):
    assert Redactor().text(code) == code


def test_real_source_code_stays_exact():
    sources = [path.read_text(encoding="utf-8") for path in Path(json.__file__).parents[1].glob("[a-h]*.py")]
    redactor = Redactor([RANDOM, "true", "aaaaaaaaaa", ""])
    assert len(sources) > 20
    assert [redactor.text(source) for source in sources] == sources


def test_the_environment_gives_secrets_by_name_but_not_ordinary_words_or_paths():
    hidden = {"GITHUB_TOKEN": "tok-81c2d7", "INPUT_ANTHROPIC_API_KEY": "key-55e0a9\n", "DB_PASSWORD": "Tr0ub4dor&3"}
    shown = {"PGPASSWORD": "postgres", "SSH_KEY": "/home/me/.ssh/id", "MONKEY": "value-12345", "TOKEN_URL": "u-1234567"}
    redactor = Redactor.from_environ(hidden | shown | {"DATABASE_URL": "postgres://me:pw-90817z@db/x"})
    assert {redactor.text(value.strip()) for value in [*hidden.values(), "pw-90817z"]} == {MARKER}
    assert redactor.data(shown) == shown


def test_overlapping_secrets_leave_no_part_of_either():
    assert Redactor(["abcd1234wxyz", "wxyz9876mnop"]).text("<abcd1234wxyz9876mnop>") == f"<{MARKER}>"


def test_data_is_redacted_at_every_depth():
    assert Redactor([RANDOM]).data({RANDOM: [(1, None, {"a": RANDOM})]}) == {MARKER: [[1, None, {"a": MARKER}]]}


def test_a_file_is_searched_whatever_its_encoding():
    redactor = Redactor(["short-81c2"])
    assert redactor.finds(b"\xff\x00short-81c2\xfe")
    assert redactor.finds("short-81c2".encode("utf-16"))
    assert not redactor.finds(b"short-81c3")
