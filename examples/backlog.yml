# Each night, work through the issues that carry the label, a runner for each. One that already has a pull request from
# Darner is skipped at no cost. Set `max_daily_cost_usd` in .github/darner.yml to cap the night.
name: Darner backlog
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions: {}
concurrency: darner-backlog

jobs:
  list:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      issues: read # the labelled issues
    outputs:
      issues: ${{ steps.list.outputs.issues }}
    steps:
      - id: list
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: echo "issues=$(gh issue list --label agent --limit 20 --json number --jq 'map(.number)')" >> "$GITHUB_OUTPUT"

  solve:
    needs: list
    if: needs.list.outputs.issues != '[]'
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        issue: ${{ fromJSON(needs.list.outputs.issues) }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # the branch
      pull-requests: write # the draft pull request
      issues: write # the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: pip install -e ".[test]"
      - uses: OWNER/darner@main
        with:
          issue: ${{ matrix.issue }}
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: darner-${{ matrix.issue }}
          path: ${{ runner.temp }}/darner
          overwrite: true
