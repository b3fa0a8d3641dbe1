# The job that has the model's key cannot write to the repository, and the job that can write has no model.
name: Darner
on:
  issues:
    types: [labeled]
permissions: {}
concurrency: darner-${{ github.event.issue.number }}-${{ github.event.label.name }}

jobs:
  solve:
    if: github.event.label.name == 'agent'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      issues: read # the issue's comments
      pull-requests: read # whether there is one already
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"

      - uses: OWNER/darner@main
        with:
          mode: solve
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}

      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true

  publish:
    needs: solve
    # Whatever became of the first job, the issue hears of it.
    if: always() && needs.solve.result != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # the branch
      pull-requests: write # the draft pull request
      issues: write # the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        continue-on-error: true
        with:
          name: darner
          path: ${{ runner.temp }}/darner

      - uses: OWNER/darner@main
        with:
          mode: publish
