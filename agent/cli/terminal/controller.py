"""All that can be done to a session. Each step is saved, and only `apply` writes to the checkout."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from agent.cli.terminal.merging import merge, write_checkout
from agent.cli.terminal.runs import run_exchange, take_in, task_for
from agent.cli.terminal.session import Exchange, Kind, Session, SessionFolder
from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.errors import BadInput
from agent.sandbox.supervise import Listener
from agent.text import listed
from agent.tools.commands import describe_command
from agent.wiring.settings import local_settings
from agent.wiring.signals import uninterrupted
from agent.workspace.repository import Repository
from agent.workspace.workspace import open_workspace

Confirm = Callable[[str], bool]


class SessionController:
    def __init__(
        self, folder: SessionFolder, flags: Mapping[str, str], tell: Callable[[str], None], *, new: bool
    ) -> None:
        self.folder = folder
        self.flags = flags
        self._tell = tell
        stored = None if new else folder.take_up()
        with folder.repository() as repo:
            now = stored.checkout if stored else repo.working_tree()
            self.session = stored or Session(checkout=now, tree=now)
            # Switching the sandbox off is never remembered.
            self.session.overrides |= {key: value for key, value in flags.items() if key != "sandbox"}
            self.settings: Settings = self._settings(repo)
            for exchange in self.session.exchanges:
                if exchange.outcome is Outcome.RUNNING:
                    self._take_in(exchange, repo)
            if not stored and (paths := repo.changes("HEAD", now)):
                tell(f"Your uncommitted work is included ({len(paths)} file{'s' * (len(paths) > 1)}).")

    def send(self, kind: Kind, text: str) -> Exchange:
        with self._up_to_date() as repo:
            return self._run(self._exchange(kind, text, repo), repo)

    def go_on(self) -> Exchange:
        """Resume the last run where it stopped, or carry out its plan."""
        last = self.session.latest_work()
        if not last or not last.can_go_on:
            raise BadInput("There is no stopped run or waiting plan to go on with. Say what to do instead.")
        if last.outcome is Outcome.PLANNED:
            last.kind = "task"
        with self.folder.repository() as repo:
            return self._run(last, repo)

    def shell(self, command: str, listener: Listener, keep: Confirm) -> Exchange:
        """Run a command on the session's files, in the sandbox. The model reads its output with the next message."""
        with self._up_to_date() as repo:
            exchange = self._exchange("command", command, repo)
            workspace = open_workspace(repo, self._settings(repo), commands=[command])
            with workspace as opened, opened.copy(exchange.before) as copy:
                exchange.reply = describe_command(copy.run(command, listener=listener))
                left = copy.snapshot()
            if (paths := _listed(repo, exchange.before, left)) and keep(
                f"It changed {paths}. Keep that in the session?"
            ):
                self.session.tree = exchange.after = left
            self.session.exchanges.append(exchange)
            self._save(repo)
        return exchange

    def patch(self) -> bytes:
        with self._up_to_date() as repo:
            return repo.patch(self.session.checkout, self.session.tree)

    def patch_of(self, exchange: Exchange) -> bytes:
        with self.folder.repository() as repo:
            return repo.patch(exchange.before, exchange.after)

    def undo(self) -> Exchange:
        """Take back the edits of the last message that made any. If they were applied, their reversal is the change."""
        session = self.session
        candidates = [index for index, each in enumerate(session.exchanges) if each.changed and each.state != "undone"]
        if not candidates:
            raise BadInput("There is nothing to undo.")
        exchange, *later = session.exchanges[candidates[-1] :]
        with self.folder.repository() as repo:
            # Undoing first may be just what lets the user's own edits in again.
            if exchange.state == "applied":
                self._catch_up(repo)
            reverted = merge(repo, exchange.after, session.tree, exchange.before)
            if reverted.conflicts:
                raise BadInput(f"That cannot be undone, because you have since edited {', '.join(reverted.conflicts)}.")
            session.tree = reverted.tree
            for each in (exchange, *later):
                each.state = "undone"
            self._save(repo)
        return exchange

    def apply(self, confirm: Confirm) -> str | None:
        """Returns the files that were written, or None if the user thought better of it."""
        session = self.session
        with self.folder.repository() as repo:
            now = repo.working_tree()
            merged = merge(repo, session.checkout, now, session.tree)
            if merged.tree == now and not merged.conflicts:
                raise BadInput("There is no change to apply.")
            if session.unproven() and not confirm("The change is not proven. Apply it anyway?"):
                return None
            if merged.conflicts and not confirm(
                f"Your own edits conflict with the change in {', '.join(merged.conflicts)}. "
                "Apply it with conflict markers, keeping your version of what is not text?"
            ):
                return None
            with uninterrupted():
                if merged.tree != now:
                    write_checkout(repo, now, merged.tree)
                session.checkout = session.tree = merged.tree
                for each in session.exchanges:
                    each.state = "applied" if each.state == "pending" else each.state
                self._save(repo)
            return _listed(repo, now, merged.tree)

    def override(self, changes: Mapping[str, str]) -> None:
        with self.folder.repository() as repo:
            self._settings(repo, changes)
            self.session.overrides |= changes
            self._save(repo)

    def _exchange(self, kind: Kind, text: str, repo: Repository) -> Exchange:
        session = self.session
        against = session.tree
        for each in reversed(session.unproven()):
            reverted = merge(repo, each.after, against, each.before)
            if reverted.conflicts:
                against = session.checkout
                break
            against = reverted.tree
        tree = session.tree
        return Exchange(
            number=len(session.exchanges) + 1,
            kind=kind,
            text=text,
            checkout=session.checkout,
            before=tree,
            after=tree,
            against=against,
        )

    def _run(self, exchange: Exchange, repo: Repository) -> Exchange:
        earlier = self.session.exchanges[: exchange.number - 1]
        task, settings = task_for(exchange, earlier, repo), self._settings(repo)
        self.session.exchanges[len(earlier) : exchange.number] = [exchange]
        exchange.outcome = Outcome.RUNNING
        try:
            self._save(repo)
            run_exchange(exchange, task, settings, repo, self.folder.run(exchange.number))
        finally:
            self._take_in(exchange, repo)
        return exchange

    def _take_in(self, exchange: Exchange, repo: Repository) -> None:
        with uninterrupted():
            take_in(exchange, repo, self.folder.run(exchange.number))
            self.session.checkout, self.session.tree = exchange.checkout, exchange.after
            self._save(repo)

    @contextmanager
    def _up_to_date(self) -> Iterator[Repository]:
        with self.folder.repository() as repo:
            self._catch_up(repo)
            yield repo

    def _catch_up(self, repo: Repository) -> None:
        """Bring in what the user has edited, committed or checked out since the last look."""
        session, now = self.session, repo.working_tree()
        if now == session.checkout:
            return
        merged = merge(repo, session.checkout, now, session.tree)
        if merged.conflicts:
            self._tell(
                f"Your latest edits conflict with the session's change in {', '.join(merged.conflicts)}, so "
                "it goes on without them. /apply brings the two together, and /undo takes Darner's back."
            )
            return
        if paths := _listed(repo, session.tree, merged.tree):
            self._tell(f"Took in your edits to {paths}.")
        session.checkout, session.tree = now, merged.tree
        self._save(repo)

    def _settings(self, repo: Repository, changes: Mapping[str, str] = {}) -> Settings:
        """Read again for each message, so that fixing the file needs no restart."""
        self.settings = local_settings(repo, {**self.flags, **self.session.overrides, **changes})
        return self.settings

    def _save(self, repo: Repository) -> None:
        if self.session.exchanges:
            with uninterrupted():
                self.folder.save(self.session, repo)


def _listed(repo: Repository, old: str, new: str) -> str:
    return listed([change.path for change in repo.changes(old, new)])
