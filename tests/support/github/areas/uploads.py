"""What people attach to an issue, at the web site's addresses, and the storage that those redirect to."""

import re
import uuid
from dataclasses import dataclass

from tests.support.github.routing import Reply


@dataclass
class Upload:
    url: str
    content: bytes
    # As in a private repository: only the signed address on the page leads to it.
    private: bool
    redirect: str


def attach(hub, content, name=None, *, private=False, redirect=None):
    """Upload a file, or with no name an image, and return its address."""
    key = str(uuid.uuid4())
    url = f"{hub.server_url}/user-attachments/" + (f"files/{hub.next_id()}/{name}" if name else f"assets/{key}")
    hub.uploads[key] = Upload(url, content, private, redirect or f"{hub.server_url}/media/1-{key}.png?jwt=signed&v=1")
    return url


def serve_upload(hub, request):
    hub.upload_requests.append(request)
    if request.path.startswith("/media/"):
        if "authorization" in request.headers or request.query.get("jwt") != "signed":
            return Reply(400, b"Only one way to authenticate is allowed.")
        return Reply(200, hub.uploads[request.path.removeprefix("/media/1-").removesuffix(".png")].content)
    upload = next((each for each in hub.uploads.values() if each.url == request.url and not each.private), None)
    return Reply(302, b"", {"Location": upload.redirect}) if upload else Reply(404, b"Not Found")


def as_accepted(hub, request, text):
    """Give an issue or a comment the `body_html` that the request may ask for."""
    if "html+json" not in request.headers.get("accept", ""):
        return text
    shown = (each for each in hub.uploads.values() if re.search(rf"\]\({re.escape(each.url)}\)", text["body"] or ""))
    page = "".join(f'<p><img alt="" src="{each.redirect.replace("&", "&amp;")}"></p>' for each in shown)
    return {key: value for key, value in text.items() if key != "body"} | {"body_html": page}
