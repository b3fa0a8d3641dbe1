rules:
  unpinned-uses:
    config:
      policies:
        # For examples/, which name actions by tag so that a reader can tell the version.
        # tests/shipping/test_workflows.py holds this repository's own workflows to commits.
        actions/*: ref-pin
        github/*: ref-pin
        OWNER/darner: ref-pin
