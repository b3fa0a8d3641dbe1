"""What a run leaves behind: an append-only journal of typed events, in a result folder."""
