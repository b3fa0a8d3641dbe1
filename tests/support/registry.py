"""A package registry on loopback: fixed answers by path, and 404 for the rest."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.logins.add(self.headers.get("Authorization"))
        answer = self.server.files.get(self.path.replace("%2f", "%2F"), 404)
        status, body = (answer, b"{}") if isinstance(answer, int) else (200, answer)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        self.send_error(405)

    def log_message(self, *_):
        pass


@contextmanager
def serve_registry():
    """Yields a server with `.url`, `.asked`, `.logins` and `.files`, which maps a path to its body or to a status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.asked, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        server.logins, server.publish = set(), partial(_publish, server)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _publish(server, *releases):
    """Add releases, keeping those that the listings already have."""
    for path, body in (item for release in releases for item in release.items()):
        old = server.files.get(path)
        if old and path.startswith("/simple/"):
            server.files[path] = old + body
        elif old and isinstance(body, str):
            new = json.loads(body)
            server.files[path] = json.dumps(new | {"versions": json.loads(old)["versions"] | new["versions"]})
        else:
            server.files[path] = body


def mirror_variables(registry, folder):
    """What makes the registry a machine's only mirror."""
    own = {"PIP_INDEX_URL": f"{registry.url}/simple", "npm_config_registry": f"{registry.url}/npm"}
    return own | {"PIP_EXTRA_INDEX_URL": "", "UV_EXTRA_INDEX_URL": "", "NPM_CONFIG_USERCONFIG": str(folder / "no")}


def python_package(name, license_):
    """The files of a simple index that has version 1.0 of one package."""
    wheel = f"/files/{name}-1.0-py3-none-any.whl"
    return {
        f"/simple/{name}/": f'<a href="../..{wheel}#sha256=0">wheel</a>',
        f"{wheel}.metadata": f"Name: {name}\nLicense-Expression: {license_}\n",
    }
