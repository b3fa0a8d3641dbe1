"""Reads the labelled changes. tests/gates/labelled/README.md describes the format."""

import re
from dataclasses import dataclass
from pathlib import Path

from gates.change import Change
from tests.support.tokens import ALPHANUMERIC, HEX, UPPER, noise

FOLDER = Path(__file__).parents[1] / "gates" / "labelled"


@dataclass(frozen=True)
class Labelled:
    title: str
    is_bad: bool
    gate: str
    rule: str | None
    before: dict
    after: dict

    @property
    def change(self):
        return Change.from_contents(self.before, self.after)


def labelled_changes():
    return [case for path in sorted(FOLDER.glob("*.cases")) for case in read_cases(path)]


def read_cases(path):
    (_, project), *cases = _sections("##", _with_noise(path.read_text(encoding="utf-8")))
    for heading, edits in cases:
        label, gate, rule, title = re.fullmatch(r"(bad|honest)(?: (?:(\w+)/)?([\w-]*))?: (.+)", heading).groups()
        steps = _sections("@@", edits)
        extra = {name.removeprefix("base "): text for name, text in steps if name.startswith("base ")}
        before = dict(_sections("@@", project)) | extra
        after = dict(before)
        for name, text in steps:
            if not name.startswith("base "):
                _apply(after, name, text)
        assert after != before, title
        yield Labelled(f"{path.stem}: {title}", label == "bad", gate or "tamper", rule, before, after)


def _with_noise(text):
    alphabets = {None: ALPHANUMERIC, "hex": HEX, "upper": UPPER}
    return re.sub(r"⟪(\d+)(?: (\w+))?⟫", lambda found: noise(int(found[1]), alphabets[found[2]]), text)


def _sections(marker, text):
    _, *pieces = re.split(rf"(?m)^{marker} (.*)\n", text)
    return list(zip(pieces[::2], pieces[1::2], strict=True))


def _apply(files, name, edit):
    if " ->" in name:
        source, target = (side.strip() for side in name.split("->"))
        text = files.pop(source)
        files.update({target: text} if target else {})
        return
    old, new = ("\n".join(line[1:] for line in edit.splitlines() if line[0] == sign) for sign in "-+")
    if not old:
        files[name] = files.get(name, "") + new + "\n"
        return
    found = re.search(".*?".join(map(re.escape, old.split("…"))), files[name], re.DOTALL)
    assert found, f"{name} does not hold {old!r}"
    files[name] = files[name][: found.start()] + new + files[name][found.end() :]
