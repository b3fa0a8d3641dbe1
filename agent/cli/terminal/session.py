"""What a session consists of. Files are named by git tree ids."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from agent.cli.solving import state_folder, unique_name
from agent.domain.plan import FailedAttempt, Plan
from agent.domain.result import Outcome
from agent.errors import BadInput, file_error
from agent.journal.folder import ResultFolder
from agent.journal.lock import exclusive
from agent.safety.redaction import Redactor
from agent.workspace.repository import Repository, open_repository
from gates.git import GitFailed

SESSION_FORMAT = 1
_RECORD = "session.json"

Kind = Literal["task", "plan", "question", "command"]
# These runs can resume from their checkpoint.
UNFINISHED = (Outcome.CANCELLED, Outcome.LIMIT_REACHED, Outcome.FAILED, Outcome.PLANNED)


class Exchange(BaseModel):
    """One message, and what came of it."""

    # Its place in the session, from 1.
    number: int
    kind: Kind
    text: str
    # The checkout when it was sent, and the session's files before and after it.
    checkout: str
    before: str
    after: str
    # What its proof compares with: `before`, less any earlier work that is not proven yet.
    against: str
    state: Literal["pending", "applied", "undone"] = "pending"

    # None for a command.
    outcome: Outcome | None = None
    reply: str = ""
    questions: list[str] = []
    plan: Plan | None = None
    failures: list[FailedAttempt] = []
    cost_usd: float = 0.0
    turns: int = 0
    seconds: float = 0.0

    @property
    def changed(self) -> bool:
        return self.before != self.after

    @property
    def is_aside(self) -> bool:
        """A look around, after which the work can go on as if it had not happened."""
        return self.kind in ("question", "command") and not self.changed

    @property
    def can_go_on(self) -> bool:
        return self.state == "pending" and self.outcome in UNFINISHED


class Session(BaseModel):
    format: int = SESSION_FORMAT
    # The checkout as it was last seen, uncommitted work included, and the same with the session's change.
    checkout: str
    tree: str
    exchanges: list[Exchange] = []
    # Settings from flags and `/model`.
    overrides: dict[str, str] = {}

    @property
    def has_change(self) -> bool:
        return self.tree != self.checkout

    @property
    def cost_usd(self) -> float:
        return sum(each.cost_usd for each in self.exchanges)

    def latest_work(self) -> Exchange | None:
        """What `/continue` and a reply refer to."""
        if self.exchanges and self.exchanges[-1].can_go_on:
            return self.exchanges[-1]
        return next((each for each in reversed(self.exchanges) if not each.is_aside), None)

    def trees(self) -> set[str]:
        named = (tree for each in self.exchanges for tree in (each.checkout, each.before, each.after, each.against))
        return {self.checkout, self.tree, *named}

    def unproven(self) -> list[Exchange]:
        """Those that changed files since the last proof, which covered all before it."""
        found: list[Exchange] = []
        for each in self.exchanges:
            if each.state == "pending" and each.outcome is Outcome.PROVEN:
                found = []
            elif each.state == "pending" and each.changed:
                found.append(each)
        return found

    def standing(self) -> Literal["proven", "outdated", "unproven"]:
        """A proof is outdated once the files are no longer those that it tested."""
        if self.unproven():
            return "unproven"
        proofs = [each.after for each in self.exchanges if each.state == "pending" and each.outcome is Outcome.PROVEN]
        return "proven" if proofs[-1:] == [self.tree] else "outdated"


class SessionStore:
    """The sessions of one checkout."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        digest = hashlib.sha256(os.fsencode(checkout)).hexdigest()[:12]
        self.path = state_folder() / "sessions" / f"{checkout.name[:40]}-{digest}"
        self.history_path = self.path / "history"

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise file_error(f"make {self.path} (XDG_STATE_HOME sets another place)", error) from error

    def new(self) -> "SessionFolder":
        return SessionFolder(self, unique_name())

    def stored(self) -> list["SessionFolder"]:
        """The one that was used last comes first."""
        records = sorted(self.path.glob(f"*/{_RECORD}"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
        return [SessionFolder(self, path.parent.name) for path in records]

    def find(self, name: str | None) -> "SessionFolder":
        for folder in self.stored():
            if name in (None, folder.name):
                return folder
        which = f"no session {name!r}" if name else "no session yet"
        raise BadInput(f"{self.checkout} has {which}. `darner` starts one, and `darner --sessions` lists them.")


class SessionFolder:
    def __init__(self, shelf: SessionStore, name: str) -> None:
        self.shelf = shelf
        self.name = name
        self.path = shelf.path / name
        self._files = ResultFolder(self.path, Redactor.from_environ(os.environ))
        self.patch_path = self._files.patch_path
        self._packed: set[str] = set()
        self._lock: ExitStack | None = None

    def run(self, number: int) -> ResultFolder:
        """The result folder of an exchange."""
        return ResultFolder(self.path / f"run-{number}")

    def read(self) -> Session:
        return self._files.read_record(self.path / _RECORD, Session, SESSION_FORMAT)

    def take_up(self) -> Session:
        self._claim()
        session = self.read()
        self._packed = session.trees()
        return session

    def save(self, session: Session, repo: Repository) -> None:
        """Darner's git directory is temporary, so whatever the user's own lacks is kept here, in git's packs."""
        self._claim()
        if new := session.trees() - self._packed:
            known = {repo.tree_of("HEAD"), *self._packed}
            wanted = "".join(f"{line}\n" for line in [*new, *(f"^{tree}" for tree in known)])
            pack = repo.git("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted.encode())
            self._files.write(self.path / f"{hashlib.sha256(pack).hexdigest()[:16]}.pack", pack)
            self._packed |= new
        self._files.write(self.patch_path, repo.patch(session.checkout, session.tree))
        self._files.write_record(self.path / _RECORD, session)

    @contextmanager
    def repository(self) -> Iterator[Repository]:
        """The checkout as it is now, and every tree of the session."""
        with open_repository(self.shelf.checkout) as repo:
            repo.resolve("HEAD")
            try:
                for pack in self.path.glob("*.pack"):
                    repo.git("index-pack", "--stdin", stdin=pack.read_bytes())
                if self._packed:
                    repo.git("rev-list", "--quiet", "--objects", *self._packed, "^HEAD^{tree}")
            except (GitFailed, OSError) as error:
                raise BadInput(
                    f"The session {self.name} needs files that are damaged, or gone from the repository ({error}). "
                    f"Its change is still in {self.patch_path}."
                ) from error
            yield repo

    def close(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def _claim(self) -> None:
        if self._lock:
            return
        self.shelf.create()
        with ExitStack() as stack:
            busy = f"The session {self.name} is open in another terminal. Leave it there first."
            stack.enter_context(exclusive(self.path, busy=busy))
            self._lock = stack.pop_all()
