"""What can be said of a claim from its files alone, before anything runs."""

from agent.domain.proof import ProofKind
from agent.install.declarations import ManifestFile, declares_packages
from agent.proof.claim import Claim
from agent.proof.layers import Layers, ends_of
from agent.proof.syntax import same_code
from agent.text import listed
from gates.change import Change, FileChange
from gates.paths import is_docs


def shape_reasons(claim: Claim, change: Change, layers: Layers) -> list[str]:
    if not change.files:
        return ["Nothing changed. Only files that git tracks count, so a fix in an ignored file is no fix."]
    if claim.kind is ProofKind.DOCS:
        code = [end.path for file in change.files for end in ends_of(file) if not _is_prose(end)]
        return [f"A docs-only change may not touch code, and this one changes {listed(code)}."] if code else []
    if claim.kind is ProofKind.TESTS:
        code = [file.path for file in layers.source if not _is_prose(file) and not _only_equips_tests(file)]
        return (
            [f"A change of the kind `tests` may not touch source, and this one changes {listed(code)}."] if code else []
        )
    if claim.kind in (ProofKind.DEPENDENCY, ProofKind.UNTESTED):
        return []
    # What is red may be a test file's lint, or a test that was named as wrong.
    if claim.kind is ProofKind.RED_CHECK or (claim.kind is ProofKind.RED_TEST and claim.expect_changes):
        return []
    if any(_is_edit(file, claim.kind) for file in layers.source):
        return []
    return [
        "The change edits no source: only tests, their configuration, docs or comments. The fix must be in a file that "
        "git tracks; an ignored or uncommitted one is not tested. Tests alone are of the kind `tests`."
    ]


def _is_prose(file: FileChange) -> bool:
    if file.is_symlink or file.is_submodule:
        return False
    return is_docs(file.path) or (
        file.old != file.new and same_code(file.path, file.old, file.new, docstrings_count=False)
    )


def _only_equips_tests(file: FileChange) -> bool:
    """Tell whether a file is ignore rules, or a manifest that at most gains packages, such as a test helper."""
    if not declares_packages(file.path):
        return file.path.rpartition("/")[2] == ".gitignore"
    old, new = (ManifestFile(file.path, text) for text in (file.old_text, file.new_text))
    return new.is_lock or old.entries < new.entries


def _is_edit(file: FileChange, kind: ProofKind) -> bool:
    # Markdown deeper in the tree may be a template or a prompt.
    is_manual = is_docs(file.path) and ("/" not in file.path or file.path.startswith(("doc/", "docs/")))
    if is_manual or file.path.rpartition("/")[2] == ".gitignore":
        return False
    is_comment_only = file.old != file.new and not file.is_renamed and same_code(file.path, file.old, file.new)
    return kind is ProofKind.REFACTOR or not is_comment_only
