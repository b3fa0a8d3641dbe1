"""The back end for a Linux machine: fresh namespaces for each command, in which only listed paths exist."""

import json
import os
import re
import resource
import select
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from agent.config.sandbox import SandboxKeys
from agent.errors import SandboxFailed
from agent.sandbox.base import MEGABYTE, Command, Exit, Launch, Limit, Mount, Overlay, Owner
from agent.sandbox.child import Child
from agent.sandbox.gauges import ProcessGauge
from agent.sandbox.ports import forward_into_process, services
from agent.sandbox.toolchain import Toolchain

NAMESPACES = ("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
FIRST_WITH_SIZES = (0, 8)
FIRST_WITH_OVERLAYS = (0, 11)
FIRST_KERNEL_COUNTING_BY_NAMESPACE = (5, 14)
EXIT_WAIT_SECONDS = 10


class Bubblewrap:
    name = "bubblewrap"
    isolated = True

    def __init__(self, checkout: Path, toolchain: Toolchain, settings: SandboxKeys) -> None:
        self.toolchain = toolchain
        self.owner = Owner(os.getuid(), os.getgid())
        self.workspace_path = str(checkout)
        self._settings = settings
        self._program = _find("bwrap")
        self.version = _version(subprocess.run([self._program, "--version"], capture_output=True, text=True).stdout)

    def source(self, path: Path) -> str:
        return str(path)

    @contextmanager
    def open(self, mounts: Sequence[Mount | Overlay]) -> Iterator[Launch]:
        overlays = [mount for mount in mounts if isinstance(mount, Overlay)]
        prefix: list[str] = []
        if overlays and self.version < FIRST_WITH_OVERLAYS:
            prefix = _mounted_by_unshare(overlays)
            mounts = [Mount(m.source, m.target, writable=True) if isinstance(m, Overlay) else m for m in mounts]
        yield partial(_Bubble, [*prefix, self._program], self._options(mounts), self._settings)

    def _options(self, mounts: Sequence[Mount | Overlay]) -> list[str]:
        options = [*NAMESPACES, "--uid", str(self.owner.uid), "--gid", str(self.owner.gid), "--hostname", "localhost"]
        options += ["--proc", "/proc", "--dev", "/dev"]
        if self.version >= FIRST_WITH_SIZES:
            if not os.statvfs("/proc/sys").f_flag & os.ST_RDONLY:
                options.append("--disable-userns")
            options += ["--size", str(self._settings.sandbox_memory_mb * MEGABYTE)]
        options += ["--tmpfs", "/dev/shm"]
        for path, destination in self.toolchain.links.items():
            options += ["--symlink", destination, path]
        for mount in mounts:
            if isinstance(mount, Overlay):
                for layer in reversed(mount.layers):
                    options += ["--overlay-src", layer]
                options += ["--overlay", mount.source, mount.work, mount.target]
            else:
                options += ["--bind" if mount.writable else "--ro-bind-try", mount.source, mount.target]
        return [*options, "--remount-ro", "/dev", "--remount-ro", "/"]


class _Bubble(Child):
    """One command. bubblewrap holds it back until its limits and ports are in place."""

    def __init__(self, program: list[str], options: list[str], settings: SandboxKeys, command: Command) -> None:
        self._resources = ExitStack()
        self._init: int | None = None
        status_read, status_write = os.pipe()
        hold_read, hold_write = os.pipe()
        self._status = self._resources.enter_context(os.fdopen(status_read, "rb"))
        self._resources.callback(os.close, hold_write)
        try:
            options = [*options, "--json-status-fd", str(status_write), "--block-fd", str(hold_read)]
            # Given as options, variables such as LD_PRELOAD cannot act on bubblewrap itself.
            for name, value in command.env.items():
                options += ["--setenv", name, value]
            hidden = self._resources.enter_context(_options_file(options))
            argv = [*program, "--args", str(hidden), "--", *command.argv]
            super().__init__(argv, command, env={}, pass_fds=(status_write, hold_read, hidden))
        except (OSError, ValueError) as error:
            self._resources.close()
            raise SandboxFailed(f"bubblewrap could not be started: {error}") from error
        finally:
            os.close(status_write)
            os.close(hold_read)
        try:
            self._confine(settings)
            os.write(hold_write, b"go")
        except (OSError, ValueError) as error:
            raise self._failure() from error
        except BaseException:
            self._kill()
            raise

    def _confine(self, settings: SandboxKeys) -> None:
        pid = json.loads(self._status.readline())["child-pid"]
        self._init = os.pidfd_open(pid)
        self._resources.callback(os.close, self._init)
        _restrict(pid, settings)
        memory = settings.sandbox_memory_mb * MEGABYTE
        self._gauge = ProcessGauge(pid, memory_bytes=memory, processes=settings.sandbox_processes)
        if settings.sandbox_ports:
            self._resources.enter_context(forward_into_process(pid, services(settings, "localhost")))

    def passed_limit(self) -> Limit | None:
        return self._gauge.passed_limit()

    def end(self) -> Exit:
        # bubblewrap reports an exit code only for a command that it managed to start.
        if self._popen.poll() is not None and b"exit-code" not in self._status.read():
            raise self._failure()
        return self._kill()

    def _kill(self) -> Exit:
        with self._resources:
            if self._init is not None:
                # The kernel ends a namespace's processes with its first one, which is the last to go.
                with suppress(ProcessLookupError):
                    signal.pidfd_send_signal(self._init, signal.SIGKILL)
                select.select([self._init], [], [], EXIT_WAIT_SECONDS)
            return super().end()

    def _failure(self) -> SandboxFailed:
        said = self.last_output + b"".join(data for _, data in self.read(1) or [])
        self._kill()
        return SandboxFailed(f"bubblewrap failed: {said[-500:].decode(errors='replace').strip() or 'it was killed'}")


@contextmanager
def _options_file(options: Sequence[str]) -> Iterator[int]:
    """Keeps the values of variables off the command line, which every user of the machine can read."""
    if any("\0" in option for option in options):
        raise ValueError("a variable or a path holds a NUL character")
    with os.fdopen(os.memfd_create("options"), "w+b") as file:
        file.write(os.fsencode("\0".join([*options, ""])))
        file.seek(0)
        yield file.fileno()


def _restrict(pid: int, settings: SandboxKeys) -> None:
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: settings.sandbox_disk_mb * MEGABYTE}
    if _version(os.uname().release) >= FIRST_KERNEL_COUNTING_BY_NAMESPACE:
        limits[resource.RLIMIT_NPROC] = settings.sandbox_processes
    for kind, wanted in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.prlimit(pid, kind, (value, value))
    if settings.sandbox_cpus:
        os.sched_setaffinity(pid, sorted(os.sched_getaffinity(0))[: settings.sandbox_cpus])
    with suppress(OSError):  # If the machine runs out of memory first, the kernel picks the sandbox.
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


def _mounted_by_unshare(overlays: Sequence[Overlay]) -> list[str]:
    """For a bubblewrap without overlays: mount each over its own source, in a namespace around bubblewrap's."""
    mount = [_find("mount"), "-t", "overlay", "overlay", "-o"]
    steps = [shlex.join([*mount, f"{overlay.options},userxattr", overlay.source]) for overlay in overlays]
    return [_find("unshare"), "--map-root-user", "--mount", "/bin/sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh"]


def _find(program: str) -> str:
    found = shutil.which(program) or shutil.which(program, path=os.defpath)
    if found is None:
        raise SandboxFailed(f"{program} is not installed.")
    return found


def _version(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", text)[:2])
