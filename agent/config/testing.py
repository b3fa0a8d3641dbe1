from agent.config.section import Section


class TestingKeys(Section):
    test_command: str | None = None
    """A shell line that runs the tests. `{junit}` is the report's path and `{tests}` a selection."""

    build_command: str | None = None
    """Runs in each tree before its tests, so that nothing compiled is stale."""

    reset_command: str | None = None
    """Runs before each test run, to reset services."""

    lint_command: str | None = None
    """What the coder's lint tool runs."""
