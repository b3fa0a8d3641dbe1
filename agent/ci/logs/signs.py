"""The kinds of line that are evidence of a failure. The rules describe kinds of message, never a project."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Sign:
    weight: float
    before: int
    after: int
    """How many lines on each side usually belong with it."""
    hints: str
    """Text in lower case, separated by commas. The pattern is tried only on a line that has some of it."""
    pattern: re.Pattern[str]
    provokable: bool = False
    """Passing tests print such lines too, when they exercise error handling."""


def _any_of(alternatives: str) -> re.Pattern[str]:
    return re.compile(alternatives, re.VERBOSE | re.MULTILINE)


TALLY = Sign(
    weight=10, before=2, after=3, hints="fail,error,problem,offens,vulnerab,issue,reformatted,violation,did not",
    pattern=_any_of(r"""
        (?<![\w.:/-]) [1-9]\d*\ (?:\w+\ )?                                  # 3 failed, 2 type errors
          (?:fail(?:s|ed|ing|ures?)?|errors?|problems?|offenses?|issues?|violations?|vulnerabilit\w+)\b (?!=|\ to\ )
      | \b(?:[Ff]ailures|[Ff]ailed|[Ee]rrors|fail) [:=\ ]\ * [1-9]\d* (?:[,.)]|$)   # Failures: 1,
      | test\ result:\ FAILED | would\ be\ reformatted | BUILD\ FAIL | did\ not\ complete\ successfully
    """),
)  # fmt: skip

FAILED_AFTER_OUTPUT = Sign(
    weight=10, before=14, after=10, hints="fail",
    pattern=_any_of(r"""
        ---\ FAIL | \[\ +FAILED\ +\] | ^\(fail\) | ^Test\ [Cc]ase\ .*\ failed   # go, GoogleTest, Bun, XCTest
    """),
)  # fmt: skip

FAILED_TEST = Sign(
    weight=10, before=1, after=16, hints="fail,error,not ok,timeout,***,___,---- ,rspec,) ,●,✕,✖,✗,✘,\u00d7,❌",
    pattern=_any_of(r"""
        ^\W* (?:FAIL(?:ED|URE)?|Failed|Failure:$|not\ ok) (?!\w|\ to\ )     # the verdict, then the name
      | \S\ +\(?(?:FAILED|FAILURE|TIMEOUT)\b | \.\.\.\ ?(?:FAIL|ERROR|Failed)   # the name, then the verdict
      | \[\ *FAIL(?:ED)?\ *\] | <<<\ ERROR | \*\*\*(?:Failed|Exception|Timeout) | \((?:Failed|Timeout|SEGFAULT)\)$
      | ^_{1,}\ .+\ _{1,}$ | ^----\ .+\ ----$ | ^=+\ (?:FAIL|ERRORS) | ^\s*\d{1,3}\)\ \S   # a failure's heading
      | ^\s*(?:rspec|ERROR:?)\ (?:\S+[./]\S+(?:$|\ [-\#])|test\w*\ \()      # a list of what failed
      | ^\s* (?:●(?!\ Console)|[✕✖✗✘\u00d7❌]) \ +\S
    """),
)  # fmt: skip

CRASH = Sign(
    weight=10, before=3, after=14, hints="panic,fatal,segmentation,core dumped,sig,sanitizer,race,kill,memory,space",
    pattern=_any_of(r"""
        panicked\ at | ^\s*panic: | fatal\ error | FATAL | Fatal\ (?:Python\ )?error
      | Segmentation\ fault | core\ dumped | \bSIG(?:SEGV|ABRT|KILL|BUS|ILL)\b | Sanitizer: | DATA\ RACE
      | \bKilled\b | [Oo]ut\ of\ memory | OOMKilled | No\ space\ left
    """),
)  # fmt: skip

DIAGNOSTIC = Sign(
    weight=10, before=2, after=8, hints="error,e: ,undefined,0,1",
    pattern=_any_of(r"""
        \d[)\]]?:?\ +(?:-\ )?(?:fatal\ )?[Ee]rror(?::|\ [A-Z]+\d)           # a.c:3:1: error:
      | ^\s*\d+:\d+\ +error\b | \berror(?:\[[\w/-]+\]|\ [A-Z]+\d+):           # ESLint, rustc, tsc
      | ^\s*e:\ | \.\w+:\[\d+,\d+\] | undefined\ (?:reference|symbol) | \.\w+:\d+:\ Failure$
      | ^\S+\.\w+:\d+:\d+:?\ (?![Ww]arning|note|-\ warning)\S               # most linters
      | (?:^|\.\w+:\d+\ |\^\ )[A-Z]{1,4}\d{3,4}[\ /]\S                      # a rule's code
    """),
)  # fmt: skip

ASSERTION = Sign(
    weight=9.5, before=6, after=10, hints="assert,e  ,expect,failure/,what went,error trace",
    pattern=_any_of(r"""
        ^E\ {2,}\S | Assertion\w*(?:Error|Failure)\b | [Aa]ssertion.{0,200}failed | Failed\ asserting
      | \bexpect\(\w+\)\. | Failure/Error | Error\ Trace: | What\ went\ wrong
    """),
)  # fmt: skip

EXCEPTION = Sign(
    weight=9, before=8, after=8, hints="error,exception,failure,caused by", provokable=True,
    pattern=_any_of(r"""
        \w(?:Error|Exception|Failure)(?:\ \[\w+\])?:\s | (?:^\s*|:\ )[\w.]+(?:Error|Exception)$ | Caused\ by:
    """),
)  # fmt: skip

TRACEBACK = Sign(
    weight=6, before=1, after=24, hints="traceback (", provokable=True, pattern=_any_of(r"Traceback\ \(most")
)

ERROR = Sign(
    weight=8, before=2, after=7, hints="err,fatal,e: ,***,reformat,diff in,[warn],curl: ", provokable=True,
    pattern=_any_of(r"""
        ^\#\#\[error\] | ^::error | (?:^\W*|[:\]]\ +)(?:[Ee]rror|[Ff]atal|E)(?:\ \w+)?[:!] | \bERROR\b | \bERR[!_]
      | ^\s*(?:npm\ )?error\b | \bError\ response | ^CMake\ Error | :\ \*\*\*\ | ^curl:\ \(\d+\)
      | [Ww]ould\ reformat | ^Diff\ in\ | ^\[warn\]\ \S                     # formatters
    """),
)  # fmt: skip

ENDING = Sign(
    weight=7, before=2, after=3, provokable=True,
    hints="exit,timed out,exceeded,not found,denied,refused,reset,could not,limit,econn,etime,enotf,fail,treated as",
    pattern=_any_of(r"""(?i:
        exit(?:ed)?(?:\ with)?\ (?:code|status):?\ [1-9] | non-zero\ exit | timed\ out | (?:deadline|ms)\ exceeded
      | command\ not\ found | permission\ denied | connection\ (?:refused|reset) | could\ not\ (?:be\ )?resolve
      | rate\ limit | exceeded\ the\ maximum | ^\W*failed\ to | treated\ as\ errors
      | \b(?:build|check|command|task)s?\ failed
    ) | \bE(?:CONN|TIMEDOUT|NOTFOUND)"""),
)  # fmt: skip

COMPARISON = Sign(
    weight=6, before=3, after=8, hints="expected,received,actual,got,want,left,right,diff --git,@@ ",
    pattern=_any_of(r"""
        ^\W*(?i:expected|received|actual|got|want(?:ed)?|left|right)\b.{0,20}: | ^diff\ --git | ^@@\ .*@@
    """),
)  # fmt: skip

COMPLAINT = Sign(
    weight=4.5, before=1, after=3, provokable=True,
    hints="fail,error,not,n't,unable,no ,missing,invalid,denied,mismatch,conflict,forbidden,unauth,violat,out of,please"
    ",must,need",
    pattern=_any_of(r"""(?<![\w/.=-]) (?i:
        fail(?:ed|ure|s)? | errors? | cannot | can't | could\ not | couldn't | unable\ to | no\ such | missing | invalid
      | not\ (?:found|allowed|met|supported|up.to.date) | (?:does|do|did)(?:\ not|n't) | can\ no\ longer
      | out\ of\ (?:date|sync) | denied | mismatch | conflicts? | forbidden | unauthorized | violations?
      | please\ (?:run|add|fix) | must\ be | needed
    ) (?![\w/-]|\.\w)"""),
)  # fmt: skip

PLACE = Sign(
    weight=4, before=1, after=2, hints="0,1", provokable=True,
    pattern=_any_of(r"""\A(?!.*(?:[Ww]arning|https?://)) .*? [\w-]\.[A-Za-z]{1,5} (?::|\(|",\ line\ |\ line\ ) \d"""),
)  # fmt: skip

COMMAND = Sign(
    weight=2.5, before=0, after=0, hints="$ ,+ ,> ,running,[command]",
    pattern=_any_of(r"^(?:\$\ |\++\ |>\ |\w+\ >\ |\[command\]|Running\ )[\w/.]"),
)  # fmt: skip

WARNING = Sign(weight=1.6, before=0, after=1, hints="warn", pattern=_any_of(r"(?i:\bwarn(?:ing)?\b)"))

SIGNS = (
    *(TALLY, FAILED_AFTER_OUTPUT, FAILED_TEST, CRASH, DIAGNOSTIC, ASSERTION, EXCEPTION, TRACEBACK, ERROR, ENDING),
    *(COMPARISON, COMPLAINT, PLACE, COMMAND, WARNING),
)
"""The first that matches decides."""

FAILED_VERDICTS = (FAILED_AFTER_OUTPUT, FAILED_TEST)

PASSED = _any_of(r"""
    \b(?:PASS(?:ED)?|SKIP(?:PED)?|XFAIL|XPASS)\b | \.\.\.\ ?(?:ok|ignored|skipped|Passed)\b | ^\S+\.py\ [.sxX]+(?:\ |$)
  | ^\s*(?:[✓✔√]\ |ok\s|\[\ +OK\ \]|\(pass\)|Passed\ ) | test\ result:\ ok | Failures:\ 0,\ Errors:\ 0
""")

PROGRESS = _any_of(r"""
    ^\W*(?:INFO\W+|\d+/\d+\]\ |\d+%\]\ )?
      (?: Download(?:ing|ed) | Compiling | Building | Collecting | Unpacking | Get:\d | go:\ down | Progress | copying
        | Requirement\ already )
  | ^\s*(?:===\ (?:RUN|CONT|PAUSE|NAME)|\[\ RUN\ +\]) | ^\S+\.py::\S | ^\d+\.\d+s\ (?:call|setup|teardown)\b
  | ^[.sxX]{10,} | \#\#\[debug\] | ^\[command\]\S*git(?:\.exe)?"?\
""")
