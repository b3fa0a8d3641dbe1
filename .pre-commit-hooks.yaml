- id: darner-gates
  name: Darner's gates
  description: Check what is staged for weakened tests, insecure code, secrets, licences and scope.
  entry: darner gates --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
