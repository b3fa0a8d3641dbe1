"""How any role talks to its model: conversations that only grow, compaction, and noticing when it is stuck."""
