"""The few things that Darner asks of a Docker engine."""

import io
import tarfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import docker
from docker.errors import DockerException, NotFound
from docker.types import LogConfig
from docker.utils import kwargs_from_env

from agent.errors import BadSettings, SandboxFailed
from agent.sandbox.base import Mount, Overlay

LABELS = {"darner.sandbox": "true"}
ENGINE_ERRORS = (DockerException, OSError)


@contextmanager
def failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        raise SandboxFailed(f"{what}: {getattr(error, 'explanation', None) or error}") from error


def unique_name() -> str:
    return f"darner-{uuid.uuid4().hex}"


class Engine:
    def __init__(self, environ: Mapping[str, str]) -> None:
        with failing_as("No Docker engine answers"):
            address: Any = kwargs_from_env(environment=dict(environ) or {"DOCKER_HOST": ""})
            if "base_url" not in address and (context := docker.ContextAPI.get_current_context()):
                address["base_url"] = context.Host
            self.api: Any = docker.APIClient(**address, version="auto", max_pool_size=32)
            self.info: dict[str, Any] = self.api.info()
        self._made = ExitStack()
        self._made.callback(self.api.close)
        self._empty_image = unique_name()

    def close(self) -> None:
        self._made.close()

    def empty_image(self, links: Mapping[str, str]) -> str:
        """An image of nothing but these links, so no registry is needed. Made again if it has been pruned."""
        with suppress(NotFound):
            return str(self.api.inspect_image(self._empty_image)["Id"])
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            folder = tarfile.TarInfo("tmp")
            folder.type, folder.mode = tarfile.DIRTYPE, 0o1777
            tar.addfile(folder)
            for path, destination in links.items():
                link = tarfile.TarInfo(path.lstrip("/"))
                link.type, link.linkname = tarfile.SYMTYPE, destination
                tar.addfile(link)
        self._made.callback(_quietly, self.api.remove_image, self._empty_image)
        self.api.import_image_from_data(archive.getvalue(), repository=self._empty_image)
        return self._empty_image

    def image_variables(self, image: str) -> dict[str, str]:
        """The variables that an image sets. It is pulled if it is not here."""
        try:
            try:
                details = self.api.inspect_image(image)
            except NotFound:
                self.api.pull(image)
                details = self.api.inspect_image(image)
        except ENGINE_ERRORS as error:
            raise BadSettings(
                f"sandbox_image: {image} is not on this machine, and pulling it failed: {error}"
            ) from error
        return dict(line.partition("=")[::2] for line in details["Config"].get("Env") or [])

    @contextmanager
    def mounted(self, mounts: Sequence[Mount | Overlay]) -> Iterator[list[docker.types.Mount]]:
        """The mounts in the engine's terms. An overlay is a volume, which the engine mounts while a container runs."""
        with ExitStack() as volumes:
            described = []
            for mount in mounts:
                if isinstance(mount, Mount):
                    described.append(docker.types.Mount(mount.target, mount.source, "bind", not mount.writable))
                    continue
                name = unique_name()
                volumes.callback(_quietly, self.api.remove_volume, name)
                # These features keep state that would go stale when Darner edits the upper folder between commands.
                options = {"type": "overlay", "device": "overlay", "o": f"{mount.options},index=off,metacopy=off"}
                self.api.create_volume(name, driver_opts=options, labels=LABELS)
                described.append(docker.types.Mount(mount.target, name, "volume", no_copy=True))
            yield described

    @contextmanager
    def container(self, image: str, argv: Sequence[str], host: Mapping[str, Any], **config: Any) -> Iterator[str]:
        """A locked-down container, not yet started. It is killed and removed after the block."""
        locked = {
            "network_mode": "none",
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges"],
            "read_only": True,
            "init": True,
            "log_config": LogConfig(type="none"),
        }
        name = unique_name()
        try:
            self.api.create_container(
                image,
                name=name,
                entrypoint=list(argv),
                working_dir="/",
                labels=LABELS,
                healthcheck={"test": ["NONE"]},
                host_config=self.api.create_host_config(**{**locked, **host}),
                use_config_proxy=False,  # A proxy's address can hold a password.
                **config,
            )
            yield name
        finally:
            with suppress(*ENGINE_ERRORS):
                self.api.remove_container(name, force=True, v=True)


def _quietly(remove: Any, name: str) -> None:
    with suppress(*ENGINE_ERRORS):
        remove(name)
