"""Writes `action.yml` from the inputs, the settings and the outputs: `python -m agent.action.manifest > action.yml`."""

import io

from pydantic import BaseModel
from ruamel.yaml import YAML

from agent.action.inputs import OwnInputs, setting_keys
from agent.action.runner import Outputs
from agent.config.settings import Settings

_HEADER = "# Written by `python -m agent.action.manifest > action.yml`. Change the source, not this file.\n"
# A setting's input has no default, since that would override the settings file.
_DEFAULTS = {
    "github_token": "${{ github.token }}",
    "mode": "full",
    # The prefix keeps the runner from rewriting this path to the container's.
    "runner_temp": "host:${{ runner.temp }}",
}


def manifest() -> str:
    inputs = _described(OwnInputs, list(OwnInputs.model_fields)) | _described(Settings, setting_keys())
    for name, default in _DEFAULTS.items():
        inputs[name]["default"] = default
    document = {
        "name": "Darner",
        "description": "Turns an issue or a red CI run into a draft pull request that carries its own proof.",
        "branding": {"icon": "check-circle", "color": "green"},
        "inputs": inputs,
        "outputs": _described(Outputs, list(Outputs.model_fields)),
        "runs": {"using": "docker", "image": "Dockerfile"},
    }
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.dump(document, text)
    return _HEADER + text.getvalue()


def _described(model: type[BaseModel], names: list[str]) -> dict[str, dict[str, str]]:
    """Each name with the first paragraph of its docstring."""
    paragraphs = {name: (model.model_fields[name].description or "").split("\n\n")[0] for name in names}
    return {name: {"description": " ".join(text.split())} for name, text in paragraphs.items()}


if __name__ == "__main__":
    print(manifest(), end="")
