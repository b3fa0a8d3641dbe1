name: Darner # Label an issue `agent`, and get a draft pull request.
on:
  issues: { types: [labeled] }
jobs:
  darner:
    if: github.event.label.name == 'agent'
    runs-on: ubuntu-latest
    concurrency: darner-${{ github.event.issue.number }}
    permissions: { contents: write, pull-requests: write, issues: write }
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-python@v7 # Your CI's own set-up: the sandbox has no network.
        with: { python-version: "3.13" }
      - run: pip install -e ".[test]"
      - uses: OWNER/darner@main
        with: { anthropic_api_key: "${{ secrets.ANTHROPIC_API_KEY }}" }
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: darner, path: "${{ runner.temp }}/darner", overwrite: true }
