# Red CI, the recommended way: add the job `darner` to the workflow that runs your tests.
# A green run pays nothing, and a matrix starts it once.
name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions: {}
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      matrix:
        python: ["3.12", "3.13"]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -e ".[test]"
      - run: ruff format --check .
      - run: pytest --junitxml=junit.xml
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: junit-${{ matrix.python }}
          path: junit.xml
          if-no-files-found: ignore

  darner:
    needs: [test]
    # On Darner's branches a model's code would run beside the key. team.yml answers there.
    if: failure() && !startsWith(github.head_ref || github.ref_name, 'darner/')
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      actions: read # the failed jobs, their logs and their artifacts
      contents: write # the branch, or a comment on the commit
      pull-requests: write # the draft pull request and the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # The same set-up as above. It may be what failed, and Darner should still say so.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"
        continue-on-error: true

      - uses: OWNER/darner@main
        with:
          # Optional. Without it you get the diagnosis and the formatting fixes.
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}

      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
