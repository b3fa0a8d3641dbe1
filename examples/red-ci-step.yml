# Red CI, as a last step of the job that failed. Nothing is set up twice, but the whole job gets write permissions,
# and each leg of a matrix would start its own Darner.
name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions: {}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      actions: read # which step failed, and the last green commit
      contents: write # the branch, or a comment on the commit
      pull-requests: write # the draft pull request and the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"

      # Naming the shell switches pipefail on, so that `tee` does not hide the failure.
      - name: Test
        shell: bash
        run: pytest --junitxml=junit.xml 2>&1 | tee test.log

      # On Darner's branches a model's code would run beside the key. team.yml answers there.
      - if: failure() && !startsWith(github.head_ref || github.ref_name, 'darner/')
        uses: OWNER/darner@main
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          log_file: test.log

      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: darner
          path: ${{ runner.temp }}/darner
          overwrite: true
