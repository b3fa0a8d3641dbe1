"""What a task's text offers: words, names, paths, stack frames and messages. Nothing here looks at the code."""

import re
from collections import Counter
from dataclasses import dataclass

from agent.index.terms import terms_of
from agent.testing.frames import quoted_frames, quoted_places
from agent.testing.report import Frame

MAX_CHARACTERS = 60_000
"""Of a longer text, such as a log, the start and the end are read."""
_LONGEST_LINE = 2000

_FILLER = """a about actually after again all also am an and any anyone are as at be because been before behavior
behaviour being below bug but by can cannot could currently describe description did do does doesn don eg even expected
following for from had has have he hello here hi how however i if in instead into is isn issue it its just like ll
looks maybe me might more my no not now of on one only or other our please pr problem re reproduce same seems should
since so some something steps still such than thank thanks that the their them then there these they think this those
ticket to too ve very want was we were what when where whether which while who why will with would you your"""
FILLER_TERMS = frozenset(terms_of(_FILLER))
_FENCED = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_CODE_LINE = re.compile(r"^(?:\s{2}|\t|>>>|\.\.\.|In \[|Out\[|\$|(?:from|import|class|def) |\S+$)|\w = |\)\s*$")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_URL = re.compile(r"https?://[^\s/]+")
_NAME = re.compile(r"(?<!\w)[^\W\d]\w+")
_DOTTED = re.compile(r"(?<![\w.])[^\W\d]\w*(?:(?:\.|::|#|\\|->)[^\W\d]\w*)+")
_FROM_IMPORT = re.compile(r"\bfrom ([\w.]+) import \(?([\w, ]+)")
_CODE_SHAPE = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]")
_MESSAGE = re.compile(
    r"""(?: (?:Error|Exception|Warning|\berror|\bpanic|\bwarning|ERROR|WARNING|\bfatal) \]?: \s+ ([^\n]{12,300})
          | (?<!\w) ["“`'] ([^\s"“”`'][^"“”`\n]{12,300}?) ["”`'] (?!\w) )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Clues:
    text: str
    title: str
    prose: str
    """The title and the sentences, without code and output. A reproduction names much that is not at fault."""
    terms: Counter[str]
    prose_terms: Counter[str]
    title_terms: Counter[str]
    names: dict[str, bool]
    """Each word that could be a name, and whether it is written like code."""
    dotted: list[tuple[str, ...]]
    paths: list[str]
    frames: list[Frame]
    """Innermost first."""
    messages: list[str]


def read_clues(task: str) -> Clues:
    text = _shortened(task)
    title = next((line.strip("# \t") for line in text.splitlines() if line.strip("# \t")), "")
    frames = quoted_frames(text)
    # The lines of a stack trace have a signal of their own. Elsewhere, their many names would drown the rest.
    rest = "\n".join(line for line in text.splitlines() if not quoted_frames(line))
    body = _FENCED.sub("", text).strip().splitlines()[1:]
    prose = "\n".join([title, *(line for line in body if not _CODE_LINE.search(line))])
    imported = [f"{module}.{name}" for module, names in _FROM_IMPORT.findall(rest) for name in _NAME.findall(names)]
    dotted = (tuple(_NAME.findall(name)) for name in (*_DOTTED.findall(rest), *imported))
    messages = (error or quoted for error, quoted in _MESSAGE.findall(rest))
    return Clues(
        text=text,
        title=title,
        prose=prose,
        terms=meaningful(text),
        prose_terms=meaningful(prose),
        title_terms=meaningful(title),
        names=names_in(rest),
        dotted=[parts for parts in dict.fromkeys(dotted) if len(parts) > 1],
        paths=list(dict.fromkeys(frame.path for frame in quoted_places(rest))),
        frames=frames,
        messages=[message for message in dict.fromkeys(messages) if message.count(" ") >= 2],
    )


def names_in(text: str) -> dict[str, bool]:
    names: dict[str, bool] = {}
    for match in _NAME.finditer(text):
        name, (start, end) = match[0], match.span()
        marked = text[max(start - 1, 0) : start] in ("`", ".", "@") or text[end : end + 1] in ("`", "(")
        names[name] = names.get(name, False) or marked or _CODE_SHAPE.search(name) is not None
    return names


def meaningful(text: str) -> Counter[str]:
    return Counter(term for term in terms_of(text) if term not in FILLER_TERMS)


def _shortened(task: str) -> str:
    if len(task) > MAX_CHARACTERS:
        task = f"{task[: MAX_CHARACTERS // 2]}\n{task[-MAX_CHARACTERS // 2 :]}"
    task = _URL.sub(" ", _COMMENT.sub(" ", task))  # Comments are what is left of an issue template.
    return "\n".join(re.sub(r"(\S{300})\S+", r"\1", line[:_LONGEST_LINE]) for line in task.splitlines())
