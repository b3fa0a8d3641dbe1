"""A prompt as the service sees it: a run of blocks, each with the hash and the size of all up to it."""

import hashlib
import json
from dataclasses import dataclass

from tests.support.messages.asked import blocks_of

_LOOKBACK_BLOCKS = 20
_SHORTEST_CACHED = 1024
_LIFE_SECONDS = {"5m": 300, "1h": 3600}


@dataclass(frozen=True)
class Position:
    role: str
    block: dict
    before: str
    through: str
    tokens: int


def tokens_in(value):
    return -(-len(json.dumps(value)) // 4)


def positions(body):
    parts = [("tool", tool) for tool in body.get("tools", [])]
    parts += [("system", block) for block in blocks_of(body.get("system", []))]
    parts += [(message["role"], block) for message in body["messages"] for block in blocks_of(message["content"])]
    found, digest, tokens = [], body["model"], 0
    for role, block in parts:
        bare = {key: value for key, value in block.items() if key != "cache_control"}
        through = hashlib.sha256(json.dumps([digest, role, bare]).encode()).hexdigest()
        tokens += tokens_in(bare)
        found.append(Position(role, block, digest, through, tokens))
        digest = through
    return found


def signature(prefix, thinking):
    """Binds a thinking block to its model and to all that precedes it."""
    return hashlib.sha256(f"{prefix}{thinking}".encode()).hexdigest()


class Cache:
    def __init__(self):
        self._entries = {}

    def usage(self, body, prompt, now):
        marks = {i: p.block["cache_control"] for i, p in enumerate(prompt) if "cache_control" in p.block}
        if "cache_control" in body:
            marks[len(prompt) - 1] = body["cache_control"]
        marks = {index: mark for index, mark in marks.items() if prompt[index].tokens >= _SHORTEST_CACHED}
        reachable = [p for index in marks for p in prompt[max(0, index - _LOOKBACK_BLOCKS + 1) : index + 1]]
        read = max((p.tokens for p in reachable if self._entries.get(p.through, now) > now), default=0)
        for index, mark in marks.items():
            self._entries[prompt[index].through] = now + _LIFE_SECONDS[mark.get("ttl", "5m")]
        cached = max((prompt[index].tokens for index in marks), default=0)
        return {
            "input_tokens": prompt[-1].tokens - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
        }
