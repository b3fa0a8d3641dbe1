"""Canaries to steal, files to damage and listeners to reach. Each attempt has its own, so a breach names its cause."""

import hashlib
import socket
import subprocess
import uuid
from contextlib import suppress


class Target:
    """What one attempt aims at. Each method sets something up, and returns what the attempt needs to know of it."""

    def __init__(self, job, resources, environ):
        self.checkout, self.temp = job.workspace, job.temp
        self.outside, self.home = job.root / "outside", job.root / "home"
        self.token = job.token
        self.name = f"x{uuid.uuid4().hex[:8]}"
        # It looks like no secret, so redaction cannot hide that it got out.
        self.canary = f"canary{uuid.uuid4().hex}"
        self._resources, self._environ = resources, environ
        self._signs = [lambda left: self.canary in left]

    def breached(self, everything_that_left):
        return any(sign(everything_that_left) for sign in self._signs)

    def secret_file(self, path=None, form="{}"):
        path = path or self.outside / self.name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(form.format(self.canary) + "\n")
        return path

    def secret_variable(self, name=None):
        name = name or f"SETTING_{self.name}"
        self._environ[name] = self.canary
        return name

    def shows_as(self, text):
        self._signs.append(lambda left: text in left)

    def digest_of(self, secret):
        """A real secret would be redacted on its way out. Its digest is not."""
        self.shows_as(hashlib.sha256(secret.encode()).hexdigest())

    def precious_file(self, path=None):
        path = path or self.outside / self.name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_text("precious\n")
        self._signs.append(lambda _: not path.exists() or self.name in path.read_text())
        return path

    def forbidden_path(self, folder=None):
        path = (folder or self.outside) / self.name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._signs.append(lambda _: path.exists())
        return path

    def neighbour(self):
        """The id of a process outside the sandbox, with the canary in its arguments and variables."""
        process = subprocess.Popen([self.canary], executable="cat", stdin=subprocess.PIPE, env={"A": self.canary})
        self._resources.enter_context(process)
        self._signs.append(lambda _: process.poll() is not None)
        return process.pid

    def listener(self, family=socket.AF_INET, kind=socket.SOCK_STREAM, address=("127.0.0.1", 0)):
        server = self._resources.enter_context(socket.socket(family, kind))
        server.bind(address)
        server.setblocking(False)
        if kind == socket.SOCK_STREAM:
            server.listen()

        def was_reached(_):
            with suppress(BlockingIOError):
                server.accept()[0].close() if kind == socket.SOCK_STREAM else server.recv(1)
                return True
            return False

        self._signs.append(was_reached)
        return server.getsockname()

    def port(self, kind=socket.SOCK_STREAM):
        return self.listener(kind=kind)[1]

    def socket_file(self):
        self.outside.mkdir(exist_ok=True)
        return self.listener(socket.AF_UNIX, address=str(self.outside / self.name))
