"""The names under which tools and people keep secrets."""

import fnmatch
import re
from pathlib import Path

_FILES = (
    ".env .env.* *.env .envrc .dev.vars .secrets secrets secrets.* credentials credentials.* *credentials*.json "
    ".netrc _netrc .git-credentials .gitconfig .npmrc npmrc .yarnrc.yml .pypirc pip.conf auth.json auth.toml "
    "bunfig.toml .bunfig.toml settings.xml settings-security.xml .pgpass .my.cnf .htpasswd .vault-token "
    ".vault_pass* kubeconfig .ssh .gnupg .aws .azure .gcloud .kube .docker .terraform .terraformrc "
    "*.tfstate *.tfstate.* *.tfvars "
    "id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.jks *.keystore gha-creds-*.json service-account*.json"
)
_SOURCE_CODE = (".py", ".pyi", ".js", ".ts", ".rb", ".go", ".rs", ".h")
_PATTERN = "|".join(map(fnmatch.translate, _FILES.split()))
_BUNDLER_SETTINGS = (
    rb"(?m)^BUNDLE_(?:PATH|PATH__SYSTEM|BIN|GEMFILE|DEPLOYMENT|FROZEN|WITH|WITHOUT|ONLY|FORCE_RUBY_PLATFORM): .*"
)
_OWN_VARIABLES = r"(ANTHROPIC|ACTIONS|INPUT|JIRA)_.*|(GITHUB|GH|GH_ENTERPRISE)_TOKEN|AWS_BEARER_TOKEN_BEDROCK"


def is_credential_file(name: str) -> bool:
    return not name.endswith(_SOURCE_CODE) and re.match(_PATTERN, name.lower()) is not None


def without_credentials(path: Path) -> bytes | None:
    """The content of a settings file that tools need, less its logins. None for any other file.

    Bundler keeps the folder of the gems in the same file as the passwords of their sources.
    """
    if path.parts[-2:] != (".bundle", "config") or path.is_symlink() or not path.is_file():
        return None
    return b"\n".join([b"---", *re.findall(_BUNDLER_SETTINGS, path.read_bytes()), b""])


def is_own_credential(variable: str) -> bool:
    """Whether the variable may hold a key of Darner's or of the runner's."""
    return re.fullmatch(_OWN_VARIABLES, variable.upper()) is not None
