"""One small syntax tree for every language, so that everything above it is written once."""
