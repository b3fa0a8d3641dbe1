"""New dependencies: fetched from the user's mirror in a sandbox of their own, checked, then shown to the copies."""
