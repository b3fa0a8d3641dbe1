import base64
import hashlib
import json

import pytest

from agent.safety.redaction import Redactor
from gates.change import Change
from gates.secrets.gate import check
from tests.support.tokens import HEX, UPPER, noise

TOKEN = "ghp" + "_" + noise(36)
BEGIN, END = ("-----" + word + " RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
PASSWORD = "Tr0ub4" + "dor&3x"


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256", "typ": "JWT"}, claims))
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), noise(43)])


def blocking(files, before=None):
    return [f for f in check(Change.from_contents(before or {}, files)) if f.blocking]


@pytest.mark.parametrize(
    ("prefix", "rest"),
    [
        ("sk-ant-", f"api03-{noise(93)}AA"),
        ("sk-proj-", noise(120)),
        ("ghp_", noise(36)),
        ("github_pat_", f"11{noise(20)}_{noise(59)}"),
        ("glpat-", noise(20)),
        ("AKIA", noise(16, UPPER)),
        ("AIza", noise(35)),
        ("hf_", noise(34)),
        ("npm_", noise(36)),
        ("pypi-", f"AgEIcHlwaS5vcmc{noise(80)}"),
        ("xoxb-", f"204857392011-3928475610293-{noise(24)}"),
        ("https://hooks.slack.com/", f"services/T{noise(8, UPPER)}/B{noise(10, UPPER)}/{noise(24)}"),
        ("sk_live_", noise(24)),
        ("SG.", f"{noise(22)}.{noise(43)}"),
        ("dop_v1_", noise(64, HEX)),
        ("AccountKey=", f"{noise(86)}=="),
        ("ABSK", noise(120)),
        ("gsk_", noise(52)),
        ("dckr_pat_", noise(27)),
        ("sb_secret_", noise(31)),
        ("AGE-SECRET-KEY-", f"1{noise(58, UPPER)}"),
    ],
)
def test_a_known_format_blocks_once_and_is_not_printed(prefix, rest):
    [finding] = blocking({"tests/test_app.py": f'import os\nvalue = "{prefix}{rest}"\n'})
    assert (finding.rule, finding.line) == ("token", 2)
    assert rest[-12:] not in repr(finding)
    assert rest[-14:-2] not in Redactor().text(prefix + rest)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.py", f'x = "{TOKEN}"  # pragma: allowlist secret'),
        ("a.py", f'x = get("{TOKEN}")'),
        ("a.py", f"# old: {TOKEN}"),
        ("a.py", f"# \0\nx = '{TOKEN}'"),
        ("a.json", f'"first line\\n{TOKEN}"'),
        ("style.css", f"/* {TOKEN} */"),
        ("package-lock.json", f'"resolved": "https://{TOKEN}@git.corp/a.tgz"'),
        ("swagger.json", TOKEN),
        ("README.md", f"export GH_TOKEN={TOKEN}"),
        ("notes.txt", TOKEN.encode("utf-16")),
        ("id_rsa", f"{BEGIN}\n{noise(64)}\n{END}\n"),
        ("account.json", f'"private_key": "{BEGIN}\\n{noise(64)}\\n{END}"'),
        ("a.py", f'aws_secret_access_key = "{noise(40)}"'),
        (".env", f"AWS_SECRET_ACCESS_KEY={noise(20)}/{noise(19)}"),
        (".env", f"DB_PASSWORD={PASSWORD}"),
        ("settings.py", f'DB_PASSWORD: str = "{PASSWORD}"'),
        ("settings.py", f'SECRET_KEY = os.environ.get("SECRET_KEY", "{noise(50)}")'),
        ("config.yml", f"api_key: {noise(32, HEX)}"),
        ("config.json", f'{{"clientSecret": "{noise(32)}"}}'),
        ("main.go", f'apiToken := "{noise(40)}"'),
        ("App.java", f'config.setPassword("{PASSWORD}");'),
        ("settings.xml", f"<password>{PASSWORD}</password>"),
        (".npmrc", f"//npm.corp/:_authToken={noise(36)}"),
        ("a.js", f'headers = {{ Authorization: "Bearer {noise(40)}" }}'),
        ("a.js", f'const session = "{jwt(sub="service", role="admin")}"'),
        ("a.py", f'URL = "postgres://app:{PASSWORD}@db.corp.net/app"'),
        ("a.js", f'fetch("https://maps.corp.net/tiles?zoom=3&api_key={noise(32)}")'),
    ],
)
def test_a_secret_blocks_wherever_it_stands(path, content):
    assert len(blocking({path: content})) == 1


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("package-lock.json", f'"integrity": "sha512-{noise(30)}AKIA{noise(16, UPPER)}{noise(36)}=="'),
        ("requirements.txt", f"six==1.16.0 --hash=sha256:{noise(64, HEX)}"),
        ("go.sum", f"example.org/token v1.0.0 h1:{noise(43)}="),
        ("a.py", f'SHA256 = "{noise(64, HEX)}"\nCOMMIT = "{noise(40, HEX)}"'),
        ("a.py", 'REQUEST_ID = "3f2b8c1e-9d4a-4e7b-8a15-6c0d2f9e7b31"'),
        ("a.css", f"url(data:image/png;base64,{noise(4000)})"),
        ("a.py", 'KEY = "AKIA' + 'IOSFODNN7EXAMPLE"'),
        ("README.md", "export GH_TOKEN=ghp" + "_" + "x" * 36),
        ("README.md", "export GH_TOKEN=ghp" + "_1234567890abcdefghijklmnopqrstuvwxyz"),
        (
            ".env.example",
            "ANTHROPIC_API_KEY=sk-ant-" + "api03-your-key-goes-here-and-nowhere-else\nPASSWORD=changeme123",
        ),
        ("a.py", 'api_key = os.environ["API_KEY"]\npassword = args.password2\ntoken = fetch_token_v2(client)'),
        ("a.py", 'PASSWORD_FIELD = "password"\nsecret = "oauth2_client_secret"\ntoken = "ExpectedIdentifierToken"'),
        (
            "a.py",
            'password = "<your password>"\nAPI_KEY = "YOUR_API_KEY_HERE_123"\nnext_page_token = "' + noise(30) + '"',
        ),
        ("a.py", f'if line.startswith("{BEGIN}"):\n    pass'),
        ("a.py", 'URL = f"postgres://{user}:{password}@{host}/app"'),
        ("a.js", f'fetch("https://maps.corp.net/tiles?page_token={noise(32)}&api_key=YOUR_API_KEY")'),
        ("a.py", f'password = "$2b$12${noise(53)}"'),
        ("a.js", "const npm_configUserAgentForTheCurrentPackageManager = 1"),
        ("ci.yml", "token: ${{ secrets.GITHUB_TOKEN }}\npassword: $DB_PASSWORD_2\nsecret: /run/secrets/db1"),
        ("compose.yml", "DATABASE_URL: postgres://postgres:postgres@db:5432/app\nPOSTGRES_PASSWORD: postgres"),
        ("key.pub", f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{noise(48)} me@laptop"),
        ("cert.pem", f"-----BEGIN CERTIFICATE-----\n{noise(64)}\n-----END CERTIFICATE-----"),
        ("a.js", f'decode("{jwt(name="John Doe")}")'),
        ("tests/test_login.py", f'login(password="{PASSWORD}")\nSECRET_KEY = "{noise(40)}"'),
    ],
)
def test_checksums_and_placeholders_pass(path, content):
    assert blocking({path: content}) == []


