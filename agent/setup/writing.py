"""The text of the workflow, of the settings, and of the job that is added to the user's own CI."""

import io
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from agent.ci.workflow.literal import literal
from agent.ci.workflow.standalone import CHECKOUT, is_own_checkout
from agent.config.settings import Settings
from agent.config.yamlfile import line_of, read_yaml
from agent.errors import BadInput
from agent.project.ci_job import CiJob
from agent.publish.conventions.ci import WAIT_INPUT
from agent.setup.job import JobSetup, Yaml
from agent.setup.red_ci_job import red_ci_steps

RED_CI_JOB = "darner"
_UPLOAD = "actions/upload-artifact"
_USES = re.compile(r"""(?m)^([ \t]*(?:- +)?uses: *)["']?([\w./-]+@[^\s"'#]+)["']?([ \t]+#[^\r\n]*)?""")
_PLAIN_LINE = re.compile(r"\w+: (?:\w+|\{\})\n")
_PINNED = re.compile(r"@[0-9a-f]{40}$")
_WRITES = {"contents": "the code, and the branch", "pull-requests": "the pull request", "issues": "the comment"}
_REASONS = _WRITES | {"actions": "CI's runs, logs and reports"}
_BY_HAND = "github.event_name == 'workflow_dispatch'"
_WAITS = f"github.event.inputs.{WAIT_INPUT}"
_WAIT_DESCRIPTION = "Leave empty. Darner sets it to wait for CI."
_TEAM_EVENTS = {
    "issue_comment": "created",
    "pull_request_review": "submitted",
    "pull_request_review_comment": "created",
}
_COMMENTS = {
    "  issue_comment:": "zizmor: ignore[dangerous-triggers] `route` checks the sender first.",
    "  push:": "to resolve conflicts in Darner's pull requests",
    "  workflow_run:": "to report on their CI, and fix it",
    "  route:": "Says whether there is work, and which commit to install from.",
}

# The commit that an action's tag or branch stands for, if that can be found out.
Pin = Callable[[str], str | None]


