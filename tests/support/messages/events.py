"""A reply as the events of a stream, and those events as bytes."""

import base64
import json
import struct
import zlib

from tests.support.messages.prompt import signature, tokens_in

_THOUGHT = "Considering what to do next."


def reply_events(turn, body, prompt, usage, number):
    content = [
        {"id": f"toolu_{number:04}_{index}"} | block if block["type"] == "tool_use" else block
        for index, block in enumerate(turn.content)
    ]
    stop_reason = turn.stop_reason or ("tool_use" if any("input" in block for block in content) else "end_turn")
    if "thinking" in body and content:
        content.insert(
            0, {"type": "thinking", "thinking": _THOUGHT, "signature": signature(prompt[-1].through, _THOUGHT)}
        )
    usage = usage | {"output_tokens": tokens_in(content)} | (turn.usage or {})
    if usage["output_tokens"] > body["max_tokens"]:
        usage["output_tokens"], stop_reason = body["max_tokens"], "max_tokens"
    message = {"id": f"msg_{number:04}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    yield {"type": "message_start", "message": message | {"stop_reason": None, "usage": usage | {"output_tokens": 1}}}
    yield {"type": "ping"}
    for index, block in enumerate(content):
        yield from _block_events(index, block, cut_off=stop_reason == "max_tokens" and index == len(content) - 1)
    delta = {"stop_reason": stop_reason, "stop_sequence": None}
    if stop_reason == "refusal":
        delta["stop_details"] = {"type": "refusal", "category": "cyber", "explanation": "It may be an exploit."}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}


def _block_events(index, block, cut_off):
    if block["type"] == "tool_use":
        # Arguments given as a string are sent as they are, so that a script can send broken JSON.
        text = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
        empty, kind, field = {"input": {}}, "input_json_delta", "partial_json"
    else:
        field = block["type"]
        text, kind = block[field], f"{field}_delta"
        empty = {field: ""} | ({"signature": ""} if field == "thinking" else {})
    yield {"type": "content_block_start", "index": index, "content_block": block | empty}
    halves = [text[: len(text) // 2], text[len(text) // 2 :]]
    deltas = [{"type": kind, field: piece} for piece in (halves[:1] if cut_off else halves)]
    if "signature" in block:
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}


def as_sse(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def as_aws_frame(event):
    """Bedrock's binary event stream."""
    headers = b"".join(
        bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
        for name, value in {b":event-type": b"chunk", b":message-type": b"event"}.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))
