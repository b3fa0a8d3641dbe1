# Your whole suite each night, in shards, with one report. Make the suite first: see docs/evaluation.md.
name: Darner nightly evaluation
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions: {}
concurrency: darner-eval-nightly

jobs:
  shard:
    name: Shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions:
      contents: read # the history that tasks start from
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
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

      # A re-run resumes where the last attempt stopped.
      - if: github.run_attempt > 1
        uses: actions/download-artifact@v8
        continue-on-error: true
        with:
          name: eval-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/eval

      - name: Run
        timeout-minutes: 330 # leaves time for the upload
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # The budget is for all shards together.
        run: darner eval run .github/darner-suite.jsonl --shard "$SHARD" --budget-usd 100 --out "$RUNNER_TEMP/eval"

      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: eval-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/eval
          overwrite: true

  report:
    name: Report
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - run: pipx install "git+https://github.com/OWNER/darner@main"
      - uses: actions/download-artifact@v8
        with:
          pattern: eval-shard-*
          path: shards
      - run: darner eval report shards >> "$GITHUB_STEP_SUMMARY"
