"""Settings for the sandbox."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from agent.config.section import Section

VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Port = Annotated[int, Field(ge=1, le=65535)]


class SandboxKeys(Section):
    sandbox: Literal["auto", "bubblewrap", "container", "none"] = "auto"
    """How commands are isolated. `auto` takes bubblewrap where it works, and otherwise a container. `none` is only
    for a person at a terminal."""

    sandbox_image: str | None = None
    """Run commands in this image instead of with the machine's own toolchain: for `container:` jobs, and macOS."""

    sandbox_timeout_seconds: float = Field(default=1800, gt=0, allow_inf_nan=False)
    """The longest that a command may take, where nothing else sets its time."""

    sandbox_memory_mb: int = Field(default=4096, ge=16, le=2**30)
    """The memory that a command and its children may use together."""

    sandbox_cpus: int | None = Field(default=None, gt=0)
    """How many processors a command may use. The default is all of them."""

    sandbox_processes: int = Field(default=2048, ge=16, le=2**22)
    """How many processes and threads a command may have at once."""

    sandbox_disk_mb: int = Field(default=10240, gt=0, le=2**30)
    """How much the commands in one copy of the repository may write, `/tmp` and the home folder included."""

    sandbox_output_kb: int = Field(default=1024, gt=0)
    """How much of a command's output is kept: half from its start and half from its end."""

    sandbox_env: dict[VariableName, str | int | float | bool] = {}
    """Variables to set for commands, such as a fake secret or a test database's address."""

    sandbox_pass_env: list[VariableName] = []
    """Variables of the job that commands may see. Darner's own credentials are refused."""

    sandbox_path: list[str] = []
    """Folders to put first on PATH. Relative ones are in the repository."""

    sandbox_mounts: list[str] = []
    """More files and folders of the machine that commands may read. Relative ones are in the repository."""

    sandbox_ports: list[Port] | dict[Port, str] = []
    """Services that answer on localhost in the sandbox: ports of the machine (`[5432]`), or each port with its
    address (`{5432: "postgres:5432"}`). Commands can do whatever the service lets them."""
