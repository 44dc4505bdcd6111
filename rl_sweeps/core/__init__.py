"""What every other package shares: errors, settings, declared facts, random streams."""
