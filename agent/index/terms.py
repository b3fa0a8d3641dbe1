"""Search terms: identifiers split into words and stemmed, so that `parseHeaders` meets "header parsing"."""

import re
import threading
from collections import Counter
from functools import lru_cache

import Stemmer

# Splitting on a translated copy is several times faster than a regular expression.
_BLANK_PUNCTUATION = bytes(b if b > 127 or b == 95 or chr(b).isalnum() else 32 for b in range(256))
_WORD = re.compile(r"\w+")
# Scripts that are written without spaces are matched by overlapping pairs of characters.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_PART = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_LONGEST_WORD = 80
_stemmers = threading.local()


def words(text: bytes) -> list[bytes]:
    return text.translate(_BLANK_PUNCTUATION).split()


def count_terms(text: bytes) -> dict[str, int]:
    counts: dict[str, int] = {}
    for word, count in Counter(words(text)).items():
        for term in terms_of_word(word):
            counts[term] = counts.get(term, 0) + count
    return counts


def terms_of(text: str) -> list[str]:
    return [term for word in words(text.encode(errors="replace")) for term in terms_of_word(word)]


def parts_of_word(word: bytes) -> tuple[str, ...]:
    """Its terms, without the one that stands for a whole identifier."""
    terms = terms_of_word(word)
    return terms[:-1] if len(terms) > 1 else terms


def term_of_name(name: str) -> str:
    """The one term that stands for a whole identifier. `get_user` and `GetUser` share it."""
    return _stem("".join(_PART.findall(name)).lower())


@lru_cache(maxsize=1 << 17)
def terms_of_word(word: bytes) -> tuple[str, ...]:
    if word.isdigit():
        return (word.decode(),) if 3 <= len(word) <= 4 else ()
    if word.isascii():
        return _terms_of_identifier(word.decode())
    text = word.decode(errors="replace")
    pairs = [run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(max(len(run) - 1, 1))]
    return (*pairs, *(term for part in _WORD.findall(_UNSPACED.sub(" ", text)) for term in _terms_of_identifier(part)))


def _terms_of_identifier(name: str) -> tuple[str, ...]:
    if len(name) > _LONGEST_WORD:
        return ()
    if name.isalpha() and name.islower():
        return (_stem(name),) if len(name) > 1 else ()
    parts = _PART.findall(name)
    terms = [_stem_part(part) for part in parts if len(part) > 1 and not part.isdigit()]
    if len(parts) > 1:
        terms.append(_stem("".join(parts).lower()))
    return tuple(terms)


@lru_cache(maxsize=1 << 16)
def _stem_part(part: str) -> str:
    return _stem(part.lower())


def _stem(word: str) -> str:
    # A stemmer must not be shared between threads. Its own cache is off, because the callers have theirs.
    try:
        stemmer = _stemmers.english
    except AttributeError:
        stemmer = _stemmers.english = Stemmer.Stemmer("english", 0)
    stem: str = stemmer.stemWord(word)
    return stem
