"""Runs each command in a container beside Darner's own, with the machine's toolchain or a named image."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from docker.types import Ulimit

from agent.config.sandbox import SandboxKeys
from agent.errors import BadSettings, SandboxFailed
from agent.sandbox.base import MEGABYTE, Command, Launch, Mount, Overlay, Owner
from agent.sandbox.container.engine import Engine, failing_as
from agent.sandbox.container.process import ContainerProcess
from agent.sandbox.container.runner import JOB_TOOLS, RunnerHost, translate
from agent.sandbox.ports import LISTEN_PROGRAM, forward, services
from agent.sandbox.survey import SYSTEM_PATH, survey
from agent.sandbox.toolchain import JobFacts, Toolchain

IMAGE_HOME = "/home/darner"


class Containers:
    name = "container"
    isolated = True

    def __init__(self, engine: Engine, job: JobFacts, scratch: Path, settings: SandboxKeys) -> None:
        self._engine = engine
        self._scratch = scratch
        self._settings = settings
        self._runner = RunnerHost.find(engine)
        self._job_mounts: list[Mount] = []
        checkout = Path(job.checkout).stat()
        self.owner = Owner(checkout.st_uid, checkout.st_gid) if os.getuid() == 0 else Owner(os.getuid(), os.getgid())
        self.workspace_path = self.source(Path(job.checkout))
        job = self._runner.job(job, self.owner.uid) if self._runner else job
        if settings.sandbox_image:
            self.toolchain = self._image_toolchain(settings.sandbox_image, job)
        else:
            self.toolchain = self._machine_toolchain(job.extended(settings.sandbox_path, settings.sandbox_mounts))

    def source(self, path: Path) -> str:
        outside = self._runner.outside(str(path)) if self._runner else str(path)
        if outside is None:
            raise SandboxFailed(f"{path} exists only in Darner's own container, so another one cannot mount it.")
        return outside

    @contextmanager
    def open(self, mounts: Sequence[Mount | Overlay]) -> Iterator[Launch]:
        with ExitStack() as stack:
            with failing_as("The sandbox could not be prepared"):
                image = self._settings.sandbox_image or self._empty_image(self.toolchain)
                host = self._limits()
                host["mounts"] = stack.enter_context(self._engine.mounted([*self._job_mounts, *mounts]))
                if self._settings.sandbox_ports:
                    host["network_mode"] = f"container:{stack.enter_context(self._network_with_services())}"

            def launch(command: Command) -> ContainerProcess:
                container = self._engine.container(
                    image,
                    command.argv,
                    host,
                    user=self._user(self.owner),
                    environment=dict(command.env),
                    stdin_open=command.stdin is not None,
                    hostname=None if self._settings.sandbox_ports else "localhost",
                )
                return ContainerProcess(self._engine, container, command.stdin)

            yield launch

    def _limits(self) -> dict[str, Any]:
        settings = self._settings
        memory, disk = settings.sandbox_memory_mb * MEGABYTE, settings.sandbox_disk_mb * MEGABYTE
        return {
            "mem_limit": memory,
            "memswap_limit": memory,
            "shm_size": memory,
            "pids_limit": settings.sandbox_processes,
            "nano_cpus": min(settings.sandbox_cpus or 0, self._engine.info["NCPU"]) * 10**9,
            "ulimits": [Ulimit(name="core", soft=0, hard=0), Ulimit(name="fsize", soft=disk, hard=disk)],
            "oom_score_adj": 1000,
        }

    def _user(self, owner: Owner) -> str:
        """To a rootless engine, root is the person who started it."""
        rootless = "name=rootless" in (self._engine.info.get("SecurityOptions") or [])
        return "0:0" if rootless else f"{owner.uid}:{owner.gid}"

    def _empty_image(self, toolchain: Toolchain) -> str:
        # The engine puts its init program in /sbin, which therefore cannot lead into the read-only /usr.
        return self._engine.empty_image({path: to for path, to in toolchain.links.items() if path != "/sbin"})

    def _machine_toolchain(self, job: JobFacts) -> Toolchain:
        if sys.platform != "linux" or self._engine.info.get("OperatingSystem") == "Docker Desktop":
            raise BadSettings("Docker Desktop cannot use this machine's tools. Name an image in sandbox_image.")
        if self._runner and self._runner.job_container_folders(self._engine):
            raise BadSettings("This job runs in a container. Name that container's image in sandbox_image.")
        toolchain = self._runner.survey(self._engine, job) if self._runner else survey(job)
        return replace(toolchain, folders=[folder for folder in toolchain.folders if folder != "/sbin"])

    def _image_toolchain(self, image: str, job: JobFacts) -> Toolchain:
        """The image brings the tools, so the job's variables that point at tools are not passed on."""
        settings = self._settings
        folders = self._runner.job_container_folders(self._engine) if self._runner else {}
        if folders:
            inside = {source: target for target, source in folders.items()}
            self.workspace_path = translate(self.workspace_path, inside) or self.workspace_path
            self._job_mounts = [Mount(folders[JOB_TOOLS], JOB_TOOLS)] if JOB_TOOLS in folders else []
        own = self._engine.image_variables(image)
        path = ":".join(filter(None, [job.env["PATH"] if folders else "", own.get("PATH", SYSTEM_PATH)]))
        passed = {name: job.env[name] for name in settings.sandbox_pass_env if name in job.env}
        job = JobFacts(self.workspace_path, {**own, **passed, "PATH": path, "HOME": IMAGE_HOME}, job.uid)
        job = job.extended(settings.sandbox_path, settings.sandbox_mounts)
        asked = [Path(mount).expanduser() for mount in job.mounts]
        return Toolchain(
            env=job.env,
            folders=[str(mount) for mount in asked if not mount.is_file()],
            files=[str(mount) for mount in asked if mount.is_file()],
            missing=[str(mount) for mount in asked if not (self._runner or mount.exists())],
        )

    @contextmanager
    def _network_with_services(self) -> Iterator[str]:
        """A container that holds an empty network in which Darner listens. Commands join that network."""
        if sys.platform != "linux":
            raise BadSettings("sandbox_ports works only on Linux.")
        targets = services(self._settings, self._runner.address if self._runner else "localhost")

        @contextmanager
        def start_listener(address: Path) -> Iterator[str]:
            image, python, mounts = self._own_python()
            argv = [python, "-IS", "-c", LISTEN_PROGRAM.read_text(), "/darner.sock", "-", *map(str, targets)]
            with self._engine.mounted([*mounts, Mount(self.source(address), "/darner.sock")]) as described:
                host = {"mounts": described, "sysctls": {"net.ipv4.ip_unprivileged_port_start": "0"}}
                user = self._user(Owner(os.getuid(), os.getgid()))
                with self._engine.container(image, argv, host, user=user, hostname="localhost") as name:
                    self._engine.api.start(name)
                    yield name

        with forward(targets, start_listener, self._scratch) as holder:
            yield holder

    def _own_python(self) -> tuple[str, str, list[Mount]]:
        """An image and mounts in which the interpreter that runs Darner works, and its path."""
        python = Path(sys.executable).resolve()
        if self._runner:
            return self._runner.image, str(python), []
        tools = survey(JobFacts(self.workspace_path, {"PATH": str(python.parent)}, os.getuid()))
        mounts = [Mount(path, path) for path in (*tools.folders, *tools.files) if path != "/sbin"]
        return self._empty_image(tools), str(python), mounts


@contextmanager
def open_containers(
    job: JobFacts, scratch: Path, settings: SandboxKeys, environ: Mapping[str, str]
) -> Iterator[Containers]:
    with closing(Engine(environ)) as engine:
        with failing_as("The Docker engine failed"):
            containers = Containers(engine, job, scratch, settings)
        yield containers
