"""What the API answers with a 400."""

import re
from itertools import pairwise

from jsonschema import Draft202012Validator

from tests.support.messages.asked import blocks_of
from tests.support.messages.prompt import signature

_FIELDS = {
    *("model", "messages", "max_tokens", "system", "tools", "tool_choice", "stream", "thinking", "output_config"),
    *("cache_control", "metadata", "stop_sequences", "service_tier", "anthropic_version"),
}
_KEYWORDS = {
    *Draft202012Validator.VALIDATORS,
    *("$defs", "$schema", "$id", "$comment", "title", "description", "default", "examples", "deprecated"),
    *("then", "else", "minContains", "maxContains", "readOnly", "writeOnly"),
}
_MOST_OUTPUT = 128_000


def violations(body, prompt):
    yield from _parameters(body)
    yield from _tools(body.get("tools", []))
    yield from _messages(body["messages"])
    if sum("cache_control" in position.block for position in prompt) > 4:
        yield "A maximum of 4 blocks with cache_control may be provided"
    for position in prompt:
        block = position.block
        if block.get("type") == "text" and not block["text"].strip():
            yield "text content blocks must contain non-whitespace text"
        if block.get("type") == "tool_result" and block.get("is_error") and not block.get("content"):
            yield "tool_result: content cannot be empty if `is_error` is true"
        if block.get("type") == "thinking" and block.get("signature") != signature(position.before, block["thinking"]):
            yield "Invalid `signature` in `thinking` block: it, its model or an earlier turn has changed"


def _parameters(body):
    yield from (f"{field}: Extra inputs are not permitted" for field in body.keys() - _FIELDS)
    if not isinstance(body.get("max_tokens"), int) or not 1 <= body["max_tokens"] <= _MOST_OUTPUT:
        yield f"max_tokens: must be between 1 and {_MOST_OUTPUT}"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice: this model does not support forced tool use"
    if "haiku-4-5" in body["model"] and ("thinking" in body or "output_config" in body):
        yield "This model does not support adaptive thinking or the effort parameter"


def _tools(tools):
    if len({tool["name"] for tool in tools}) < len(tools):
        yield "tools: Tool names must be unique"
    for tool in tools:
        schema = tool["input_schema"]
        if not re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII):
            yield f"tools: the name {tool['name']!r} does not match the pattern"
        if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf"}:
            yield f"tools.{tool['name']}.input_schema: must be an object, with no oneOf, anyOf or allOf at the top"
        yield from (f"tools.{tool['name']}.input_schema: unknown keyword {word}" for word in _unknown_keywords(schema))


def _unknown_keywords(schema):
    if not isinstance(schema, dict):
        return
    yield from schema.keys() - _KEYWORDS
    named = [child for key in ("properties", "$defs", "patternProperties") for child in schema.get(key, {}).values()]
    listed = [child for key in ("anyOf", "oneOf", "allOf", "prefixItems") for child in schema.get(key, [])]
    for child in (*named, *listed, schema.get("items"), schema.get("additionalProperties"), schema.get("not")):
        yield from _unknown_keywords(child)


def _messages(messages):
    roles = [message["role"] for message in messages]
    if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
        yield "messages: roles must alternate, starting and ending with user"
    contents = [blocks_of(message["content"]) for message in messages]
    for index, (before, blocks) in enumerate(pairwise([[], *contents])):
        if not blocks:
            yield f"messages.{index}: all messages must have non-empty content"
        elif blocks[-1]["type"] == "thinking":
            yield f"messages.{index}: the final block in an assistant message cannot be `thinking`"
        asked = sorted(block["id"] for block in before if block["type"] == "tool_use")
        answered = sorted(block["tool_use_id"] for block in blocks if block["type"] == "tool_result")
        if asked != answered:
            yield f"messages.{index}: each `tool_use` needs one `tool_result` in the next message: {asked} {answered}"
        elif any(block["type"] != "tool_result" for block in blocks[: len(answered)]):
            yield f"messages.{index}: `tool_result` blocks must come first"
