"""What a line typed at the prompt does. A new slash command is one method and one line in `COMMANDS`."""

import codecs
import difflib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from agent.cli.progress import confirm
from agent.cli.terminal import views
from agent.cli.terminal.controller import SessionController
from agent.cli.terminal.session import Exchange
from agent.cli.terminal.views import transcript
from agent.domain.result import Outcome
from agent.errors import BadInput, file_error
from agent.safety.redaction import Redactor
from agent.sandbox.base import Stream
from agent.text import printable

ROLES = ("coder", "planner", "reviewer", "helper", "escalation")
# A path such as /etc/hosts starts a message, not a command.
_SLASH_COMMAND = re.compile(r"(/[\w?-]*)(?:\s+(.*))?", re.DOTALL)


class Chat:
    def __init__(self, desk: SessionController, console: Console) -> None:
        self.desk = desk
        self.is_over = False
        self._console = console

    def handle(self, line: str) -> None:
        line = line.strip()
        if line.startswith("!"):
            self._shell(line[1:].strip())
        elif found := _SLASH_COMMAND.fullmatch(line):
            self._command(found[1], found[2] or "")
        elif line:
            self._report(self.desk.send("task", line))

    def say(self, text: str, style: str = "dim") -> None:
        views.say(self._console, text, style)

    def show(self, exchange: Exchange) -> None:
        folder = self.desk.folder.run(exchange.number)
        result = folder.load() if folder.result_path.exists() else None
        views.show_exchange(self._console, exchange, result, self.desk.patch_of(exchange) if exchange.changed else b"")

    def recap(self) -> None:
        exchanges = self.desk.session.exchanges
        views.show_rows(self._console, [(views.fate(each), views.headline(each)) for each in exchanges[-10:]])
        for question in exchanges[-1].questions if exchanges else ():
            self.say(f"  ? {question}", "")
        self._suggest()

    def plan(self, text: str) -> None:
        if text:
            exchange = self.desk.send("plan", text)
            self.show(exchange)
            if exchange.outcome is Outcome.PLANNED and self._confirm("Carry it out?"):
                self.go_on()
            else:
                self._suggest()
        elif plans := [each.plan for each in self.desk.session.exchanges if each.plan]:
            views.show_plan(self._console, plans[-1])
        else:
            raise BadInput("There is no plan yet. `/plan TASK` makes one, and waits for your approval.")

    def ask(self, text: str) -> None:
        if not text:
            raise BadInput("Say what you want to know, as in `/ask where are prices rounded?`.")
        self._report(self.desk.send("question", text))

    def go_on(self) -> None:
        self._report(self.desk.go_on())

    def diff(self) -> None:
        if patch := self.desk.patch():
            views.show_diff(self._console, patch)
        else:
            self.say("The session's files are the same as the checkout's.")

    def undo(self) -> None:
        self.say(f"Undid: {views.headline(self.desk.undo())}", "")
        self._suggest()

    def apply(self) -> None:
        outdated = self.desk.session.standing() == "outdated"
        written = self.desk.apply(self._confirm)
        if written is None:
            self.say("The checkout is as it was.")
            return
        self.say(f"Wrote {written or 'nothing'}. Nothing is staged or committed.", "green")
        if outdated:
            self.say("No proof has run on exactly these files.", "yellow")

    def model(self, text: str) -> None:
        match text.split():
            case [name] if name not in ROLES:
                self.desk.override({"coder_model": name})
            case [role, name] if role in ROLES:
                self.desk.override({f"{role}_model": name})
            case [_, *_]:
                raise BadInput(f"Write `/model NAME` or `/model ROLE NAME`. The roles are {', '.join(ROLES)}.")
        models = self.desk.settings.model_dump()
        views.show_rows(self._console, [(role, models[f"{role}_model"] or models["coder_model"]) for role in ROLES])

    def cost(self) -> None:
        session, limits = self.desk.session, self.desk.settings
        paid = [each for each in session.exchanges if each.turns or each.cost_usd]
        rows = [(f"${each.cost_usd:.4f}", views.headline(each)) for each in paid]
        total = (f"${session.cost_usd:.4f}", f"in all; turns: {sum(each.turns for each in paid)}")
        views.show_rows(self._console, [*rows, total])
        self.say(f"A message may use ${limits.max_cost_usd:.2f}, {limits.max_turns} turns, {limits.max_minutes:g} min.")

    def clear(self) -> None:
        old = self.desk
        if old.session.has_change and not self._confirm("The change is not applied. Leave it in the old session?"):
            return
        self.desk = SessionController(
            old.folder.shelf.new(), {**old.flags, **old.session.overrides}, self.say, new=True
        )
        old.folder.close()
        self._console.clear()
        kept = f" The old one is kept: darner --session {old.folder.name}" if old.session.exchanges else ""
        self.say(f"This is a new session.{kept}")

    def export(self, text: str) -> None:
        desk = self.desk
        if not desk.session.exchanges:
            raise BadInput("There is nothing to export yet.")
        path = Path(text.strip("'\"")).expanduser() if text else desk.folder.path / "transcript.md"
        if text and path.is_file() and not self._confirm(f"{path} exists. Replace it?"):
            return
        data = desk.patch()
        if path.suffix not in (".patch", ".diff"):
            page = transcript(desk.folder.name, desk.session, data)
            data = Redactor.from_environ(os.environ).text(page).encode(errors="replace")
        try:
            path.write_bytes(data)
        except OSError as error:
            raise file_error(f"write {path}", error) from error
        self.say(f"Wrote {path}", "green")

    def help(self) -> None:
        commands = [(f"{name} {each.argument}", each.summary) for name, each in COMMANDS.items()]
        views.show_rows(self._console, [*_LINES, *commands, *_KEYS])

    def leave(self) -> None:
        self.is_over = True

    def _command(self, name: str, argument: str) -> None:
        name = _ALIASES.get(name, name)
        if name not in COMMANDS:
            nearest = difflib.get_close_matches(name, COMMANDS, n=1)
            raise BadInput(
                f"There is no command {name}. " + (f"Did you mean {nearest[0]}?" if nearest else "See /help.")
            )
        command = COMMANDS[name]
        if argument and not command.argument:
            raise BadInput(f"{name} takes nothing after it.")
        command.run(self, *[argument] * bool(command.argument))

    def _shell(self, command: str) -> None:
        if not command:
            raise BadInput("Put a command after the !, as in `!pytest -q`.")
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        open_line = False

        def show(_stream: Stream, data: bytes) -> None:
            nonlocal open_line
            if text := printable(decoder.decode(data)):
                self._console.out(text, end="")
                open_line = not text.endswith("\n")

        def keep(question: str) -> bool:
            return self._confirm("\n" * open_line + question)

        exchange = self.desk.shell(command, show, keep)
        self.say("\n" * open_line + exchange.reply.partition("\n")[0])

    def _report(self, exchange: Exchange) -> None:
        self.show(exchange)
        self._suggest()

    def _suggest(self) -> None:
        last, hints = self.desk.session.latest_work(), []
        if last and last.can_go_on:
            planned = last.outcome is Outcome.PLANNED
            hints.append(
                "/continue carries it out; a remark changes it." if planned else "/continue goes on from here."
            )
        elif last and last.outcome is Outcome.NEEDS_ANSWERS and last.state == "pending":
            hints.append("Your next message answers this.")
        if self.desk.session.has_change:
            hints.append("/diff shows the change, /apply writes it to the checkout, /undo takes it back.")
        for hint in hints:
            self.say(hint)

    def _confirm(self, question: str) -> bool:
        return confirm(self._console, question)


