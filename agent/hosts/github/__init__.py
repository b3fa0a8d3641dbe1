"""GitHub, one module for each area of its API. `client.GitHub` holds them all."""
