# Darner on its own issues, built from the default branch.
name: Darner
on:
  issues:
    types: [labeled]
permissions: {}

jobs:
  darner:
    if: github.event.label.name == 'agent'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    concurrency: darner-${{ github.event.issue.number }}
    permissions:
      contents: write # the branch
      pull-requests: write # the draft pull request
      issues: write # the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      - run: scripts/setup dev
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/` yet
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
