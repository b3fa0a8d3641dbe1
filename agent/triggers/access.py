"""Who may set Darner to work, or tell it what counts as proof."""

from collections.abc import Iterable

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.domain.rollout import Rollout
from agent.hosts.github.client import GitHub
from agent.hosts.github.records import Account, Label
from agent.triggers.rollout import is_bolder, rollout_labels

_KINDS_BY_LABEL = (
    ProofKind.BUG,
    ProofKind.FEATURE,
    ProofKind.TESTS,
    ProofKind.DEPENDENCY,
    ProofKind.REFACTOR,
    ProofKind.DOCS,
    ProofKind.UNTESTED,
)


def may_direct(account: Account, github: GitHub, settings: Settings) -> bool:
    """Tell whether an account may direct Darner. Any App can act on a public repository, so bots must be named."""
    if account.is_bot:
        return _bot_name(account.login) in map(_bot_name, settings.allowed_bots)
    return github.accounts.can_write(account.login)


def labelled_kind(github: GitHub, number: int, labels: Iterable[Label], settings: Settings) -> ProofKind | None:
    """Return the strictest kind of proof that a label such as `agent:bug` asks for, if its sender may direct Darner."""
    present = {label.name.lower() for label in labels}
    asked = {name: kind for kind in _KINDS_BY_LABEL if (name := f"{settings.label}:{kind}".lower()) in present}
    return next((asked[name] for name in _with_authority(github, number, list(asked), settings)), None)


def labelled_rollouts(github: GitHub, number: int, labels: Iterable[Label], settings: Settings) -> list[Rollout]:
    """List the rollouts that labels ask for.

    Anyone's label can hold Darner back. To go beyond the default takes someone who may direct it.
    """
    known = rollout_labels(settings)
    asked = {name: known[name] for label in labels if (name := label.name.lower()) in known}
    bolder = [name for name, rollout in asked.items() if is_bolder(rollout, than=settings.rollout)]
    refused = set(bolder) - set(_with_authority(github, number, bolder, settings))
    return [rollout for name, rollout in asked.items() if name not in refused]


def _with_authority(github: GitHub, number: int, names: list[str], settings: Settings) -> list[str]:
    labellings = github.issues.labellings(number) if names else {}
    actors = {name: labellings[name].actor for name in names if name in labellings}
    return [name for name, actor in actors.items() if actor and may_direct(actor, github, settings)]


def _bot_name(login: str) -> str:
    return login.lower().removesuffix("[bot]")