def test_a_secret_that_was_already_there_is_not_the_changes():
    before = {"a.py": f'x = "{TOKEN}"\ny = 1\nz = 2\n'}
    assert blocking({"a.py": "y = 1\nz = 2\n", "b.py": f"token = '{TOKEN}'\n"}, before) == []


def test_a_replaced_private_key_blocks():
    assert blocking({"k": f"{BEGIN}\n{noise(64, seed=1)}\n{END}\n"}, {"k": f"{BEGIN}\n{noise(64)}\n{END}\n"})


def test_only_the_bases_baseline_counts():
    digest = hashlib.sha1(TOKEN.encode(), usedforsecurity=False).hexdigest()
    baseline = {".secrets.baseline": json.dumps({"results": {"a.py": [{"hashed_secret": digest}]}})}
    assert blocking(baseline | {"a.py": TOKEN}, baseline) == []
    assert len(blocking(baseline | {"a.py": TOKEN})) == 1


def test_a_secret_that_a_later_commit_removes_still_blocks(project):
    base = project.commit({"a.py": "x = 1\n"})
    leak = project.commit({"a.py": f'x = "{TOKEN}"\n'})
    project.commit({"a.py": "x = 2\n"})

    [finding] = check(Change.from_git(project.root / ".git", base, "HEAD"))

    assert finding.blocking
    assert leak[:10] in finding.message


def test_a_merge_answers_for_its_own_lines_and_not_for_those_it_brings(project):
    project.commit({"a.py": "x = 1\n"})
    project.git("branch", "topic")
    project.commit({"theirs.py": f'x = "{TOKEN}"\n'})
    project.git("switch", "topic")
    project.commit({"b.py": "y = 1\n"})
    project.git("merge", "--no-commit", "main")
    project.commit({"sneaked.py": f'x = "hf_{noise(34)}"\n'})
    project.commit({"sneaked.py": None})

    assert [f.path for f in check(Change.from_git(project.root / ".git", "main", "HEAD"))] == ["sneaked.py"]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


PLAIN = "purple" + "giraffe"
LOGIN = encoded(f"deployer:{PLAIN}")
GOOGLE = "AI" + "za" + noise(35)


