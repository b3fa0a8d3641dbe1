"""Runs semgrep, offline, on files that it is handed."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

Rule = Mapping[str, Any]

_TIME_LIMIT = 1800
_OPTIONS = (
    "scan",
    "--experimental",  # Keeps to the native front end; the one in Python takes seconds to start.
    "--json",
    "--quiet",
    "--metrics=off",
    "--disable-version-check",
    "--no-rewrite-rule-ids",
    "--disable-nosem",
    "--no-git-ignore",
    "--project-root=.",  # What the `paths` of a rule are relative to.
    "--max-target-bytes=0",
    "--timeout=600",  # For one rule on one file, by the clock: a busy runner must not make an honest file block.
)
# Given by name, a file is scanned wherever it is. These two would still be obeyed.
_IGNORE_FILES = (".semgrepignore", ".gitignore")


class SemgrepFailed(Exception):
    pass


@dataclass(frozen=True)
class ScannedFile:
    path: str
    text: str
    # Added to the name where semgrep would not tell the language from it.
    suffix: str = ""

    @property
    def data(self) -> bytes:
        """Encode the text for semgrep, keeping its length. Python and JavaScript take a lone CR for a line end."""
        return self.text.replace("\r", "\n").replace("\0", " ").encode(errors="replace")

    def line(self, offset: int) -> int:
        return self.text.encode(errors="replace").count(b"\n", 0, offset) + 1


@dataclass(frozen=True)
class Match:
    rule: str
    path: str
    lines: range
    code: str
    message: str
    severity: str


@dataclass(frozen=True)
class Gap:
    """A part of a file that was not scanned. `lines` is None where that may be all of it."""

    path: str
    lines: range | None
    reason: str


@dataclass(frozen=True)
class SemgrepScan:
    matches: list[Match]
    gaps: list[Gap]


def scan(sources: Sequence[ScannedFile], rules: Sequence[Rule]) -> SemgrepScan:
    """Run semgrep on copies in an empty folder, so that nothing else in the change can steer it."""
    with tempfile.TemporaryDirectory(prefix="darner-semgrep-") as scratch:
        home = Path(scratch)
        staged = _stage(sources, home / "tree")
        # As JSON, because the native front end does not follow YAML's anchors.
        (home / "rules.json").write_text(json.dumps({"rules": list(_aimed(rules, staged))}, default=str))
        done = subprocess.run(
            ["osemgrep", *_OPTIONS, "--config=../rules.json", "--", *staged],
            executable=str(resources.files("semgrep") / "bin" / "semgrep-core"),
            cwd=home / "tree",
            env={"HOME": scratch, "TMPDIR": scratch, "PATH": os.environ.get("PATH", os.defpath)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIME_LIMIT,
        )
    if not done.stdout.startswith(b"{"):
        raise SemgrepFailed(f"exit code {done.returncode}: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return _read(json.loads(done.stdout), staged)


def _stage(sources: Sequence[ScannedFile], root: Path) -> dict[str, ScannedFile]:
    """Write the copies, keeping their paths as far as is safe, because users' rules may select by path."""
    staged: dict[str, ScannedFile] = {}
    for source in sources:
        parts = [
            re.sub(r"[^\w.@+-]|^\.(\.|git)?$", "_", part, flags=re.ASCII)[-200:] for part in source.path.split("/")
        ]
        name = "/".join(parts) + source.suffix + ("_" if parts[-1] in _IGNORE_FILES else "")
        if (root / name).exists():
            name = f"{len(staged)}/{name}"
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(source.data)
        staged[name] = source
    return staged


def _aimed(rules: Sequence[Rule], staged: Mapping[str, ScannedFile]) -> Iterator[Rule]:
    """Restrict each of our rules to the files that mention its words. A rule with no such file is not loaded."""
    for rule in rules:
        if not (rule["id"].startswith("darner.") and (mentions := rule.get("metadata", {}).get("mentions"))):
            yield rule
        elif names := [f"/{name}" for name, source in staged.items() if re.search(mentions, source.text)]:
            yield {**rule, "paths": {"include": names}}


def _read(output: Mapping[str, Any], staged: Mapping[str, ScannedFile]) -> SemgrepScan:
    gaps = []
    for error in output["errors"]:
        reason = str(error.get("message") or error.get("long_msg") or error["type"])
        if not (source := staged.get(error.get("path", ""))):
            raise SemgrepFailed(" ".join(reason.split())[:500])
        if isinstance(error["type"], list) and error["type"][0] == "PartialParsing":
            gaps += [Gap(source.path, _lines(source, span), "syntax error") for span in error["type"][1]]
        else:
            gaps.append(Gap(source.path, None, str(error["type"]).lower()))
    return SemgrepScan([_match(result, staged[result["path"]]) for result in output["results"]], gaps)


def _match(result: Mapping[str, Any], source: ScannedFile) -> Match:
    code = source.data[result["start"]["offset"] : result["end"]["offset"]].decode(errors="replace")
    message = " ".join(result["extra"]["message"].split())
    return Match(result["check_id"], source.path, _lines(source, result), code, message, result["extra"]["severity"])


def _lines(source: ScannedFile, span: Mapping[str, Any]) -> range:
    if "\r" not in source.text:
        return range(span["start"]["line"], span["end"]["line"] + 1)
    return range(source.line(span["start"]["offset"]), source.line(span["end"]["offset"]) + 1)
