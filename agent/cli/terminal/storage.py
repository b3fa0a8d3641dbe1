"""Sessions on disk: one folder each, outside the checkout, and readable only by their owner."""

import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from agent.cli.solving import state_folder
from agent.cli.terminal.session import SESSION_FORMAT, Session
from agent.errors import BadInput
from agent.journal.folder import ResultFolder
from agent.safety.redaction import Redactor
from agent.workspace.repository import Repository, open_repository
from gates.git import GitFailed

_RECORD = "session.json"


class Shelf:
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
            raise BadInput(f"Cannot make {self.path}: {error.strerror}. XDG_STATE_HOME sets another place.") from error

    def new(self) -> "SessionFolder":
        return SessionFolder(self, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}")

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
    def __init__(self, shelf: Shelf, name: str) -> None:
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
        """The kernel ends the claim with the process, however that ends."""
        if self._lock:
            return
        self.shelf.create()
        self._files.create()
        with ExitStack() as stack:
            try:
                fcntl.flock(stack.enter_context((self.path / "lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise BadInput(f"The session {self.name} is open in another terminal. Leave it there first.") from error
            self._lock = stack.pop_all()
