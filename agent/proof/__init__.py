"""Whether a change does what it claims: `prover` gathers the evidence, and `verdict` judges it."""
