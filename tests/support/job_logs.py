"""Job logs in which known evidence is buried among passing tests, many of which print errors on purpose.

The samples are model-written, in the manner of each tool, and model-labelled. In their files `@` names a sample, `»`
marks a line that a diagnosis needs, and `~` stands for a stretch of other output.
"""

import random
from pathlib import Path
from typing import NamedTuple

SAMPLES_FOLDER = Path(__file__).parents[1] / "ci/logs/samples"

# What programs that run other programs put before each line.
PREFIXES = {"none": "", "docker build": "#12 41.07 ", "docker compose": "app-1  | ", "turbo": "@shop/web:test: "}

_WORDS = """account archive backup batch bucket channel client cluster column cursor device digest driver engine entry
export filter folder gateway header import journal ledger locale mailbox member metric mirror packet policy profile
quota record region replica report request schema secret session shard signal socket stream ticket token volume"""
_PASSING = (
    "=== RUN   Test{A}{B}\n    {a}_test.go:{n}: using {b} {n}\n--- PASS: Test{A}{B} (0.0{n}s)",
    "PASS src/{a}/{b}.test.ts",
    "tests/test_{a}.py::test_{b}_error_{c} PASSED [ 41%]",
    "test {a}::{b}::fails_on_{c} ... ok",
    "  ✓ rejects an invalid {a} {b} ({n} ms)",
)
_PROVOKED = (
    "2026-01-02 03:04:05,{n} ERROR {a} {b} was refused by {c}",
    "Error: {a} {b} has no {c}\n    at load{A} (src/{a}/{b}.ts:{n}:9)\n    at run (node_modules/{c}/index.js:{n}:3)",
    "java.io.IOException: {a} {b} {c} is closed\n\tat com.shop.{A}.open{B}({A}.java:{n})",
    'level=error msg="cannot reach {a} {b}" error="connection refused"',
)
_BUILDING = (
    "   Compiling {a}-{b} v0.{n}.1",
    "[{n}/999] Building CXX object src/{a}/{b}_{c}.cc.o",
    "src/{a}/{b}.c:{n}:5: warning: unused variable '{c}' [-Wunused-variable]",
    "npm warn deprecated {a}-{b}@1.{n}.0: no longer supported",
    "copying {a}/{b}/errors.py -> build/lib/{a}/{c}",
    "src/{a}/{b}_{c}.py      {n}     12    91%",
)


class Sample(NamedTuple):
    lines: list[str]
    evidence: list[str]


def read_samples():
    samples = {}
    for path in sorted(SAMPLES_FOLDER.glob("*.txt")):
        for block in f"\n{path.read_text(encoding='utf-8')}".split("\n@ ")[1:]:
            name, *lines = block.splitlines()
            evidence = [line[1:].strip() for line in lines if line.startswith("»")]
            samples[name] = Sample([line.removeprefix("»") for line in lines], evidence)
    return samples


def noise(rounds, seed=0):
    """About five lines for each round."""
    chance, words = random.Random(seed), _WORDS.split()
    for _ in range(rounds):
        provoked = [chance.choice(_PROVOKED)] if chance.random() < 0.4 else []
        for template in (chance.choice(_PASSING), *provoked, chance.choice(_PASSING), chance.choice(_BUILDING)):
            a, b, c = chance.sample(words, 3)
            yield from template.format(a=a, b=b, c=c, A=a.title(), B=b.title(), n=chance.randint(10, 999)).split("\n")


def buried(sample, *, rounds, prefix=""):
    output = []
    for seed, line in enumerate(["~", *sample.lines, "~"]):
        output += noise(rounds, seed) if line == "~" else [line]
    return job_log(*(prefix + line for line in output))


def job_log(*output):
    lines = [
        "Complete job name: build (linux)",
        *("##[group]Run make deps", "make deps", "##[endgroup]", "error: optional cache is unavailable"),
        *("##[group]Run make all", "\x1b[36;1mmake all\x1b[0m", "make check", "shell: /usr/bin/bash -e {0}"),
        *("##[endgroup]", *output, "##[error]Process completed with exit code 2."),
        *("Post job cleanup.", *noise(10)),
    ]
    return "".join(f"2026-01-02T03:04:05.6789012Z {line}\n" for line in lines)
