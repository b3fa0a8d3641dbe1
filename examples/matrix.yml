# One issue on several runners. With `attempts: 3` in .github/darner.yml, each runner makes a candidate and the last job
# selects one. With `workers: 4`, a task that the planner divides gets a runner for each subtask, and the last job merges.
name: Darner
on:
  issues:
    types: [labeled]
permissions:
  contents: read
  issues: read # the issue's comments
  pull-requests: read # whether there is one already
concurrency: darner-${{ github.event.issue.number }}-${{ github.event.label.name }}

jobs:
  plan:
    if: github.event.label.name == 'agent'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    outputs:
      parts: ${{ steps.darner.outputs.parts }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: pip install -e ".[test]"
      - id: darner
        uses: OWNER/darner@main
        with:
          mode: plan
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: plan
          path: ${{ runner.temp }}/darner
          overwrite: true

  part:
    needs: plan
    if: needs.plan.outputs.parts != '[]'
    strategy:
      fail-fast: false
      matrix:
        part: ${{ fromJSON(needs.plan.outputs.parts) }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: pip install -e ".[test]"
      - uses: actions/download-artifact@v7
        with:
          name: plan
          path: ${{ runner.temp }}/darner
      - uses: OWNER/darner@main
        with:
          mode: part
          part: ${{ matrix.part }}
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: part-${{ matrix.part }}
          path: ${{ runner.temp }}/darner
          overwrite: true

  combine:
    needs: [plan, part]
    # It continues with the parts that arrived.
    if: always() && needs.plan.result != 'skipped'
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
      - uses: actions/download-artifact@v7
        continue-on-error: true
        with:
          name: plan
          path: ${{ runner.temp }}/darner
      - uses: actions/download-artifact@v7
        with:
          pattern: part-*
          path: ${{ runner.temp }}/darner/parts
      - uses: OWNER/darner@main
        with:
          mode: combine
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
