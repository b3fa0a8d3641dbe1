"""Plays the shape of real models' runs through Darner's limits, budget notes and stuck rules.

    python -m benchmarks.real_runs RUNS.jsonl [KEY=VALUE ...]

A line of the file is a run: `resolved`, and `turns`, each with its `kind`, a fingerprint of each of its `calls`, its
`input` and `output` tokens and any `tests`. Each turn goes through the real meter at the coder's price, with what the
last turn sent read from the cache. Darner's own prompt, planner, tester and reviewer are added at the sizes below.
A recorded model cannot react: it takes no advice, and after a fresh start it goes on as it did.
"""

import json
import statistics
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from agent.config.settings import Settings
from agent.errors import LimitReached
from agent.journal.log import Journal
from agent.llm.budget import Budget
from agent.llm.connect import assemble
from agent.llm.model import ModelRequest
from agent.pipeline.agent_loop.stuck import LAST_STRIKE, RULES, WINDOW, AgentStep, Strike, TestResult, diagnose
from agent.pipeline.allowance import Allowance

# The coder's tools, instructions and briefing, on top of the recorded prompt.
BRIEFING_TOKENS = 6_000
# The prompt and the reply of each turn, in tokens.
PLANNER = [(7_000, 600), (10_000, 600), (13_000, 600), (15_000, 1_500)]
TESTER = [(6_000, 600), (9_000, 600), (11_000, 3_000), (15_000, 800)]
REVIEWER = [(7_000, 1_500), (9_500, 1_500)]


class RecordedService:
    """Reports the usage that it is told to, with a cache of what it was sent last."""

    prompt = cached = output = 0

    def count_tokens(self, _body):
        return self.prompt

    def stream(self, body):
        usage = {"cache_read_input_tokens": self.cached, "cache_creation_input_tokens": self.prompt - self.cached}
        yield {"type": "message_start", "message": {"usage": usage}}
        output = min(self.output, body["max_tokens"])
        yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": output}}


class Meter:
    def __init__(self, settings):
        self.budget, self._service, self._last = Budget(settings), RecordedService(), {}
        self._model = assemble(self._service, settings, self.budget, Journal())

    def turn(self, role, prompt, output):
        service, before = self._service, self._last.get(role, 0)
        service.prompt, service.cached, service.output = prompt, before if before <= prompt else 0, output
        self._last[role] = prompt
        # The meter sizes a prompt by its bytes, and has it counted when money is short.
        message = {"role": "user", "content": [{"type": "text", "text": "x" * 4 * prompt}]}
        self._model.complete(ModelRequest(role, role, "", [], [message]))


@dataclass
class Played:
    # "dollars", "turns" or "stuck", if the run was cut off.
    stopped_by: str = ""
    # "stuck" or "full", if its conversation was replaced.
    restarted_by: set = field(default_factory=set)
    usd: float = 0.0
    # How many turns it got after it was first told to wrap up.
    turns_warned: int = 0


def steps_of(run):
    edits = 0
    for turn in run["turns"]:
        edits += turn["kind"] == "edit"
        tests = [TestResult(tree=str(edits), **test) for test in turn.get("tests", [])]
        yield AgentStep(calls=turn["calls"], tree=str(edits), tests=tests)


def play(run, settings, *, with_tester=True, with_rules=True):
    meter, played = Meter(settings), Played()
    try:
        for role, turns in (("planner", PLANNER), ("tester", TESTER * with_tester)):
            for turn in turns:
                meter.turn(role, *turn)
        play_coder(run, settings, meter, played, with_rules)
        for turn in () if played.stopped_by else REVIEWER:
            meter.turn("reviewer", *turn)
    except LimitReached:
        played.stopped_by = "turns" if meter.budget.spent.turns >= settings.max_turns else "dollars"
    played.usd = meter.budget.spent.cost_usd
    return played


def play_coder(run, settings, meter, played, with_rules):
    """The order is that of `Agent.work`."""
    steps, strikes, strike = [], 0, None
    for turn, step in zip(run["turns"], steps_of(run), strict=True):
        if strike and strike.is_cleared_by(steps):
            strikes, strike = 0, None
        if with_rules and diagnose(steps):
            strikes, strike, steps = strikes + 1, Strike.after(steps), []
            if strikes == LAST_STRIKE:
                played.stopped_by = "stuck"
                return
            played.restarted_by |= {"stuck"} if strikes > 1 else set()
        tokens = turn["input"] + BRIEFING_TOKENS
        if tokens >= settings.context_tokens * settings.compact_at:
            played.restarted_by.add("full")
        is_warned = Allowance.of(meter.budget, settings, "coder", tokens).is_ending
        meter.turn("coder", tokens, turn["output"])
        played.turns_warned += is_warned
        steps = [*steps, step][-WINDOW:]


def share(count, total):
    return f"{count} ({count / total:.1%})"


def report(title, runs, settings):
    played = [play(run, settings) for run in runs]
    stops = Counter(each.stopped_by for each in played)
    print(f"\n{len(runs)} {title} runs; median cost ${statistics.median(each.usd for each in played):.2f}")
    for cause in ("dollars", "turns", "stuck"):
        print(f"  cut off by {cause}: {share(stops[cause], len(runs))}")
    alone = sum(play(run, settings, with_tester=False).stopped_by == "dollars" for run in runs)
    print(f"  cut off by dollars with no tester: {share(alone, len(runs))}")
    restarts = Counter(cause for each in played for cause in each.restarted_by)
    lost = share(sum(bool(each.restarted_by) for each in played), len(runs))
    print(f"  lose their conversation: {lost}; {restarts['stuck']} as stuck, {restarts['full']} as full")
    if warned := [each.turns_warned for each in played if each.stopped_by == "dollars"]:
        print(
            f"  turns after the warning, if dollars ran out: median {statistics.median(warned):g}, least {min(warned)}"
        )
    unlimited = settings.model_copy(update={"max_cost_usd": 1e6, "max_turns": 10**6})
    stopped = [(run, each) for run, each in zip(runs, played, strict=True) if each.stopped_by]
    saved = sum(play(run, unlimited, with_rules=False).usd - each.usd for run, each in stopped)
    print(f"  stopping them saves ${saved:.2f} of ${saved + sum(each.usd for each in played):.2f}")
    histories = [list(steps_of(run)) for run in runs]
    for rule in RULES:
        flagged = sum(any(rule(steps[:end][-WINDOW:]) for end in range(1, len(steps))) for steps in histories)
        print(f"  {rule.__name__} flags {share(flagged, len(runs))}")


def main():
    path, *overrides = sys.argv[1:]
    settings = Settings(**dict(each.split("=", 1) for each in overrides))
    runs = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
    print(", ".join(f"{key}={getattr(settings, key)}" for key in ("max_cost_usd", "max_turns", "coder_model")))
    report("resolved", [run for run in runs if run["resolved"]], settings)
    report("unresolved", [run for run in runs if not run["resolved"]], settings)


if __name__ == "__main__":
    main()
