# Red CI, from a workflow of its own. It is the only way that can re-run a flake, or comment on a fork's pull request.
# Copy to .github/workflows/darner-red-ci.yml on the default branch, and name your CI below.
name: Darner on red CI
on: # zizmor: ignore[dangerous-triggers] A fork's code is neither checked out nor run.
  workflow_run:
    workflows: [CI]
    types: [completed]
    # This job installs the red commit beside the key. team.yml answers for Darner's branches, and does not.
    branches-ignore: [darner/**]
permissions: {}

jobs:
  darner:
    if: contains(fromJSON('["failure", "timed_out"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 45
    concurrency:
      group: darner-red-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
      cancel-in-progress: true
    permissions:
      actions: write # the logs and artifacts, and the one re-run
      contents: write # the branch, or a comment on the commit
      pull-requests: write # the draft pull request and the comment
    env:
      OWN_CODE: ${{ github.event.workflow_run.head_repository.id == github.event.repository.id }}
    steps:
      # For a fork, this stays on the default branch.
      - uses: actions/checkout@v7
        with:
          ref: ${{ env.OWN_CODE == 'true' && github.event.workflow_run.head_sha || github.sha }}
          persist-credentials: false

      # The same set-up as in your CI, but with no cache: here it would be saved for the default branch.
      - if: env.OWN_CODE == 'true'
        uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - if: env.OWN_CODE == 'true'
        run: pip install -e ".[test]"
        continue-on-error: true

      - uses: OWNER/darner@main
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}

      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
