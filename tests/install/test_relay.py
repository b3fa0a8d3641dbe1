import re

import pytest
import requests

from agent.install.mirror_proxy import open_relay
from agent.install.npm import NpmInstaller, mirror_for, read_config
from agent.install.python import PythonInstaller, requirement
from gates.license.dependency import Dependency
from tests.support.registry import serve_registry


def test_only_listed_files_pass_and_only_the_mirror_gets_its_password(registry):
    with serve_registry() as storage:
        registry.files = {"/simple/a/": f'<a href="{storage.url}/a.whl?sig=1#sha256=0">', "/private": "no"}
        storage.files = {"/a.whl?sig=1": "wheel", "/a.whl.metadata?sig=1": "metadata"}
        installer = PythonInstaller([registry.url.replace("//", "//ci:p%40ss@") + "/simple"], [])
        with open_relay(installer.listing) as relay:
            (link,) = re.findall(r'href="(.*?)#sha256=0"', requests.get(f"{relay.url}a/").text)
            assert [requests.get(link + end).text for end in ("", ".metadata")] == ["wheel", "metadata"]
            unlisted = [f"{relay.url}..%2Fprivate", f"{relay.url}a%3Fx", relay.url.replace(relay.prefix, "") + "a"]
            unlisted.append(re.sub(r"/file/\w+", "/file/0", link))
            assert {requests.get(url).status_code for url in unlisted} == {404}
            assert not requests.put(f"{relay.url}a", data="upload").ok
    assert (registry.asked, registry.logins, storage.logins) == (["/simple/a/"], {"Basic Y2k6cEBzcw=="}, {None})


@pytest.mark.parametrize(
    ("answer", "trouble"), [(401, "answered 401"), ("<html>", "cannot be read"), ("[]", "be read")]
)
def test_a_mirrors_trouble_is_named_without_its_address(registry, answer, trouble):
    registry.files = {"/a": answer}
    with open_relay(NpmInstaller({"registry": registry.url}).listing) as relay:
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
