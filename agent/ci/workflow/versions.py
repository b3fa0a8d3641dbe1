"""Which version of its language a set-up step asks for."""

from collections.abc import Iterable

from agent.ci.workflow.resolve import ResolvedStep

# An action, the tool that it sets up, and the input that holds the version.
SET_UP_ACTIONS = {
    "actions/setup-python": ("python", "python-version"),
    "conda-incubator/setup-miniconda": ("python", "python-version"),
    "pdm-project/setup-pdm": ("python", "python-version"),
    "astral-sh/setup-uv": ("uv python", "python-version"),
    "actions/setup-node": ("node", "node-version"),
    "actions/setup-go": ("go", "go-version"),
    "actions/setup-java": ("java", "java-version"),
    "ruby/setup-ruby": ("ruby", "ruby-version"),
    "shivammathur/setup-php": ("php", "php-version"),
    "dtolnay/rust-toolchain": ("rust", "toolchain"),
    "actions-rust-lang/setup-rust-toolchain": ("rust", "toolchain"),
}


def version_input(uses: str | None) -> tuple[str, str] | None:
    """Return the tool that an action sets up and the name of its version's input, if it is such an action."""
    return SET_UP_ACTIONS.get((uses or "").partition("@")[0].lower())


def versions_of(steps: Iterable[ResolvedStep]) -> dict[str, str]:
    """Map each tool to the version that the last step asks for. Of several in one input, the last is the default."""
    versions = {}
    for step in steps:
        if found := version_input(step.uses):
            tool, name = found
            if (version := step.inputs.get(name, "").strip().rpartition("\n")[2].strip()) and "${{" not in version:
                versions[tool] = version
    return versions
