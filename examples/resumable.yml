# As issue.yml, but a job that is re-run resumes where it stopped, and pays nothing twice.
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
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"

      - if: github.run_attempt > 1
        uses: actions/download-artifact@v8
        continue-on-error: true
        with:
          name: darner
          path: ${{ runner.temp }}/darner

      - uses: OWNER/darner@main
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}

      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
