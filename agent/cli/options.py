"""Flags that stand for settings: `--test-command` overrides `test_command`."""

import argparse

from agent.config.settings import Settings

_PREFIX = "setting:"


def add_settings_flags(parser: argparse.ArgumentParser, *keys: str) -> None:
    group = parser.add_argument_group("settings", "These override .github/darner.yml.")
    for key in keys:
        summary = " ".join((Settings.model_fields[key].description or "").split()).split(". ")[0]
        group.add_argument(
            f"--{key.replace('_', '-')}", dest=_PREFIX + key, metavar="VALUE", help=summary.replace("%", "%%")
        )
    group.add_argument("--set", action="append", default=[], type=_pair, metavar="KEY=VALUE", help="any other setting")


def overrides(args: argparse.Namespace) -> dict[str, object]:
    flags = {name.removeprefix(_PREFIX): value for name, value in vars(args).items() if name.startswith(_PREFIX)}
    return dict(getattr(args, "set", [])) | {key: value for key, value in flags.items() if value is not None}


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    return key.strip(), value
