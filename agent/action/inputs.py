"""The `with:` block of the step. Besides the inputs here, there is one for each key of the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import Field

from agent.config.section import Section
from agent.config.settings import Settings


class OwnInputs(Section):
    anthropic_api_key: str = Field(default="", repr=False)
    """The model's key, from a secret. The modes `publish`, `route` and `verify` need none."""

    github_token: str = Field(default="", repr=False)
    """The token for GitHub. With an App's token, the pull request starts your workflows without approval."""

    task: str = ""
    """What to do, in words. With it Darner works in any workflow; without it, it answers the event."""

    mode: str = "full"
    """`full` solves and publishes; `solve` and `publish` do that in separate jobs; `plan`, `part` and `combine` spread
    one run over a matrix; `verify` checks a pull request; `route` says whether the event asks for work, and at which
    commit; `doctor` checks the set-up."""

    part: str = ""
    """In the mode `part`, which one to do: an item of the `parts` output of the mode `plan`."""

    issue: str = ""
    """The number of a labelled issue to work on, for a workflow that works through a backlog."""

    pull_request: str = ""
    """On a push, the number of the conflicting pull request to update: an item of the `numbers` output of `route`."""

    result_folder: str = ""
    """Where the result is written or read. The default is the folder `darner` in the runner's temporary folder."""

    runner_temp: str = ""
    """Leave this as it is. It tells the container where the runner's temporary folder is, for paths in outputs."""


@dataclass(frozen=True)
class Inputs:
    own: OwnInputs
    overrides: Mapping[str, str]

    def environment(self, environ: Mapping[str, str]) -> dict[str, str]:
        """The step's variables, with the secrets among the inputs under their usual names."""
        secrets = {"ANTHROPIC_API_KEY": self.own.anthropic_api_key, "GITHUB_TOKEN": self.own.github_token}
        return {**environ, **{name: value for name, value in secrets.items() if value}}


def setting_keys() -> list[str]:
    """`version` describes the settings file, so it is no input."""
    return sorted(set(Settings.model_fields) - {"version"})


def read_inputs(environ: Mapping[str, str]) -> Inputs:
    def given(names: list[str]) -> dict[str, str]:
        # The runner passes an input that was left out as an empty string.
        return {name: value for name in names if (value := environ.get(f"INPUT_{name.upper()}", "").strip())}

    return Inputs(OwnInputs(**given(list(OwnInputs.model_fields))), given(setting_keys()))
