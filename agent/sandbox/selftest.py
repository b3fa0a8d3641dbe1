"""Checks from inside that isolation holds, before any of the repository's code runs."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

DONE = "self-test done"


def script(canary: str) -> str:
    """Shell built-ins that print one line for each hole. `canary` is a file that exists outside the sandbox."""
    checks = [
        f"[ -e {shlex.quote(canary)} ] && echo 'hole: files outside the copy can be read'",
        "[ -S /var/run/docker.sock ] && echo 'hole: the Docker socket is in reach'",
        "[ -w . ] || echo 'hole: the copy cannot be written to'",
        "[ -w /usr ] && echo 'hole: the system can be written to'",
        "while read -r device _; do case $device in Iface|lo) ;; *) echo 'hole: there is a network';; esac; "
        "done < /proc/net/route",
        "while read -r key value; do case $key$value in CapEff:*[!0]*) echo 'hole: commands have capabilities';; "
        "NoNewPrivs:0) echo 'hole: commands can gain privileges';; esac; done < /proc/self/status",
    ]
    for kind, what in (("pid", "processes"), ("net", "network")):
        with suppress(OSError):
            own = Path(f"/proc/self/ns/{kind}").readlink()
            shared = f"[ \"$(readlink /proc/self/ns/{kind})\" = '{own}' ]"
            checks.append(f"{shared} && echo 'hole: commands share the {what} of Darner'")
    return "\n".join([*checks, f"echo {DONE}"])


def holes(lines: Sequence[str]) -> list[str]:
    found = sorted({line.removeprefix("hole: ") for line in lines if line.startswith("hole: ")})
    return found if DONE in lines else [*found, f"a shell does not run in it ({' '.join(lines)[:300]})"]
