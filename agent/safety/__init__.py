"""Text that crosses the trust boundary: what strangers wrote on its way in, and secrets and Markdown on the way out."""
