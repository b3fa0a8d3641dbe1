"""The one tool in the network tier."""

from typing import Annotated

from pydantic import Field

from agent.tools.tool import Tool, ToolContext, ToolError


class AddPackage(Tool):
    """Install a Python or npm package that the change needs, or another version of one. Declare it in the project's
    manifest first: that decides the version, and the package stays available only while it is declared. Its licence is
    checked, and nothing is built from source. Darner renews lock files. Prefer what the project already depends on."""

    name = "add_package"
    tier = "network"

    package: str = Field(max_length=100, pattern=r"^[@A-Za-z0-9_][A-Za-z0-9_./:~-]*$")
    """Its name alone."""
    extras: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,40}$")]] = Field(default=[], max_length=10)
    """For Python: the extras that the manifest names."""

    def risk(self, context: ToolContext) -> str:
        return f"the package {self.package} would be downloaded"

    def run(self, context: ToolContext) -> str:
        services = context.working_copy.services
        if services.supply is None:
            raise ToolError("not_configured", "Packages cannot be added in this run.")
        return services.supply(self.package, self.extras, context.working_copy.tree, services.suites)
