# The label, commands, review rounds, conflicts, and CI on Darner's branches. Copy to .github/workflows/darner.yml,
# and name your own default branch and CI below.
name: Darner
on:
  issues: { types: [labeled] }
  # Anyone can comment. No code is run, and no secret is used, until `route` has checked the sender.
  issue_comment: { types: [created] } # zizmor: ignore[dangerous-triggers]
  pull_request_review: { types: [submitted] }
  pull_request_review_comment: { types: [created] }
  push: { branches: [main] } # to resolve conflicts in Darner's pull requests
  workflow_run: { workflows: [CI], types: [completed], branches: [darner/**] } # to report on their CI, and fix it
  workflow_dispatch: { inputs: { ci_commit: { description: Darner sets it to wait for CI that it has started. } } }
permissions: {}

jobs:
  # Darner checks the sender and what is asked. Only then does a job install anything, or queue behind another.
  route:
    if: >-
      github.event.label.name == 'agent'
      || contains(github.event.comment.body || github.event.review.body, '/darner')
      || (github.event.comment && github.event.issue && !github.event.issue.pull_request)
      || (github.event.review.state == 'changes_requested' && startsWith(github.event.pull_request.head.ref, 'darner/'))
      || github.event_name == 'push' || github.event_name == 'workflow_run' || github.event.inputs.ci_commit
    runs-on: ubuntu-latest
    timeout-minutes: 70
    permissions:
      contents: read
      issues: write # to say why a command cannot be followed
      pull-requests: write # the same, and CI's result in the description
      actions: read # CI's runs and reports
    outputs:
      ref: ${{ steps.route.outputs.ref }}
      numbers: ${{ steps.route.outputs.numbers }}
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - id: route
        uses: OWNER/darner@main
        with: { mode: route }

  darner:
    needs: route
    if: needs.route.outputs.ref
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        number: ${{ fromJSON(needs.route.outputs.numbers) }} # A push can put several pull requests in conflict.
    concurrency: darner-${{ matrix.number }}
    permissions:
      contents: write # the branch
      pull-requests: write # the pull request, its reviewers and its threads
      issues: write # the comment
      actions: write # to start your CI on the branch, and read its logs
    steps:
      # In a review round this is the pull request's head. For a merge or red CI it is the target branch.
      - uses: actions/checkout@v7
        with:
          ref: ${{ needs.route.outputs.ref }}
          persist-credentials: false
      - uses: actions/setup-python@v7
        with: { python-version: "3.13" }
      - run: pip install -e ".[test]"

      - uses: OWNER/darner@main
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          pull_request: ${{ matrix.number }}

      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: "darner${{ strategy.job-index || '' }}", path: "${{ runner.temp }}/darner", overwrite: true }
