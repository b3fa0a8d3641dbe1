"""Within one file, the definitions that a task is about."""

from functools import cache

from agent.index.facts import Symbol
from agent.index.ranking.mentions import frames_by_file
from agent.index.ranking.shortlist import CodePassage, Shortlist
from agent.index.ranking.wording import share_of_message
from agent.testing.report import Frame

_SHOWN = 3
_WORTH_SHOWING = 0.4
_FUNCTIONS = ("function", "method")


def best_functions(shortlist: Shortlist, path: str) -> list[Symbol]:
    search, passages = shortlist.search, shortlist.passages[path]
    top_text = max((passage.text_score for passage in passages), default=0.0) or 1.0
    top_title = max((passage.title_score for passage in passages), default=0.0) or 1.0
    symbols = [passage.symbol for passage in passages]
    framed = [_symbol_at(frame, symbols) for frame in frames_by_file(search).get(path, ())]
    lines = search.catalog.source(path).split(b"\n") if search.clues.messages else []

    @cache
    def says_message(symbol: Symbol) -> bool:
        code = b"\n".join(lines[symbol.first_line - 1 : symbol.last_line])
        return symbol.kind in _FUNCTIONS and share_of_message(search.clues.messages, code) >= 0.5

    def score(passage: CodePassage) -> float:
        symbol = passage.symbol
        in_trace = 1 / (1 + framed.index(symbol)) + 0.5 if symbol in framed else 0.0
        named = 0.5 if search.clues.names.get(symbol.name) and symbol.kind in _FUNCTIONS else 0.0
        quoted = 2.0 if lines and says_message(symbol) else 0.0
        return passage.text_score / top_text + passage.title_score / top_title / 2 + in_trace + named + quoted

    ranked = sorted(passages, key=score, reverse=True)[:_SHOWN]
    return [passage.symbol for passage in ranked if score(passage) > _WORTH_SHOWING * score(ranked[0])]


def _symbol_at(frame: Frame, symbols: list[Symbol]) -> Symbol | None:
    """A trace may come from another version, so its function's name is trusted before its line."""
    namesakes = [symbol for symbol in symbols if symbol.name == frame.function]
    around = [symbol for symbol in namesakes or symbols if symbol.first_line <= frame.line <= symbol.last_line]
    if around:
        return around[-1]
    return min(namesakes, key=lambda symbol: abs(symbol.first_line - frame.line), default=None)
