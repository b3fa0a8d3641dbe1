"""Replays the tool calls of published Claude runs through Darner's tools, in the sandbox.

    python -m benchmarks.real_calls CHECKOUT TRANSCRIPT... [--seconds N] [--log FILE]

CHECKOUT is the project that the runs worked on, and its environment is first on PATH. A transcript is a trajectory of
piyushhhxyz/vorflux-swe-benchmarks (.json) or a Claude Code session of fastxyz/SWE-bench (.jsonl). Each call that worked
there is given to the matching tool, with this checkout's path and commit in place of the recorded ones.
"""

import argparse
import json
import re
import shlex
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from agent.config.settings import Settings
from agent.index.index import Index
from agent.journal.log import Journal
from agent.llm.model import ToolCall
from agent.tools.catalog import CODING
from agent.tools.guides import Guides
from agent.tools.hints import hints_for
from agent.tools.tool import ToolContext
from agent.tools.toolbox import Toolbox
from agent.tools.working_copy import RunServices, WorkingCopy
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace

RECORDED_ROOT = re.compile(r"/code/[\w-]+/[\w-]+|/home/\S+?/repo\b|^repo(?=/|$)")
# The recording harnesses' own notes, reports and sub-agents' files are no work on the project.
HARNESS = re.compile(r"/memory|/tmp/_flush|/tmp/cosmos|/code/(\.|piyush|\s|$)|^/home/(?!\S+/repo\b)|git remote remove")
# The run made this environment with an install, which Darner declines.
OWN_ENVIRONMENT = re.compile(r"source /tmp/\S+/activate && ")
# A pipe hides the exit code, so these count as a failure too, unless the recorded output has them.
TROUBLE = re.compile(
    r"not found|No such file|Permission denied|Read-only file|No module named|ImportError|fatal:|Please tell me who"
)


class Recorded(NamedTuple):
    tool: str
    arguments: dict
    output: str
    worked: bool


def read_trajectory(path):
    for entry in json.loads(path.read_text(encoding="utf-8"))["trajectory"]:
        if entry["type"] == "tool_call":
            result = entry["result"]
            failed = result.get("exitCode") if isinstance(result, dict) else str(result).startswith("Error")
            yield Recorded(entry["tool"], entry["arguments"], json.dumps(result), not failed)


def read_session(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    contents = [json.loads(line).get("message", {}).get("content") for line in lines]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    results = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    for block in blocks:
        if block["type"] == "tool_use" and (result := results.get(block["id"])):
            yield Recorded(block["name"], block["input"], json.dumps(result["content"]), not result.get("is_error"))


def translate(call, root, start, seconds):
    """Give Darner's tool and arguments for a recorded call, or None if it is only about its harness."""
    given = call.arguments
    place = next((given[key] for key in ("filePath", "file_path", "dirPath", "path") if key in given), ".")
    if HARNESS.search(given.get("command", place)):
        return None
    path = RECORDED_ROOT.sub(root, place)
    match call.tool:
        case "bash_execute":
            folder = f"cd {shlex.quote(given['working_dir'])} && " if "working_dir" in given else ""
            line = RECORDED_ROOT.sub(root, OWN_ENVIRONMENT.sub("", folder + given["command"]))
            return "run_command", {"command": re.sub(r"\b[0-9a-f]{40}\b", start, line), "timeout_seconds": seconds}
        case "read_text_file" | "Read":
            first = max(given.get("offset", 1), 1)
            last = first + given["limit"] - 1 if "limit" in given else None
            return "read_file", {"path": path, "first_line": first, "last_line": last}
        case "edit_file" | "Edit":
            return "edit", {"edits": [{"path": path, "old": given["old_string"], "new": given["new_string"]}]}
        case "write_file" | "Write":
            return "create_file", {"path": path, "content": RECORDED_ROOT.sub(root, given["content"])}
        case "grep_search" | "Grep":
            pattern = "(?i)" * bool(given.get("-i")) + given["pattern"]
            context = max(given.get(key, 0) for key in ("-A", "-B", "-C", "C"))
            return "search", {"pattern": pattern, "path": path, "glob": given.get("glob"), "context_lines": context}
        case "search_files" | "Glob":
            glob = RECORDED_ROOT.sub(root, given["pattern"]).removeprefix(f"{root}/")
            return "list_files", {"path": path, "glob": glob}
    return None


def replay(call, name, arguments, toolbox):
    """Give the verdict on one call, and what the model would read."""
    if name == "run_command":
        # An install or a download is not started: with no network it would only wait for its retries.
        hints = hints_for(arguments["command"], "", root=toolbox.context.working_copy.copy.path, permissions=())
        if declined := [hint for hint in hints if "installed" in hint or "network" in hint]:
            return "is told what to do instead", declined[0]
    (answer,) = toolbox.answer([ToolCall("call", name, arguments)])
    if answer.text.startswith("Stopped at the time limit"):
        return "was still running", answer.text
    is_error = not answer.tool
    if name == "run_command":
        troubles = [found for found in TROUBLE.findall(answer.text) if found not in call.output]
        is_error = is_error or bool(troubles) or not answer.text.startswith("Exit code 0.")
    elif name in ("search", "list_files") and answer.text in ("No match.", "No file matches."):
        is_error = not re.search(r'No (matches|files) found|"totalMatches": 0', call.output)
    return "differs" if is_error else "works", answer.text


def replay_run(transcript, workspace, settings, seconds):
    repo = workspace.repo
    start = repo.resolve("HEAD")
    services = RunServices(
        workspace=workspace,
        settings=settings,
        journal=Journal(),
        guides=Guides(repo, start),
        start=start,
        seconds_left=lambda: seconds,
        build_index=lambda root, tree: Index.build(root, paths=repo.list_files(tree)),
        check=None,
    )
    with closing(WorkingCopy(services, start)) as working_copy:
        toolbox = Toolbox(CODING, ToolContext(working_copy), "replay", None)
        for call in read_session(transcript) if transcript.suffix == ".jsonl" else read_trajectory(transcript):
            if (translated := translate(call, working_copy.copy.path, start, seconds)) is None:
                yield {"verdict": "is about its harness"}
                continue
            # One that failed there is replayed too, since later calls may rely on what it did first.
            verdict, text = replay(call, *translated, toolbox)
            yield {
                "verdict": verdict if call.worked else "failed there",
                "transcript": transcript.name,
                "call": translated,
                "there": call.output,
                "here": text,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="+")
    parser.add_argument("--seconds", type=int, default=120, help="the longest that one command may take")
    parser.add_argument("--log", type=Path, help="where to write each call, with both results")
    args = parser.parse_args()
    settings = Settings()
    with open_repository(args.checkout) as repo, open_workspace(repo, settings) as workspace:
        rows = [row for each in args.transcripts for row in replay_run(each, workspace, settings, args.seconds)]
    if args.log:
        args.log.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    for verdict, count in Counter(row["verdict"] for row in rows).most_common():
        print(f"{count:5} {verdict}")


if __name__ == "__main__":
    main()