class SlashCommand(NamedTuple):
    run: Callable[..., None]
    argument: str
    summary: str


COMMANDS = {
    "/plan": SlashCommand(Chat.plan, "[TASK]", "Plan, and wait for approval before any edit; or show the last plan"),
    "/ask": SlashCommand(Chat.ask, "QUESTION", "Ask about the code; nothing is edited"),
    "/continue": SlashCommand(Chat.go_on, "", "Go on with a stopped run, or carry out the plan"),
    "/diff": SlashCommand(Chat.diff, "", "Show the change that is not applied yet"),
    "/undo": SlashCommand(Chat.undo, "", "Take back the edits of the last message"),
    "/apply": SlashCommand(Chat.apply, "", "Write the change to the checkout"),
    "/model": SlashCommand(Chat.model, "[ROLE] [NAME]", "Show the models, or change one; by default the coder's"),
    "/cost": SlashCommand(Chat.cost, "", "Show what each message cost"),
    "/clear": SlashCommand(Chat.clear, "", "Start a new session; the old one is kept"),
    "/export": SlashCommand(Chat.export, "[FILE]", "Save the session as Markdown, or the change as a .patch"),
    "/help": SlashCommand(Chat.help, "", "Show this"),
    "/exit": SlashCommand(Chat.leave, "", "Leave; `darner --continue` takes the session up again"),
}
_ALIASES = {"/quit": "/exit", "/?": "/help", "/": "/help"}
_LINES = (
    ("TEXT", "A task, a follow-up, or an answer to Darner's questions"),
    ("!COMMAND", "Run a command on the session's files, in the sandbox"),
)
_KEYS = (
    ("Ctrl-C", "Stop the run, and keep its work; or put the line into the history"),
    ("Alt-Enter", "Start a new line; so does a \\ before Enter"),
    ("Up, Ctrl-R", "Recall and search the history"),
)
