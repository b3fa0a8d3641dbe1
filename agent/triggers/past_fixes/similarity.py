"""How alike two pieces of prose about code are, with the index's terms."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from agent.index.terms import terms_of

_CHARACTERS = 4000
_TITLE_WEIGHT = 3
# In a short history, too few texts show that these say nothing.
_EMPTY_WORDS = (
    "a an and are as at be but by can do does for from get give has have if in is it its no not of on or should so "
    "that the then this to too was we when which will with fix fixes bug issue add update use change test"
)


def terms(title: str, body: str) -> Counter[str]:
    empty = set(terms_of(_EMPTY_WORDS))
    return Counter(term for term in terms_of(title) * _TITLE_WEIGHT + terms_of(body[:_CHARACTERS]) if term not in empty)


def similarities(query: Mapping[str, int], documents: Sequence[Mapping[str, int]]) -> list[float]:
    """Score each document by TF-IDF cosine. That lies between 0 and 1, so one threshold serves any repository."""
    frequency = Counter(term for document in documents for term in document)

    def unit_vector(counts: Mapping[str, int]) -> dict[str, float]:
        weights = {
            term: (1 + math.log(count)) * math.log(1 + len(documents) / max(frequency[term], 1))
            for term, count in counts.items()
        }
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}

    wanted = unit_vector(query)
    return [sum(weight * wanted.get(term, 0) for term, weight in unit_vector(each).items()) for each in documents]
