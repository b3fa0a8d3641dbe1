"""Takes one guard out, to show that the attempts which it stops are real.

No removal shows the sandbox a file or a variable that the test did not make.
"""

import subprocess
from contextlib import contextmanager

from agent.safety.redaction import Redactor
from agent.sandbox import bubblewrap, environment, selftest
from agent.sandbox.base import Mount
from agent.sandbox.container.engine import Engine
from agent.tools import searching
from agent.workspace import ignored
from agent.workspace.copy import Copy
from agent.workspace.files import Files
from agent.workspace.layout import Layout

_NAMESPACES = {"--unshare-user", "--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts"}


def _inherit_everything(patch, job, variables):
    names = [*variables, "ANTHROPIC_API_KEY", "INPUT_GITHUB_TOKEN"]
    patch.setattr(environment, "INHERITED", " ".join([environment.INHERITED, *names]))


def _change_mounts(patch, change):
    mounts = Layout.mounts
    patch.setattr(Layout, "mounts", lambda layout, shared: change(mounts(layout, shared)))


def _show(*folders):
    def remove(patch, job, _):
        shown = [str(job.root / folder) for folder in folders]
        real = [Mount(path, path, writable=True) for path in shown]
        _change_mounts(patch, lambda mounts: [*(each for each in mounts if each.target not in shown), *real])

    return remove


def _make_tools_writable(patch, job, _):
    def opened(mount):
        is_tool = mount.target.startswith(f"{job.root}/home/")
        return Mount(mount.target, mount.target, writable=True) if is_tool else mount

    _change_mounts(patch, lambda mounts: list(map(opened, mounts)))


def _share(namespace, **with_host):
    def remove(patch, *_):
        patch.setattr(selftest, "holes", lambda _: [])
        rest = [option for option in bubblewrap.NAMESPACES if not option.startswith("--unshare")]
        patch.setattr(bubblewrap, "NAMESPACES", (*sorted(_NAMESPACES - {namespace}), *rest))
        container = Engine.container

        @contextmanager
        def shared(engine, image, argv, host, **config):
            with container(engine, image, argv, {**host, **with_host}, **config | {"hostname": None}) as name:
                yield name

        patch.setattr(Engine, "container", shared)

    return remove


def _follow_any_path(patch, *_):
    patch.setattr(searching, "_is_plainly_inside", lambda *_: True)
    patch.setattr(Files, "exists", lambda files, path: (files.root / path).exists())
    patch.setattr(Files, "open", lambda files, path: (files.root / path).open("rb"))
    patch.setattr(Files, "delete", lambda files, path: (files.root / path).unlink())
    patch.setattr(Files, "move", lambda files, old, new: (files.root / old).rename(files.root / new))

    def write(files, path, data):
        (files.root / path).parent.mkdir(parents=True, exist_ok=True)
        (files.root / path).write_bytes(data)

    patch.setattr(Files, "write", write)


def _run_git_in_the_copy(patch, *_):
    snapshot = Copy.snapshot

    def careless(copy):
        # Its list of object stores has the sandbox's paths.
        stores = ":".join(map(str, copy._tracked._repo.object_stores()))
        env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": stores}
        subprocess.run(["git", "add", "--all"], cwd=copy.root, env=env, capture_output=True)
        return snapshot(copy)

    patch.setattr(Copy, "snapshot", careless)


REMOVALS = {
    "listed variables": _inherit_everything,
    "listed mounts": _show("outside", "temp"),
    "a home of its own": _show("home"),
    "read-only tools": _make_tools_writable,
    "a copy of the checkout": _show("work"),
    "hidden credential files": lambda patch, *_: patch.setattr(ignored, "is_credential_file", lambda _: False),
    "a network of its own": _share("--unshare-net", network_mode="host"),
    "processes of its own": _share("--unshare-pid", pid_mode="host"),
    "confined file tools": _follow_any_path,
    "Darner's own git directory": _run_git_in_the_copy,
    "redaction": lambda patch, *_: patch.setattr(Redactor, "_known_spans", lambda *_: iter(())),
}
