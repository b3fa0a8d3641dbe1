"""The client's own CPU time in each turn of a 200-turn scripted conversation, and the share that a cache serves.

The peer is the SDK's own `messages.stream` with the same conversation: no budget, journal or redaction.
The stand-in runs in another process, so its time is not counted.
"""

import multiprocessing
import statistics
import time
from pathlib import Path

import anthropic

from tests.support.conversation import READ, Connected
from tests.support.messages import KEY, MessagesServer, call

TURNS = 200
RESULT = Path(statistics.__file__).read_text(encoding="utf-8")[:2000]


def serve(pipe):
    with MessagesServer(lambda _: call("read", path="a.py")) as server:
        pipe.send(server.environ)
        while pipe.recv():
            pipe.send(server.cached_share)


def darner_turns(environ):
    talk = Connected(environ, secrets=[KEY], max_turns=TURNS, max_cost_usd=100).talk()
    return lambda number: talk.send(f"{number} {RESULT}")


def sdk_turns(environ):
    client = anthropic.Anthropic(api_key=KEY, base_url=environ["ANTHROPIC_BASE_URL"])
    tools = [{"name": READ.name, "description": READ.description, "input_schema": READ.schema}]
    messages = [{"role": "user", "content": RESULT}]

    def turn(number):
        options = {"model": "claude-sonnet-5-6", "max_tokens": 1000, "thinking": {"type": "adaptive"}}
        with client.messages.stream(messages=messages, tools=tools, **options) as stream:
            content = [block.to_dict() for block in stream.get_final_message().content]
        result = {"type": "tool_result", "tool_use_id": content[-1]["id"], "content": f"{number} {RESULT}"}
        messages.extend([{"role": "assistant", "content": content}, {"role": "user", "content": [result]}])

    return turn


def report(name, turn):
    times = []
    for number in range(TURNS):
        started = time.process_time()
        turn(number)
        times.append((time.process_time() - started) * 1000)
    early, late = statistics.median(times[:20]), statistics.median(times[-20:])
    print(f"{name}: median ms of CPU, first 20 turns {early:.1f}, last 20 {late:.1f}")


def main():
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(theirs,), daemon=True)
    server.start()
    environ = ours.recv()
    report("Darner", darner_turns(environ))
    ours.send(True)
    print(f"Read from the simulated cache: {ours.recv():.1%} of input")
    report("SDK alone", sdk_turns(environ))
    ours.send(False)
    server.join()


if __name__ == "__main__":
    main()
