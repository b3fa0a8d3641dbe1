"""Settings for hooks, own gates and MCP servers."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from agent.config.agent import Tier
from agent.config.gates import PathPattern
from agent.config.sandbox import VariableName
from agent.config.section import Section

HookedStage = Literal["triage", "plan", "code", "prove", "gates", "review"]
ShellLine = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")]
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _safe_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.username or parts.password:
        raise ValueError("an address may not hold a password. Name the token's variable in `token_env`")
    if not parts.hostname or not (parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)):
        raise ValueError("the address must start with https://, unless it is on localhost")
    return url


_Item = TypeVar("_Item")
OneOrMore = Annotated[tuple[_Item, ...], BeforeValidator(_listed, json_schema_input_type=_Item | tuple[_Item, ...])]


class Extension(Section):
    name: str = Field(pattern=r"^[a-z][a-z0-9-]{0,29}$")
    """Up to 30 small letters, digits and hyphens. Reports and the journal use it."""

    uses: OneOrMore[PathPattern] = ()
    """Files that it relies on, such as a linter's configuration, written as in `.gitignore`. Like `.github/darner/`
    and the script that the command starts, they are taken from the default branch and not from the change."""

    timeout_seconds: float = Field(default=120, gt=0, allow_inf_nan=False)
    """The longest that one run of it, or one call to it, may take."""


class Script(Extension):
    command: ShellLine
    """A shell line, run in the sandbox from the repository's root. `{files}` stands for the files concerned."""

    paths: OneOrMore[PathPattern] = ()
    """If set, it runs only when one of these files is concerned. Written as in `.gitignore`."""

    blocking: bool = True
    """With `false`, an objection is reported and stops nothing."""


class Hook(Script):
    before_tool: OneOrMore[str] = ()
    """Names or patterns of tools. If the command fails, the call is refused and the model reads why."""

    after_tool: OneOrMore[str] = ()
    """Names or patterns of tools. The model reads the output, and files that the command edits stay edited."""

    before_stage: OneOrMore[HookedStage] = ()
    """Stages that start only if the command succeeds. Otherwise the run ends as blocked."""

    after_stage: OneOrMore[HookedStage] = ()
    """Stages after which the run goes on only if the command succeeds."""

    @model_validator(mode="after")
    def _has_an_occasion(self) -> Self:
        if not (self.before_tool or self.after_tool or self.before_stage or self.after_stage):
            raise ValueError("say when the hook runs, with before_tool, after_tool, before_stage or after_stage")
        return self


class OwnGate(Script):
    added_lines_only: bool = False
    """Drop findings on lines that the change did not add, so that a linter does not blame it for old faults."""

    recheck: bool = True
    """Whether a separate publish job runs the gate again. Use `false` if that job lacks what the gate needs."""


class McpServer(Extension):
    command: ShellLine | None = None
    """A shell line that starts the server in the sandbox, to speak on standard input and output."""

    url: Annotated[str, AfterValidator(_safe_address)] | None = None
    """The address of a remote server, in place of `command`. Its tools need the `network` permission."""

    token_env: VariableName | None = None
    """The variable that holds the bearer token for `url`. Darner's own credentials are refused."""

    tier: Literal["read", "write", "execute"] = "execute"
    """The permission that the tools of a `command` server need. What a `read` server writes is thrown away."""

    tools: OneOrMore[str] = ("*",)
    """Names or patterns of the server's tools that the model gets."""

    @property
    def needs(self) -> Tier:
        return "network" if self.url else self.tier

    @model_validator(mode="after")
    def _is_local_or_remote(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server has either `command` or `url`")
        if self.command and self.token_env:
            raise ValueError("`token_env` is for a `url`: no secret enters the sandbox")
        if self.url and self.tier != "execute":
            raise ValueError("`tier` is for a `command`: a remote server's tools always need `network`")
        return self


def _named_apart(extensions: Sequence[Extension]) -> Sequence[Extension]:
    for name, count in Counter(each.name for each in extensions).items():
        if count > 1:
            raise ValueError(f"{count} entries have the name {name}")
    return extensions


class ExtensionKeys(Section):
    hooks: Annotated[tuple[Hook, ...], AfterValidator(_named_apart)] = ()
    """Commands to run before or after the model's tool calls and the stages of a run, in the order listed."""

    own_gates: Annotated[tuple[OwnGate, ...], AfterValidator(_named_apart)] = ()
    """Commands that judge a change beside the built-in gates. Exit code 0 passes, 1 objects, and a crash blocks."""

    mcp_servers: Annotated[tuple[McpServer, ...], AfterValidator(_named_apart)] = ()
    """Model Context Protocol servers whose tools the model may call, as far as `permissions` allows."""
