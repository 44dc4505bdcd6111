"""Searches small MDPs for one that breaks an agent's claim."""
