# Label an issue `agent`, and get a draft pull request. Copy to .github/workflows/darner.yml.
name: Darner
on:
  issues:
    types: [labeled]
permissions: {}

jobs:
  darner:
    if: github.event.label.name == 'agent'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    concurrency: darner-${{ github.event.issue.number }}
    permissions:
      contents: write # the branch
      pull-requests: write # the draft pull request
      issues: write # the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # The same set-up as in your CI. The sandbox has no network, so install everything here.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"

      # A re-run goes on from where the last attempt stopped.
      - if: github.run_attempt > 1
        uses: actions/download-artifact@v7
        continue-on-error: true
        with:
          name: darner
          path: ${{ runner.temp }}/darner

      - uses: OWNER/darner@v0
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}

      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
