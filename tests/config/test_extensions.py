import pytest

from agent.config.load import load_settings
from agent.errors import BadSettings


def test_one_name_stands_for_a_list_of_one():
    (hook,) = load_settings(b"hooks: [{name: tidy, command: x, after_tool: edit, paths: '*.py'}]").hooks
    assert (hook.after_tool, hook.paths) == (("edit",), ("*.py",))


@pytest.mark.parametrize(
    ("text", "mistake"),
    [
        ("hooks: [{name: a, command: x}]", "say when the hook runs"),
        ("hooks: [{name: a, command: x, after_stage: planning}]", "Did you mean `plan`?"),
        ("hooks: [{name: a, command: x, after_tools: edit}]", "Did you mean `after_tool`?"),
        ("own_gates: [{name: a, command: x}, {name: a, command: y}]", "2 entries have the name a"),
        ("own_gates: [{name: a}]", "`own_gates.0.command` is missing"),
        ("mcp_servers: [{name: a}]", "either `command` or `url`"),
        ("mcp_servers: [{name: a, command: x, token_env: T}]", "no secret enters the sandbox"),
        ("mcp_servers: [{name: a, url: 'http://example.invalid'}]", "must start with https://"),
        ("mcp_servers: [{name: a, url: 'https://me:pw@example.invalid'}]", "may not hold a password"),
        ("mcp_servers: [{name: a, url: 'https://example.invalid', tier: read}]", "always need `network`"),
    ],
)
def test_a_mistake_is_named(text, mistake):
    with pytest.raises(BadSettings) as refused:
        load_settings(text.encode())
    assert mistake in str(refused.value)
