# The gates and the proof on every pull request, from any person or agent. No model key is needed.
name: Verify
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
permissions: {}
concurrency:
  group: verify-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      pull-requests: read # labels and waivers
      checks: write # the check with its annotations
      security-events: write # only for the SARIF upload
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"

      - id: darner
        uses: OWNER/darner@main
        with:
          mode: verify
          writers_may_edit_workflows: true # anyone else's edit to a workflow needs a waiver

      - if: always() && steps.darner.outputs.sarif
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.darner.outputs.sarif }}
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
