"""The proof for red lint, types or build: the command now succeeds, with the base's configuration."""

import re
from collections.abc import Iterator

from agent.domain.proof import Check
from agent.errors import BadSettings
from agent.proof.casts import added_casts, without_casts
from agent.proof.claim import Claim
from agent.proof.executor import SuiteExecutor
from agent.proof.layers import TreeEdits, ends_of, is_one_of, overlaid, scripts_of
from agent.proof.sections import Topic, is_shared, with_settings
from agent.sandbox.base import Completed
from agent.text import listed, shorten
from gates.change import Change
from gates.manifests import CHECK_KEYS
from gates.tamper.suppressions import added_suppressions

_CONFIG = re.compile(
    r"""(?:.*/)?(?: \.?(?:ruff|ty|pyrefly|clippy|rustfmt|golangci)\.(?:toml|ya?ml|json) | \.?mypy\.ini | \.flake8
          | \.?pylintrc(?:\.toml)? | \.isort\.cfg | tox\.(?:ini|toml) | noxfile\.py | \.pre-commit-config\.yaml
          | (?:pyright|[tj]s)config(?:\.[\w-]+)*\.json | biome\.jsonc? | \.editorconfig | \.\w*ignore
          | \.(?:eslint|prettier|stylelint|oxlint|markdownlint|yamllint|shellcheck)[\w.-]*
          | (?:eslint|prettier|stylelint)\.config\.\w+ | eslint-suppressions\.json | \.rubocop(?:_todo)?\.yml
          | checkstyle[\w-]*\.xml | \.clang-(?:format|tidy) | \.cargo/config(?:\.toml)? | \.npmrc
        )""",
    re.VERBOSE,
)
_NOT_FOUND = 127
_OUTPUT_CHARACTERS = 1500


def base_configuration(change: Change, check: Check) -> TreeEdits:
    """What turns the candidate's configuration of checkers back into the base's."""
    overlay, topic = TreeEdits(), Topic(CHECK_KEYS, check.command)
    scripts = scripts_of(change, check.command) | set(
        re.findall(r"(?:--config(?:-file)?|--rcfile)[= ](\S+)", check.command)
    )
    # A new module of the checker's name is what `python -m` would start.
    impostors = {
        f"{module}{end}" for module in re.findall(r"\s-m\s+(\w+)", check.command) for end in (".py", "/__main__.py")
    }
    for file in (end for one in change.files for end in ends_of(one)):
        if (
            _CONFIG.fullmatch(file.path)
            or is_one_of(file.path, scripts)
            or (file.old is None and file.path in impostors)
        ):
            overlay.taken.append(file.path)
        elif is_shared(file.path):
            old, new = file.old or b"", file.new or b""
            if (with_old := with_settings(file.path, new, old, topic)) != with_settings(file.path, new, new, topic):
                overlay.written[file.path] = with_old
    return overlay


def check_reasons(bench: SuiteExecutor, claim: Claim, check: Check, change: Change) -> Iterator[str]:
    for finding in added_suppressions(change):
        yield f"{finding.path}:{finding.line} silences the checker. Remove that and fix the code. {finding.message}"
    overlay = base_configuration(change, check)
    guarded = overlaid(bench.repo, claim.tree, overlay, claim.before)
    for done in range(bench.settings.proof_repeats):
        before, after = bench.in_parallel(
            [lambda: _run(bench, check, claim.before), lambda: _run(bench, check, guarded)]
        )
        if before.exit_code == after.exit_code == _NOT_FOUND:
            raise BadSettings(f"`{check.command}` does not start in the sandbox. Install it first.\n{_end(before)}")
        if _succeeded(before) or not _succeeded(after):
            mixed = f"`{check.command}` gave mixed results when repeated, and luck counts for nothing."
            yield mixed if done else _why_not_fixed(check, overlay, before, after)
            return
        if done and not bench.has_time_for(10 * (before.seconds + after.seconds)):
            break
    if overlay and not _succeeded(as_pushed := _run(bench, check, claim.tree)):
        yield f"`{check.command}` fails with the change's own configuration.\n{_end(as_pushed)}"
    yield from _cast_reasons(bench, check, change, guarded)


def _cast_reasons(bench: SuiteExecutor, check: Check, change: Change, tree: str) -> Iterator[str]:
    """Object to new casts and non-null marks if the check fails without them."""
    casts = added_casts(change.files)
    files = {
        file.path: without_casts(file.new or b"", own)
        for file in change.files
        if (own := [cast for cast in casts if cast.path == file.path])
    }
    if files and not _succeeded(done := _run(bench, check, bench.repo.with_files(tree, files))):
        places = listed(list(dict.fromkeys(f"{cast.path}:{cast.line}" for cast in casts)))
        yield (
            f"The cast or non-null mark at {places} silences the checker: `{check.command}` fails without it. "
            f"Check the value, or correct its type.\n{_end(done)}"
        )


def _why_not_fixed(check: Check, overlay: TreeEdits, before: Completed, after: Completed) -> str:
    if _succeeded(before):
        return f"`{check.command}` succeeds without the change too, so the change cannot be shown to fix it."
    files = listed([*overlay.taken, *overlay.written])
    condition = f" with {files} as the base has it. Fix the code, not the configuration" if overlay else ""
    return f"`{check.command}` still fails{condition}.\n{_end(after)}"


def _run(bench: SuiteExecutor, check: Check, tree: str) -> Completed:
    with bench.workspace.copy(tree) as copy:
        if check.command != bench.settings.build_command:
            bench.build(copy)  # If that fails and matters, the check says so.
        return copy.run(check.command, folder=check.folder, env=check.env, timeout=max(bench.seconds_left / 3, 1))


def _succeeded(done: Completed) -> bool:
    return not done.exit_code and not done.timed_out


def _end(done: Completed) -> str:
    return shorten(done.output.strip(), _OUTPUT_CHARACTERS)
