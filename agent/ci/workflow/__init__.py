"""Reads a GitHub workflow file, so that Darner's check is CI's check.

`read.read_workflow` gives the jobs as written, `matrix.legs` a job's matrix, `resolve.resolve_step` what one step does
in one leg, and `script.as_check` that step as a command for the sandbox. `job_legs.linux_legs` ranks a job's legs, and
`standalone.standalone` rewrites one so that its steps can be copied into another workflow.
"""
