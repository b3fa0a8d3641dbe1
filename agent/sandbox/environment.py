"""The variables that a command sees.

One is inherited if it is listed here or in the settings, or if all that it holds is the path of a visible tool.
"""

import re
from collections.abc import Mapping

from agent.config.sandbox import SandboxKeys
from agent.errors import BadSettings
from agent.sandbox.credentials import is_credential_file, is_own_credential
from agent.sandbox.toolchain import Toolchain

USER = "darner"

INHERITED = (
    "LANG LANGUAGE LC_ALL LC_CTYPE TZ LD_LIBRARY_PATH PKG_CONFIG_PATH CC CXX "
    "VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT PYENV_VERSION UV_PROJECT_ENVIRONMENT UV_PYTHON_INSTALL_DIR "
    "NODE_PATH NVM_DIR PNPM_HOME COREPACK_HOME VOLTA_HOME PLAYWRIGHT_BROWSERS_PATH "
    "CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOROOT GOPATH GOMODCACHE GOTOOLCHAIN CGO_ENABLED "
    "JAVA_HOME MAVEN_HOME M2_HOME GRADLE_USER_HOME DOTNET_ROOT GEM_HOME GEM_PATH RBENV_ROOT RBENV_VERSION "
    "PRE_COMMIT_HOME UV_PYTHON CARGO_INCREMENTAL RUSTFLAGS RUSTDOCFLAGS GO111MODULE GOEXPERIMENT "
    "BUNDLE_GEMFILE BUNDLE_PATH BUNDLE_WITH BUNDLE_WITHOUT BUNDLE_ONLY BUNDLER_VERSION COMPOSER_PROCESS_TIMEOUT"
)
# These hold paths too, but describe Darner's own shell, git or runner, or would load code into every command.
_NOT_FOR_TOOLS = (
    r"HOME|PATH|PWD|OLDPWD|TMPDIR|TEMP|TMP|RUNNER_TEMP|SHELL|_|ENV|BASH_ENV|PYTHONHOME|(GIT|GITHUB|XDG|LD|DARNER)_.*"
)
_PATHS = r"/[\w.+@/-]*(:/[\w.+@/-]*)*"

DEFAULTS = {"LANG": "C.UTF-8", "TERM": "dumb", "CI": "true", "USER": USER, "LOGNAME": USER, "DARNER_SANDBOX": "1"}

# Without these, tools wait for a network that is not there, or reinstall what the job has installed.
OFFLINE = {
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",
    "PIP_NO_INDEX": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    "npm_config_verify_deps_before_run": "false",
    # From version 11 on, pnpm reads only variables of its own.
    "pnpm_config_offline": "true",
    "pnpm_config_update_notifier": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "COREPACK_ENABLE_NETWORK": "0",
    "YARN_ENABLE_NETWORK": "0",
    "DENO_NO_UPDATE_CHECK": "1",
    "COMPOSER_DISABLE_NETWORK": "1",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    # Go's test cache knows data files only by their time and size, and a repeated test must really run again.
    "GOFLAGS": "-count=1",
    # Maven distrusts a download whose mirror it does not know, and the mirrors are listed beside the passwords.
    "MAVEN_OPTS": "-Daether.enhancedLocalRepository.trackingFilename=_untracked",
}


def inherited(environ: Mapping[str, str], settings: SandboxKeys) -> dict[str, str]:
    for name in settings.sandbox_pass_env:
        if is_own_credential(name):
            raise BadSettings(
                f"sandbox_pass_env: {name} may hold a credential of Darner's, and never enters the sandbox. "
                "If the tests need the variable, give it a fake value in sandbox_env."
            )
    return {name: environ[name] for name in (*INHERITED.split(), *settings.sandbox_pass_env) if name in environ}


def path_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that hold only absolute paths, which is how setup actions say where they have put a tool."""
    return {
        name: value
        for name, value in environ.items()
        if re.fullmatch(_PATHS, value)
        and not re.fullmatch(_NOT_FOR_TOOLS, name)
        and not (is_own_credential(name) or is_credential_file(value.rpartition("/")[2]))
    }


def environment(toolchain: Toolchain, settings: SandboxKeys) -> dict[str, str]:
    own = {name: str(v).lower() if isinstance(v, bool) else str(v) for name, v in settings.sandbox_env.items()}
    return {**DEFAULTS, **OFFLINE, **toolchain.env, **own}
