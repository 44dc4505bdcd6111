"""Runs an agent on an env and scores it."""
