"""Settings. Each module holds the keys of one topic; `settings.Settings` is all of them together."""
