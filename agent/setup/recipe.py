from dataclasses import dataclass, field
from typing import Any

Yaml = dict[str, Any]


@dataclass
class Recipe:
    """How a job gets ready to run the repository's tests."""

    # The steps before Darner's, the checkout among them.
    steps: list[Yaml] = field(default_factory=list)
    # Keys of the job, such as `runs-on`, `env` and `services`.
    job: Yaml = field(default_factory=lambda: {"runs-on": "ubuntu-latest"})
    # What `.github/darner.yml` needs for the tests to run as they do in CI.
    settings: Yaml = field(default_factory=dict)
    # What could not be worked out, each with what to do about it.
    unknowns: list[str] = field(default_factory=list)
