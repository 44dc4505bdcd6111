"""Tables and figures, derived from the store."""
