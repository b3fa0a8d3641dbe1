"""All settings in one model."""

from typing import Literal

from agent.config.agent import AgentKeys
from agent.config.extensions import ExtensionKeys
from agent.config.gates import GateKeys
from agent.config.github import GitHubKeys
from agent.config.index import IndexKeys
from agent.config.models import ModelKeys
from agent.config.proof import ProofKeys
from agent.config.red_ci import RedCiKeys
from agent.config.sandbox import SandboxKeys
from agent.config.testing import TestingKeys
from agent.config.trace import TraceKeys


class Settings(
    TraceKeys,
    ExtensionKeys,
    RedCiKeys,
    GateKeys,
    SandboxKeys,
    IndexKeys,
    GitHubKeys,
    AgentKeys,
    ModelKeys,
    ProofKeys,
    TestingKeys,
):
    """Every key of `.github/darner.yml`. Action inputs and flags of the same name override them."""

    version: Literal[1] = 1
    """The format of this file."""
