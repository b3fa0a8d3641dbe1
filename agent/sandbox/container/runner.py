"""What Darner can learn of the runner from inside an Action's container."""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from docker.errors import NotFound

from agent.errors import SandboxFailed
from agent.sandbox.base import Mount
from agent.sandbox.container.engine import Engine
from agent.sandbox.container.process import ContainerProcess
from agent.sandbox.toolchain import JobFacts, Toolchain

FILE_COMMANDS = Path("/github/file_commands")
JOB_WORK, JOB_TOOLS = "/__w", "/__t"
"""Where a `container:` job has the runner's work folder and its tool cache."""


@dataclass(frozen=True)
class RunnerHost:
    image: str
    """Darner's own."""
    folders: dict[str, str]
    """Each folder mounted in Darner's container, with its path on the runner."""
    network: str
    address: str
    """Where Darner reaches the ports that the job's services publish."""

    @classmethod
    def find(cls, engine: Engine) -> "RunnerHost | None":
        """None unless Darner itself runs in a container of this engine."""
        with suppress(FileNotFoundError, NotFound):
            if found := re.search(rb"/([0-9a-f]{64})/hostname ", Path("/proc/self/mountinfo").read_bytes()):
                own = engine.api.inspect_container(found[1].decode())
                gateways = [network["Gateway"] for network in own["NetworkSettings"]["Networks"].values()]
                network = own["HostConfig"]["NetworkMode"]
                return cls(own["Image"], _folders(own), network, next(filter(None, gateways), "localhost"))
        return None

    def outside(self, path: str) -> str | None:
        return translate(path, self.folders)

    def job(self, seen: JobFacts, uid: int) -> JobFacts:
        """The job in the runner's terms. The runner rewrites paths in variables, and keeps PATH and HOME to itself."""

        def restore(value: str) -> str:
            return ":".join(self.outside(part) or part for part in value.split(":"))

        env = {name: restore(value) for name, value in seen.env.items()} | {"PATH": added_path(FILE_COMMANDS)}
        return JobFacts(
            restore(seen.checkout),
            env,
            uid,
            venvs=list(map(restore, seen.venvs)),
            caches=seen.caches,
            path_variables={name: restore(value) for name, value in seen.path_variables.items()},
        )

    def survey(self, engine: Engine, job: JobFacts) -> Toolchain:
        argv = [sys.executable, "-I", "-m", "agent.sandbox.survey", "/runner", json.dumps(asdict(job))]
        with engine.mounted([Mount("/", "/runner")]) as mounts:
            host = {"mounts": mounts, "cap_add": ["SYS_CHROOT", "DAC_READ_SEARCH"]}
            output = ContainerProcess(engine, engine.container(self.image, argv, host, user="0")).output()
        try:
            return Toolchain(**json.loads(output))
        except ValueError:
            raise SandboxFailed(f"The runner's toolchain could not be read: {output[-500:]}") from None

    def job_container_folders(self, engine: Engine) -> dict[str, str]:
        """The mounts of the job's own container, if it is a `container:` job."""
        neighbours = map(_folders, engine.api.containers(filters={"network": self.network}))
        return next((folders for folders in neighbours if JOB_WORK in folders), {})


def translate(path: str, folders: Mapping[str, str]) -> str | None:
    """The path with its innermost folder among the keys replaced by that key's value."""
    for folder in (PurePosixPath(path), *PurePosixPath(path).parents):
        if str(folder) in folders:
            return str(folders[str(folder)] / PurePosixPath(path).relative_to(folder))
    return None


def added_path(file_commands: Path) -> str:
    """The folders that earlier steps put on PATH, latest first."""
    files = sorted(file_commands.glob("add_path_*"), key=lambda file: file.stat().st_mtime_ns)
    lines = [line.strip() for file in files for line in file.read_text("utf-8-sig", "replace").splitlines()]
    return ":".join(dict.fromkeys(filter(None, reversed(lines))))


def _folders(container: Mapping[str, Any]) -> dict[str, str]:
    return {mount["Destination"]: mount["Source"] for mount in container["Mounts"]}
