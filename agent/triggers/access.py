"""Who may set Darner to work, or tell it what counts as proof."""

from collections.abc import Iterable

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.hosts.github.client import GitHub
from agent.hosts.github.records import Account, Label

_KINDS_BY_LABEL = (ProofKind.BUG, ProofKind.FEATURE, ProofKind.REFACTOR, ProofKind.DOCS)


def may_direct(account: Account, github: GitHub, settings: Settings) -> bool:
    """Any App can be made to act on a public repository, so bots count only by name."""
    if account.is_bot:
        return _bot_name(account.login) in map(_bot_name, settings.allowed_bots)
    return github.accounts.can_write(account.login)


def labelled_kind(github: GitHub, number: int, labels: Iterable[Label], settings: Settings) -> ProofKind | None:
    """The strictest kind of proof that a label such as `agent:bug` asks for, if someone who may direct applied it."""
    present = {label.name.lower() for label in labels}
    asked = {name: kind for kind in _KINDS_BY_LABEL if (name := f"{settings.label}:{kind}".lower()) in present}
    labellings = github.issues.labellings(number) if asked else {}
    for name, kind in asked.items():
        actor = labellings[name].actor if name in labellings else None
        if actor and may_direct(actor, github, settings):
            return kind
    return None


def _bot_name(login: str) -> str:
    return login.lower().removesuffix("[bot]")
