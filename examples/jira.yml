# A Jira Automation rule sends a ticket's key. Darner reads the ticket, opens a draft pull request and answers there.
name: Darner for Jira
on:
  repository_dispatch: { types: [darner] }
permissions: {}

jobs:
  darner:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    concurrency: darner-${{ github.event.client_payload.ticket }}
    permissions:
      contents: write # the branch
      pull-requests: write # the draft pull request
      issues: read # the issues of past fixes
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-python@v7
        with: { python-version: "3.13" }
      - run: pip install -e ".[test]"

      - uses: OWNER/darner@main
        env:
          JIRA_BASE_URL: ${{ vars.JIRA_BASE_URL }}
          JIRA_USER_EMAIL: ${{ vars.JIRA_USER_EMAIL }}
          JIRA_API_TOKEN: ${{ secrets.JIRA_API_TOKEN }}
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          jira_transition: In Review

      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: darner, path: "${{ runner.temp }}/darner", overwrite: true }
