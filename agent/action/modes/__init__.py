"""What the `mode` input selects, one module for each."""
