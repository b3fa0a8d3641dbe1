import re

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable("table")


def effects(markdown):
    """What GitHub or the runner would act on."""
    tokens = [inner for token in PARSER.parse(markdown) for inner in token.children or [token]]
    prose = "\n".join(token.content for token in tokens if token.type == "text")
    found = [token.type for token in tokens if token.type in ("image", "html_inline", "html_block")]
    found += re.findall(r"(?i)(?<!\w)@\w+|\b(?:fixes|closes):? \S*#\d", prose)
    return found + re.findall(r"(?m)^\s*::\w|##\[", markdown)
