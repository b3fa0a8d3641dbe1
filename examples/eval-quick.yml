# A few tasks of your suite on each commit to the default branch. Make the suite first: see docs/evaluation.md.
name: Darner quick evaluation
on:
  push:
    branches: [main]
permissions: {}
concurrency:
  group: darner-eval-quick
  cancel-in-progress: false

jobs:
  quick:
    name: Five tasks
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: read # the history that tasks start from
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false

      # The same set-up as in your CI. Install the project in place, so that tests run each task's own source.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"

      - name: Install Darner and its sandbox
        run: |
          pipx install "git+https://github.com/OWNER/darner@main"
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Run
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >-
          darner eval run .github/darner-suite.jsonl --sample 5 --budget-usd 10
          --out "$RUNNER_TEMP/eval" >> "$GITHUB_STEP_SUMMARY"

      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: eval-quick
          path: ${{ runner.temp }}/eval
          overwrite: true
