# The label, `/darner` commands, answers to questions, and review rounds. Copy to .github/workflows/darner.yml.
name: Darner
on:
  issues: { types: [labeled] }
  # Anyone can comment. No code is run, and no secret is used, until `route` has checked the sender.
  issue_comment: { types: [created] } # zizmor: ignore[dangerous-triggers]
  pull_request_review: { types: [submitted] }
  pull_request_review_comment: { types: [created] }
permissions: {}

jobs:
  # Darner checks the sender and what is asked. Only then does a job install anything, or queue behind another.
  route:
    if: >-
      github.event.label.name == 'agent'
      || contains(github.event.comment.body || github.event.review.body, '/darner')
      || (github.event.comment && github.event.issue && !github.event.issue.pull_request)
      || (github.event.review.state == 'changes_requested' && startsWith(github.event.pull_request.head.ref, 'darner/'))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      issues: write # to say why a command cannot be followed
      pull-requests: write # the same
    outputs:
      ref: ${{ steps.route.outputs.ref }}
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
    concurrency: darner-${{ github.event.issue.number || github.event.pull_request.number }}
    permissions:
      contents: write # the branch
      pull-requests: write # the pull request, its reviewers and its threads
      issues: write # the comment
      actions: write # optional: to start your CI on the branch
    steps:
      # In a review round this is the pull request's head, so that the dependencies are the branch's.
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

      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: darner, path: "${{ runner.temp }}/darner", overwrite: true }
