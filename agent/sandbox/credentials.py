"""The names under which tools and people keep secrets."""

import fnmatch
import re

_FILES = (
    ".env .env.* *.env .envrc .dev.vars .secrets secrets secrets.* credentials credentials.* *credentials*.json "
    ".netrc _netrc .git-credentials .gitconfig .npmrc npmrc .yarnrc.yml .pypirc pip.conf auth.json auth.toml "
    "settings.xml settings-security.xml .pgpass .my.cnf .htpasswd .vault-token .vault_pass* kubeconfig "
    ".ssh .gnupg .aws .azure .gcloud .kube .docker .terraform .terraformrc *.tfstate *.tfstate.* *.tfvars "
    "id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.jks *.keystore gha-creds-*.json service-account*.json"
)
_SOURCE_CODE = (".py", ".pyi", ".js", ".ts", ".rb", ".go", ".rs", ".h")
_PATTERN = "|".join(map(fnmatch.translate, _FILES.split()))
_OWN_VARIABLES = r"(ANTHROPIC|ACTIONS|INPUT|JIRA)_.*|(GITHUB|GH|GH_ENTERPRISE)_TOKEN|AWS_BEARER_TOKEN_BEDROCK"


def is_credential_file(name: str) -> bool:
    return not name.endswith(_SOURCE_CODE) and re.match(_PATTERN, name.lower()) is not None


def is_own_credential(variable: str) -> bool:
    """Whether the variable may hold a key of Darner's or of the runner's."""
    return re.fullmatch(_OWN_VARIABLES, variable.upper()) is not None
