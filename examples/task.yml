# Type a task into the Actions tab. The `task` input works the same way on any other event.
name: Darner task
on:
  workflow_dispatch:
    inputs:
      task:
        description: What should change?
        required: true
permissions: {}

jobs:
  darner:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # the branch
      pull-requests: write # the draft pull request
      issues: read # the issues of past fixes
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: npm ci

      - uses: OWNER/darner@main
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          task: ${{ inputs.task }}
          max_cost_usd: 5

      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