class WorkflowWriter:
    def __init__(self, recipe: JobSetup, action: str, sources: str, pin: Pin) -> None:
        """`sources` is the text of the user's workflows, whose versions of common actions are used again."""
        self._recipe = recipe
        self._action = action
        self._comments = {found[2]: found[3] or "" for found in _USES.finditer(sources)}
        self._pin = pin
        self.unpinned: dict[str, None] = {}

    def workflow(self, settings: Settings, *, team: bool, ci_names: Sequence[str] = (), branch: str = "main") -> str:
        """Write Darner's workflow. With `team` it also follows the workflows `ci_names`, and pushes to `branch`."""
        labelled = f"github.event.label.name == {literal(settings.label)}"
        events: Yaml = {"issues": {"types": ["labeled"]}, "workflow_dispatch": None}
        if team:
            events |= {name: {"types": [kind]} for name, kind in _TEAM_EVENTS.items()}
            events["workflow_dispatch"] = {"inputs": {WAIT_INPUT: {"description": _WAIT_DESCRIPTION}}}
            events["push"] = {"branches": [_as_pattern(branch)]}
            if ci_names:
                own = {"types": ["completed"], "branches": [f"{settings.branch_prefix}**"]}
                events["workflow_run"] = {"workflows": list(map(_as_pattern, ci_names)), **own}
            jobs = {"route": self._route_job(labelled, settings.branch_prefix), "darner": self._routed_job()}
        else:
            alone = {"if": f"{labelled} || {_BY_HAND}", "concurrency": "darner-${{ github.event.issue.number }}"}
            jobs = {"darner": alone | self._job({}, {"mode": "${{ " + _BY_HAND + " && 'doctor' || 'full' }}"})}
        document = {"name": "Darner", "on": {name: each and _OneLine(each) for name, each in events.items()}}
        text = self._annotated(dump_for(self._recipe, document | {"permissions": {}, "jobs": jobs}))
        for line, comment in _COMMENTS.items():
            text = re.sub(rf"(?m)^{line}.*$", rf"\g<0> # {comment}", text, count=1)
        heading = "# Label an issue, and get a draft pull request with proof. Started by hand, it checks the set-up.\n"
        return heading + text

    def _route_job(self, labelled: str, branch_prefix: str) -> Yaml:
        own_branch = f"startsWith(github.event.pull_request.head.ref, {literal(branch_prefix)})"
        conditions = [
            labelled,
            "contains(github.event.comment.body || github.event.review.body, '/darner')",
            "(github.event.comment && github.event.issue && !github.event.issue.pull_request)",
            f"(github.event.review.state == 'changes_requested' && {own_branch})",
            f"github.event_name == 'push' || github.event_name == 'workflow_run' || {_WAITS}",
        ]
        return {
            "if": "\n|| ".join(conditions),
            "runs-on": "ubuntu-latest",
            "timeout-minutes": 70,
            "permissions": {"contents": "read", "pull-requests": "write", "issues": "write", "actions": "read"},
            "outputs": {name: "${{ steps.route.outputs." + name + " }}" for name in ("ref", "numbers")},
            "steps": [self._checkout(), {"id": "route", "uses": self._action, "with": _OneLine(mode="route")}],
        }

    def _routed_job(self) -> Yaml:
        mode = "${{ needs.route.outputs.ref && 'full' || 'doctor' }}"
        job = self._job({"actions": "write"}, {"mode": mode, "pull_request": "${{ matrix.number }}"})
        *steps, upload = job["steps"]
        own = next(step for step in steps if is_own_checkout(step))
        at_ref = own | {"with": own["with"] | {"ref": "${{ needs.route.outputs.ref }}"}}
        # Only a push can start several jobs, and the first keeps the name that `darner stats` looks for.
        upload["with"]["name"] += "${{ strategy.job-index || '' }}"
        numbers = "${{ fromJSON(needs.route.outputs.numbers || '[0]') }}"
        return {
            "needs": "route",
            "if": f"${{{{ !cancelled() && (needs.route.outputs.ref || ({_BY_HAND} && !{_WAITS})) }}}}",
            "strategy": {"fail-fast": False, "matrix": {"number": numbers}},
            "concurrency": "darner-${{ matrix.number }}",
            **job,
            "steps": [*(at_ref if step is own else step for step in steps), upload],
        }

    def _checkout(self) -> Yaml:
        return {"uses": self._usual(CHECKOUT), "with": {"persist-credentials": False}}

    def with_red_ci_job(
        self, text: str, path: str, needs: list[str], branch_prefix: str = "darner/", legs: Sequence[CiJob] = ()
    ) -> str:
        """Add the job as text after the last one, so that every other byte of the file stays.

        `legs` are those of the jobs that it needs.
        """
        document = read_yaml(text.encode(), path)
        jobs, lines = document["jobs"], text.splitlines(keepends=True)
        if RED_CI_JOB in jobs:
            raise BadInput(f"{path} already has a job called `{RED_CI_JOB}`.")
        if jobs.fa.flow_style():
            raise BadInput(f"{path} has its jobs between braces, so one cannot be added without rewriting the file.")
        start = line_of(document, ["jobs"]) or 0
        later = [line for key in document if (line := line_of(document, [key]) or 0) > start]
        end = min(later, default=len(lines) + 1) - 1
        while not lines[end - 1].strip() or lines[end - 1].startswith(("#", "...")):
            end -= 1
        job: Yaml = {
            "needs": needs,
            # On Darner's branches this job would install a model's code beside the key. Its own workflow answers there.
            "if": f"failure() && !startsWith(github.head_ref || github.ref_name, {literal(branch_prefix)})",
            "concurrency": "darner-red-${{ github.ref }}",
            **self._job({"actions": "read"}, {}),
        }
        del job["permissions"]["issues"]
        *set_up, darner, upload = job["steps"]
        job["steps"] = [*red_ci_steps(set_up, legs, self._action, self._recipe), darner, upload]
        block = "# When CI is red, find out why, and propose a fix if one is needed.\n"
        block += self._annotated(dump_for(self._recipe, {RED_CI_JOB: job}))
        newline = "\r\n" if "\r\n" in text else "\n"
        block = ("\n" + textwrap.indent(block, " " * jobs.lc.col)).replace("\n", newline)
        head = "".join(lines[:end])
        return (head if head.endswith("\n") else head + newline) + block + "".join(lines[end:])

    def _job(self, permissions: Yaml, inputs: Yaml) -> Yaml:
        steps = list(self._recipe.steps)
        if not any(map(is_own_checkout, steps)):
            steps.insert(0, self._checkout())
        darner = {"uses": self._action, "with": {"anthropic_api_key": "${{ secrets.ANTHROPIC_API_KEY }}", **inputs}}
        result = {"name": "darner", "path": "${{ runner.temp }}/darner", "overwrite": True}
        upload = {"if": "always()", "uses": self._usual(_UPLOAD), "with": result | {"if-no-files-found": "ignore"}}
        return {
            **self._recipe.job,
            "timeout-minutes": 60,
            "permissions": dict.fromkeys(_WRITES, "write") | permissions,
            "steps": [*steps, darner, upload],
        }

    def _usual(self, action: str) -> str:
        """The commit that the repository already trusts, or else the current tag."""
        trusted = (uses for uses in self._comments if uses.startswith(f"{action}@") and _PINNED.search(uses))
        return next(trusted, f"{action}@v7")

    def _annotated(self, text: str) -> str:
        for scope, reason in _REASONS.items():
            text = re.sub(rf"(?m)^( +{scope}: (?:read|write))$", rf"\1 # {reason}", text)
        return _USES.sub(self._pinned, text)

    def _pinned(self, found: re.Match[str]) -> str:
        start, uses = found[1], found[2]
        if _PINNED.search(uses):
            return start + uses + self._comments.get(uses, "")
        action, _, ref = uses.partition("@")
        # Some actions read their own ref, to learn which toolchain or tool is wanted.
        if re.match(r"v\d", ref) and (commit := self._pin(uses)):
            return f"{start}{action}@{commit} # {ref}"
        self.unpinned[uses] = None
        return f"{start}{uses} # zizmor: ignore[unpinned-uses]"