@pytest.mark.parametrize(
    ("path", "template", "value", "placeholder"),
    [
        (".npmrc", "//npm.corp/:_auth=%s", LOGIN, "${NPM_AUTH}"),
        ("web/.npmrc", '_auth = "%s"\r', LOGIN, encoded("user:password")),
        (".npmrc", "//npm.corp/:_password=%s", encoded(PLAIN), encoded("changeme")),
        (".yarnrc.yml", 'npmAuthIdent: "%s"', f"deployer:{PLAIN}", "${LOGIN:-}"),
        (".pypirc", "[corp]\nusername = deployer\npassword = %s", PLAIN, "<password>"),
        (".netrc", "machine corp.net login deployer password %s", PLAIN, "PASSWORD"),
        (".git-credentials", "https://deployer:%s@corp.net", PLAIN, "$TOKEN"),
        (".pgpass", "db.corp.net:5432:*:app:%s", PLAIN, "postgres"),
        ("ci/docker.json", '{"auths": {"corp.net": {"auth": "%s"}}}', LOGIN, ""),
        (".bundle/config", 'BUNDLE_GEMS__CORP__NET: "deployer:%s"', PLAIN, "changeme"),
        (".cargo/credentials.toml", 'token = "%s"', PLAIN, "your-token"),
        (".mvn/settings.xml", "<password>%s</password>", PLAIN, "${env.REPO_PASSWORD}"),
        ("NuGet.Config", '<add key="ClearTextPassword" value="%s" />', PLAIN, "%FEED_PASSWORD%"),
        ("rclone.conf", "[backup]\npass = %s", PLAIN, ""),
        ("a.js", 'auth("Basic %s")', LOGIN, encoded("user:password")),
        ("Dockerfile", "RUN npm config set _auth %s", LOGIN, "$NPM_AUTH"),
        ("a.py", 'headers = {"Authorization": "Basic %s"}', encoded("ci:k9mq2x"), encoded("ci:secret")),
        ("kube.yml", "client-key-data: %s", encoded(f"{BEGIN}\n{noise(64)}\n{END}"), encoded(BEGIN)),
        ("pull.yml", ".dockerconfigjson: %s", encoded(json.dumps({"auth": LOGIN})), encoded('{"auths": {}}')),
    ],
)
def test_a_tools_login_blocks_and_its_placeholder_does_not(path, template, value, placeholder):
    [finding] = blocking({path: template % value})
    assert value not in repr(finding)
    assert blocking({path: template % placeholder}) == []


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("firebase.js", f'const config = {{\n  apiKey: "{GOOGLE}",\n  authDomain: "shop.firebaseapp.com",\n}};'),
        ("app.ts", f'initializeApp({{ apiKey: "{GOOGLE}", projectId: "shop" }})'),
        ("map.html", f'<iframe src="https://www.google.com/maps/embed/v1/place?key={GOOGLE}&q=Oslo">'),
        ("app/google-services.json", f'"current_key": "{GOOGLE}"'),
        (".env", f"VITE_FIREBASE_API_KEY={GOOGLE}"),
        ("index.html", f'<script src="https://maps.googleapis.com/maps/api/js?key={GOOGLE}"></script>'),
        (
            "AndroidManifest.xml",
            f'<meta-data android:name="com.google.android.geo.API_KEY"\n android:value="{GOOGLE}"/>',
        ),
        ("db.js", f'createClient(url, "{jwt(iss="supabase", role="anon")}")'),
        ("site.config.js", f'algolia: {{\n  appId: "A1",\n  apiKey: "{noise(32, HEX)}",\n}}'),
        (".env", f"NEXT_PUBLIC_ANALYTICS_TOKEN={noise(32)}"),
        ("stats.js", f'const apiKey = "phc_{noise(43)}"'),
    ],
)
def test_a_key_that_is_public_by_design_only_warns(path, content):
    [finding] = check(Change.from_contents({}, {path: content}))
    assert (finding.rule, finding.blocking) == ("public-key", False)
    assert "Revoke" not in finding.message


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("ai.js", f'const client = new GoogleGenAI({{ apiKey: "{GOOGLE}" }})'),
        ("firebase.js", f'authDomain: "shop.firebaseapp.com",\ngeminiKey: "{GOOGLE}",'),
        (".env", f"VITE_GEMINI_API_KEY={GOOGLE}"),
        (".env", f"NEXT_PUBLIC_GITHUB_TOKEN={TOKEN}"),
        (".env", f"REACT_APP_CLIENT_SECRET={noise(32)}"),
        ("db.js", f'createClient(url, "{jwt(iss="supabase", role="service_role")}")'),
    ],
)
def test_a_secret_in_a_public_place_still_blocks(path, content):
    assert len(blocking({path: content})) == 1


def test_a_replaced_public_key_is_told_by_the_unchanged_lines_around_it():
    config = 'apiKey: "%s",\nprojectId: "shop",\nappId: "1",\nauthDomain: "shop.firebaseapp.com",\n'
    assert blocking({"a.js": config % GOOGLE}, {"a.js": config % ""}) == []
