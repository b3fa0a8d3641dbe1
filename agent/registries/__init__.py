"""Facts about dependencies for the license gate: from what is installed, and from the user's package managers."""
