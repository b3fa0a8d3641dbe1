"""Follows a shell line through whatever wraps its commands: package scripts, make, tox and the like."""

from gates.commands.wrappers.base import Read, ToolEnvironment, WrapperCall
from gates.commands.wrappers.expanding import expand
from gates.commands.wrappers.following import LeafCommand, follow, purposes
from gates.commands.wrappers.registry import tasks

__all__ = ["LeafCommand", "Read", "ToolEnvironment", "WrapperCall", "expand", "follow", "purposes", "tasks"]
