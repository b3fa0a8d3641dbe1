# Each Monday, post what became of Darner's pull requests. Open an issue for the reports, and put its number in the
# repository variable DARNER_STATS_ISSUE. Without it, the report goes to the job's summary alone.
name: Darner stats
on:
  schedule:
    - cron: "23 7 * * 1"
  workflow_dispatch:
permissions: {}
concurrency: darner-stats

jobs:
  stats:
    name: Report
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read # the settings, and commits that revert
      pull-requests: read # their fates
      actions: read # the results of shadow runs
      issues: write # the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: pipx install "git+https://github.com/OWNER/darner@main"
      - env:
          GITHUB_TOKEN: ${{ github.token }}
          ISSUE: ${{ vars.DARNER_STATS_ISSUE }}
        run: darner stats ${ISSUE:+--post "$ISSUE"} >> "$GITHUB_STEP_SUMMARY"
