"""Every command and its summary. `agent.cli.<name>` has its `configure` and `run`, and is imported only when chosen."""

COMMANDS = {
    "init": "Write Darner's workflow from the repository's own CI",
    "doctor": "Check the key, permissions, isolation and tests, and say how to fix each",
    "run": "Turn an issue or a task into a proven patch",
    "chat": "Work on the checkout in a conversation; plain `darner` does the same",
    "demo": "Watch a recorded run on a sample project; needs no key",
    "resume": "Resume a run that was stopped",
    "replay": "Repeat a recorded run with no model",
    "matrix": "Do one part of a plan, or combine the parts that other machines did",
    "trace": "Make a run's journal into one HTML page",
    "prove": "Check that a change is proven by its tests",
    "gates": "Check a change for tampering, insecure code, secrets, licences and scope",
    "triage": "Find out by experiment why tests are red",
    "junit": "Read JUnit reports",
    "logs": "Print the evidence in a CI log",
    "locate": "Rank the files that an issue is about",
    "map": "Print a map of the repository",
    "sandbox": "Run a command in the sandbox",
    "eval": "Mine a benchmark from history, run it, and report on it",
    "stats": "Report what became of Darner's pull requests",
}
