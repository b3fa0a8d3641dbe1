"""Tools that answer from the index."""

from operator import attrgetter

from agent.index.excerpts import titled_blocks
from agent.index.facts import Symbol
from agent.tools.cutting import cut_list
from agent.tools.reading import show_lines
from agent.tools.textfile import load_text_file, relative_path
from agent.tools.tool import Tool, ToolContext, ToolError

MAX_SYMBOLS = 150
MAX_PLACES = 50


class Outline(Tool):
    """The classes, functions and test blocks of a file, with signatures and line ranges. Cheaper than reading it."""

    name = "outline"
    tier = "read"

    path: str

    def run(self, context: ToolContext) -> str:
        path = relative_path(context.working_copy, self.path)
        source = load_text_file(context.working_copy, path).text.encode(errors="replace")
        symbols = [*context.working_copy.index.outline(path), *titled_blocks(path, source)]
        rows = [
            f"{each.first_line}-{each.last_line}\t{each.signature}"
            for each in sorted(symbols, key=attrgetter("first_line"))
        ]
        return cut_list(rows, MAX_SYMBOLS, "Use search on this file.") or "No definitions were found in it."


class ReadSymbol(Tool):
    """Read the source of a function, method or class."""

    name = "read_symbol"
    tier = "read"

    symbol: str
    """Such as `parse` or `Parser.parse`."""
    path: str | None = None
    """The file, if several define that name."""

    def run(self, context: ToolContext) -> str:
        path = self.path and relative_path(context.working_copy, self.path)
        found = [each for each in _definitions(context, self.symbol) if path in (None, each.path)]
        if not found:
            raise ToolError("not_found", f"{path} does not define `{self.symbol}`. Use find_definition.")
        if len(found) > 3:
            raise ToolError("ambiguous", f"Give `path`, or the class too. It is defined at:\n{_places(found)}")
        return "\n\n".join(show_lines(context, each.path, each.first_line, each.last_line) for each in found)


class FindDefinition(Tool):
    """Where a name is defined, with its signature."""

    name = "find_definition"
    tier = "read"

    symbol: str

    def run(self, context: ToolContext) -> str:
        return _places(_definitions(context, self.symbol))


class FindReferences(Tool):
    """The lines that use a name. They are matched by name, so namesakes are included."""

    name = "find_references"
    tier = "read"

    symbol: str

    def run(self, context: ToolContext) -> str:
        uses = context.working_copy.index.references(self.symbol)
        rows = [f"{use.path}:{use.line}{use.within and f' in {use.within}'}: {use.text}" for use in uses]
        return cut_list(rows, MAX_PLACES, "Use search with a path.") or "No use of that name was found."


def _definitions(context: ToolContext, name: str) -> list[Symbol]:
    if found := context.working_copy.index.definitions(name):
        return found
    raise ToolError("not_found", f"No definition of `{name}` is in the index. Use search.")


def _places(symbols: list[Symbol]) -> str:
    rows = [f"{each.path}:{each.first_line}-{each.last_line}\t{each.signature}" for each in symbols]
    return cut_list(rows, MAX_PLACES, "Give the class too.")
