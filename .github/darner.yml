# Darner's sandbox cannot hold another sandbox, so the proof runs the tests that start none. CI runs the rest.
test_command: >-
  .venv/bin/python -m pytest
  -o testpaths="tests/config tests/gates tests/hosts tests/index tests/journal tests/llm tests/publish tests/safety
  tests/triggers tests/testing/junit tests/ci/logs"
lint_command: .venv/bin/ruff check && .venv/bin/ruff format --check && .venv/bin/lint-imports
sandbox_path: [.venv/bin]
max_cost_usd: 5
max_minutes: 45
