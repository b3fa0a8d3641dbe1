"""The steps of `darner eval`. Each imports what it needs only when it runs, so that none waits for the others."""
