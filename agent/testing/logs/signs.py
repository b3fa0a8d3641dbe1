"""How much a single line looks like evidence of a failure. The rules describe kinds of message, never a project."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Sign:
    name: str
    weight: float
    before: int
    after: int
    """How many lines on each side usually belong to it."""
    pattern: re.Pattern[str]


def _sign(name: str, weight: float, before: int, after: int, *patterns: str) -> Sign:
    return Sign(name, weight, before, after, re.compile("|".join(patterns)))


_PLACE = re.compile(r"[\w-]\.[A-Za-z]{1,5}(?::\d+|\(\d+,|\", line \d+)")
_LIBRARY = re.compile(
    r"node_modules|node:internal|site-packages|/rustc/|\.cargo/|/lib/python|\bat (?:java|jdk|org\.junit)"
)

# The first that matches decides.
SIGNS = (
    _sign(
        "tally", 10, 1, 2,
        r"\b[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?|problems?|offenses?|vulnerabilities)\b(?![:=]| to )",
        r"\b(?:[Ff]ailures|[Ff]ailed|[Ee]rrors|fail)(?:[:=] *| )[1-9]\d*(?:[,.)]|$)",
        r"test result: FAILED|would be reformatted",
    ),
    _sign(
        "failed test", 10, 1, 14,
        r"^\W*(?:FAIL(?:ED|URE)?|Failed|not ok)\b(?! to )", r"--- FAIL|\.\.\. ?(?:FAIL|ERROR)|\S \(?FAILED\b|<<< (?:FAILURE|ERROR)",
        r"\[ *FAIL(?:ED)? *\]|\*\*\*(?:Failed|Exception|Timeout)|^_{3,} .+ _{3,}$|^---- .+ ----$|^\s*(?:rspec|ERROR) \S+[./]\S+",
        r"^\s*(?:\u25cf (?!Console)|[\u2715\u2716\u2717\u2718\u00d7\u274c] )|^\s*\d+\) \S|^=+ (?:FAIL|ERRORS)",
    ),
    _sign(
        "crash", 10, 3, 12,
        r"panicked at|^\s*panic:|fatal error|FATAL|Segmentation fault|core dumped|\bSIG(?:SEGV|ABRT|KILL|BUS|ILL)\b",
        r"Sanitizer:|DATA RACE|Fatal Python error|\bKilled\b|[Oo]ut of memory|OOMKilled|No space left",
    ),
    _sign(
        "diagnostic", 10, 1, 8,
        r"[:(\[]\d+(?:[:,]\d+)?[)\]]?:? +(?:- )?(?:fatal )?(?:[Ee]rror|ERROR)\b|^\s*\d+:\d+ +error\b|\berror(?:\[\w+\]| [A-Z]+\d+):",
        r"^\s*e: |\.\w+:\d+:\d+: (?!warning|note)\S|\.\w+:\[\d+,\d+\]|undefined (?:reference|symbol)|^[A-Z]{1,4}\d{3,4} \S",
    ),
    _sign(
        "exception", 9, 8, 10,
        r"^E {2,}\S|\b\w+(?:Error|Exception|Failure)(?: \[\w+\])?:\s|: \w+(?:Error|Exception)$|^\s*[\w.]+(?:Error|Exception)$",
        r"Caused by:|Failure/Error|[Aa]ssertion.*failed|Failed asserting|What went wrong",
    ),
    _sign(
        "error", 8, 2, 7,
        r"##\[error\]|^::error|(?:^\W*|[:\]] +)(?:[Ee]rror|ERROR|[Ff]atal|E)(?: \w+)?[:!]|\[ERROR\]|\bERR[!_]|^\s*(?:npm )?error\b",
        r"\*\*\* |BUILD FAIL|^CMake Error|\.{5,}Failed|[Ww]ould reformat|^Diff in |^\[warn\] |^\s*ERROR\b",
    ),
    _sign(
        "ending", 7, 2, 3,
        r"(?i:exit(?:ed)?(?: with)? (?:code|status):? [1-9]|non-zero exit|timed out|deadline exceeded|command not found",
        r"permission denied|connection (?:refused|reset)|could not resolve|rate limit|exceeded the maximum)|\bE(?:CONN|TIMEDOUT|NOTFOUND)",
    ),
    _sign(
        "comparison", 5, 2, 4,
        r"^\W*(?i:expected|received|actual|got|want(?:ed)?|left|right)\b.{0,20}:|^diff --git|^@@ .* @@|^Traceback \(",
    ),
    _sign("place", 4, 0, 1, rf"^(?!.*(?:{_LIBRARY.pattern}|[Ww]arning|https?://)).*{_PLACE.pattern}"),
    _sign(
        "complaint", 3, 1, 2,
        r"(?i:(?<![\w/.=-])(?:fail(?:ed|ure|s)|errors?|cannot|could not|unable to|not found|no such|missing|invalid|denied",
        r"mismatch|conflicts?|forbidden|unauthorized|violations?|out of date|not allowed)(?![\w/-]|\.\w))",
    ),
    _sign("command", 2.5, 0, 0, r"^(?:\$|\++|>|\w+ >|\[command\]|Running) ?[\w/.]"),
    _sign("warning", 1.2, 0, 1, r"(?i:\bwarn(?:ing)?\b)"),
)  # fmt: skip

_ROUTINE = re.compile(
    r"\bPASS(?:ED)?\b|\b(?:SKIP(?:PED)?|XFAIL|XPASS)\b|^\s*(?:[\u2713\u2714\u221a] |ok\s|=== (?:RUN|CONT|PAUSE)|\[ *(?:RUN|OK) *\])"
    r"|\.\.\. ?(?:ok|ignored|skipped)\b|^\W*(?:INFO\W+)?(?:Download(?:ing|ed)|Compiling|Collecting|Unpacking|Get:\d|go: down"
    r"|Requirement already|Progress|Passed )|test result: ok|Failures: 0, Errors: 0|^[.sxX]{10,}|^\S+\.py [.sxX]+(?: |$)"
    r"|##\[(?:debug|endgroup)\]|^[\W_]*$|^\d+\.\d+s (?:call|setup|teardown) "
)
# One cheap search rules out most lines before the rules are tried. Every rule above needs one of these in lower case.
_HINT = re.compile(
    r"err|fail|exce|warn|not |fatal|panic|sig|kill|seg|core d|sanit|race|memory|space|problem|offens|vulner|format|undef"
    r"|caused|wrong|exit|timed|denied|conn|limit|enotf|expect|receiv|actual|got|want|left|right|diff|unable|no such|miss"
    r"|inval|mism|confl|forbid|unauth|viol|out of|running|rspec|[a-z]:\d|:\d+:|\(\d+,|, line |:\[|\d\) |\*\*\*|___|----|@@|[^\x00-\x7f]"
    r"|^(?:[$+>]|\s*e[ :]|\w+ >|\[comm|[a-z]{1,4}\d{3})"
)


def sign_of(line: str) -> Sign | None:
    head = line[:600]
    if not _HINT.search(head.lower()) or is_routine(head):
        return None
    return next((sign for sign in SIGNS if sign.pattern.search(head)), None)


def is_routine(line: str) -> bool:
    """Progress and success, even where a test's name has "error" in it."""
    return _ROUTINE.search(line) is not None and "FAIL:" not in line and "FAILED" not in line


def worth_as_context(line: str) -> float:
    """A place in the project's own code is worth more than the lines around it; a library's frame, much less."""
    if is_routine(line):
        return 0.15
    if _PLACE.search(line[:600]):
        return 0.35 if _LIBRARY.search(line) else 1.3
    return 1.0
