import json
import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from agent.install.installer import NotSupplied
from agent.install.mirror_proxy import open_relay
from agent.install.mirrors import NpmIndex, PythonIndex, find_index, mirror_for, read_config
from agent.install.python_needs import requirement
from gates.license.dependency import Dependency
from tests.support.registry import serve_registry


def test_only_listed_files_pass_and_only_the_mirror_gets_its_password(registry):
    with serve_registry() as storage:
        registry.files = {"/simple/a/": f'<a href="{storage.url}/a.whl?sig=1#sha256=0">', "/private": "no"}
        storage.files = {"/a.whl?sig=1": "wheel", "/a.whl.metadata?sig=1": "metadata"}
        installer = PythonIndex([registry.url.replace("//", "//ci:p%40ss@") + "/simple", "file:///not/served"])
        with open_relay(installer.listing) as relay:
            (link,) = re.findall(r'href="(.*?)#sha256=0"', requests.get(f"{relay.url}a/").text)
            assert [requests.get(link + end).text for end in ("", ".metadata")] == ["wheel", "metadata"]
            unlisted = [f"{relay.url}..%2Fprivate", f"{relay.url}a%3Fx", relay.url.replace(relay.prefix, "") + "a"]
            unlisted.append(re.sub(r"/file/\w+", "/file/0", link))
            assert {requests.get(url).status_code for url in unlisted} == {404}
            assert not requests.put(f"{relay.url}a", data="upload").ok
    assert (registry.asked, registry.logins, storage.logins) == (["/simple/a/"], {"Basic Y2k6cEBzcw=="}, {None})


def test_a_source_release_is_listed_for_lock_files_but_never_served(registry):
    registry.files = {"/a/": '<a href="a-1.tar.gz">', "/a/a-1.tar.gz": "code"}
    with open_relay(PythonIndex([registry.url]).listing) as relay:
        (link,) = re.findall(r'href="(.*?)"', requests.get(f"{relay.url}a/").text)
        assert (requests.get(link).status_code, relay.original(link)) == (404, f"{registry.url}/a/a-1.tar.gz")


def test_a_tarball_that_a_lock_file_names_is_served_only_if_the_mirror_lists_it(registry):
    listing = {"versions": {"1.0.0": {"dist": {"tarball": "/blobs/7"}}}}
    registry.files = {"/@s%2Fa": json.dumps(listing), "/blobs/7": "tarball", "/@s/a/-/a-2.0.0.tgz": "unlisted"}
    with open_relay(NpmIndex({"registry": registry.url}).listing) as relay:
        assert requests.get(f"{relay.url}@s/a/-/a-1.0.0.tgz").text == "tarball"
        assert requests.get(f"{relay.url}@s/a/-/a-2.0.0.tgz").status_code == 404


def test_releases_are_the_final_ones_in_order(registry):
    files = ["a-10.0-py3-none-any.whl", "a-9.0-py3-none-any.whl", "a-11.0rc1-py3-none-any.whl", "a-8.0.tar.gz"]
    versions = {version: {"dist": {"tarball": "x"}} for version in ("10.0.0", "9.0.0", "11.0.0-rc.1")}
    registry.files = {
        "/simple/a/": "".join(f'<a href="{file}#sha256=0">' for file in files),
        "/a": json.dumps({"versions": versions, "time": {"9.0.0": "2020-01-02T03:04:05.000Z"}}),
    }
    assert PythonIndex([f"{registry.url}/simple"]).releases("a") == [("9.0", None), ("10.0", None)]
    first, second = NpmIndex({"registry": registry.url}).releases("a")
    assert (first.version, first.published.year, second) == ("9.0.0", 2020, ("10.0.0", None))


@pytest.mark.parametrize(
    ("answer", "trouble"), [(401, "answered 401"), ("<html>", "cannot be read"), ("[]", "be read")]
)
def test_a_mirrors_trouble_is_named_without_its_address(registry, answer, trouble):
    registry.files = {"/a": answer}
    with open_relay(NpmIndex({"registry": registry.url}).listing) as relay:
        assert requests.get(f"{relay.url}a").status_code == 502
    assert trouble in relay.trouble
    assert "127.0.0.1" not in relay.trouble


def test_npmrc_names_a_registry_and_a_token_for_each_scope():
    users = "registry = https://all.invalid/\r\n//own.invalid/:_authToken=${TOKEN}\r\n; //all.invalid/:_auth=old\r\n"
    config = read_config([users, '@acme:registry="https://own.invalid/npm/"'], {"TOKEN": "t0"})
    scoped, plain = mirror_for("@acme/ui", config), mirror_for("left-pad", config)
    assert (scoped.url, scoped.authorization) == ("https://own.invalid/npm", "Bearer t0")
    assert (plain.url, plain.authorization) == ("https://all.invalid", None)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (">=1, <3", "a>=1,<3"),
        ("*", "a"),
        ("1.*", "a==1.*"),
        ("^1.2", "a>=1.2,==1.*"),
        ("^0.2.3", "a>=0.2.3,==0.2.*"),
        ("~1.2.3", "a>=1.2.3,==1.2.*"),
        ("~=1.2", "a~=1.2"),
    ],
)
def test_a_range_reaches_pip_in_pips_own_words(written, meant):
    assert requirement(Dependency("python", "a", range=written), []) == meant


def test_requests_to_a_mirror_share_a_connection():
    clients = []

    class KeepsAlive(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            clients.append(self.client_address)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
            self.close_connection = len(clients) == 3

    with ThreadingHTTPServer(("127.0.0.1", 0), KeepsAlive) as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.01,), daemon=True).start()
        with open_relay(NpmIndex({"registry": f"http://127.0.0.1:{mirror.server_port}"}).listing) as relay:
            assert [requests.get(relay.url + name).text for name in "abc"] == ["{}"] * 3
        mirror.shutdown()
    assert len(set(clients)) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_an_npmrc_reads_the_same_however_it_was_saved(registry, tmp_path, encoding, line_end):
    registry.files, address = {"/a": "{}"}, registry.url.removeprefix("http:")
    lines = [f"registry={registry.url} ; ours", f"{address}/:username=ci", f'{address}/:_password = "cEBzcw=="']
    index = find_index("npm", tmp_path, line_end.join(lines).encode(encoding), {"HOME": str(tmp_path)}, str)
    assert (index.releases("a"), registry.logins) == ([], {"Basic Y2k6cEBzcw=="})


@pytest.mark.parametrize("address", ["https://[", "mirror.invalid/simple", "file:///packages"])
def test_an_address_that_is_no_mirrors_is_named_as_the_cause(tmp_path, address):
    with pytest.raises(NotSupplied, match="not an http or https address"):
        mirror_for("a", {"registry": address})
    with pytest.raises(NotSupplied, match="not an http or https address"):
        find_index("python", tmp_path, b"", {"PIP_INDEX_URL": address}, str)


@pytest.mark.parametrize(
    ("time", "published"), [([1], None), ({"1.0.0": "2020-01-02"}, datetime(2020, 1, 2, tzinfo=UTC))]
)
def test_a_release_has_a_date_that_can_be_compared_or_none(registry, time, published):
    registry.files = {"/a": json.dumps({"versions": {"1.0.0": {"dist": {"tarball": "x"}}}, "time": time})}
    assert NpmIndex({"registry": registry.url}).releases("a") == [("1.0.0", published)]
