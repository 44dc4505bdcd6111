"""Slopes, intervals and verdicts."""
