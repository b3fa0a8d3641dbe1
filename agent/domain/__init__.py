"""Plain data that every layer shares: a `Task` goes in, a `Result` comes out."""