class _OneLine(dict[str, Any]):
    """A mapping that is written between braces."""


def _as_pattern(name: str) -> str:
    """Escape a branch's or a workflow's name, which GitHub reads as a pattern."""
    return re.sub(r"[*?+\[\]!\\]", r"\\\g<0>", name)


def dump_for(setup: JobSetup, document: Mapping[str, Any]) -> str:
    """Write a document that the project's prettier accepts, whichever quotes, widths and indentation it wants."""
    parts = (dump({key: value}) for key, value in document.items())
    return "".join(
        "# prettier-ignore\n" + part if setup.uses_prettier and not _PLAIN_LINE.fullmatch(part) else part
        for part in parts
    )


def dump(document: Mapping[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(_styled(document), text)
    return text.getvalue()


def _styled(value: Any) -> Any:
    """Copy a value, so that nothing is written as an alias."""
    if isinstance(value, _OneLine):
        line = CommentedMap(_styled(dict(value)))
        line.fa.set_flow_style()
        return line
    if isinstance(value, Mapping):
        return {key: _styled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_styled(item) for item in value]
    if isinstance(value, str) and "\n" in value.strip():
        return LiteralScalarString(value.strip("\n") + "\n")
    if isinstance(value, str) and re.fullmatch(r"[\d:._]+|yes|no|on|off", value):
        return DoubleQuotedScalarString(value)
    return value.strip() if isinstance(value, str) else value
