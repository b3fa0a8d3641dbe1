"""Talking to a model: one small protocol, with limits, retries, fallbacks and redaction wrapped around it."""
