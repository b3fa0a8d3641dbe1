"""CI went red. Darner is a last step of the failing job, a later job of the same run, or a `workflow_run` workflow."""
