"""A Docker engine that the tests start themselves, and a stand-in base image. Neither needs a container registry.

Both come from the machine's Debian mirror on first use. They and the engine's layers are kept in `.cache/engine`.
"""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import pytest

from tests.support.shared import ROOT

CACHE = (ROOT / ".cache/engine").resolve()  # runc refuses a root that lies behind a link.
PACKAGES = ("docker.io", "containerd", "runc", "tini")
DEBIAN_RELEASE = "trixie"
BASE_IMAGE = f"darner-test-base:{DEBIAN_RELEASE}"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"

# With these, the engine leaves the machine's network as it is. Containers have the networks `none` and `host`.
NO_NETWORKING = ("--bridge=none", "--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false")
# It also keeps its sockets and plugins out of the machine's /run and /opt, though it sees the tools in /opt.
PRIVATE_FOLDERS = (
    "mount --make-rshared / && mount -t tmpfs tmpfs /run && mkdir /run/opt /run/opt-work && "
    'mount -t overlay overlay -o lowerdir=/opt,upperdir=/run/opt,workdir=/run/opt-work /opt && exec "$@"'
)


class Engine:
    def __init__(self, folder, programs):
        self.socket = folder / "docker.sock"
        self.environ = {"DOCKER_HOST": f"unix://{self.socket}"}
        self._client = programs / "usr/bin/docker"
        self._client_settings = folder / "client"

    def run(self, *arguments, check=True, **options):
        """The docker command, aimed at this engine. A missing image is an error, and is asked of no registry."""
        if arguments[0] in ("run", "create"):
            arguments = (arguments[0], "--pull=never", *arguments[1:])
        env = {**self.environ, "DOCKER_CONFIG": str(self._client_settings), "DOCKER_BUILDKIT": "0"}
        done = subprocess.run([self._client, *map(str, arguments)], env=env, capture_output=True, text=True, **options)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def base_image(self):
        """A bare Debian like the Dockerfile's own base, which also trusts the machine's certificate authorities."""
        if self.run("image", "inspect", BASE_IMAGE, check=False).returncode:
            trust = f"--change=ENV SSL_CERT_FILE={CERTIFICATES} PIP_CERT={CERTIFICATES}"
            self.run("import", trust, _cached(f"{DEBIAN_RELEASE}.tar", _bootstrap), BASE_IMAGE)
        return BASE_IMAGE

    def build(self, tag, *options):
        """Builds the real Dockerfile on the stand-in base."""
        base = f"--build-arg=BASE={self.base_image()}"
        self.run("build", "--network=host", "--force-rm", base, f"--tag={tag}", *options, ROOT)
        return tag

    @cached_property
    def darner_image(self):
        return self.build("darner-test")

    @cached_property
    def python_image(self):
        """Debian with python3 and git, and nothing of Darner's."""
        return self.build("darner-test-system", "--target=system")

    def leftovers(self):
        """The containers, volumes and images of Darner's sandboxes."""
        labelled = ("--quiet", "--filter=label=darner.sandbox")
        found = self.run("ps", "--all", *labelled).stdout + self.run("volume", "ls", *labelled).stdout
        images = self.run("images", "--format={{.Repository}}", "darner-" + "?" * 32).stdout
        return (found + images).split()

    def remove_leftovers(self):
        """What a test run that was killed has left."""
        for container in self.run("ps", "--all", "--quiet").stdout.split():
            self.run("rm", "--force", container)
        for name in self.leftovers():
            self.run("volume", "rm", name, check=False)
            self.run("rmi", name, check=False)


@contextmanager
def start_engine():
    """Skips the test where an engine cannot be had."""
    if os.getuid() != 0 or not all(map(shutil.which, ("apt-get", "mmdebstrap", "unshare"))):
        pytest.skip("starting a Docker engine needs root, apt-get and mmdebstrap")
    programs = _cached("programs", _unpack_programs)
    with tempfile.TemporaryDirectory(prefix="engine-", ignore_cleanup_errors=True) as name, _kept_layers() as kept:
        folder = Path(name)
        engine = Engine(folder, programs)
        (folder / "daemon.json").write_text(json.dumps({"deprecated-key-path": str(folder / "key.json")}))
        own = [f"--{flag}={folder / flag}" for flag in ("exec-root", "pidfile")]
        own += [
            f"--data-root={kept or folder / 'data'}",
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
            engine.remove_leftovers()
            yield engine
        finally:
            daemon.terminate()
            daemon.wait()
            _remove_cgroups(folder.name)


@contextmanager
def _kept_layers():
    """The folder in which images outlive the engine, or None while another engine has it."""
    with (CACHE / "data.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            folder = CACHE / "data"
        except BlockingIOError:
            folder = None
        yield folder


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
    ask = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirror = subprocess.run(ask, capture_output=True, text=True, check=True).stdout.split()[:1]
    slim = [f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "info", "locale", "man")]
    trust = '--customize-hook=cp -r --parents /usr/local/share/ca-certificates "$1"'
    options = ["--quiet", "--variant=apt", "--mode=root", *slim, trust]
    subprocess.run(["mmdebstrap", *options, DEBIAN_RELEASE, draft / "base.tar", *mirror], check=True)
    return draft / "base.tar"
