"""Each module has a `routes` table, and is listed in `server.AREAS`."""
