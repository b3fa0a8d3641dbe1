"""A Docker engine that the tests start themselves, and a stand-in base image. Neither needs a container registry.

Both come from the machine's Debian mirror on first use, and are kept in `.cache/engine`.
"""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

CACHE = Path(__file__).parents[2] / ".cache/engine"
PACKAGES = ("docker.io", "containerd", "runc", "tini")
BASE_IMAGE = "darner-test-base"
RUNNER_UID = 1001

# With these, the engine leaves the machine's network as it is. Containers have the networks `none` and `host`.
NO_NETWORKING = ("--bridge=none", "--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false")
# It also keeps its sockets and plugins out of the machine's /run and /opt.
PRIVATE_FOLDERS = 'mount --make-rshared / && mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /opt && exec "$@"'


class Engine:
    def __init__(self, folder, programs):
        self.socket = folder / "docker.sock"
        self.environ = {"DOCKER_HOST": f"unix://{self.socket}"}
        self._client = programs / "usr/bin/docker"
        self._client_settings = folder / "client"

    def run(self, *arguments, check=True, **options):
        """The docker command, aimed at this engine."""
        env = {**self.environ, "DOCKER_CONFIG": str(self._client_settings), "DOCKER_BUILDKIT": "0"}
        done = subprocess.run([self._client, *map(str, arguments)], env=env, capture_output=True, text=True, **options)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def base_image(self):
        """Debian with python3, venv, git and the machine's certificate authorities."""
        if self.run("image", "inspect", BASE_IMAGE, check=False).returncode:
            self.run("import", _cached("base.tar", _bootstrap), BASE_IMAGE)
        return BASE_IMAGE

    def run_action(self, image, job, *arguments, env=None, options=(), network="none"):
        """Start an image as the runner starts a Docker action."""
        mounts = {
            self.socket: "/var/run/docker.sock",
            job.workspace: "/github/workspace",
            job.temp: "/github/runner_temp",
            job.temp / "_github_home": "/github/home",
            job.temp / "_github_workflow": "/github/workflow",
            job.file_commands: "/github/file_commands",
        }
        variables = {"HOME": "/github/home", "GITHUB_ACTIONS": "true", "CI": "true", **(env or {})}
        flags = [f"--volume={source}:{target}" for source, target in mounts.items()]
        flags += [f"--env={name}={value}" for name, value in variables.items()]
        start = ["run", "--rm", "--workdir=/github/workspace", f"--network={network}"]
        return self.run(*start, *flags, *options, image, *arguments, check=False)

    def leftovers(self):
        """The containers, volumes and images of Darner's sandboxes."""
        labelled = ("--quiet", "--filter=label=darner.sandbox")
        found = self.run("ps", "--all", *labelled).stdout + self.run("volume", "ls", *labelled).stdout
        images = self.run("images", "--format={{.Repository}}", "darner-" + "?" * 32).stdout
        return (found + images).split()


class RunnerJob:
    """A runner's folders for one job."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = folder / "work/project/project"
        self.temp = folder / "work/_temp"
        self.file_commands = self.temp / "_runner_file_commands"
        for path in (self.workspace, self.temp / "_github_home", self.temp / "_github_workflow", self.file_commands):
            path.mkdir(parents=True)

    def add_path(self, folder):
        """What a `setup-*` step does."""
        step = len(list(self.file_commands.iterdir()))
        file = self.file_commands / f"add_path_{step}"
        file.write_text(f"{folder}\n")
        os.utime(file, (step, step))

    def give_to_runner(self):
        subprocess.run(["chown", "-hR", f"{RUNNER_UID}:{RUNNER_UID}", self.folder], check=True)

    def owned_by_root(self):
        return [path for path in self.folder.rglob("*") if path.lstat().st_uid == 0]


@contextmanager
def start_engine():
    """Skips the test where an engine cannot be had."""
    if os.getuid() != 0 or not all(map(shutil.which, ("apt-get", "debootstrap", "unshare"))):
        pytest.skip("starting a Docker engine needs root, apt-get and debootstrap")
    programs = _cached("programs", _unpack_programs)
    with tempfile.TemporaryDirectory(prefix="engine-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        engine = Engine(folder, programs)
        (folder / "daemon.json").write_text(json.dumps({"deprecated-key-path": str(folder / "key.json")}))
        own = [f"--{flag}={folder / flag}" for flag in ("data-root", "exec-root", "pidfile")]
        own += [
            f"--config-file={folder}/daemon.json",
            f"--host=unix://{engine.socket}",
            f"--cgroup-parent={folder.name}",
        ]
        private = ["unshare", "--mount", "sh", "-c", PRIVATE_FOLDERS, "sh"]
        path = f"{programs}/usr/bin:{programs}/usr/sbin:/usr/sbin:/usr/bin:/sbin:/bin"
        with (folder / "log").open("wb") as log:
            daemon = subprocess.Popen(
                [*private, "dockerd", *own, *NO_NETWORKING], env={"PATH": path}, stdout=log, stderr=log
            )
        try:
            while not engine.socket.exists() or engine.run("version", check=False).returncode:
                assert daemon.poll() is None, (folder / "log").read_text()[-2000:]
                time.sleep(0.1)
            yield engine
        finally:
            daemon.terminate()
            daemon.wait()
            _remove_cgroups(folder.name)


def _remove_cgroups(name):
    for group in (*Path("/sys/fs/cgroup").glob(name), *Path("/sys/fs/cgroup").glob(f"*/{name}")):
        with suppress(OSError):
            group.rmdir()


def _cached(name, make):
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / name).exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as draft:
                make(Path(draft)).rename(CACHE / name)
    return CACHE / name


def _unpack_programs(draft):
    subprocess.run(["apt-get", "download", *PACKAGES], cwd=draft, check=True)
    for package in draft.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, draft / "programs"], check=True)
    return draft / "programs"


def _bootstrap(draft):
    ask = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Release: bookworm"]
    mirror = subprocess.run(ask, capture_output=True, text=True, check=True).stdout.split()[:1]
    include = "--include=python3,python3-venv,git,ca-certificates"
    subprocess.run(["debootstrap", "--variant=minbase", include, "bookworm", draft / "root", *mirror], check=True)
    return _pack(draft / "root", draft / "base.tar")


def _pack(root, archive):
    shutil.copyfile("/etc/ssl/certs/ca-certificates.crt", root / "etc/ssl/certs/ca-certificates.crt")
    unused = [f"--exclude=./{path}/*" for path in ("var/cache/apt/archives", "usr/share/doc", "usr/share/locale")]
    subprocess.run(["tar", "--create", *unused, "--file", archive, "--directory", root, "."], check=True)
    return archive
