"""From a `Task` to a `Result`. Start reading at `orchestrator`."""
