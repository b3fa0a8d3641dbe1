import codecs
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.tools.textfile import TextFile
from gates.manifests import load
from gates.text import decode, decoded_chunks, is_binary

TEXT = "price = “5 €”\nname = 'café'\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_utf_8_is_read_as_utf_8_however_short(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("start", ["GIF89a", "%PDF-", "# coding: latin-1\n", "\x1b[31m\x1b[0m", "+/v8", "# \0\n"])
def test_no_opening_makes_utf_8_another_encoding(start):
    assert decode((start + TEXT).encode()) == start + TEXT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    data = TEXT.replace("\n", "\r\n").encode(encoding)
    assert (decode(data), is_binary(data)) == (TEXT, False)


def test_source_that_poses_as_utf_16_is_not_passed_as_harmless_text():
    data = b"// \0\1\nx = 'what the gates must see';"
    assert is_binary(data) or "what the gates must see" in decode(data)


def test_a_stray_byte_in_a_log_garbles_no_other_line():
    log = "● größe fails\n".encode() + b"caf\xe9 closed\n"
    assert "".join(decoded_chunks(io.BytesIO(log))) == "● größe fails\ncafé closed\n"


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        codecs.BOM_UTF32_LE + TEXT.encode("utf-32-le"),
        codecs.BOM_UTF8 + b"name = 'caf\xe9'\n",
        "name = '日本語、です'\r\n".encode("shift-jis"),
        b"\x1b[31m name = 'caf\xe9'\n",
    ],
)
def test_a_file_that_is_edited_keeps_its_other_bytes(data):
    file = TextFile.decode(data)
    assert "name = " in file.text
    assert file.encode() == data


@given(st.binary())
def test_whatever_is_taken_for_text_is_written_back_exactly(data):
    file = TextFile.decode(data)
    assert file is None or file.encode() == data


def test_a_manifest_that_powershell_wrote_is_read():
    assert load("package.json", '{"name": "café"}\r\n'.encode("utf-16")) == {"name": "café"}
