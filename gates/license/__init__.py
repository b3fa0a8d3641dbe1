"""The license gate: dependencies and file headers against an SPDX policy."""
