"""Evidence from words that are adjacent, both in the task and in a shortlisted file."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from agent.index.ranking.search import SignalScore
from agent.index.ranking.shortlist import Shortlist, stems_of
from agent.index.terms import term_of_name, terms_of_word, words

_Phrase = tuple[bytes, ...]
_WORD_OR_STOP = re.compile(r"[a-z]+|[.,;\n]")


def quoted_message(shortlist: Shortlist) -> SignalScore:
    return _shared_phrases(shortlist, shortlist.search.clues.messages, "holds the quoted message")


def shared_wording(shortlist: Shortlist) -> SignalScore:
    return _shared_phrases(shortlist, shortlist.search.clues.text.splitlines(), "shares a phrase with the task's")


def word_pairs(shortlist: Shortlist) -> SignalScore:
    """The task's "sorted keys" meets `sort_key` and a comment's "sort the keys"."""
    said = stems_of(words(shortlist.search.clues.prose.encode(errors="replace")))
    wanted = {pair for pair in pairwise(said) if pair[0] != pair[1]}
    held = {path: Counter(filter(wanted.__contains__, pairwise(stems))) for path, stems in shortlist.stems.items()}
    holders = Counter(pair for path in held if path in shortlist.search.sources for pair in held[path])
    files = len(shortlist.search.sources.intersection(held))

    def score(path: str) -> float:
        damping = 0.5 + len(shortlist.stems[path]) / 5000
        return sum(n / (n + damping) * math.log((files + 1) / max(holders[pair], 1)) for pair, n in held[path].items())

    return SignalScore(shortlist.search.scaled({path: score(path) for path in held}))


def joined_words(shortlist: Shortlist) -> SignalScore:
    """The task's "auto reload" meets `autoreload`."""
    search = shortlist.search
    pairs = [pair for pair in pairwise(_WORD_OR_STOP.findall(search.clues.prose.lower())) if min(map(len, pair)) > 1]
    joined = {term: pair for pair in pairs if (term := term_of_name("".join(pair))) not in search.clues.terms}
    held = {path: search.catalog.files[path].counts(joined) for path in shortlist.scores}
    holders = Counter(term for path in held if path in search.sources for term in held[path])
    strengths = {
        path: {term: n / (n + 1.5) / math.sqrt(max(holders[term], 1)) for term, n in counts.items()}
        for path, counts in held.items()
        if counts
    }

    def explain(path: str) -> str:
        return f'has "{" ".join(joined[max(strengths[path], key=strengths[path].__getitem__)])}" as one name'

    return SignalScore({path: math.log1p(sum(each.values())) for path, each in strengths.items()}, explain)


def share_of_message(messages: Iterable[str], code: bytes) -> float:
    """Give the largest share of a quoted message's phrases that the code holds."""
    held = set(_phrases(words(code)))
    wanted = (set(_phrases(words(message.encode(errors="replace")))) for message in messages)
    return max((len(phrases & held) / len(phrases) for phrases in wanted if phrases), default=0.0)


def _shared_phrases(shortlist: Shortlist, lines: Iterable[str], verb: str) -> SignalScore:
    """Runs of three words survive a message's placeholders and line breaks. One that many files hold says little."""
    rarity = shortlist.search.rarity
    origin = {phrase: line for line in lines for phrase in _phrases(words(line.encode(errors="replace")))}
    wanted = set(origin)
    found = ((path, wanted.intersection(_phrases(each))) for path, each in shortlist.words.items() if wanted)
    held = {path: phrases for path, phrases in found if phrases}
    holders = Counter(phrase for path in held if path in shortlist.search.sources for phrase in held[path])

    def weight(phrase: _Phrase) -> float:
        rare = sum(max((rarity.get(term, 0.0) for term in terms_of_word(word)), default=0.0) for word in phrase)
        return min(rare, 8) / 8 / max(holders[phrase], 1) ** 2

    def explain(path: str) -> str:
        line = origin[max(sorted(held[path]), key=weight)].strip()
        return f'{verb} "{line[:60]}{"…" if line[60:] else ""}"'

    return SignalScore({path: math.log1p(math.fsum(map(weight, held[path]))) / 2 for path in held}, explain)


def _phrases(held: list[bytes]) -> Iterator[_Phrase]:
    return zip(held, held[1:], held[2:], strict=False)
